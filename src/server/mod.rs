//! Puts the routers together and runs them.

mod health;
mod listener;
mod logging;
mod metrics;
mod observe;
mod options;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use axum::Router;
use axum::routing::any;
use tokio::signal::unix::{SignalKind, signal};

use self::listener::Listener;
pub use self::logging::LogFormat;
use self::metrics::Metrics;
pub use self::options::{LimitOptions, ServeOptions};
use crate::access::Access;
use crate::delivery::Delivery;
use crate::model::PublicUrl;
use crate::registry::Registry;
use crate::store::{Database, Jobs};
use crate::{Code, api, web};

pub struct Server {
    pub(crate) registry: Arc<Registry>,
    delivery: Arc<Delivery>,
    listener: Listener,
    router: Router,
    /// Last, so that an embedded Postgres stops after all that uses it.
    database: Database,
}

impl Server {
    /// Takes the port first: a start that cannot serve should not create a database, or print its tokens.
    pub async fn start(options: &ServeOptions) -> Result<Self> {
        let listener = Listener::bind(options.listen, options.tls()?).await?;
        let local = || PublicUrl::localhost(listener.address.port(), options.tls_cert.is_some());
        let url = options.public_url.clone().unwrap_or_else(local);
        let database = options.database.start().await?;
        let access = Arc::new(Access::new(database.store.clone(), url, &options.sign_in)?);
        let registry = Arc::new(Registry::new(access, options.registry())?);
        let delivery = Arc::new(Delivery::new(registry.clone(), options.cache_memory.0));
        let router = router(&registry, &delivery);
        Ok(Self { registry, delivery, listener, router, database })
    }

    pub fn router(&self) -> &Router {
        &self.router
    }

    /// Serves until `stop`, then lets the requests under way finish.
    pub async fn run(self, stop: impl Future<Output = ()>) {
        let mut jobs = Jobs::default();
        self.database.store.schedule(&mut jobs);
        self.registry.access.schedule(&mut jobs);
        self.registry.schedule(&mut jobs);
        self.delivery.schedule(&mut jobs);
        // Left to itself, the allocator gives memory back only while it is being asked for more.
        jobs.every(Duration::from_secs(5), "free memory", &(), |()| async {
            mimalloc::collect(true);
            Ok(())
        });

        tracing::info!("listening on {}, as {}", self.listener.address, self.registry.access.url);
        self.listener.serve(self.router, stop).await;
        let saved = tokio::join!(self.registry.save_download_counts(), self.registry.access.save_token_uses());
        if let Err(error) = saved.0.and(saved.1) {
            tracing::warn!(error = error.chain(), "the last download counts are lost");
        }
        drop(jobs);
        self.database.close().await;
    }
}

/// Completes at Ctrl-C or SIGTERM. From this call on, neither ends the process by itself.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

fn router(registry: &Arc<Registry>, delivery: &Arc<Delivery>) -> Router {
    let metrics = Metrics::new();
    let routes = Router::new()
        .merge(delivery.clone().router())
        .merge(metrics.router(registry.clone()))
        .merge(api::router(registry.clone()))
        .merge(web::router(registry.clone()))
        .merge(health::router(registry.store.clone()))
        .method_not_allowed_fallback(async || Code::MethodNotAllowed.because("this route does not take that method"));
    // A proxy may pass the sub-path on, or strip it.
    let routes = match registry.access.url.prefix() {
        "" => routes,
        prefix => routes.clone().nest(&format!("{prefix}/"), routes),
    };
    routes
        .fallback_service(any(web::no_route).with_state(registry.clone()))
        .layer(axum::middleware::from_fn_with_state(metrics, observe::observe))
}
