//! The upload form, whose script posts to the API, and the author's own submissions.

use askama::Template;
use axum::response::Response;
use axum::routing::get;

use super::show::{self, Moment};
use super::{App, Frame, MARKETPLACE, Routes, render};
use crate::Result;
use crate::access::{Action, Caller};
use crate::http::{Path, Query};
use crate::model::{MarketplaceName, MarketplacePath, Page, Paging};
use crate::registry::{Channel, Submission, SubmissionFilter};

pub fn routes() -> Routes {
    Routes::new().route(&format!("{MARKETPLACE}/publish"), get(publish))
}

#[derive(Template)]
#[template(path = "publish.html")]
struct Publish {
    frame: Frame,
    marketplace: MarketplaceName,
    server: String,
    max_bytes: u64,
    channels: Vec<Channel>,
    submissions: Page<Submission>,
}

async fn publish(
    app: App,
    caller: Caller,
    frame: Frame,
    Path(MarketplacePath { marketplace }): Path<MarketplacePath>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let found = app.access.marketplace_to(Action::Publish, &caller, &marketplace).await?;
    let channels = match caller.may(Action::Read, &*found) {
        true => app.channels(&caller, &marketplace, Paging::LARGEST).await?.items,
        false => Vec::new(),
    };
    let (mine, paging) = (SubmissionFilter { mine: true, ..Default::default() }, super::review::short(paging));
    let submissions = app.submissions(&caller, &marketplace, &mine, paging).await?;
    let (server, max_bytes) = (app.access.url.to_string(), app.limits.max_archive_bytes);
    render(Publish { frame, marketplace, server, max_bytes, channels, submissions })
}
