//! Choosing what a channel serves.

use serde::{Deserialize, Serialize};
use sqlx::query;
use utoipa::ToSchema;

use super::channels::{find_channel, require_open_channel};
use super::{Effect, Registry};
use crate::access::{Action, Caller};
use crate::model::{ChannelName, PluginPath, ReleasePath, ReleaseState, Version};
use crate::{Code, Error, Result};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Promotion {
    pub channel: ChannelName,
    /// For an admin: go ahead although a listed plugin's dependency would be unmet.
    #[serde(default)]
    pub force: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub version: Version,
    /// For an admin: go ahead although a listed plugin's dependency would be unmet.
    #[serde(default)]
    pub force: bool,
}

impl Registry {
    /// Puts an approved release on one more channel.
    pub async fn promote(&self, caller: &Caller, path: &ReleasePath, promotion: Promotion) -> Result<Effect> {
        let release = self.release_to(Action::Review, caller, path).await?;
        let mut edit = self.edit(caller, &release.plugin.marketplace).await?;
        require_open_channel(&mut edit.db, &edit.marketplace, &promotion.channel).await?;
        edit.require_state(&release, &[ReleaseState::Approved]).await?;
        let added = query!(
            "UPDATE releases SET channels = channels || $2::text WHERE id = $1 AND $2 <> ALL(channels)",
            release.id,
            promotion.channel.as_str()
        );
        if added.execute(&mut *edit.db).await?.rows_affected() == 0 {
            return Err(Code::WrongState.because(format!("{path} is on {} already", promotion.channel)));
        }
        edit.announce("promoted", &release, &promotion).await?;
        let effect = edit.relist(&[release.plugin.id]).await?;
        edit.require_unbroken(&effect, promotion.force)?;
        edit.finish(effect, &[release], false).await
    }

    /// Makes a channel serve one release, whatever else is published. Pinning an older one is a rollback.
    pub async fn pin(&self, caller: &Caller, path: &PluginPath, channel: &ChannelName, pin: Pin) -> Result<Effect> {
        let release = self.release_to(Action::Review, caller, &path.release(&pin.version)).await?;
        let mut edit = self.edit(caller, &release.plugin.marketplace).await?;
        find_channel(&mut edit.db, &edit.marketplace, channel).await?;
        edit.require_state(&release, &[ReleaseState::Approved]).await?;
        query!(
            "INSERT INTO pins (plugin_id, channel, release_id) VALUES ($1, $2, $3)
             ON CONFLICT (plugin_id, channel) DO UPDATE SET release_id = $3",
            release.plugin.id,
            channel.as_str(),
            release.id
        )
        .execute(&mut *edit.db)
        .await?;
        edit.announce("pinned", &release, Promotion { channel: channel.clone(), force: pin.force }).await?;
        let effect = edit.relist(&[release.plugin.id]).await?;
        edit.require_unbroken(&effect, pin.force)?;
        edit.finish(effect, &[release], false).await
    }

    /// Also ends a delisting.
    pub async fn unpin(
        &self,
        caller: &Caller,
        path: &PluginPath,
        channel: &ChannelName,
        force: bool,
    ) -> Result<Effect> {
        let plugin = self.plugin_to(Action::Review, caller, path).await?;
        let mut edit = self.edit(caller, &plugin.marketplace).await?;
        let removed = query!("DELETE FROM pins WHERE plugin_id = $1 AND channel = $2", plugin.id, channel.as_str());
        if removed.execute(&mut *edit.db).await?.rows_affected() == 0 {
            return Err(Error::not_found(format_args!("pin of {} on {channel}", plugin.name)));
        }
        edit.record("plugin.unpinned", &plugin.name, Promotion { channel: channel.clone(), force }).await?;
        let effect = edit.relist(&[plugin.id]).await?;
        edit.require_unbroken(&effect, force)?;
        edit.finish(effect, &[], false).await
    }
}
