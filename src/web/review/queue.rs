use askama::Template;
use axum::response::Response;
use axum::routing::get;

use crate::Result;
use crate::access::Caller;
use crate::http::{Path, Query};
use crate::model::{MarketplaceName, MarketplacePath, Page, Paging, ReleaseState};
use crate::registry::{Submission, SubmissionFilter};
use crate::web::frame::Tab;
use crate::web::show::{Count, Moment};
use crate::web::{App, Frame, MARKETPLACE, Routes, render};

#[derive(Clone, Copy, PartialEq)]
enum List {
    Waiting,
    Flagged,
    All,
}

pub fn routes() -> Routes {
    let show = |list| get(move |app, caller, frame, at, paging| queue(list, app, caller, frame, at, paging));
    Routes::new()
        .route(&format!("{MARKETPLACE}/review"), show(List::Waiting))
        .route(&format!("{MARKETPLACE}/review/flagged"), show(List::Flagged))
        .route(&format!("{MARKETPLACE}/review/all"), show(List::All))
}

#[derive(Template)]
#[template(path = "review/queue.html")]
struct Queue {
    frame: Frame,
    marketplace: MarketplaceName,
    list: List,
    submissions: Page<Submission>,
}

impl Queue {
    fn tabs(&self) -> Vec<Tab> {
        let tabs = [("Waiting", "", true), ("Flagged later", "/flagged", true), ("All releases", "/all", true)];
        self.frame.tabs(&format!("{}/review", self.marketplace.page()), &tabs)
    }
}

async fn queue(
    list: List,
    app: App,
    caller: Caller,
    frame: Frame,
    Path(MarketplacePath { marketplace }): Path<MarketplacePath>,
    Query(paging): Query<Paging>,
) -> Result<Response> {
    let state = (list == List::Waiting).then_some(ReleaseState::Pending);
    let filter = SubmissionFilter { state, mine: false, flagged: list == List::Flagged };
    let submissions = app.submissions(&caller, &marketplace, &filter, super::short(paging)).await?;
    render(Queue { frame, marketplace, list, submissions })
}
