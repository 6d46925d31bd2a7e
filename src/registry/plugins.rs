use serde::{Deserialize, Serialize};
use sqlx::{query, query_as};
use utoipa::ToSchema;

use super::Registry;
use super::user_text::display_text;
use crate::access::{Action, Caller};
use crate::model::{ChannelName, Grantee, Label, MarketplaceName, PluginName, PluginPath, Version};
use crate::{Error, Result};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Plugin {
    pub marketplace: MarketplaceName,
    pub name: PluginName,
    /// The release that stands for the plugin: what `stable` lists, else its highest approved or yanked one.
    pub version: Option<Version>,
    pub category: Option<String>,
    pub tags: Vec<String>,
    pub deprecation: Option<String>,
    pub default_enabled: Option<bool>,
    pub removed: bool,
    pub owners: Vec<Grantee>,
    pub channels: Vec<PluginChannel>,
    /// What the caller may do to it.
    pub rights: PluginRights,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct PluginChannel {
    pub channel: ChannelName,
    /// What the channel lists.
    pub version: Option<Version>,
    /// A pin with no `version` is a delisting.
    pub pinned: bool,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize, ToSchema)]
pub struct PluginRights {
    pub maintain: bool,
    pub oversee: bool,
    pub review: bool,
    pub administer: bool,
}

/// What an admin sets in a plugin's catalog entry. An empty text clears a field.
#[derive(Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PluginPatch {
    pub category: Option<String>,
    #[schema(max_items = 10)]
    pub tags: Option<Vec<Label>>,
    pub deprecation: Option<String>,
    pub default_enabled: Option<bool>,
}

impl PluginPatch {
    pub const MAX_TAGS: usize = 10;
    const MAX_TAG_BYTES: usize = 64;

    fn check_tags(&self) -> Result<()> {
        let (tags, most, longest) = (self.tags.as_deref().unwrap_or_default(), Self::MAX_TAGS, Self::MAX_TAG_BYTES);
        if tags.len() > most || tags.iter().any(|tag| tag.as_str().len() > longest) {
            return Err(Error::invalid(format!("a plugin has at most {most} tags, each of at most {longest} bytes")));
        }
        Ok(())
    }
}

impl Registry {
    pub async fn plugin(&self, caller: &Caller, path: &PluginPath) -> Result<Plugin> {
        let found = self.plugin_to(Action::Read, caller, path).await?;
        let row = query!(
            r#"SELECT category, tags, deprecation, default_enabled, removed,
                      ARRAY(SELECT grantee FROM owners WHERE plugin_id = $1 ORDER BY 1) AS "owners!: Vec<Grantee>",
                      (SELECT version FROM search_documents d JOIN releases r ON r.id = d.release_id
                       WHERE d.plugin_id = $1) AS "version: Version"
               FROM plugins WHERE id = $1"#,
            found.id
        );
        let row = row.fetch_one(&self.store.pool).await?;
        let channels = query_as!(
            PluginChannel,
            r#"SELECT c.name AS channel,
                      (SELECT version FROM listings l JOIN releases r ON r.id = l.release_id
                       WHERE l.plugin_id = $2 AND l.channel = c.name) AS "version: Version",
                      EXISTS (SELECT FROM pins WHERE plugin_id = $2 AND channel = c.name) AS "pinned!"
               FROM channels c WHERE marketplace_id = $1 ORDER BY c.name <> 'stable', c.name"#,
            found.marketplace.id,
            found.id
        );
        let may = |action| caller.may(action, found.target());
        Ok(Plugin {
            marketplace: found.marketplace.name.clone(),
            name: found.name.clone(),
            version: row.version,
            category: row.category,
            tags: row.tags,
            deprecation: row.deprecation,
            default_enabled: row.default_enabled,
            removed: row.removed,
            owners: row.owners,
            channels: channels.fetch_all(&self.store.pool).await?,
            rights: PluginRights {
                maintain: may(Action::Maintain),
                oversee: may(Action::Oversee),
                review: may(Action::Review),
                administer: may(Action::Administer),
            },
        })
    }

    pub async fn update_plugin(&self, caller: &Caller, path: &PluginPath, patch: PluginPatch) -> Result<Plugin> {
        let plugin = self.plugin_to(Action::Administer, caller, path).await?;
        patch.check_tags()?;
        let category = bounded("category", patch.category.as_deref(), 64)?;
        let deprecation = bounded("deprecation notice", patch.deprecation.as_deref(), 200)?;
        let mut edit = self.edit(caller, &plugin.marketplace).await?;
        query!(
            "UPDATE plugins SET category = nullif(coalesce($2, category), ''), tags = coalesce($3, tags),
                 deprecation = nullif(coalesce($4, deprecation), ''), default_enabled = coalesce($5, default_enabled)
             WHERE id = $1",
            plugin.id,
            category,
            patch.tags.as_deref() as _,
            deprecation,
            patch.default_enabled
        )
        .execute(&mut *edit.db)
        .await?;
        edit.index_for_search(&[plugin.id]).await?;
        edit.record("plugin.updated", &plugin.name, PluginPatch { category, deprecation, ..patch }).await?;
        edit.db.commit().await?;
        self.plugin(caller, path).await
    }
}

fn bounded(what: &str, text: Option<&str>, max_chars: usize) -> Result<Option<String>> {
    if text.is_some_and(|text| text.chars().count() > max_chars) {
        return Err(Error::invalid(format!("the {what} is longer than {max_chars} characters")));
    }
    Ok(text.map(|text| display_text(text, max_chars)))
}
