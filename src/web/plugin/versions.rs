use askama::Template;
use axum::response::Response;
use axum::routing::get;

use super::Shown;
use crate::Result;
use crate::access::Caller;
use crate::http::{Path, Query};
use crate::model::{Page, Paging, PluginPath};
use crate::registry::Release;
use crate::web::show::{self, Moment, Written};
use crate::web::{App, Frame, PLUGIN, Routes, render};

pub fn routes() -> Routes {
    Routes::new().route(&format!("{PLUGIN}/versions"), get(versions))
}

#[derive(Template)]
#[template(path = "plugin/versions.html")]
struct Versions {
    frame: Frame,
    shown: Shown,
    releases: Page<Release>,
}

async fn versions(
    app: App,
    caller: Caller,
    frame: Frame,
    Path(at): Path<PluginPath>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let shown = Shown::load(&app, &caller, &at, None).await?;
    render(Versions { frame, shown, releases: app.releases(&caller, &at, paging).await? })
}
