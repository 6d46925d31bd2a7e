use askama::Template;
use axum::response::Response;
use axum::routing::{get, post};
use serde::Deserialize;

use super::{ADMIN, At, Item};
use crate::Result;
use crate::access::Caller;
use crate::access::sign_in::{CiProvider, NewTrustedPublisher, TrustedPublisher};
use crate::http::{Path, Query};
use crate::model::{Label, Page, Paging};
use crate::web::frame::Done;
use crate::web::{App, Form, Frame, Routes, form, render};

pub fn routes() -> Routes {
    Routes::new()
        .route(&format!("{ADMIN}/publishers"), get(list).post(create))
        .route(&format!("{ADMIN}/publishers/{{id}}/delete"), post(delete))
}

#[derive(Template)]
#[template(path = "admin/publishers.html")]
struct Publishers {
    frame: Frame,
    publishers: Page<TrustedPublisher>,
}

#[derive(Deserialize)]
struct RuleForm {
    provider: CiProvider,
    repository_id: Label,
    plugins: String,
    git_ref: Option<Label>,
    environment: Option<Label>,
    issuer: Option<Label>,
    audience: Option<Label>,
}

async fn list(app: App, caller: Caller, frame: Frame, Path(at): At, Query(paging): Query<Paging>) -> Result<Response> {
    render(Publishers { frame, publishers: app.access.trusted_publishers(&caller, &at.marketplace, paging).await? })
}

async fn create(app: App, caller: Caller, frame: Frame, Path(at): At, Form(rule): Form<RuleForm>) -> Result<Response> {
    let RuleForm { provider, repository_id, plugins, git_ref, environment, issuer, audience } = rule;
    let plugins = form::list(&plugins)?;
    let new = NewTrustedPublisher { provider, repository_id, plugins, git_ref, environment, issuer, audience };
    app.access.create_trusted_publisher(&caller, &at.marketplace, new).await?;
    frame.back_to_tab(Done::Saved, &at, "/publishers")
}

async fn delete(app: App, caller: Caller, frame: Frame, Path(at): At, Path(item): Path<Item>) -> Result<Response> {
    app.access.delete_trusted_publisher(&caller, &at.marketplace, item.id).await?;
    frame.back_to_tab(Done::Deleted, &at, "/publishers")
}
