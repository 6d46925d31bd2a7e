//! A waiver names a concern by its fingerprint, so it carries over only while the flagged content is unchanged.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{PgConnection, query, query_as};
use utoipa::ToSchema;

use super::Registry;
use super::user_text::required_prose;
use crate::access::{Action, Caller, Target};
use crate::model::{Label, Marketplace, Page, Paging, PluginName, PluginPath, UserName};
use crate::store::column;
use crate::{Error, Result};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWaiver {
    pub fingerprint: Label,
    pub reason: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Waiver {
    #[serde(skip)]
    pub plugin_key: String,
    pub fingerprint: String,
    pub reason: String,
    /// Only an admin's waiver lets in what a `deny` rule refuses, such as a secret.
    pub by_admin: bool,
    pub created_by: UserName,
    pub created_at: DateTime<Utc>,
}

pub(super) async fn waivers_of(
    db: &mut PgConnection,
    marketplace: &Marketplace,
    plugins: &[&PluginName],
) -> Result<Vec<Waiver>> {
    let waivers = query_as!(
        Waiver,
        "SELECT plugin_key, fingerprint, reason, by_admin, u.name AS created_by, w.created_at
         FROM waivers w JOIN users u ON u.id = w.created_by
         WHERE marketplace_id = $1 AND plugin_key = ANY($2) ORDER BY w.created_at",
        marketplace.id,
        &column(plugins, |plugin| plugin.key())
    );
    Ok(waivers.fetch_all(db).await?)
}

impl Registry {
    pub async fn waivers(&self, caller: &Caller, path: &PluginPath, paging: Paging) -> Result<Page<Waiver>> {
        let (marketplace, _) = self.waiving(caller, path).await?;
        Ok(paging.slice(waivers_of(&mut *self.store.pool.acquire().await?, &marketplace, &[&path.plugin]).await?))
    }

    /// The plugin need not exist yet, because a refused first upload leaves nothing behind.
    pub async fn waive(&self, caller: &Caller, path: &PluginPath, new: NewWaiver) -> Result<()> {
        let (marketplace, by_admin) = self.waiving(caller, path).await?;
        let reason = required_prose("reason", Some(&new.reason))?;
        let mut edit = self.edit(caller, &marketplace).await?;
        query!(
            "INSERT INTO waivers AS w (marketplace_id, plugin_key, fingerprint, reason, by_admin, created_by)
             VALUES ($1, $2, $3, $4, $5, $6)
             ON CONFLICT (marketplace_id, plugin_key, fingerprint)
             DO UPDATE SET reason = $4, by_admin = $5, created_by = $6, created_at = now() WHERE $5 OR NOT w.by_admin",
            marketplace.id,
            path.plugin.key(),
            new.fingerprint.as_str(),
            reason,
            by_admin,
            caller.signed_in()?.user_id
        )
        .execute(&mut *edit.db)
        .await?;
        edit.record("waiver.granted", &path.plugin, json!({ "fingerprint": new.fingerprint, "reason": reason }))
            .await?;
        edit.db.commit().await
    }

    pub async fn remove_waiver(&self, caller: &Caller, path: &PluginPath, fingerprint: &Label) -> Result<()> {
        let (marketplace, _) = self.waiving(caller, path).await?;
        let mut edit = self.edit(caller, &marketplace).await?;
        let removed = query!(
            "DELETE FROM waivers WHERE marketplace_id = $1 AND plugin_key = $2 AND fingerprint = $3",
            marketplace.id,
            path.plugin.key(),
            fingerprint.as_str()
        );
        if removed.execute(&mut *edit.db).await?.rows_affected() == 0 {
            return Err(Error::not_found("such waiver"));
        }
        edit.record("waiver.removed", &path.plugin, json!({ "fingerprint": fingerprint })).await?;
        edit.db.commit().await
    }

    /// The marketplace, and whether the caller acts as its admin.
    async fn waiving(&self, caller: &Caller, path: &PluginPath) -> Result<(Arc<Marketplace>, bool)> {
        let marketplace = self.access.marketplace(caller, &path.marketplace).await?;
        let target = Target::plugin(&marketplace, &path.plugin, false);
        caller.require(Action::Review, target)?;
        let by_admin = caller.may(Action::Administer, target);
        Ok((marketplace, by_admin))
    }
}
