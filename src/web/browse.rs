//! The start page and a marketplace's plugins.

use std::sync::Arc;

use askama::Template;
use axum::response::Response;
use axum::routing::get;

use super::show::{self, Count, Moment};
use super::{App, Form, Frame, MARKETPLACE, Routes, render};
use crate::Result;
use crate::access::{Action, Caller};
use crate::http::{Path, Query};
use crate::model::{Marketplace, MarketplacePath, Page, Paging, PluginPath};
use crate::registry::{PluginSummary, Registry, Search};

pub fn routes() -> Routes {
    Routes::new().route("/", get(start)).route(MARKETPLACE, get(marketplace))
}

#[derive(Template)]
#[template(path = "start.html")]
struct Start {
    frame: Frame,
    marketplaces: Vec<Arc<Marketplace>>,
    found: Found,
}

#[derive(Template)]
#[template(path = "marketplace.html")]
struct Browse {
    frame: Frame,
    marketplace: Arc<Marketplace>,
    found: Found,
    server: String,
}

struct Found {
    search: Search,
    categories: Vec<String>,
    plugins: Page<PluginSummary>,
}

impl Found {
    async fn load(app: &Registry, caller: &Caller, search: Search, paging: Paging) -> Result<Self> {
        // Fills the last row of one, two or three columns.
        let paging = Paging { limit: paging.limit.or(Some(30)), ..paging };
        let categories = app.categories(caller, search.marketplace.as_ref());
        let (plugins, categories) = tokio::try_join!(app.search(caller, &search, paging), categories)?;
        Ok(Self { search, categories, plugins })
    }

    fn is_filtered(&self) -> bool {
        let Search { q, kind, category, .. } = &self.search;
        q.is_some() || kind.is_some() || category.is_some()
    }
}

async fn start(
    app: App,
    caller: Caller,
    frame: Frame,
    Query(paging): Query<Paging>,
    Form(search): Form<Search>,
) -> Result<Response> {
    let marketplaces = app.access.readable_marketplaces(&caller).await?;
    render(Start { frame, marketplaces, found: Found::load(&app, &caller, search, paging).await? })
}

async fn marketplace(
    app: App,
    caller: Caller,
    frame: Frame,
    Path(at): Path<MarketplacePath>,
    Query(paging): Query<Paging>,
    Form(search): Form<Search>,
) -> Result<Response> {
    let marketplace = app.access.marketplace_to(Action::Read, &caller, &at.marketplace).await?;
    let found = Found::load(&app, &caller, Search { marketplace: Some(at.marketplace), ..search }, paging).await?;
    render(Browse { frame, marketplace, found, server: app.access.url.to_string() })
}
