use std::sync::Arc;

use askama::Template;
use axum::response::Response;
use axum::routing::get;

use crate::Result;
use crate::access::Caller;
use crate::model::Marketplace;
use crate::registry::NewMarketplace;
use crate::web::{App, Form, Frame, Routes, render};

pub fn routes() -> Routes {
    Routes::new().route("/admin/marketplaces", get(list).post(create))
}

#[derive(Template)]
#[template(path = "admin/marketplaces.html")]
struct Marketplaces {
    frame: Frame,
    marketplaces: Vec<Arc<Marketplace>>,
}

async fn list(app: App, caller: Caller, frame: Frame) -> Result<Response> {
    caller.require_site_admin()?;
    render(Marketplaces { frame, marketplaces: app.access.marketplaces(&caller).await? })
}

async fn create(app: App, caller: Caller, frame: Frame, Form(new): Form<NewMarketplace>) -> Result<Response> {
    Ok(frame.see(app.create_marketplace(&caller, new).await?.name.page()))
}
