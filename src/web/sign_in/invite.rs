use askama::Template;
use axum::response::Response;
use serde::Deserialize;

use super::cookies::signed_in;
use super::{App, FromOurPages, again, confirmed};
use crate::Result;
use crate::access::Secret;
use crate::access::sign_in::Invitation;
use crate::http::Path;
use crate::web::{Form, Frame, render};

#[derive(Template)]
#[template(path = "sign_in/invite.html")]
struct Page {
    frame: Frame,
    invitation: Invitation,
    sso: bool,
    error: Option<String>,
}

#[derive(Deserialize)]
pub struct NewPassword {
    password: Secret,
    again: Secret,
}

pub async fn show(app: App, frame: Frame, Path(secret): Path<Secret>) -> Result<Response> {
    render(Page { frame, invitation: app.access.invitation(&secret).await?, sso: app.access.has_sso(), error: None })
}

pub async fn accept(
    app: App,
    _: FromOurPages,
    frame: Frame,
    Path(secret): Path<Secret>,
    Form(new): Form<NewPassword>,
) -> Result<Response> {
    let invitation = app.access.invitation(&secret).await?;
    match async { app.access.accept_invite(&secret, confirmed(new.password, &new.again)?).await }.await {
        Ok(session) => Ok(signed_in(&app.access.url, session, frame.see("/"))),
        Err(error) => {
            again(error, |error| render(Page { frame, invitation, sso: app.access.has_sso(), error: Some(error) }))
        }
    }
}
