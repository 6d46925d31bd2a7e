use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::query;
use utoipa::ToSchema;

use super::Registry;
use super::edit::Edit;
use crate::access::{Action, Caller, require_grantee};
use crate::model::{Grantee, PluginPath};
use crate::{Error, Result};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Transfer {
    /// The plugin's only owner from now on.
    pub to: Grantee,
}

impl Registry {
    /// An owner also needs the publisher role to act as one.
    pub async fn add_owner(&self, caller: &Caller, path: &PluginPath, owner: &Grantee) -> Result<()> {
        let plugin = self.plugin_to(Action::Maintain, caller, path).await?;
        let mut edit = self.edit(caller, &plugin.marketplace).await?;
        edit.insert_owner(plugin.id, owner).await?;
        edit.record("plugin.owner-added", &plugin.name, json!({ "owner": owner })).await?;
        edit.db.commit().await
    }

    pub async fn remove_owner(&self, caller: &Caller, path: &PluginPath, owner: &Grantee) -> Result<()> {
        let plugin = self.plugin_to(Action::Administer, caller, path).await?;
        let mut edit = self.edit(caller, &plugin.marketplace).await?;
        let removed = query!("DELETE FROM owners WHERE plugin_id = $1 AND grantee = $2", plugin.id, owner.as_str());
        if removed.execute(&mut *edit.db).await?.rows_affected() == 0 {
            return Err(Error::not_found(format_args!("owner named {owner}")));
        }
        edit.record("plugin.owner-removed", &plugin.name, json!({ "owner": owner })).await?;
        edit.db.commit().await
    }

    pub async fn transfer(&self, caller: &Caller, path: &PluginPath, transfer: Transfer) -> Result<()> {
        let plugin = self.plugin_to(Action::Administer, caller, path).await?;
        let mut edit = self.edit(caller, &plugin.marketplace).await?;
        query!("DELETE FROM owners WHERE plugin_id = $1", plugin.id).execute(&mut *edit.db).await?;
        edit.insert_owner(plugin.id, &transfer.to).await?;
        edit.record("plugin.transferred", &plugin.name, transfer).await?;
        edit.db.commit().await
    }
}

impl Edit<'_> {
    async fn insert_owner(&mut self, plugin_id: i64, owner: &Grantee) -> Result<()> {
        require_grantee(&mut self.db, owner).await?;
        query!(
            "INSERT INTO owners (plugin_id, grantee) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            plugin_id,
            owner.as_str()
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}
