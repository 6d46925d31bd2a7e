//! A self-hosted registry for Claude Code plugins. This library exists for the `plugdepot` binary and its tests, and
//! has no stable API. To read plugins in your own program, use `plugdepot-loader`.
//!
//! Imports point down this list only:
//!
//! - [`cli`]: the subcommands
//! - [`server`]: puts the routers together and runs them
//! - `api`, `web`, `delivery`: thin handlers, on top of `http`
//! - `registry`: the rules, each action with its SQL
//! - `access`: who is calling and what they may do
//! - [`store`]: Postgres, caches and archive bytes
//! - [`model`]: validated values

mod access;
mod api;
pub mod cli;
mod delivery;
mod error;
mod http;
pub mod model;
mod registry;
pub mod server;
pub mod store;
mod web;

use std::sync::{Arc, Mutex, MutexGuard};

use error::{Code, Error, Result};

const USER_AGENT: &str = concat!("plugdepot/", env!("CARGO_PKG_VERSION"));

/// Makes ring the cryptography of every TLS client and server in this process.
#[expect(deprecated, reason = "ring has no post-quantum key exchange, but is far quicker to build than aws-lc")]
pub fn install_tls_provider() -> Arc<rustls::crypto::CryptoProvider> {
    let provider = rustls::crypto::ring::default_provider();
    let _ = provider.clone().install_default();
    provider.into()
}

/// For locks that are held only to read or move a few values, which cannot panic.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().expect("no panic under this lock")
}
