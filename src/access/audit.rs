//! The append-only log of every change. A row is written in the transaction of the change that it records.

use std::fmt::Display;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use futures_util::{Stream, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sqlx::types::Json;
use sqlx::{PgConnection, PgPool, query, query_as};
use utoipa::{IntoParams, ToSchema};

use super::{Access, Action, Caller};
use crate::model::{Marketplace, MarketplaceName, Page, Paging, UserName};
use crate::{Error, Result};

/// Who made a change. An anonymous caller stands for the server itself, or for an operator with database access.
#[derive(Default, Serialize)]
pub struct Actor<'a> {
    actor: Option<&'a UserName>,
    token_id: Option<i64>,
    token_name: Option<&'a str>,
}

impl<'a> From<&'a Caller> for Actor<'a> {
    fn from(caller: &'a Caller) -> Self {
        caller.principal().map_or_else(Self::default, |principal| Self {
            actor: Some(&principal.name),
            token_id: Some(principal.token_id),
            token_name: Some(&principal.token_name),
        })
    }
}

/// Someone who is signing in, and has no token yet.
impl<'a> From<&'a UserName> for Actor<'a> {
    fn from(name: &'a UserName) -> Self {
        Self { actor: Some(name), ..Self::default() }
    }
}

#[must_use]
#[derive(Serialize)]
pub struct Event<'a> {
    #[serde(flatten)]
    actor: Actor<'a>,
    action: &'a str,
    subject: String,
    marketplace: Option<&'a str>,
    release_id: Option<i64>,
    details: Value,
}

impl<'a> Event<'a> {
    /// `action` is `noun.verb`, in the past tense.
    pub fn new(action: &'a str, subject: impl Display) -> Self {
        Self {
            actor: Actor::default(),
            action,
            subject: subject.to_string(),
            marketplace: None,
            release_id: None,
            details: json!({}),
        }
    }

    /// Shows the event to this marketplace's admins.
    pub fn within(self, marketplace: &'a Marketplace) -> Self {
        Self { marketplace: Some(marketplace.name.as_str()), ..self }
    }

    /// Shows the event in this release's history.
    pub fn about_release(self, id: i64) -> Self {
        Self { release_id: Some(id), ..self }
    }

    /// Takes anything that serialises to an object. Absent values are left out.
    pub fn details(self, details: impl Serialize) -> Self {
        let mut details = json!(details);
        if let Some(fields) = details.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        Self { details, ..self }
    }

    pub fn by(self, actor: impl Into<Actor<'a>>) -> Self {
        Self { actor: actor.into(), ..self }
    }

    pub async fn record(self, db: &mut PgConnection, actor: impl Into<Actor<'a>>) -> Result<()> {
        Self::record_all(db, &[self.by(actor)]).await
    }

    /// In the order given.
    pub async fn record_all(db: &mut PgConnection, events: &[Self]) -> Result<()> {
        query!(
            "INSERT INTO audit_log (actor, token_id, token_name, action, marketplace, subject, release_id, details)
             SELECT actor, token_id, token_name, action, marketplace, subject, release_id, details
             FROM jsonb_populate_recordset(NULL::audit_log, $1)",
            Json(events) as _
        )
        .execute(db)
        .await?;
        Ok(())
    }
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[schema(as = AuditEntry)]
pub struct Entry {
    pub id: i64,
    pub at: DateTime<Utc>,
    /// Absent where the server itself, or an operator with database access, made the change.
    pub actor: Option<String>,
    pub token_id: Option<i64>,
    pub token_name: Option<String>,
    pub action: String,
    pub marketplace: Option<String>,
    pub subject: String,
    #[schema(value_type = Object)]
    pub details: Value,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Only this marketplace. The whole log needs a site admin
    #[arg(skip)]
    pub marketplace: Option<MarketplaceName>,
    /// Only this user's changes
    #[arg(long)]
    pub actor: Option<String>,
    /// Only actions that start with this, such as `release.` or `token.created`
    #[arg(long)]
    pub action: Option<String>,
    /// Only subjects that start with this, such as `hello@`
    #[arg(long)]
    pub subject: Option<String>,
    /// From this time on (RFC 3339)
    #[arg(long)]
    pub since: Option<DateTime<Utc>>,
    /// Before this time (RFC 3339)
    #[arg(long)]
    pub until: Option<DateTime<Utc>>,
}

impl Access {
    /// The newest entries first.
    pub async fn audit_log(&self, caller: &Caller, filter: &Filter, paging: Paging) -> Result<Page<Entry>> {
        self.require_auditor(caller, filter).await?;
        entries(&self.store.pool, filter, paging).await
    }

    /// Every matching entry, a page at a time, so that an export of any size takes little memory.
    pub async fn export_audit_log(
        &self,
        caller: &Caller,
        filter: Filter,
    ) -> Result<impl Stream<Item = Result<Entry>> + use<>> {
        self.require_auditor(caller, &filter).await?;
        let source = Arc::new((self.store.pool.clone(), filter));
        let pages = stream::try_unfold(Some(Paging::LARGEST), move |paging| {
            let source = source.clone();
            async move {
                let Some(paging) = paging else { return Ok::<_, Error>(None) };
                let page = entries(&source.0, &source.1, paging).await?;
                let next = page.next.map(|cursor| Paging { cursor: Some(cursor), ..paging });
                Ok(Some((stream::iter(page.items.into_iter().map(Ok)), next)))
            }
        });
        Ok(pages.try_flatten())
    }

    async fn require_auditor(&self, caller: &Caller, filter: &Filter) -> Result<()> {
        match &filter.marketplace {
            Some(name) => self.marketplace_to(Action::Administer, caller, name).await.map(drop),
            None => caller.require_site_admin().map(drop),
        }
    }
}

async fn entries(pool: &PgPool, filter: &Filter, paging: Paging) -> Result<Page<Entry>> {
    let entries = query_as!(
        Entry,
        "SELECT id, at, actor, token_id, token_name, action, marketplace, subject, details FROM audit_log
         WHERE id < $1 AND ($2::text IS NULL OR marketplace = $2) AND ($3::text IS NULL OR actor = $3)
           AND ($4::text IS NULL OR starts_with(action, $4)) AND ($5::text IS NULL OR starts_with(subject, $5))
           AND ($6::timestamptz IS NULL OR at >= $6) AND ($7::timestamptz IS NULL OR at < $7)
         ORDER BY id DESC LIMIT $8",
        paging.before_id(),
        filter.marketplace.as_ref().map(MarketplaceName::as_str),
        filter.actor,
        filter.action,
        filter.subject,
        filter.since,
        filter.until,
        paging.rows()
    );
    Ok(paging.by_id(entries.fetch_all(pool).await?, |entry| entry.id))
}
