//! From an uploaded zip to a stored release. The release, its bytes and its audit row commit together.

mod candidate;
mod changelog;
mod gate;
mod insert;
mod policy;
mod receive;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::Stream;
use plugdepot_loader::{LeftOut, Loader};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::raw_sql;
use utoipa::{IntoParams, ToSchema};

use self::candidate::Candidate;
use self::gate::{Gate, Passage};
use self::insert::Claim;
use super::baseline::baseline;
use super::channels::require_open_channel;
use super::concerns::{Judge, JudgedConcern};
use super::edit::{Edit, prose};
use super::lookup::FoundRelease;
use super::releases::release_by_id;
use super::{Registry, Release, Unmet};
use crate::access::{Action, Caller, Target};
use crate::model::{
    Approval, ChannelName, Digest, Finding, Label, Marketplace, MarketplaceName, ReleaseState, ReviewPolicy, Upstream,
    Version,
};
use crate::{Code, Error, Result};

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct UploadOptions {
    /// Fills in a missing manifest. It must not contradict one.
    pub name: Option<String>,
    /// Fills in a missing version. It must not contradict the manifest.
    pub version: Option<String>,
    /// By default `stable`, or `beta` for a pre-release.
    pub channel: Option<String>,
    /// By default, this version's section of `CHANGELOG.md`.
    pub notes: Option<String>,
    /// Marks an import, which waits for review whoever sends it. Needs `upstream_digest`.
    pub upstream_source: Option<Label>,
    pub upstream_commit: Option<Label>,
    pub upstream_digest: Option<Digest>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Published {
    #[serde(flatten)]
    pub release: Release,
    /// False where the same release was there already.
    pub created: bool,
    pub findings: Vec<Finding>,
    pub concerns: Vec<JudgedConcern>,
    /// The path of each thing in the zip that is not part of the release, and the reason.
    #[schema(value_type = Vec<Object>)]
    pub left_out: Vec<LeftOut>,
}

/// What an upload says besides its files.
struct Submission {
    channel: ChannelName,
    notes: Option<String>,
    upstream: Option<Upstream>,
}

impl Registry {
    /// `length` is the size that the sender declares, if it does.
    pub async fn publish(
        &self,
        caller: &Caller,
        marketplace: &MarketplaceName,
        options: UploadOptions,
        length: Option<u64>,
        body: impl Stream<Item = Result<Bytes, axum::Error>>,
    ) -> Result<Published> {
        caller.require_uploader(&*self.access.marketplace(caller, marketplace).await?)?;
        let _place =
            self.uploads.try_acquire().map_err(|_| Code::Busy.because("too many uploads; try again shortly"))?;
        let (zip, zip_room) = self.receive(length, body).await?;
        let room = self.room_to_unpack(std::slice::from_ref(&zip)).await?;
        let loader = Loader::new().limits(self.limits).name(given(&options.name)).version(given(&options.version));
        // The reservations go with the work, which goes on even if the sender hangs up.
        let prepare = move || (Candidate::prepare(&loader, zip), room, drop(zip_room));
        let (candidate, room, ()) = self.compute(prepare).await?;
        let candidate = Arc::new(candidate?);

        // An upload can take minutes, so rights and policy are those of this moment.
        let caller = self.access.reauthenticate(caller).await?;
        let marketplace = self.access.marketplace(&caller, marketplace).await?;
        let submission = options.submission(&candidate)?;
        let published = self.submit(&caller, &marketplace, &candidate, submission).await;
        drop(room);
        published
    }

    async fn submit(
        &self,
        caller: &Caller,
        marketplace: &Arc<Marketplace>,
        candidate: &Arc<Candidate>,
        submission: Submission,
    ) -> Result<Published> {
        caller.require(Action::Publish, Target::plugin(marketplace, &candidate.name, false))?;
        let text_edit_of = self.text_edit_of(marketplace, candidate).await?;

        let _turn = self.writers.acquire().await.expect("the semaphore is never closed");
        let mut edit = self.unlocked_edit(caller, marketplace).await?;
        let found = &candidate.inspection.concerns;
        let judge = Judge::load(&mut edit.db, marketplace, &candidate.name, found).await?;
        policy::enforce(candidate, &marketplace.settings, &judge)?;
        // The bytes are the slow part, so they go in before the marketplace is locked.
        let archive = self.store.archives.insert(&mut edit.db, &candidate.archive).await?;
        insert::report(&mut edit.db, archive, candidate).await?;

        let Claim { plugin, is_new, needs_review, same_release, room } = edit.claim(candidate).await?;
        let compares = !is_new && (!found.is_empty() || marketplace.settings.review == ReviewPolicy::Capabilities);
        let baseline = if compares { baseline(&mut edit.db, plugin.id, &candidate.version).await? } else { None };
        let concerns = judge.judge(baseline.as_ref());
        let published = |release, created, concerns| {
            let findings = policy::shown_findings(candidate, &marketplace.settings);
            Published { release, created, findings, concerns, left_out: candidate.left_out.clone() }
        };
        if let Some(id) = same_release {
            return Ok(published(release_by_id(&mut edit.db, id).await?, false, concerns));
        }
        if !submission.channel.is_stable() {
            let unknown =
                |error: Error| if error.code == Code::NotFound { Error::invalid(error.detail) } else { error };
            require_open_channel(&mut edit.db, marketplace, &submission.channel).await.map_err(unknown)?;
        }

        let gate = Gate {
            policy: marketplace.settings.review,
            imported: submission.upstream.is_some(),
            by_reviewer: caller.may(Action::Review, plugin.target()),
            concerns: &concerns,
            baseline: baseline.as_ref().map(|baseline| &baseline.version),
            text_edit_of: text_edit_of.as_ref(),
            needs_review,
        };
        let passage = gate.decide();
        let release = edit.insert_release(plugin, archive, candidate, &submission, passage.reason()).await?;
        let details = json!({ "sha256": archive.sha256, "channel": submission.channel });
        edit.announce("submitted", &release, details).await?;
        if let Passage::Live(approval) = passage {
            edit.go_live(&release, approval).await?;
        }
        let stored = release_by_id(&mut edit.db, release.id).await?;
        // Last, because the running total is one row that all uploads share.
        edit.hold_more_room(release.plugin.id, room).await?;
        edit.db.commit().await?;
        Ok(published(stored, true, concerns))
    }
}

impl Edit<'_> {
    /// Leaves the release pending, with the reason, if listing it would leave a dependency unmet.
    async fn go_live(&mut self, release: &FoundRelease, approval: Approval) -> Result<()> {
        raw_sql("SAVEPOINT pending").execute(&mut *self.db).await?;
        self.mark_approved(release, approval).await?;
        let effect = self.relist(&[release.plugin.id]).await?;
        if effect.breaks.is_empty() {
            return self.announce("approved", release, json!({ "approval": approval })).await;
        }
        raw_sql("ROLLBACK TO pending").execute(&mut *self.db).await?;
        let reason = Unmet::summary(&effect.breaks);
        self.transition(release, &[ReleaseState::Pending], ReleaseState::Pending, Some(&reason)).await
    }
}

impl UploadOptions {
    fn submission(self, candidate: &Candidate) -> Result<Submission> {
        let upstream = match (self.upstream_source, self.upstream_digest, self.upstream_commit) {
            (Some(source), Some(digest), commit) => Some(Upstream { source, commit, digest }),
            (None, None, None) => None,
            _ => return Err(Error::invalid("an import needs both upstream_source and upstream_digest")),
        };
        let notes = prose("notes", self.notes.as_deref())?.or_else(|| candidate.changelog.clone());
        Ok(Submission { channel: channel_for(&candidate.version, given(&self.channel))?, notes, upstream })
    }
}

fn channel_for(version: &Version, wanted: Option<String>) -> Result<ChannelName> {
    match (wanted.map(ChannelName::try_from).transpose()?, version.is_prerelease()) {
        (Some(channel), true) if channel.is_stable() => {
            Err(Error::invalid(format!("{version} is a pre-release; upload it to another channel than stable")))
        }
        (Some(channel), _) => Ok(channel),
        (None, true) => Ok(ChannelName::beta()),
        (None, false) => Ok(ChannelName::stable()),
    }
}

/// `?name=&version=` gives neither.
fn given(parameter: &Option<String>) -> Option<String> {
    parameter.clone().filter(|value| !value.is_empty())
}
