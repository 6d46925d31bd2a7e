//! What the API, the pages and delivery share: credentials, extractors and problem documents.

mod credentials;
mod extract;
mod problem;

pub use credentials::*;
pub use extract::{Json, Path, Query, small_body};
pub use problem::{Cause, Problem};
