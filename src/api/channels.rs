use serde::Deserialize;
use utoipa::IntoParams;
use utoipa_axum::routes;

use super::{App, Created, Routes, created};
use crate::Result;
use crate::access::Caller;
use crate::http::{Json, Path, Query};
use crate::model::{ChannelName, MarketplaceName, MarketplacePath, Page, Paging, PluginName, PluginPath, ReleasePath};
use crate::registry::{Channel, Effect, NewChannel, Pin, Promotion};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_channels))
        .routes(routes!(create_channel))
        .routes(routes!(promote))
        .routes(routes!(pin))
        .routes(routes!(unpin))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
struct Force {
    /// For an admin: go ahead although a listed plugin's dependency would be unmet.
    #[serde(default)]
    force: bool,
}

/// Lists a marketplace's channels.
#[utoipa::path(
    get, path = "/marketplaces/{marketplace}/channels",
    params(MarketplacePath, Paging),
    responses((status = 200, body = Page<Channel>))
)]
async fn list_channels(
    app: App,
    caller: Caller,
    Path(at): Path<MarketplacePath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Channel>>> {
    app.channels(&caller, &at.marketplace, paging).await.map(Json)
}

/// Creates a channel, and with it the catalog `MARKETPLACE--CHANNEL`.
#[utoipa::path(
    post, path = "/marketplaces/{marketplace}/channels",
    params(MarketplacePath),
    request_body = NewChannel,
    responses((status = 201, body = Channel))
)]
async fn create_channel(
    app: App,
    caller: Caller,
    Path(at): Path<MarketplacePath>,
    Json(new): Json<NewChannel>,
) -> Result<Created<Channel>> {
    app.create_channel(&caller, &at.marketplace, new).await.map(created)
}

/// Puts an approved release on one more channel.
#[utoipa::path(
    post, path = "/marketplaces/{marketplace}/plugins/{plugin}/releases/{version}/promote",
    params(ReleasePath),
    request_body = Promotion,
    responses((status = 200, body = Effect))
)]
async fn promote(
    app: App,
    caller: Caller,
    Path(at): Path<ReleasePath>,
    Json(promotion): Json<Promotion>,
) -> Result<Json<Effect>> {
    app.promote(&caller, &at, promotion).await.map(Json)
}

/// Makes a channel serve one version. Pinning an older one is a rollback.
#[utoipa::path(
    put, path = "/marketplaces/{marketplace}/plugins/{plugin}/pins/{channel}",
    params(PluginPath, ("channel" = ChannelName, Path)),
    request_body = Pin,
    responses((status = 200, body = Effect))
)]
async fn pin(
    app: App,
    caller: Caller,
    Path((marketplace, plugin, channel)): Path<(MarketplaceName, PluginName, ChannelName)>,
    Json(pin): Json<Pin>,
) -> Result<Json<Effect>> {
    app.pin(&caller, &PluginPath { marketplace, plugin }, &channel, pin).await.map(Json)
}

/// Ends a pin or a delisting.
#[utoipa::path(
    delete, path = "/marketplaces/{marketplace}/plugins/{plugin}/pins/{channel}",
    params(PluginPath, ("channel" = ChannelName, Path), Force),
    responses((status = 200, body = Effect))
)]
async fn unpin(
    app: App,
    caller: Caller,
    Path((marketplace, plugin, channel)): Path<(MarketplaceName, PluginName, ChannelName)>,
    Query(query): Query<Force>,
) -> Result<Json<Effect>> {
    app.unpin(&caller, &PluginPath { marketplace, plugin }, &channel, query.force).await.map(Json)
}
