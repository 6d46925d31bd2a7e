//! Taking something back. The first post is a dry run, whose page shows the effect and asks again.

use askama::Template;
use axum::response::Response;
use axum::routing::post;

use super::show::{Count, Moment};
use super::{App, Form, Frame, PLUGIN, RELEASE, Routes, render};
use crate::Result;
use crate::access::Caller;
use crate::http::Path;
use crate::model::{PluginPath, ReleasePath};
use crate::registry::{Effect, Listing, Recall};

#[derive(Clone, Copy, PartialEq, strum::Display)]
enum Verb {
    Yank,
    Revoke,
    Purge,
    Remove,
    Restore,
}

pub fn routes() -> Routes {
    let release = |verb| post(move |app, caller, frame, at, form| recall_release(verb, app, caller, frame, at, form));
    let plugin = |verb| post(move |app, caller, frame, at, form| recall_plugin(verb, app, caller, frame, at, form));
    Routes::new()
        .route(&format!("{RELEASE}/yank"), release(Verb::Yank))
        .route(&format!("{RELEASE}/revoke"), release(Verb::Revoke))
        .route(&format!("{RELEASE}/purge"), release(Verb::Purge))
        .route(&format!("{PLUGIN}/remove"), plugin(Verb::Remove))
        .route(&format!("{PLUGIN}/restore"), plugin(Verb::Restore))
}

#[derive(Template)]
#[template(path = "recall.html")]
struct Recalled {
    frame: Frame,
    verb: Verb,
    subject: String,
    back: String,
    recall: Recall,
    effect: Effect,
}

impl Recalled {
    fn title(&self) -> String {
        let Self { verb, subject, .. } = self;
        match self.recall.dry_run {
            true => format!("{verb} {subject}?"),
            false => format!("{}ed {subject}", verb.to_string().trim_end_matches('e')),
        }
    }

    fn meaning(&self) -> &'static str {
        match self.verb {
            Verb::Yank => "A yanked release leaves the catalogs, and can still be downloaded. A reviewer can undo it.",
            Verb::Revoke => "A revoked release leaves the catalogs, and its downloads end. This cannot be undone.",
            Verb::Purge => "A purged release loses its files, and only its record stays. This cannot be undone.",
            Verb::Remove => {
                "A removed plugin leaves every catalog. Its releases are kept, and an admin can restore it."
            }
            Verb::Restore => "A restored plugin returns to the catalogs.",
        }
    }

    /// Whether a channel goes on to serve another release, where it could also serve none.
    fn falls_back(&self) -> bool {
        self.effect.listings.iter().any(|listing| listing.moved() && listing.before.is_some() && !listing.vanishes())
    }

    fn vanishes(&self) -> bool {
        self.effect.listings.iter().any(Listing::vanishes)
    }
}

async fn recall_release(
    verb: Verb,
    app: App,
    caller: Caller,
    frame: Frame,
    Path(at): Path<ReleasePath>,
    Form(recall): Form<Recall>,
) -> Result<Response> {
    let effect = match verb {
        Verb::Revoke => app.revoke(&caller, &at, recall.clone()).await?,
        Verb::Purge => app.purge(&caller, &at, recall.clone()).await?,
        _ => app.yank(&caller, &at, recall.clone()).await?,
    };
    render(Recalled { frame, verb, subject: at.to_string(), back: at.page(), recall, effect })
}

async fn recall_plugin(
    verb: Verb,
    app: App,
    caller: Caller,
    frame: Frame,
    Path(at): Path<PluginPath>,
    Form(recall): Form<Recall>,
) -> Result<Response> {
    let effect = match verb {
        Verb::Restore => app.restore_plugin(&caller, &at, recall.clone()).await?,
        _ => app.remove_plugin(&caller, &at, recall.clone()).await?,
    };
    render(Recalled { frame, verb, subject: at.plugin.to_string(), back: at.page(), recall, effect })
}
