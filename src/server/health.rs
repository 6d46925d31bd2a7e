use std::time::Duration;

use axum::Router;
use axum::extract::State;
use axum::routing::get;

use crate::store::Store;
use crate::{Code, Result};

/// Several polls in a row must have failed.
const UNREADY_AFTER: Duration = Duration::from_secs(1);

pub fn router(store: Store) -> Router {
    Router::new().route("/healthz", get(async || "ok\n")).route("/readyz", get(ready)).with_state(store)
}

/// Ready means that this replica knows of every change that is older than a second.
async fn ready(State(store): State<Store>) -> Result<&'static str> {
    let ready = store.generations.silence() < UNREADY_AFTER;
    ready.then_some("ready\n").ok_or_else(|| Code::Unavailable.because("the database does not answer"))
}
