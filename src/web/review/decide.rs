//! What the forms of the review screen post to.

use axum::response::Response;
use axum::routing::post;

use crate::Result;
use crate::access::Caller;
use crate::http::Path;
use crate::model::{ReleasePath, ReleaseState};
use crate::registry::{Comment, NewLink, NewWaiver, Promotion, Verdict};
use crate::web::frame::Done;
use crate::web::reveal::Reveal;
use crate::web::show::Moment;
use crate::web::{App, Form, Frame, RELEASE, Routes, render};

pub fn routes() -> Routes {
    Routes::new()
        .route(&format!("{RELEASE}/approve"), post(approve))
        .route(&format!("{RELEASE}/reject"), post(reject))
        .route(&format!("{RELEASE}/withdraw"), post(withdraw))
        .route(&format!("{RELEASE}/unyank"), post(unyank))
        .route(&format!("{RELEASE}/promote"), post(promote))
        .route(&format!("{RELEASE}/comments"), post(comment))
        .route(&format!("{RELEASE}/waivers"), post(waive))
        .route(&format!("{RELEASE}/links"), post(link))
}

type At = Path<ReleasePath>;

fn queue(at: &ReleasePath) -> String {
    format!("{}/review", at.marketplace.page())
}

async fn approve(app: App, caller: Caller, frame: Frame, Path(at): At, Form(form): Form<Verdict>) -> Result<Response> {
    let effect = app.approve(&caller, &at, form).await?;
    let waits = effect.releases.iter().any(|release| release.state == ReleaseState::Pending);
    Ok(frame.after(if waits { Done::Endorsed } else { Done::Approved }, queue(&at)))
}

async fn reject(app: App, caller: Caller, frame: Frame, Path(at): At, Form(form): Form<Verdict>) -> Result<Response> {
    app.reject(&caller, &at, form).await?;
    Ok(frame.after(Done::Rejected, queue(&at)))
}

async fn withdraw(app: App, caller: Caller, frame: Frame, Path(at): At, Form(form): Form<Verdict>) -> Result<Response> {
    app.withdraw(&caller, &at, form).await?;
    Ok(frame.see(at.page()))
}

async fn unyank(app: App, caller: Caller, frame: Frame, Path(at): At, Form(form): Form<Verdict>) -> Result<Response> {
    app.unyank(&caller, &at, form).await?;
    Ok(frame.see(at.page()))
}

async fn promote(
    app: App,
    caller: Caller,
    frame: Frame,
    Path(at): At,
    Form(form): Form<Promotion>,
) -> Result<Response> {
    app.promote(&caller, &at, form).await?;
    Ok(frame.after(Done::Saved, at.page()))
}

async fn comment(app: App, caller: Caller, frame: Frame, Path(at): At, Form(form): Form<Comment>) -> Result<Response> {
    app.comment(&caller, &at, form).await?;
    Ok(frame.see(format_args!("{}#history", at.page())))
}

async fn waive(app: App, caller: Caller, frame: Frame, Path(at): At, Form(form): Form<NewWaiver>) -> Result<Response> {
    app.waive(&caller, &at.plugin_path(), form).await?;
    Ok(frame.see(format_args!("{}#concerns", at.page())))
}

async fn link(app: App, caller: Caller, frame: Frame, Path(at): At) -> Result<Response> {
    let link = app.create_link(&caller, &at, NewLink::default()).await?;
    let until = link.expires_at.exact();
    render(Reveal {
        frame,
        title: &format!("Try {at}"),
        advice: &format!("Anyone who has this link can download the release until {until}."),
        secret: &format!("claude --plugin-url \"{}\"", link.url.expose()),
        back: at.page(),
    })
}
