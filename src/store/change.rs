use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use sqlx::{PgConnection, PgTransaction, query_scalar};

use super::{Generations, Store, Topic};
use crate::Result;

/// A transaction that refreshes the caches of the topics it locked. Dropping it rolls it back.
pub struct Change {
    transaction: PgTransaction<'static>,
    generations: Arc<Generations>,
    raised: Vec<(Topic, i64)>,
}

impl Change {
    pub(super) async fn begin(store: &Store) -> Result<Self> {
        let transaction = store.pool.begin().await?;
        Ok(Self { transaction, generations: store.generations.clone(), raised: Vec::new() })
    }

    /// Waits for other changes to `topic`, and keeps new ones out until this one ends.
    /// To take both, lock the marketplace before [`Topic::Access`].
    pub async fn lock(&mut self, topic: Topic) -> Result<()> {
        let value = query_scalar!(
            "INSERT INTO generations (scope, value) VALUES ($1, 1)
             ON CONFLICT (scope) DO UPDATE SET value = generations.value + 1 RETURNING value",
            topic.scope()
        )
        .fetch_one(&mut *self.transaction)
        .await?;
        self.raised.push((topic, value));
        Ok(())
    }

    /// When this returns, the change is durable and this replica's reads reflect it.
    pub async fn commit(self) -> Result<()> {
        self.transaction.commit().await?;
        for (topic, value) in self.raised {
            self.generations.observe(topic.scope(), value);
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
