//! Works out which release each channel serves.

use serde::{Deserialize, Serialize};
use sqlx::query_as;
use utoipa::ToSchema;

use super::Effect;
use super::edit::Edit;
use crate::Result;
use crate::model::{ChannelName, PluginName, Version};

/// What one channel serves of one plugin, before and after a change.
#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
pub struct Listing {
    pub plugin: PluginName,
    pub channel: ChannelName,
    pub before: Option<Version>,
    pub after: Option<Version>,
}

impl Listing {
    pub fn moved(&self) -> bool {
        self.before != self.after
    }

    /// The plugin leaves the catalog, and so stops loading on every machine that follows it.
    pub fn vanishes(&self) -> bool {
        self.moved() && self.after.is_none()
    }
}

impl Edit<'_> {
    /// Brings the listings and the search index of these plugins in line with their releases and pins.
    pub async fn relist(&mut self, plugin_ids: &[i64]) -> Result<Effect> {
        let listings = self.pick_releases(plugin_ids).await?;
        self.index_for_search(plugin_ids).await?;
        let breaks = self.newly_unmet(plugin_ids, &listings).await?;
        Ok(Effect { listings, breaks, ..Effect::default() })
    }

    /// A channel picks its pin, else the highest of its own approved releases and what `stable` picks.
    async fn pick_releases(&mut self, plugin_ids: &[i64]) -> Result<Vec<Listing>> {
        let listings = query_as!(
            Listing,
            r#"WITH own AS MATERIALIZED (
                   SELECT p.id AS plugin_id, p.marketplace_id, p.name, c.name AS channel, held.decides,
                          CASE WHEN held.decides THEN pinned.id WHEN c.name = 'stable' THEN (
                              SELECT id FROM releases WHERE plugin_id = p.id AND state = 'approved' AND c.name = ANY(channels)
                              ORDER BY version_order DESC LIMIT 1
                          ) ELSE (
                              SELECT id FROM releases WHERE plugin_id = p.id AND state = 'approved' AND c.name = ANY(channels)
                                 AND channels <> '{stable}' -- Has an index, so that an unused channel costs no scan.
                              ORDER BY version_order DESC LIMIT 1
                          ) END AS release_id
                   FROM plugins p
                   JOIN channels c USING (marketplace_id)
                   LEFT JOIN pins pin ON pin.plugin_id = p.id AND pin.channel = c.name
                   LEFT JOIN releases pinned ON pinned.id = pin.release_id AND pinned.state = 'approved' AND NOT p.removed,
                   LATERAL (
                       SELECT p.removed OR c.frozen OR pinned.id IS NOT NULL
                              OR (pin.plugin_id IS NOT NULL AND pin.release_id IS NULL) AS decides
                   ) held
                   WHERE p.id = ANY($1)
               ), picks AS MATERIALIZED (
                   SELECT plugin_id, marketplace_id, name, channel,
                          (SELECT release_id FROM listings l WHERE (l.plugin_id, l.channel) = (o.plugin_id, o.channel)) AS before,
                          (SELECT id FROM releases WHERE id = ANY(ARRAY[o.release_id, CASE WHEN NOT decides THEN on_stable END])
                           ORDER BY version_order DESC LIMIT 1) AS after
                   FROM (SELECT *, max(release_id) FILTER (WHERE channel = 'stable') OVER (PARTITION BY plugin_id) AS on_stable
                         FROM own) o
               ), listed AS (
                   INSERT INTO listings (marketplace_id, channel, plugin_id, release_id, depends_on)
                   SELECT marketplace_id, channel, plugin_id, after, (SELECT nullif(depends_on, '{}') FROM releases WHERE id = after)
                   FROM picks
                   WHERE after IS NOT NULL AND after IS DISTINCT FROM before
                   ON CONFLICT (plugin_id, channel) DO UPDATE SET release_id = excluded.release_id, depends_on = excluded.depends_on
               ), unlisted AS (
                   DELETE FROM listings l USING picks
                   WHERE l.plugin_id = ANY($1) AND (l.plugin_id, l.channel) = (picks.plugin_id, picks.channel)
                     AND picks.after IS NULL
               )
               SELECT name AS "plugin!", channel AS "channel!",
                      (SELECT version FROM releases WHERE id = before) AS "before: Version",
                      (SELECT version FROM releases WHERE id = after) AS "after: Version"
               FROM picks ORDER BY name, channel <> 'stable', channel"#,
            plugin_ids
        );
        Ok(listings.fetch_all(&mut *self.db).await?)
    }
}
