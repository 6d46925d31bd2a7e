//! Tests of the public API. The plugins in them are text to read, and are never run.

mod review_cases;
mod support;
