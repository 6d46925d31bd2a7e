//! One change to a marketplace, made under that marketplace's lock.

use std::fmt::Display;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::{query, query_scalar};
use utoipa::ToSchema;

use super::lookup::FoundRelease;
use super::releases::releases_by_id;
use super::{Downloader, Listing, Registry, Release, Unmet};
use crate::access::audit::Event;
use crate::access::{Action, Caller};
use crate::model::{Marketplace, ReleaseState, text};
use crate::store::{Change, Topic, column};
use crate::{Code, Result};

/// What a change did or, in a dry run, would do.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Effect {
    /// The releases that it changed.
    pub releases: Vec<Release>,
    /// What each channel serves of their plugins, before and after.
    pub listings: Vec<Listing>,
    /// The listed plugins that stop loading because of it.
    pub breaks: Vec<Unmet>,
    /// Who downloaded the releases, after a revoke.
    pub downloaded_by: Vec<Downloader>,
}

/// What someone did to a release.
pub(super) struct News<'a> {
    pub by: &'a Caller,
    /// In the past tense, such as `approved`.
    pub verb: &'a str,
    pub release: &'a FoundRelease,
    pub details: Value,
}

pub(super) struct Edit<'a> {
    pub registry: &'a Registry,
    pub caller: &'a Caller,
    pub marketplace: Arc<Marketplace>,
    /// Where dependencies can be checked.
    pub readable: Vec<Arc<Marketplace>>,
    pub db: Change,
}

impl Registry {
    pub(super) async fn edit<'a>(&'a self, caller: &'a Caller, marketplace: &Arc<Marketplace>) -> Result<Edit<'a>> {
        let mut edit =
            self.unlocked_edit(caller, marketplace, self.access.readable_marketplaces(caller).await?).await?;
        edit.lock().await?;
        Ok(edit)
    }

    /// For a change that has slow work to do before it takes the lock. It is given `readable`, because a transaction
    /// that waited for a second connection could starve the pool.
    pub(super) async fn unlocked_edit<'a>(
        &'a self,
        caller: &'a Caller,
        marketplace: &Arc<Marketplace>,
        readable: Vec<Arc<Marketplace>>,
    ) -> Result<Edit<'a>> {
        Ok(Edit { registry: self, caller, marketplace: marketplace.clone(), readable, db: self.store.begin().await? })
    }
}

impl Edit<'_> {
    pub async fn lock(&mut self) -> Result<()> {
        self.db.lock(Topic::Marketplace(self.marketplace.id)).await
    }

    pub async fn record(&mut self, action: &str, subject: impl Display, details: impl Serialize) -> Result<()> {
        Event::new(action, subject).details(details).within(&self.marketplace).record(&mut self.db, self.caller).await
    }

    pub async fn announce(&mut self, verb: &str, release: &FoundRelease, details: impl Serialize) -> Result<()> {
        self.announce_all(&[News { by: self.caller, verb, release, details: json!(details) }]).await
    }

    /// Records each in its release's history, and tells the webhooks that listen for it.
    pub async fn announce_all(&mut self, news: &[News<'_>]) -> Result<()> {
        self.enqueue_webhooks(news).await?;
        let actions = column(news, |news| format!("release.{}", news.verb));
        let events = news.iter().zip(&actions).map(|(News { by, release, details, .. }, action)| {
            let event = Event::new(action, release.path()).details(details).about_release(release.id);
            event.within(&self.marketplace).by(*by)
        });
        Event::record_all(&mut self.db, &events.collect::<Vec<_>>()).await
    }

    /// Moves a release from one of the states in `from`. Of two racing decisions, the second finds it gone.
    pub async fn transition(
        &mut self,
        release: &FoundRelease,
        from: &[ReleaseState],
        to: ReleaseState,
        reason: Option<&str>,
    ) -> Result<()> {
        let moved = query!(
            "UPDATE releases SET state = $3, reason = $4 WHERE id = $1 AND state = ANY($2)",
            release.id,
            from as _,
            to as _,
            reason
        );
        if moved.execute(&mut *self.db).await?.rows_affected() == 0 {
            self.require_state(release, from).await?;
        }
        Ok(())
    }

    pub async fn require_state(&mut self, release: &FoundRelease, allowed: &[ReleaseState]) -> Result<()> {
        match self.state_of(release).await? {
            state if allowed.contains(&state) => Ok(()),
            state => {
                let allowed = text::list(allowed).replace(" and ", " or ");
                Err(Code::WrongState
                    .because(format!("{} is {state}, not {allowed}", release.path()))
                    .with_state(state, None))
            }
        }
    }

    pub async fn state_of(&mut self, release: &FoundRelease) -> Result<ReleaseState> {
        Ok(query_scalar!("SELECT state FROM releases WHERE id = $1", release.id).fetch_one(&mut *self.db).await?)
    }

    /// Refuses a change that breaks a listed plugin, unless an admin forces it.
    pub fn require_unbroken(&self, effect: &Effect, force: bool) -> Result<()> {
        if force {
            return self.caller.require(Action::Administer, &*self.marketplace);
        }
        if effect.breaks.is_empty() {
            return Ok(());
        }
        let advice = "Approve them together, or have an admin force it";
        Err(Code::UnmetDependency.because(format!("{}. {advice}", Unmet::summary(&effect.breaks))))
    }

    /// Commits, or rolls back a dry run.
    pub async fn finish(mut self, effect: Effect, changed: &[FoundRelease], dry_run: bool) -> Result<Effect> {
        let releases = releases_by_id(&mut self.db, &column(changed, |release| release.id)).await?;
        if !dry_run {
            self.db.commit().await?;
        }
        Ok(Effect { releases, ..effect })
    }
}
