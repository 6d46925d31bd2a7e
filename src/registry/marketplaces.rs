use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::types::Json;
use sqlx::{PgConnection, query, query_scalar};
use utoipa::ToSchema;

use super::Registry;
use crate::access::audit::Event;
use crate::access::{Action, Caller};
use crate::model::{CatalogName, Marketplace, MarketplaceName, Settings, SettingsPatch};
use crate::store::Topic;
use crate::{Code, Result};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMarketplace {
    pub name: MarketplaceName,
}

/// A private marketplace with the channels `stable` and `beta`. The caller holds the lock of [`Topic::Access`].
pub(super) async fn insert_marketplace(
    db: &mut PgConnection,
    actor: &Caller,
    name: MarketplaceName,
) -> Result<Marketplace> {
    CatalogName::stable(&name).require_unreserved()?;
    let settings = Settings::default();
    let id = query_scalar!(
        "INSERT INTO marketplaces (name, settings) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING id",
        name.as_str(),
        Json(&settings) as _
    );
    let taken = || Code::NameTaken.because(format!("there is already a marketplace named {name}"));
    let id = id.fetch_optional(&mut *db).await?.ok_or_else(taken)?;
    query!("INSERT INTO channels (marketplace_id, name) VALUES ($1, 'stable'), ($1, 'beta')", id)
        .execute(&mut *db)
        .await?;
    let marketplace = Marketplace { id, name, settings };
    Event::new("marketplace.created", &marketplace.name).within(&marketplace).record(db, actor).await?;
    Ok(marketplace)
}

impl Registry {
    pub async fn create_marketplace(&self, caller: &Caller, new: NewMarketplace) -> Result<Marketplace> {
        caller.require_site_admin()?;
        let mut change = self.store.begin().await?;
        change.lock(Topic::Access).await?;
        let marketplace = insert_marketplace(&mut change, caller, new.name).await?;
        change.commit().await?;
        Ok(marketplace)
    }

    pub async fn update_marketplace(
        &self,
        caller: &Caller,
        name: &MarketplaceName,
        patch: SettingsPatch,
    ) -> Result<Marketplace> {
        let marketplace = self.access.marketplace_to(Action::Administer, caller, name).await?;
        let mut edit = self.edit(caller, &marketplace).await?;
        edit.db.lock(Topic::Access).await?;
        let details = json!(patch);
        let current = query_scalar!("SELECT settings FROM marketplaces WHERE id = $1", marketplace.id);
        let settings = patch.apply_to(current.fetch_one(&mut *edit.db).await?.0)?;
        query!("UPDATE marketplaces SET settings = $2 WHERE id = $1", marketplace.id, Json(&settings) as _)
            .execute(&mut *edit.db)
            .await?;
        edit.record("marketplace.updated", name, details).await?;
        edit.db.commit().await?;
        Ok(Marketplace { id: marketplace.id, name: name.clone(), settings })
    }
}
