//! Finds what a path names, for a caller who wants to act on it.
//!
//! Rights are checked before existence is, so a refusal says nothing about what is there.

use std::sync::Arc;

use sqlx::query;

use super::Registry;
use crate::access::{Action, Caller, Target};
use crate::model::{Marketplace, PluginName, PluginPath, ReleasePath, ReleaseState, Version};
use crate::store::ArchiveRef;
use crate::{Error, Result};

#[derive(Clone)]
pub(super) struct FoundPlugin {
    pub marketplace: Arc<Marketplace>,
    pub id: i64,
    pub name: PluginName,
    pub owned: bool,
}

impl FoundPlugin {
    pub fn target(&self) -> Target<'_> {
        Target::plugin(&self.marketplace, &self.name, self.owned)
    }

    /// Whether the caller sees more than a reader does.
    pub fn is_overseen_by(&self, caller: &Caller) -> bool {
        caller.may(Action::Oversee, self.target())
    }
}

#[derive(Clone)]
pub(super) struct FoundRelease {
    pub plugin: FoundPlugin,
    pub id: i64,
    pub version: Version,
    pub state: ReleaseState,
    pub archive: ArchiveRef,
}

impl FoundRelease {
    pub fn path(&self) -> ReleasePath {
        PluginPath::new(&self.plugin.marketplace.name, &self.plugin.name).release(&self.version)
    }
}

impl Registry {
    pub(super) async fn plugin_to(&self, action: Action, caller: &Caller, path: &PluginPath) -> Result<FoundPlugin> {
        let marketplace = self.access.marketplace(caller, &path.marketplace).await?;
        let row = query!(
            r#"SELECT p.id, p.name,
                      EXISTS (SELECT FROM owners WHERE plugin_id = p.id AND grantee = ANY($3)) AS "owned!",
                      EXISTS (SELECT FROM search_documents WHERE plugin_id = p.id) AS "released!"
               FROM plugin_names n JOIN plugins p ON p.id = n.plugin_id WHERE n.marketplace_id = $1 AND n.key = $2"#,
            marketplace.id,
            path.plugin.key(),
            caller.grantees()
        );
        let row = row.fetch_optional(&self.store.pool).await?;
        let (name, owned) = row.as_ref().map_or((&path.plugin, false), |row| (&row.name, row.owned));
        let target = Target::plugin(&marketplace, name, owned);
        caller.require(action, target)?;
        let oversees = caller.may(Action::Oversee, target);
        match row.filter(|row| row.released || oversees) {
            Some(row) => Ok(FoundPlugin { marketplace, id: row.id, name: row.name, owned: row.owned }),
            None => Err(Error::not_found(format_args!("plugin named {}", path.plugin))),
        }
    }

    pub(super) async fn release_to(&self, action: Action, caller: &Caller, path: &ReleasePath) -> Result<FoundRelease> {
        let plugin = self.plugin_to(action, caller, &path.plugin_path()).await?;
        self.release_of(plugin, caller, &path.version).await
    }

    pub(super) async fn release_of(
        &self,
        plugin: FoundPlugin,
        caller: &Caller,
        version: &Version,
    ) -> Result<FoundRelease> {
        let row = query!(
            "SELECT id, version, state, archive_id, sha256, size FROM releases
             WHERE plugin_id = $1 AND version_key = $2 AND version = $3",
            plugin.id,
            version.key(),
            version.as_str()
        );
        let row = row.fetch_optional(&self.store.pool).await?;
        match row.filter(|row| row.state.is_released() || plugin.is_overseen_by(caller)) {
            Some(row) => {
                let archive = ArchiveRef::new(row.archive_id, row.sha256, row.size);
                Ok(FoundRelease { plugin, id: row.id, version: row.version, state: row.state, archive })
            }
            None => Err(Error::not_found(format_args!("release {}@{version}", plugin.name))),
        }
    }
}
