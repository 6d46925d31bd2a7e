//! Postgres and what stands directly on it: transactions, cache freshness, archive bytes and the embedded cluster.

mod archives;
mod budget;
mod cache;
mod change;
pub mod cluster;
mod database;
mod generations;
mod jobs;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use sqlx::PgPool;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};

pub use archives::{ArchiveRef, Archives, HashedArchive};
pub use budget::{Budget, Reservation};
pub use cache::{Cache, Weigh};
pub use change::Change;
pub use database::{Database, DatabaseOptions};
pub use generations::{Epoch, Generations, Topic};
pub use jobs::Jobs;

use crate::Result;

static MIGRATOR: Migrator = sqlx::migrate!();

#[derive(Clone)]
pub struct Store {
    pub pool: PgPool,
    pub generations: Arc<Generations>,
    pub archives: Archives,
}

impl Store {
    /// Connects and migrates. Replicas that start together take turns through sqlx's advisory lock.
    pub async fn open(database: PgConnectOptions, max_connections: u32) -> anyhow::Result<Self> {
        let pool = PgPoolOptions::new()
            .max_connections(max_connections)
            .acquire_timeout(Duration::from_secs(5))
            .connect_with(database.application_name("plugdepot"))
            .await
            .context("cannot connect to the database")?;
        match MIGRATOR.run(&pool).await {
            Err(MigrateError::VersionMissing(version)) => {
                bail!("a newer plugdepot has migrated this database (to schema {version}); upgrade this binary")
            }
            other => other.context("cannot migrate the database")?,
        }
        let generations = Arc::new(Generations::start(&pool).await?);
        Ok(Self { archives: Archives::new(pool.clone()), pool, generations })
    }

    pub async fn begin(&self) -> Result<Change> {
        Change::begin(self).await
    }

    /// A transaction whose queries all see the same moment.
    pub async fn snapshot(&self) -> Result<sqlx::PgTransaction<'static>> {
        Ok(self.pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?)
    }
}

/// A value for a `json` column, bound as `$1::text::json`. Bound as JSON it would pass through `jsonb`.
pub fn json_text(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored values have string keys")
}
