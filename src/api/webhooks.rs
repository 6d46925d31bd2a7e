use axum::http::StatusCode;
use utoipa_axum::routes;

use super::{App, Created, Routes, created};
use crate::Result;
use crate::access::Caller;
use crate::http::{Json, Path, Query};
use crate::model::{MarketplaceName, MarketplacePath, Page, Paging};
use crate::registry::webhooks::{CreatedWebhook, Delivery, NewWebhook, Webhook};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_webhooks))
        .routes(routes!(create_webhook))
        .routes(routes!(delete_webhook))
        .routes(routes!(list_deliveries))
}

/// Lists a marketplace's webhooks.
#[utoipa::path(
    get, path = "/marketplaces/{marketplace}/webhooks",
    params(MarketplacePath, Paging),
    responses((status = 200, body = Page<Webhook>))
)]
async fn list_webhooks(
    app: App,
    caller: Caller,
    Path(at): Path<MarketplacePath>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Webhook>>> {
    app.webhooks(&caller, &at.marketplace, paging).await.map(Json)
}

/// Adds a webhook.
#[utoipa::path(
    post, path = "/marketplaces/{marketplace}/webhooks",
    params(MarketplacePath),
    request_body = NewWebhook,
    responses((status = 201, body = CreatedWebhook))
)]
async fn create_webhook(
    app: App,
    caller: Caller,
    Path(at): Path<MarketplacePath>,
    Json(new): Json<NewWebhook>,
) -> Result<Created<CreatedWebhook>> {
    app.create_webhook(&caller, &at.marketplace, new).await.map(created)
}

/// Deletes a webhook and its queue.
#[utoipa::path(
    delete, path = "/marketplaces/{marketplace}/webhooks/{id}",
    params(MarketplacePath, ("id" = i64, Path)),
    responses((status = 204))
)]
async fn delete_webhook(
    app: App,
    caller: Caller,
    Path((marketplace, id)): Path<(MarketplaceName, i64)>,
) -> Result<StatusCode> {
    app.delete_webhook(&caller, &marketplace, id).await.map(|()| StatusCode::NO_CONTENT)
}

/// A webhook's delivery log, the newest first.
#[utoipa::path(
    get, path = "/marketplaces/{marketplace}/webhooks/{id}/deliveries",
    params(MarketplacePath, ("id" = i64, Path), Paging),
    responses((status = 200, body = Page<Delivery>))
)]
async fn list_deliveries(
    app: App,
    caller: Caller,
    Path((marketplace, id)): Path<(MarketplaceName, i64)>,
    Query(paging): Query<Paging>,
) -> Result<Json<Page<Delivery>>> {
    app.deliveries(&caller, &marketplace, id, paging).await.map(Json)
}
