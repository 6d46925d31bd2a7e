//! A release's history is its part of the audit log. Comments are entries in it.

use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::query_as;
use utoipa::ToSchema;

use super::Registry;
use super::user_text::required_prose;
use crate::Result;
use crate::access::audit::Event;
use crate::access::{Action, Caller};
use crate::model::{Page, Paging, ReleasePath};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Comment {
    pub text: String,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct HistoryEntry {
    pub at: DateTime<Utc>,
    pub actor: Option<String>,
    /// Such as `submitted`, `commented`, `approved` or `revoked`.
    pub event: String,
    /// The comment, the reason or the channel.
    pub text: Option<String>,
}

impl Registry {
    /// The oldest entry first.
    pub async fn history(&self, caller: &Caller, path: &ReleasePath, paging: Paging) -> Result<Page<HistoryEntry>> {
        let release = self.release_to(Action::Oversee, caller, path).await?;
        let entries = query_as!(
            HistoryEntry,
            r#"SELECT at, actor, split_part(action, '.', 2) AS "event!",
                      coalesce(details ->> 'text', details ->> 'reason', details ->> 'approval', details ->> 'channel') AS text
               FROM audit_log WHERE release_id = $1 ORDER BY id LIMIT $2 OFFSET $3"#,
            release.id,
            paging.rows(),
            paging.offset()
        );
        Ok(paging.by_offset(entries.fetch_all(&self.store.pool).await?))
    }

    pub async fn comment(&self, caller: &Caller, path: &ReleasePath, comment: Comment) -> Result<()> {
        let release = self.release_to(Action::Oversee, caller, path).await?;
        let comment = Comment { text: required_prose("comment", Some(&comment.text))? };
        let event = Event::new("release.commented", release.path()).details(comment).about_release(release.id);
        event.within(&release.plugin.marketplace).record(&mut *self.store.pool.acquire().await?, caller).await
    }
}
