//! The rows of new releases.

use std::collections::BTreeSet;

use plugdepot_inspector::RULES_VERSION;
use serde::Serialize;
use sqlx::types::Json;
use sqlx::{PgConnection, query, query_scalar};

use super::Upload;
use super::candidate::Candidate;
use super::gate::Passage;
use crate::Result;
use crate::access::Principal;
use crate::model::{Approval, ChannelName, Provenance, ReleaseState, Upstream, Version, json_text, text};
use crate::registry::approve::is_a_persons;
use crate::registry::lookup::{FoundPlugin, FoundRelease};
use crate::store::{ArchiveRef, column};

pub(super) async fn reports(db: &mut PgConnection, archives: &[ArchiveRef], candidates: &[&Candidate]) -> Result<()> {
    query!(
        "INSERT INTO reports (archive_id, contents, findings, inspection, rules_version, search_words)
         SELECT unnest($1::bigint[]), unnest($2::text[])::json, unnest($3::text[])::json, unnest($4::text[])::json, $5,
                array_to_tsvector(string_to_array(unnest($6::text[]), ' '))",
        &column(archives, |archive| archive.id),
        &column(candidates, |candidate| &candidate.survey().contents_json) as _,
        &column(candidates, |candidate| json_text(&candidate.findings)),
        &column(candidates, |candidate| json_text(&candidate.inspection)),
        RULES_VERSION as i32,
        &column(candidates, |candidate| candidate.survey().search_words.join(" "))
    )
    .execute(db)
    .await?;
    Ok(())
}

/// A row of `releases`, by the names of its columns.
#[derive(Serialize)]
pub(super) struct NewRelease<'a> {
    #[serde(skip)]
    plugin: FoundPlugin,
    #[serde(skip)]
    archive: ArchiveRef,
    marketplace_id: i64,
    plugin_id: i64,
    version: &'a Version,
    version_key: String,
    version_order: String,
    archive_id: i64,
    sha256: String,
    size: u64,
    content_digest: String,
    git_commit: &'a str,
    description: Option<&'a str>,
    author: Option<&'a str>,
    /// JSON in a string, because it may hold `\u0000`.
    dependencies: String,
    depends_on: Vec<String>,
    claims: &'a [String],
    component_kinds: &'a BTreeSet<String>,
    submitted_by: i64,
    accountable: i64,
    notes: Option<&'a str>,
    provenance: Option<&'a Provenance>,
    upstream: Option<&'a Upstream>,
    state: ReleaseState,
    reason: Option<&'a str>,
    approval: Option<Approval>,
    person_approved: bool,
    channels: [&'a ChannelName; 1],
}

impl<'a> NewRelease<'a> {
    pub fn new(
        plugin: FoundPlugin,
        archive: ArchiveRef,
        upload: &'a Upload,
        sender: &'a Principal,
        passage: Passage<'a>,
    ) -> Self {
        let (candidate, approval) = (&upload.candidate, passage.approval());
        let bytea = |bytes: &[u8]| format!("\\x{}", hex::encode(bytes));
        Self {
            marketplace_id: plugin.marketplace.id,
            plugin_id: plugin.id,
            version: &candidate.version,
            version_key: candidate.version.key(),
            version_order: bytea(&candidate.version.sort_key()),
            archive_id: archive.id,
            sha256: bytea(archive.sha256.as_bytes()),
            size: archive.size,
            content_digest: bytea(candidate.survey().content_digest.as_bytes()),
            git_commit: &candidate.survey().git_commit,
            description: candidate.description.as_deref(),
            author: candidate.author.as_deref(),
            dependencies: json_text(&candidate.dependencies),
            depends_on: column(&candidate.dependencies, |needed| text::one_line(&needed.name, 200)),
            claims: &candidate.claims,
            component_kinds: &candidate.survey().component_kinds,
            submitted_by: sender.user_id,
            accountable: sender.token_maker,
            notes: upload.notes.as_deref(),
            provenance: sender.provenance.as_ref(),
            upstream: upload.upstream.as_ref(),
            state: if approval.is_some() { ReleaseState::Approved } else { ReleaseState::Pending },
            reason: passage.reason(),
            approval,
            person_approved: approval.is_some_and(|approval| is_a_persons(approval, sender)),
            channels: [&upload.channel],
            plugin,
            archive,
        }
    }
}

/// `rows` are in the order of their archives, and are returned so.
pub(super) async fn releases(db: &mut PgConnection, rows: Vec<NewRelease<'_>>) -> Result<Vec<FoundRelease>> {
    let ids = query_scalar!(
        "WITH inserted AS (
             INSERT INTO releases (
                 marketplace_id, plugin_id, version, version_key, version_order, archive_id, sha256, size, content_digest,
                 git_commit, description, author, dependencies, depends_on, claims, component_kinds, submitted_by,
                 accountable, notes, provenance, upstream, state, reason, approval, person_approved, channels
             ) SELECT
                 marketplace_id, plugin_id, version, version_key, version_order, archive_id, sha256, size, content_digest,
                 git_commit, description, author, (dependencies #>> '{}')::json, depends_on, claims, component_kinds, submitted_by,
                 accountable, notes, provenance, upstream, state, reason, approval, person_approved, channels
             FROM jsonb_populate_recordset(NULL::releases, $1) RETURNING id, archive_id
         )
         SELECT id FROM inserted ORDER BY archive_id",
        Json(&rows) as _
    );
    let found = |(id, row): (i64, NewRelease)| {
        let NewRelease { plugin, version, state, archive, .. } = row;
        FoundRelease { plugin, id, version: version.clone(), state, archive }
    };
    Ok(ids.fetch_all(db).await?.into_iter().zip(rows).map(found).collect())
}
