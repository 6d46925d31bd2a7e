//! Renaming and removing plugins. Both feed the catalog's `renames`, and neither ever frees a name.

use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{query, query_scalar};
use utoipa::ToSchema;

use super::catalog::room_for_rename;
use super::user_text::prose;
use super::{Effect, Listing, Recall, Registry};
use crate::access::{Action, Caller};
use crate::model::{PluginName, PluginPath};
use crate::{Code, Result};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rename {
    pub to: PluginName,
}

impl Registry {
    /// Clients follow at their next refresh. Releases keep their bytes, and so the name in their manifest.
    pub async fn rename(&self, caller: &Caller, path: &PluginPath, rename: Rename) -> Result<Effect> {
        let plugin = self.plugin_to(Action::Administer, caller, path).await?;
        caller.require(Action::Administer, &*plugin.marketplace)?;
        let (marketplace_id, old, new) = (plugin.marketplace.id, &plugin.name, &rename.to);
        let mut edit = self.edit(caller, &plugin.marketplace).await?;

        // A plugin may go back to one of its own former names, spelled as it was.
        let claimed = query!(
            "INSERT INTO plugin_names AS n (marketplace_id, key, name, plugin_id) VALUES ($1, $2, $3, $4)
             ON CONFLICT (marketplace_id, key) DO UPDATE SET former = false
             WHERE n.former AND n.plugin_id = $4 AND n.name = $3",
            marketplace_id,
            new.key(),
            new.as_str(),
            plugin.id
        );
        if claimed.execute(&mut *edit.db).await?.rows_affected() == 0 {
            return Err(
                Code::NameTaken.because(format!("{new}, or a name that differs only in case or punctuation, is taken"))
            );
        }
        let names = query_scalar!(
            r#"WITH retired AS (
                   UPDATE plugin_names SET former = key <> $3 WHERE marketplace_id = $1 AND plugin_id = $2 RETURNING 1
               ), carried AS (
                   INSERT INTO waivers (marketplace_id, plugin_key, fingerprint, reason, by_admin, created_by, created_at)
                   SELECT marketplace_id, $3, fingerprint, reason, by_admin, created_by, created_at FROM waivers
                   WHERE marketplace_id = $1 AND plugin_key = $4 ON CONFLICT DO NOTHING
               )
               SELECT count(*) AS "names!" FROM retired"#,
            marketplace_id,
            plugin.id,
            new.key(),
            old.key()
        );
        let names = names.fetch_one(&mut *edit.db).await?;
        let room = room_for_rename(old, new, names);
        edit.hold_more_room(plugin.id, room).await?;
        query!(
            "UPDATE plugins SET name = $2, rename_bytes = rename_bytes + $3 WHERE id = $1",
            plugin.id,
            new.as_str(),
            room
        )
        .execute(&mut *edit.db)
        .await?;
        edit.record("plugin.renamed", old, &rename).await?;

        // To its dependants, the old name is a plugin that left.
        let effect = edit.relist(&[plugin.id]).await?;
        let left =
            effect.listings.iter().map(|listing| Listing { plugin: old.clone(), after: None, ..listing.clone() });
        let breaks = edit.newly_unmet(&[plugin.id], &left.collect::<Vec<_>>()).await?;
        edit.finish(Effect { breaks, ..effect }, &[], false).await
    }

    /// Takes the plugin out of every catalog, and tells clients to drop it. Its releases are kept.
    pub async fn remove_plugin(&self, caller: &Caller, path: &PluginPath, recall: Recall) -> Result<Effect> {
        self.set_removed(caller, path, true, recall).await
    }

    pub async fn restore_plugin(&self, caller: &Caller, path: &PluginPath, recall: Recall) -> Result<Effect> {
        self.set_removed(caller, path, false, recall).await
    }

    async fn set_removed(&self, caller: &Caller, path: &PluginPath, removed: bool, recall: Recall) -> Result<Effect> {
        let plugin = self.plugin_to(Action::Administer, caller, path).await?;
        let reason = prose("reason", recall.reason.as_deref())?;
        let mut edit = self.edit(caller, &plugin.marketplace).await?;
        let changed = query!("UPDATE plugins SET removed = $2 WHERE id = $1 AND removed <> $2", plugin.id, removed);
        if changed.execute(&mut *edit.db).await?.rows_affected() == 0 {
            let state = if removed { "removed already" } else { "not removed" };
            return Err(Code::WrongState.because(format!("{} is {state}", plugin.name)));
        }
        let action = if removed { "plugin.removed" } else { "plugin.restored" };
        edit.record(action, &plugin.name, json!({ "reason": reason })).await?;
        let effect = edit.relist(&[plugin.id]).await?;
        edit.finish(effect, &[], recall.dry_run).await
    }
}
