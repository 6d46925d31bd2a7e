use askama::Template;
use axum::response::Response;
use axum::routing::get;

use super::{ADMIN, At};
use crate::Result;
use crate::access::{Action, Caller};
use crate::http::Path;
use crate::model::{CatalogName, MarketplaceName, Paging};
use crate::registry::{Channel, NewChannel};
use crate::web::frame::Done;
use crate::web::{App, Form, Frame, Routes, render};

pub fn routes() -> Routes {
    Routes::new().route(&format!("{ADMIN}/channels"), get(list).post(create))
}

#[derive(Template)]
#[template(path = "admin/channels.html")]
struct Channels {
    frame: Frame,
    marketplace: MarketplaceName,
    channels: Vec<Channel>,
}

async fn list(app: App, caller: Caller, frame: Frame, Path(at): At) -> Result<Response> {
    app.access.marketplace_to(Action::Administer, &caller, &at.marketplace).await?;
    let channels = app.channels(&caller, &at.marketplace, Paging::LARGEST).await?.items;
    render(Channels { frame, marketplace: at.marketplace, channels })
}

async fn create(app: App, caller: Caller, frame: Frame, Path(at): At, Form(new): Form<NewChannel>) -> Result<Response> {
    app.create_channel(&caller, &at.marketplace, new).await?;
    frame.back_to_tab(Done::Saved, &at, "/channels")
}
