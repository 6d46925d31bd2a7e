use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, query, query_as, query_scalar};
use utoipa::ToSchema;

use super::Registry;
use crate::access::{Action, Caller};
use crate::model::{CatalogName, ChannelName, Marketplace, MarketplaceName, Page, Paging};
use crate::{Code, Error, Result};

/// Each change to a plugin works out every channel, so their number is bounded.
const MAX_CHANNELS: i64 = 100;

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Channel {
    pub name: ChannelName,
    /// A lock file: it lists its pins and nothing else.
    pub frozen: bool,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewChannel {
    pub name: ChannelName,
    #[serde(default)]
    pub frozen: bool,
    /// Starts with a pin for each release that this channel lists now.
    pub pins_from: Option<ChannelName>,
}

pub(super) async fn find_channel(
    db: &mut PgConnection,
    marketplace: &Marketplace,
    name: &ChannelName,
) -> Result<Channel> {
    let channel = query_as!(
        Channel,
        "SELECT name, frozen FROM channels WHERE marketplace_id = $1 AND name = $2",
        marketplace.id,
        name.as_str()
    );
    channel.fetch_optional(db).await?.ok_or_else(|| no_channel(name))
}

/// A channel that releases can be put on.
pub(super) async fn require_open_channel(
    db: &mut PgConnection,
    marketplace: &Marketplace,
    name: &ChannelName,
) -> Result<()> {
    if find_channel(db, marketplace, name).await?.frozen {
        return Err(
            Code::WrongState.because(format!("the channel {name} is frozen, and lists only what is pinned on it"))
        );
    }
    Ok(())
}

pub(super) fn no_channel(name: &ChannelName) -> Error {
    Error::not_found(format_args!("channel named {name}"))
}

impl Registry {
    pub async fn channels(
        &self,
        caller: &Caller,
        marketplace: &MarketplaceName,
        paging: Paging,
    ) -> Result<Page<Channel>> {
        let marketplace = self.access.marketplace_to(Action::Read, caller, marketplace).await?;
        let channels = query_as!(
            Channel,
            "SELECT name, frozen FROM channels WHERE marketplace_id = $1 ORDER BY name <> 'stable', name",
            marketplace.id
        );
        Ok(paging.slice(channels.fetch_all(&self.store.pool).await?))
    }

    pub async fn create_channel(
        &self,
        caller: &Caller,
        marketplace: &MarketplaceName,
        new: NewChannel,
    ) -> Result<Channel> {
        let marketplace = self.access.marketplace_to(Action::Administer, caller, marketplace).await?;
        CatalogName::new(&marketplace.name, &new.name).require_unreserved()?;
        let mut edit = self.edit(caller, &marketplace).await?;
        let count =
            query_scalar!(r#"SELECT count(*) AS "count!" FROM channels WHERE marketplace_id = $1"#, marketplace.id);
        if count.fetch_one(&mut *edit.db).await? >= MAX_CHANNELS {
            return Err(Code::WrongState.because(format!("a marketplace has at most {MAX_CHANNELS} channels")));
        }
        if let Some(source) = &new.pins_from {
            find_channel(&mut edit.db, &marketplace, source).await?;
        }
        let created = query!(
            "INSERT INTO channels (marketplace_id, name, frozen) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
            marketplace.id,
            new.name.as_str(),
            new.frozen
        );
        if created.execute(&mut *edit.db).await?.rows_affected() == 0 {
            return Err(Code::NameTaken.because(format!("there is already a channel named {}", new.name)));
        }
        // With no releases of its own yet, it lists its pins and else what stable does.
        query!(
            "WITH pinned AS (
                 INSERT INTO pins (plugin_id, channel, release_id)
                 SELECT plugin_id, $2, release_id FROM listings WHERE marketplace_id = $1 AND channel = $3
             )
             INSERT INTO listings (marketplace_id, channel, plugin_id, release_id, depends_on)
             SELECT DISTINCT ON (plugin_id) marketplace_id, $2, plugin_id, release_id, depends_on FROM listings
             WHERE marketplace_id = $1 AND channel IN ($3, CASE WHEN NOT $4 THEN 'stable' END)
             ORDER BY plugin_id, channel = 'stable'",
            marketplace.id,
            new.name.as_str(),
            new.pins_from.as_ref().map(ChannelName::as_str),
            new.frozen
        )
        .execute(&mut *edit.db)
        .await?;
        edit.record("channel.created", &new.name, &new).await?;
        edit.db.commit().await?;
        Ok(Channel { name: new.name, frozen: new.frozen })
    }
}
