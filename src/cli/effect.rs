//! Showing what a change does to the catalogs, before and after it is made.

use anyhow::Result;

use super::client::Client;
use super::output::{confirm, note, or_dash, sections, table, time};
use crate::model::text;
use crate::registry::{Effect, Listing, Recall};

pub fn text(effect: &Effect) -> String {
    let releases = effect.releases.iter().map(|release| {
        let reason =
            release.reason.as_deref().map(|reason| format!(": {}", text::one_line(reason, 200))).unwrap_or_default();
        format!("{} is {}{reason}\n", release.path(), release.state)
    });
    let downloaders = effect.downloaded_by.iter().map(|downloader| {
        let user = downloader.user.as_ref().map_or("(anonymous)".to_owned(), ToString::to_string);
        [user, downloader.version.to_string(), time(downloader.last_at)]
    });
    let downloaders =
        (!effect.downloaded_by.is_empty()).then(|| table(["DOWNLOADED BY", "VERSION", "LAST"], downloaders));
    sections([releases.collect(), consequences(effect), downloaders.unwrap_or_default()])
}

fn consequences(effect: &Effect) -> String {
    let row = |listing: &Listing| {
        let serves = listing.after.as_ref().map_or("nothing".to_owned(), ToString::to_string);
        [listing.plugin.to_string(), listing.channel.to_string(), or_dash(listing.before.as_ref()), serves]
    };
    let listings = (!effect.listings.is_empty())
        .then(|| table(["PLUGIN", "CHANNEL", "BEFORE", "AFTER"], effect.listings.iter().map(row)));
    sections([listings.unwrap_or_default(), effect.breaks.iter().map(|unmet| format!("Breaks: {unmet}\n")).collect()])
}

// How a command that takes something away is run.
#[derive(clap::Args)]
pub struct Caution {
    /// Why, for the history and the audit log
    #[arg(long)]
    reason: Option<String>,
    /// Show the effect and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Do not ask, even where a plugin would leave a catalog
    #[arg(long, short)]
    yes: bool,
}

impl Caution {
    /// Tries the change, shows what each channel would serve, and asks if a plugin would vanish.
    pub async fn run(self, client: &Client, delist: bool, send: impl AsyncFn(Recall) -> Result<Effect>) -> Result<()> {
        let recall = |dry_run| Recall { reason: self.reason.clone(), delist, dry_run };
        let preview = send(recall(true)).await?;
        if self.dry_run {
            return client
                .show(&preview, |preview| sections(["Nothing was changed. After it:".to_owned(), text(preview)]));
        }
        if !client.json {
            note(consequences(&preview));
        }
        let vanishing: Vec<_> = preview.listings.iter().filter(|listing| listing.vanishes()).collect();
        if let (Some(first), false) = (vanishing.first(), self.yes) {
            let channels = text::list(vanishing.iter().map(|listing| &listing.channel));
            confirm(&format!("{} would leave {channels}, and stop loading everywhere. Go ahead?", first.plugin))?;
        }
        let mut effect = send(recall(false)).await?;
        if !client.json && consequences(&effect) == consequences(&preview) {
            (effect.listings, effect.breaks) = Default::default();
        }
        client.show(&effect, text)
    }
}
