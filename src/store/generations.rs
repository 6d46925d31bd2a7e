//! Tells this replica's caches when the database has changed under them.
//!
//! Every change raises a counter in Postgres, and every replica polls the counters. There is no `LISTEN`: a poll
//! cannot miss a change when a connection drops, works through a pooler, and takes no lock at commit.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sqlx::postgres::PgConnectOptions;
use sqlx::{Connection, PgConnection, PgPool, query};

use crate::{Code, Result, locked};

const STRIPES: usize = 256;

/// What a change can make stale.
#[derive(Debug, Clone, Copy)]
pub enum Topic {
    /// Users, tokens, grants and the list of marketplaces.
    Access,
    Marketplace(i64),
    /// Only the revocations in a marketplace. Nothing else ends the download of a version.
    Revocations(i64),
}

impl Topic {
    pub(super) fn scope(self) -> i64 {
        match self {
            Self::Access => 0,
            Self::Marketplace(id) => id,
            Self::Revocations(id) => -id,
        }
    }
}

/// A local count of one topic's changes. Data that was loaded at one count is stale at any later one.
#[derive(Clone, Copy)]
pub struct Epoch<'a>(&'a AtomicU64);

static NEVER_RAISED: AtomicU64 = AtomicU64::new(0);

impl Epoch<'_> {
    /// For data that never changes.
    pub const IMMUTABLE: Self = Self(&NEVER_RAISED);

    pub(super) fn now(self) -> u64 {
        self.0.load(Ordering::Acquire)
    }
}

pub struct Generations {
    /// The poll has a connection of its own, so that busy requests cannot delay it.
    connection: tokio::sync::Mutex<Option<PgConnection>>,
    options: Arc<PgConnectOptions>,
    /// The value of each scope's counter.
    known: Mutex<HashMap<i64, i64>>,
    /// Readers take no lock. Topics that share a stripe only cost each other a reload.
    epochs: [AtomicU64; STRIPES],
    started: Instant,
    last_heard_ms: AtomicU64,
}

impl Generations {
    pub const POLL_INTERVAL: Duration = Duration::from_millis(200);
    const POLL_TIMEOUT: Duration = Duration::from_secs(2);

    pub(super) async fn start(pool: &PgPool) -> Result<Self> {
        let generations = Self {
            connection: Default::default(),
            options: pool.connect_options(),
            known: Mutex::default(),
            epochs: std::array::from_fn(|_| AtomicU64::new(0)),
            started: Instant::now(),
            last_heard_ms: AtomicU64::new(0),
        };
        generations.poll().await?;
        Ok(generations)
    }

    pub fn epoch(&self, topic: Topic) -> Epoch<'_> {
        Epoch(self.stripe(topic.scope()))
    }

    /// How long ago the database last answered a poll.
    pub fn silence(&self) -> Duration {
        self.started.elapsed().saturating_sub(Duration::from_millis(self.last_heard_ms.load(Ordering::Acquire)))
    }

    pub async fn poll(&self) -> Result<()> {
        let asked = self.started.elapsed();
        let mut kept = self.connection.lock().await;
        // Put back only if it answers, so that a connection which died silently costs one poll.
        let connection = kept.take();
        let ask = async {
            let mut connection = match connection {
                Some(connection) => connection,
                None => PgConnection::connect_with(&self.options).await?,
            };
            let counters = query!("SELECT scope, value FROM generations").fetch_all(&mut connection).await?;
            *kept = Some(connection);
            Ok::<_, sqlx::Error>(counters)
        };
        let counters = tokio::time::timeout(Self::POLL_TIMEOUT, ask).await;
        for row in counters.map_err(|_| Code::Unavailable.because("the database does not answer"))?? {
            self.observe(row.scope, row.value);
        }
        self.last_heard_ms.store(asked.as_millis() as u64, Ordering::Release);
        Ok(())
    }

    /// Any difference counts, not only a rise, because a restore or a failover can turn a counter back.
    pub(super) fn observe(&self, scope: i64, value: i64) {
        let mut known = locked(&self.known);
        if known.insert(scope, value) != Some(value) {
            self.stripe(scope).fetch_add(1, Ordering::AcqRel);
        }
    }

    fn stripe(&self, scope: i64) -> &AtomicU64 {
        &self.epochs[scope as usize % STRIPES]
    }
}
