use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use sqlx::{PgConnection, PgTransaction, query_scalar};

use super::generations::Counter;
use super::{Generations, Store, Topic};
use crate::Result;
use crate::model::Digest;

/// A transaction that refreshes the caches of the topics it locked. Dropping it rolls it back.
pub struct Change {
    transaction: PgTransaction<'static>,
    generations: Arc<Generations>,
    raised: Vec<(Counter, i64)>,
}

const LANES: u8 = 16;

impl Change {
    pub(super) async fn begin(store: &Store) -> Result<Self> {
        let transaction = store.by_index().await?;
        Ok(Self { transaction, generations: store.generations.clone(), raised: Vec::new() })
    }

    /// Waits for other changes to `topic`, and keeps new ones out until this one ends.
    /// To take several, lock the marketplace first.
    pub async fn lock(&mut self, topic: Topic) -> Result<()> {
        self.raise(Counter { scope: topic.scope(), lane: 0 }, false).await
    }

    /// Like [`Self::lock`], but runs beside the changes to most other parts of the topic.
    pub async fn lock_part(&mut self, topic: Topic, part: &str) -> Result<()> {
        self.raise(Counter { scope: topic.scope(), lane: (Digest::of(part).0[0] % LANES).into() }, true).await
    }

    /// The counter's row is the lock of its lane.
    async fn raise(&mut self, counter: Counter, shared: bool) -> Result<()> {
        let value = query_scalar!(
            "WITH locked AS MATERIALIZED (
                 SELECT CASE WHEN $3 THEN pg_advisory_xact_lock_shared($1) ELSE pg_advisory_xact_lock($1) END
             )
             INSERT INTO generations (scope, lane, value) SELECT $1, $2, 1 FROM locked
             ON CONFLICT (scope, lane) DO UPDATE SET value = generations.value + 1 RETURNING value",
            counter.scope,
            counter.lane,
            shared
        );
        self.raised.push((counter, value.fetch_one(&mut *self.transaction).await?));
        Ok(())
    }

    /// When this returns, the change is durable and this replica's reads reflect it.
    pub async fn commit(self) -> Result<()> {
        self.transaction.commit().await?;
        for (counter, value) in self.raised {
            self.generations.observe(counter, value);
        }
        Ok(())
    }
}

impl Deref for Change {
    type Target = PgConnection;

    fn deref(&self) -> &PgConnection {
        &self.transaction
    }
}

impl DerefMut for Change {
    fn deref_mut(&mut self) -> &mut PgConnection {
        &mut self.transaction
    }
}
