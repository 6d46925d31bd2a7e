//! What the API, the pages and delivery share: credentials, extractors and problem documents.

mod credentials;
mod extract;
mod problem;

pub use credentials::{ClientAddress, Visitor, require_same_origin, session_cookie_name};
pub use extract::{Json, Path, Query, small_body};
pub use problem::{Cause, Problem};
