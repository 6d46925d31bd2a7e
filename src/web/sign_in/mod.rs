//! The pages for signing in and out.

use std::sync::Arc;

use axum::Router;

use crate::registry::Registry;

pub fn routes() -> Router<Arc<Registry>> {
    Router::new()
}
