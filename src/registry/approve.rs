use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::query;
use utoipa::ToSchema;

use super::edit::Edit;
use super::lookup::FoundRelease;
use super::user_text::prose;
use super::{Effect, Registry};
use crate::access::{Action, Caller, Principal};
use crate::model::{
    Approval, MarketplaceName, PluginName, PluginPath, ReleasePath, ReleaseState, ReviewPolicy, UserKind, Version,
};
use crate::{Code, Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Verdict {
    pub reason: Option<String>,
    /// For an admin: go ahead although a listed plugin's dependency would be unmet.
    pub force: bool,
}

/// Releases that are approved together or not at all, such as a library and the plugins that need it.
#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch {
    #[schema(min_items = 1, max_items = 1000)]
    pub releases: Vec<BatchItem>,
    pub reason: Option<String>,
    #[serde(default)]
    pub force: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct BatchItem {
    pub plugin: PluginName,
    pub version: Version,
}

impl Registry {
    /// Approved means listed, in the same transaction. Where two approvals are needed, the first leaves it pending.
    pub async fn approve(&self, caller: &Caller, path: &ReleasePath, verdict: Verdict) -> Result<Effect> {
        let releases = vec![BatchItem { plugin: path.plugin.clone(), version: path.version.clone() }];
        self.approve_all(caller, &path.marketplace, Batch { releases, reason: verdict.reason, force: verdict.force })
            .await
    }

    pub async fn approve_all(&self, caller: &Caller, marketplace: &MarketplaceName, batch: Batch) -> Result<Effect> {
        if !(1..=1000).contains(&batch.releases.len()) {
            return Err(Error::invalid("approve from 1 to 1000 releases at once"));
        }
        let mut releases = Vec::new();
        for item in &batch.releases {
            let path = PluginPath::new(marketplace, &item.plugin).release(&item.version);
            releases.push(self.release_to(Action::Review, caller, &path).await?);
        }
        let reason = prose("reason", batch.reason.as_deref())?;

        let mut edit = self.edit(caller, &releases[0].plugin.marketplace).await?;
        for release in &releases {
            if edit.endorse(release).await? {
                edit.mark_approved(release).await?;
                edit.announce("approved", release, json!({ "reason": reason, "forced": batch.force.then_some(true) }))
                    .await?;
            } else {
                edit.announce("endorsed", release, json!({ "reason": reason })).await?;
            }
        }
        let effect = edit.relist(&releases.iter().map(|release| release.plugin.id).collect::<Vec<_>>()).await?;
        edit.require_unbroken(&effect, batch.force)?;
        edit.finish(effect, &releases, false).await
    }
}

impl Edit<'_> {
    /// Adds the caller's approval, and says whether the release now has enough.
    async fn endorse(&mut self, release: &FoundRelease) -> Result<bool> {
        self.require_state(release, &[ReleaseState::Pending]).await?;
        let reviewer = self.caller.signed_in()?;
        let row = query!(
            "UPDATE releases SET approvers = approvers || $2::bigint WHERE id = $1
             RETURNING submitted_by, accountable, approvers",
            release.id,
            reviewer.user_id
        );
        let row = row.fetch_one(&mut *self.db).await?;
        let settings = &self.marketplace.settings;
        if settings.review != ReviewPolicy::Always {
            return Ok(true);
        }
        let path = release.path();
        if reviewer.kind != UserKind::Person || [row.submitted_by, row.accountable].contains(&reviewer.user_id) {
            return Err(Code::Forbidden.because(format!(
                "{path} needs a person other than its submitter; whoever made a service account's token counts as that"
            )));
        }
        if row.approvers.iter().filter(|id| **id == reviewer.user_id).count() > 1 {
            return Err(Code::WrongState.because(format!("you have approved {path}; it waits for another reviewer")));
        }
        let enough = row.approvers.len() >= settings.approvals.into();
        if !enough {
            let reason = format!("{} approved it, and it needs a second reviewer", reviewer.name);
            self.transition(release, &[ReleaseState::Pending], ReleaseState::Pending, Some(&reason)).await?;
        }
        Ok(enough)
    }

    /// The caller has seen, under the lock, that the release is pending.
    async fn mark_approved(&mut self, release: &FoundRelease) -> Result<()> {
        query!(
            "UPDATE releases SET state = 'approved', reason = NULL, approval = $2, person_approved = $3 WHERE id = $1",
            release.id,
            Approval::Decision as _,
            is_a_persons(Approval::Decision, self.caller.signed_in()?)
        )
        .execute(&mut *self.db)
        .await?;
        self.clear_the_way(&[release.id]).await
    }

    /// A newly approved release ends a delisting on the channels that it reaches and, if a person approved it, the
    /// distrust of its plugin.
    pub async fn clear_the_way(&mut self, release_ids: &[i64]) -> Result<()> {
        query!(
            "WITH approved AS MATERIALIZED (
                 SELECT plugin_id, channels, person_approved FROM releases WHERE id = ANY($1)
             ), trusted AS (
                 UPDATE plugins SET needs_review = false
                 WHERE id = ANY(ARRAY(SELECT plugin_id FROM approved WHERE person_approved)) AND needs_review
             )
             DELETE FROM pins USING approved
             WHERE pins.plugin_id = ANY(ARRAY(SELECT plugin_id FROM approved)) AND pins.plugin_id = approved.plugin_id
               AND release_id IS NULL AND approved.channels && ARRAY[channel, 'stable']",
            release_ids
        )
        .execute(&mut *self.db)
        .await?;
        Ok(())
    }
}

/// Only a person's approval makes a release what later ones are compared with.
pub(super) fn is_a_persons(approval: Approval, approver: &Principal) -> bool {
    approval != Approval::Automatic && approver.kind == UserKind::Person
}
