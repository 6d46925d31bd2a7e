//! What clients fetch: catalogs, archives and git. Warm reads come from memory and make no query.

mod archives;
mod catalogs;
mod git;
mod splice;

use std::sync::Arc;

use axum::Router;
use axum::http::HeaderValue;
use axum::routing::{get, post};
use bytes::Bytes;

use crate::access::Access;
use crate::model::Digest;
use crate::registry::Registry;
use crate::store::{Budget, Cache};

/// Never a shared cache, and never without asking: a revoke or a deleted token must hold at once.
const REVALIDATE: HeaderValue = HeaderValue::from_static("private, no-cache");

/// Larger archives and packs are not cached.
const LARGEST_CACHED: u64 = 8 << 20;

pub struct Delivery {
    registry: Arc<Registry>,
    catalogs: Cache<catalogs::CatalogKey, Arc<splice::Spliced>>,
    /// Archives, and git packs of them, by the archive's sha256.
    bodies: Cache<(Transport, Digest), Bytes>,
    /// Bounds the packs that are too large to cache, which are held until their download ends.
    large_packs: Budget,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Transport {
    Archive,
    Git,
}

impl AsRef<Access> for Delivery {
    fn as_ref(&self) -> &Access {
        &self.registry.access
    }
}

pub fn router(registry: Arc<Registry>, cache_bytes: u64) -> Router {
    let delivery = Delivery {
        registry,
        catalogs: Cache::new(cache_bytes / 2),
        bodies: Cache::new(cache_bytes / 2),
        large_packs: Budget::new(cache_bytes, std::time::Duration::from_secs(100)),
    };
    Router::new()
        .route("/m/{catalog}/marketplace.json", get(catalogs::marketplace_json))
        .route("/m/{catalog}/archives/{plugin}/{file}", get(archives::released))
        .route("/m/{catalog}/submissions/{plugin}/{file}", get(archives::submitted))
        .route("/links/{link}/{file}", get(archives::linked))
        .route("/m/{catalog}/git/{repository}/info/refs", get(git::advertise_plugin))
        .route("/m/{catalog}/git/{repository}/git-upload-pack", post(git::upload_plugin))
        .route("/m/{catalog}/marketplace.git/info/refs", get(git::advertise_catalog))
        .route("/m/{catalog}/marketplace.git/git-upload-pack", post(git::upload_catalog))
        .with_state(Arc::new(delivery))
}
