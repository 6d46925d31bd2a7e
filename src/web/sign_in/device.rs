//! Where a person approves `plugdepot login`.

use askama::Template;
use axum::response::Response;
use serde::Deserialize;

use super::{App, again};
use crate::Result;
use crate::access::sign_in::{DeviceLogin, UserCode};
use crate::access::{Caller, Identity};
use crate::model::Scope;
use crate::web::{Form, Frame, render};

#[derive(Template)]
#[template(path = "sign_in/device.html")]
struct Page {
    frame: Frame,
    step: Step,
}

enum Step {
    EnterCode { error: Option<String> },
    Decide { login: DeviceLogin, me: Identity },
    Decided { approved: bool },
}

impl Page {
    fn meaning(scope: &Scope) -> &'static str {
        match scope {
            Scope::Read => "List and download plugins.",
            Scope::Publish => "Upload releases, and maintain the plugins that you own.",
            Scope::Review => "Read everything; approve, reject, promote and revoke releases.",
            Scope::Admin => "Everything that you may do yourself, including making more tokens.",
        }
    }
}

#[derive(Deserialize)]
pub struct Typed {
    code: Option<UserCode>,
}

#[derive(Deserialize)]
pub struct Decision {
    code: UserCode,
    approve: bool,
}

pub async fn show(app: App, frame: Frame, caller: Caller, Form(Typed { code }): Form<Typed>) -> Result<Response> {
    if caller.principal().is_none() {
        return Ok(frame.see(format_args!("/login?next=/login/device%3Fcode%3D{}", code.unwrap_or_default())));
    }
    caller.require_browser()?;
    let Some(code) = code else { return render(Page { frame, step: Step::EnterCode { error: None } }) };
    match app.access.device_login(&caller, code).await {
        Ok(login) => render(Page { frame, step: Step::Decide { login, me: app.access.identity(&caller).await? } }),
        Err(error) => again(error, |error| render(Page { frame, step: Step::EnterCode { error: Some(error) } })),
    }
}

pub async fn decide(app: App, frame: Frame, caller: Caller, Form(decision): Form<Decision>) -> Result<Response> {
    app.access.decide_device_login(&caller, decision.code, decision.approve).await?;
    render(Page { frame, step: Step::Decided { approved: decision.approve } })
}
