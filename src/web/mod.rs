//! The pages. Each handler parses, calls the registry's actions and renders a typed template.

mod assets;
mod failure;
mod form;
mod frame;
mod render;
mod sign_in;

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;

pub use self::form::Form;
pub use self::frame::Frame;
pub use self::render::render;
use crate::registry::Registry;

type Routes = Router<Arc<Registry>>;

pub fn router(registry: Arc<Registry>) -> Router {
    let routes = [assets::routes(), sign_in::routes()];
    let routes = routes.into_iter().fold(Routes::new(), Routes::merge);
    routes.route_layer(from_fn_with_state(registry.clone(), failure::as_page)).with_state(registry)
}
