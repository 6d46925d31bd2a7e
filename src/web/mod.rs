//! The pages. Each handler parses, calls the registry's actions and renders a typed template.

mod sign_in;

use std::sync::Arc;

use axum::Router;

use crate::registry::Registry;

pub fn router(registry: Arc<Registry>) -> Router {
    Router::new().merge(sign_in::routes()).with_state(registry)
}
