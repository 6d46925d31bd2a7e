//! The two ways in which a submission ends without being released.

use serde_json::json;
use sqlx::query;

use super::edit::Edit;
use super::lookup::FoundRelease;
use super::user_text::{prose, required_prose};
use super::{Effect, Registry, Verdict};
use crate::Result;
use crate::access::{Action, Caller};
use crate::model::ReleasePath;
use crate::model::ReleaseState::{Pending, Rejected, Withdrawn};

impl Registry {
    pub async fn reject(&self, caller: &Caller, path: &ReleasePath, verdict: Verdict) -> Result<Effect> {
        let release = self.release_to(Action::Review, caller, path).await?;
        let mut edit = self.edit(caller, &release.plugin.marketplace).await?;
        edit.require_state(&release, &[Pending]).await?;
        edit.reject(&release, &required_prose("reason", verdict.reason.as_deref())?).await?;
        edit.finish(Effect::default(), &[release], false).await
    }

    pub async fn withdraw(&self, caller: &Caller, path: &ReleasePath, verdict: Verdict) -> Result<Effect> {
        let release = self.release_to(Action::Maintain, caller, path).await?;
        let reason = prose("reason", verdict.reason.as_deref())?;
        let mut edit = self.edit(caller, &release.plugin.marketplace).await?;
        edit.transition(&release, &[Pending], Withdrawn, reason.as_deref()).await?;
        edit.announce("withdrawn", &release, json!({ "reason": reason })).await?;
        edit.finish(Effect::default(), &[release], false).await
    }
}

impl Edit<'_> {
    pub async fn reject(&mut self, release: &FoundRelease, reason: &str) -> Result<()> {
        self.transition(release, &[Pending], Rejected, Some(reason)).await?;
        self.distrust(release.plugin.id).await?;
        self.announce("rejected", release, json!({ "reason": reason })).await
    }

    /// Under the policy `capabilities`, the plugin's next release then waits whatever it changes.
    pub async fn distrust(&mut self, plugin_id: i64) -> Result<()> {
        query!("UPDATE plugins SET needs_review = true WHERE id = $1", plugin_id).execute(&mut *self.db).await?;
        Ok(())
    }
}
