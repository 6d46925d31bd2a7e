//! Finding a marketplace by name. All of them are held in memory, so a missing one and a private one cost the same.

use std::collections::BTreeMap;
use std::sync::Arc;

use sqlx::query;

use super::{Access, Action, Caller};
use crate::model::{Marketplace, MarketplaceName};
use crate::store::{Topic, Weigh};
use crate::{Error, Result};

pub(super) struct Directory(BTreeMap<String, Arc<Marketplace>>);

impl Weigh for Directory {}

impl Access {
    /// An outsider gets the same answer for a private marketplace as for a missing one.
    pub async fn marketplace(&self, caller: &Caller, name: &MarketplaceName) -> Result<Arc<Marketplace>> {
        match self.directory().await?.0.get(name.as_str()) {
            Some(marketplace) if caller.knows_of(marketplace) => Ok(marketplace.clone()),
            _ => Err(caller.signed_in().err().unwrap_or_else(|| Error::not_found("such marketplace"))),
        }
    }

    /// The marketplace, if the caller may do `action` to the whole of it.
    pub async fn marketplace_to(
        &self,
        action: Action,
        caller: &Caller,
        name: &MarketplaceName,
    ) -> Result<Arc<Marketplace>> {
        let marketplace = self.marketplace(caller, name).await?;
        caller.require(action, &*marketplace)?;
        Ok(marketplace)
    }

    /// Those that the caller may know of, by name.
    pub async fn marketplaces(&self, caller: &Caller) -> Result<Vec<Arc<Marketplace>>> {
        Ok(self.directory().await?.0.values().filter(|marketplace| caller.knows_of(marketplace)).cloned().collect())
    }

    pub async fn readable_marketplaces(&self, caller: &Caller) -> Result<Vec<Arc<Marketplace>>> {
        let known = self.marketplaces(caller).await?.into_iter();
        Ok(known.filter(|marketplace| caller.may(Action::Read, &**marketplace)).collect())
    }

    async fn directory(&self) -> Result<Arc<Directory>> {
        let load = || async {
            let rows = query!("SELECT id, name, settings FROM marketplaces").fetch_all(&self.store.pool).await?;
            let all = rows.into_iter().map(|row| Marketplace { id: row.id, name: row.name, settings: row.settings.0 });
            Ok(Arc::new(Directory(all.map(|found| (found.name.to_string(), Arc::new(found))).collect())))
        };
        self.directory.get(&(), self.store.generations.epoch(Topic::Access), load).await
    }
}
