//! The rows of a new release.

use plugdepot_inspector::RULES_VERSION;
use sqlx::types::Json;
use sqlx::{PgConnection, query, query_scalar};

use super::Submission;
use super::candidate::Candidate;
use crate::access::Action;
use crate::model::{ReleaseState, text};
use crate::registry::catalog::room_for_release;
use crate::registry::edit::Edit;
use crate::registry::lookup::{FoundPlugin, FoundRelease};
use crate::store::{ArchiveRef, Topic, json_text};
use crate::{Code, Result};

/// The caller's right to an upload's name and version.
pub(super) struct Claim {
    pub plugin: FoundPlugin,
    pub is_new: bool,
    pub needs_review: bool,
    /// The pending or approved release that has this version and this content already.
    pub same_release: Option<i64>,
    /// How many more bytes of the catalog the plugin must hold.
    pub room: i64,
}

pub(super) async fn report(db: &mut PgConnection, archive: ArchiveRef, candidate: &Candidate) -> Result<()> {
    query!(
        "INSERT INTO reports (archive_id, contents, findings, inspection, rules_version, search_words)
         VALUES ($1, $2::text::json, $3::text::json, $4::text::json, $5, array_to_tsvector($6))",
        archive.id,
        candidate.contents_json,
        json_text(&candidate.findings),
        json_text(&candidate.inspection),
        RULES_VERSION as i32,
        &candidate.search_words
    )
    .execute(db)
    .await?;
    Ok(())
}

impl Edit<'_> {
    /// Takes the lock, and creates the plugin if its name is free.
    pub(super) async fn claim(&mut self, candidate: &Candidate) -> Result<Claim> {
        let Candidate { name, version, .. } = candidate;
        let marketplace = self.marketplace.clone();
        // Only a new dependency ties two plugins together, so other uploads run side by side.
        match (Topic::Marketplace(marketplace.id), candidate.dependencies.is_empty()) {
            (topic, true) => self.db.lock_part(topic, &name.key()).await?,
            (topic, false) => self.db.lock(topic).await?,
        }
        let room = room_for_release(&self.registry.access.url, &marketplace.name, name, version);
        let existing = query!(
            r#"SELECT p.id, p.name, p.removed, p.needs_review, p.entry_bytes, p.rename_bytes,
                      EXISTS (SELECT FROM owners WHERE plugin_id = p.id AND grantee = ANY($3)) AS "owned!",
                      EXISTS (SELECT FROM releases WHERE plugin_id = p.id AND version_key = $4) AS "version_used!"
               FROM plugin_names n JOIN plugins p ON p.id = n.plugin_id WHERE n.marketplace_id = $1 AND n.key = $2"#,
            marketplace.id,
            name.key(),
            self.caller.grantees(),
            version.key()
        );
        let Some(row) = existing.fetch_optional(&mut *self.db).await? else {
            let plugin =
                FoundPlugin { marketplace, id: self.insert_plugin(candidate).await?, name: name.clone(), owned: true };
            return Ok(Claim { plugin, is_new: true, needs_review: false, same_release: None, room });
        };

        let plugin = FoundPlugin { marketplace, id: row.id, name: row.name, owned: row.owned };
        self.caller.require(Action::Update, plugin.target())?;
        if plugin.name != *name {
            let advice = "put that name in the manifest";
            return Err(Code::NameTaken.because(format!("{name} stands for the plugin {} here; {advice}", plugin.name)));
        }
        if row.removed {
            return Err(Code::WrongState.because(format!("{name} was removed; an admin can restore it")));
        }
        let same_release = if row.version_used { Some(self.same_release(plugin.id, candidate).await?) } else { None };
        let room = room - (row.entry_bytes - row.rename_bytes);
        Ok(Claim { plugin, is_new: false, needs_review: row.needs_review, same_release, room })
    }

    async fn insert_plugin(&mut self, candidate: &Candidate) -> Result<i64> {
        let id = query_scalar!(
            "WITH plugin AS (
                 INSERT INTO plugins (marketplace_id, name) VALUES ($1, $2) RETURNING id
             ), named AS (
                 INSERT INTO plugin_names (marketplace_id, key, name, plugin_id) SELECT $1, $3, $2, id FROM plugin
             )
             INSERT INTO owners (plugin_id, grantee) SELECT id, $4 FROM plugin RETURNING plugin_id",
            self.marketplace.id,
            candidate.name.as_str(),
            candidate.name.key(),
            self.caller.signed_in()?.name.as_str()
        );
        Ok(id.fetch_one(&mut *self.db).await?)
    }

    /// One version has one content, for ever.
    async fn same_release(&mut self, plugin_id: i64, candidate: &Candidate) -> Result<i64> {
        let used = query!(
            "SELECT id, version, state, reason, content_digest FROM releases WHERE plugin_id = $1 AND version_key = $2",
            plugin_id,
            candidate.version.key()
        );
        let used = used.fetch_one(&mut *self.db).await?;
        let same = used.content_digest == candidate.content_digest;
        if same && matches!(used.state, ReleaseState::Pending | ReleaseState::Approved) {
            return Ok(used.id);
        }
        let content = if same { "" } else { " with other content" };
        let reason =
            used.reason.as_ref().map(|reason| format!(" ({})", text::one_line(reason, 500))).unwrap_or_default();
        let (name, version, state) = (&candidate.name, &used.version, used.state);
        let detail =
            format!("{name}@{version} exists{content} and is {state}{reason}. A version is never reused: raise it");
        Err(Code::VersionTaken.because(detail).with_state(state, used.reason))
    }

    pub(super) async fn insert_release(
        &mut self,
        plugin: FoundPlugin,
        archive: ArchiveRef,
        candidate: &Candidate,
        submission: &Submission,
        reason: Option<&str>,
    ) -> Result<FoundRelease> {
        let submitter = self.caller.signed_in()?;
        let version = &candidate.version;
        let id = query_scalar!(
            "INSERT INTO releases (
                 marketplace_id, plugin_id, version, version_key, version_order,
                 archive_id, sha256, size, content_digest, git_commit,
                 description, author, dependencies, depends_on, claims, component_kinds,
                 submitted_by, accountable, notes, provenance, upstream, state, reason, channels
             ) VALUES (
                 $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13::text::json, $14, $15, $16,
                 $17, $18, $19, $20, $21, 'pending', $22, ARRAY[$23]
             ) RETURNING id",
            self.marketplace.id,
            plugin.id,
            version.as_str(),
            version.key(),
            version.sort_key(),
            archive.id,
            archive.sha256.as_bytes(),
            archive.size as i64,
            candidate.content_digest.as_bytes(),
            candidate.git_commit,
            candidate.description,
            candidate.author,
            json_text(&candidate.dependencies),
            &candidate.dependencies.iter().map(|needed| text::one_line(&needed.name, 200)).collect::<Vec<_>>(),
            &candidate.claims,
            &candidate.component_kinds,
            submitter.user_id,
            submitter.token_maker,
            submission.notes,
            submitter.provenance.as_ref().map(Json) as _,
            submission.upstream.as_ref().map(Json) as _,
            reason,
            submission.channel.as_str()
        );
        let id = id.fetch_one(&mut *self.db).await?;
        Ok(FoundRelease { plugin, id, version: version.clone(), state: ReleaseState::Pending, archive })
    }
}
