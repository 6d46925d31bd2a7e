//! Taking releases back. A recall always goes through, and reports what it breaks.

use plugdepot_loader::VersionRange;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::{query, query_scalar};
use utoipa::ToSchema;

use super::download_counts::downloaders;
use super::edit::Edit;
use super::lookup::FoundRelease;
use super::user_text::prose;
use super::{Effect, Registry, Verdict};
use crate::access::{Action, Caller};
use crate::model::ReleaseState::{Approved, Pending, Revoked, Yanked};
use crate::model::{PluginPath, ReleasePath, Version};
use crate::store::Topic;
use crate::{Code, Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Recall {
    pub reason: Option<String>,
    /// Removes the plugin from the catalogs that list the release, where they would fall back to another.
    /// A new release or an unpin brings it back.
    pub delist: bool,
    /// Reports the effect and changes nothing.
    pub dry_run: bool,
}

/// A [`Recall`] of several versions.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct RangeRecall {
    /// An npm-style range. Pre-releases of the versions in it are revoked too.
    pub range: String,
    pub reason: Option<String>,
    #[serde(default)]
    pub delist: bool,
    #[serde(default)]
    pub dry_run: bool,
}

impl Registry {
    /// Unlists a release and keeps it downloadable.
    pub async fn yank(&self, caller: &Caller, path: &ReleasePath, recall: Recall) -> Result<Effect> {
        let release = self.release_to(Action::Oversee, caller, path).await?;
        let reason = prose("reason", recall.reason.as_deref())?;
        let mut edit = self.edit(caller, &release.plugin.marketplace).await?;
        edit.transition(&release, &[Approved], Yanked, reason.as_deref()).await?;
        edit.announce("yanked", &release, json!({ "reason": reason, "delist": recall.delist })).await?;
        edit.finish_recall(&[release], &recall).await
    }

    pub async fn unyank(&self, caller: &Caller, path: &ReleasePath, verdict: Verdict) -> Result<Effect> {
        let release = self.release_to(Action::Review, caller, path).await?;
        let reason = prose("reason", verdict.reason.as_deref())?;
        let mut edit = self.edit(caller, &release.plugin.marketplace).await?;
        edit.transition(&release, &[Yanked], Approved, None).await?;
        edit.announce("unyanked", &release, json!({ "reason": reason })).await?;
        let effect = edit.relist(&[release.plugin.id]).await?;
        edit.require_unbroken(&effect, verdict.force)?;
        edit.finish(effect, &[release], false).await
    }

    /// Unlists a release and ends its downloads, for good.
    pub async fn revoke(&self, caller: &Caller, path: &ReleasePath, recall: Recall) -> Result<Effect> {
        let release = self.release_to(Action::Review, caller, path).await?;
        self.revoke_all(caller, &[release], recall).await
    }

    pub async fn revoke_range(&self, caller: &Caller, path: &PluginPath, recall: RangeRecall) -> Result<Effect> {
        let plugin = self.plugin_to(Action::Review, caller, path).await?;
        let RangeRecall { range, reason, delist, dry_run } = recall;
        let not_a_range = |_| Error::invalid("the range does not parse; write it like \">=1.2.0 <1.4.0\"");
        let range: VersionRange = range.parse().map_err(not_a_range)?;
        let versions = query_scalar!(
            "SELECT version FROM releases WHERE plugin_id = $1 AND state IN ('approved', 'yanked') ORDER BY version_order",
            plugin.id
        );
        let mut releases = Vec::new();
        for version in versions.fetch_all(&self.store.pool).await? {
            if covers(&range, &version) {
                releases.push(self.release_of(plugin.clone(), caller, &version).await?);
            }
        }
        if releases.is_empty() {
            return Err(
                Code::WrongState.because(format!("no approved or yanked release of {} is in that range", plugin.name))
            );
        }
        self.revoke_all(caller, &releases, Recall { reason, delist, dry_run }).await
    }

    async fn revoke_all(&self, caller: &Caller, releases: &[FoundRelease], recall: Recall) -> Result<Effect> {
        let reason = prose("reason", recall.reason.as_deref())?;
        self.save_download_counts().await?;
        let plugin = &releases[0].plugin;
        let mut edit = self.edit(caller, &plugin.marketplace).await?;
        for release in releases {
            edit.revoke(release, reason.as_deref(), recall.delist).await?;
        }
        let ids: Vec<_> = releases.iter().map(|release| release.id).collect();
        let downloaded_by = downloaders(&mut edit.db, plugin.id, Some(&ids), None).await?;
        Ok(Effect { downloaded_by, ..edit.finish_recall(releases, &recall).await? })
    }

    /// Removes a release's bytes and keeps its record. A live one is revoked, and a pending one rejected.
    pub async fn purge(&self, caller: &Caller, path: &ReleasePath, recall: Recall) -> Result<Effect> {
        let release = self.release_to(Action::Administer, caller, path).await?;
        let reason = prose("reason", recall.reason.as_deref())?.unwrap_or_else(|| "purged".to_owned());
        let mut edit = self.edit(caller, &release.plugin.marketplace).await?;
        match edit.state_of(&release).await? {
            Approved | Yanked => edit.revoke(&release, Some(&reason), recall.delist).await?,
            Pending => edit.reject(&release, &reason).await?,
            _ => {}
        }
        if !self.store.archives.purge(&mut edit.db, release.archive.id).await? {
            return Err(Code::WrongState.because(format!("{path} is purged already")));
        }
        edit.announce("purged", &release, json!({ "reason": reason })).await?;
        edit.finish_recall(&[release], &recall).await
    }
}

impl Edit<'_> {
    async fn revoke(&mut self, release: &FoundRelease, reason: Option<&str>, delist: bool) -> Result<()> {
        self.db.lock(Topic::Revocations(self.marketplace.id)).await?;
        self.transition(release, &[Approved, Yanked], Revoked, reason).await?;
        self.distrust(release.plugin.id).await?;
        query!("DELETE FROM pins WHERE plugin_id = $1 AND release_id = $2", release.plugin.id, release.id)
            .execute(&mut *self.db)
            .await?;
        self.announce("revoked", release, json!({ "reason": reason, "delist": delist })).await
    }

    async fn finish_recall(mut self, releases: &[FoundRelease], recall: &Recall) -> Result<Effect> {
        let plugin_id = releases[0].plugin.id;
        if recall.delist {
            query!(
                "INSERT INTO pins (plugin_id, channel)
                 SELECT plugin_id, channel FROM listings WHERE plugin_id = $1 AND release_id = ANY($2)
                 ON CONFLICT (plugin_id, channel) DO UPDATE SET release_id = NULL",
                plugin_id,
                &releases.iter().map(|release| release.id).collect::<Vec<_>>()
            )
            .execute(&mut *self.db)
            .await?;
        }
        let effect = self.relist(&[plugin_id]).await?;
        self.finish(effect, releases, recall.dry_run).await
    }
}

/// A range alone skips pre-releases, and a catalog would then fall back from a bad 1.3.0 to its release candidate.
fn covers(range: &VersionRange, version: &Version) -> bool {
    let version = version.semver();
    range.matches(&version) || range.matches(&semver::Version::new(version.major, version.minor, version.patch))
}
