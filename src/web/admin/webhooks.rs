use askama::Template;
use axum::response::Response;
use axum::routing::{get, post};
use strum::VariantArray;

use super::{ADMIN, At, Item, tab_path};
use crate::Result;
use crate::access::Caller;
use crate::http::{Path, Query};
use crate::model::{Page, Paging};
use crate::registry::webhooks::{Delivery, NewWebhook, Webhook, WebhookEvent};
use crate::web::frame::Done;
use crate::web::reveal::Reveal;
use crate::web::show::Moment;
use crate::web::{App, Form, Frame, Routes, render};

pub fn routes() -> Routes {
    Routes::new()
        .route(&format!("{ADMIN}/webhooks"), get(list).post(create))
        .route(&format!("{ADMIN}/webhooks/{{id}}"), get(deliveries))
        .route(&format!("{ADMIN}/webhooks/{{id}}/delete"), post(delete))
}

#[derive(Template)]
#[template(path = "admin/webhooks.html")]
struct Webhooks {
    frame: Frame,
    webhooks: Page<Webhook>,
}

#[derive(Template)]
#[template(path = "admin/deliveries.html")]
struct Deliveries {
    frame: Frame,
    deliveries: Page<Delivery>,
}

async fn list(app: App, caller: Caller, frame: Frame, Path(at): At, Query(paging): Query<Paging>) -> Result<Response> {
    render(Webhooks { frame, webhooks: app.webhooks(&caller, &at.marketplace, paging).await? })
}

async fn create(app: App, caller: Caller, frame: Frame, Path(at): At, Form(new): Form<NewWebhook>) -> Result<Response> {
    let created = app.create_webhook(&caller, &at.marketplace, new).await?;
    let advice = "The receiver verifies each message with it, as Standard Webhooks specifies.";
    let back = tab_path(&at.marketplace, "/webhooks");
    render(Reveal { frame, title: "Signing secret", advice, secret: created.secret.expose(), back })
}

async fn deliveries(
    app: App,
    caller: Caller,
    frame: Frame,
    Path(at): At,
    Path(Item { id }): Path<Item>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    render(Deliveries { frame, deliveries: app.deliveries(&caller, &at.marketplace, id, paging).await? })
}

async fn delete(app: App, caller: Caller, frame: Frame, Path(at): At, Path(item): Path<Item>) -> Result<Response> {
    app.delete_webhook(&caller, &at.marketplace, item.id).await?;
    frame.back_to_tab(Done::Deleted, &at, "/webhooks")
}
