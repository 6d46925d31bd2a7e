//! Works out what a piece of code does, without running it.
//!
//! Each language has a reader that follows values through the code and reports [`Effect`]s to one [`Machine`]. Every
//! reader hands the command lines that it finds to [`programs`], so `curl` means the same in a hook and in Python.

pub mod advice;
mod effect;
mod language;
mod machine;
mod powershell;
mod programs;
pub mod prose;
mod script;
mod shell;
mod value;

pub use effect::{Action, Effect, Pin};
pub use language::Language;
pub use machine::{Behaviour, Machine};
pub use programs::is_url;
pub use script::unescape;
pub use value::{ROOT, is_known};
