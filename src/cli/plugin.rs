use anyhow::Result;

use super::client::{Client, segment};
use super::effect::{self, Caution};
use super::output::{or_dash, table, time};
use crate::model::{Grantee, Label, PluginName};
use crate::registry::{DailyDownloads, Downloader, Plugin, PluginDownloads, PluginPatch, Rename, Transfer};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Set what the catalog says about a plugin. An empty text clears a field
    Set {
        plugin: PluginName,
        #[arg(long)]
        category: Option<String>,
        /// Replaces all tags
        #[arg(long, value_delimiter = ',', num_args = 0..=1)]
        tags: Option<Vec<Label>>,
        /// A notice, such as what to use instead
        #[arg(long)]
        deprecation: Option<String>,
        /// Whether it is on once installed
        #[arg(long)]
        default_enabled: Option<bool>,
    },
    /// Rename a plugin. Clients follow
    Rename { plugin: PluginName, to: PluginName },
    /// Take a plugin out of every catalog
    Remove {
        plugin: PluginName,
        #[command(flatten)]
        caution: Caution,
    },
    /// Undo a removal
    Restore { plugin: PluginName },
    /// Add a user, or group:NAME, as an owner
    AddOwner { plugin: PluginName, owner: Grantee },
    /// Remove an owner
    RemoveOwner { plugin: PluginName, owner: Grantee },
    /// Replace all owners with one
    Transfer { plugin: PluginName, to: Grantee },
    /// Show downloads by day and release
    Downloads { plugin: PluginName },
    /// Show who has which version
    Users { plugin: PluginName },
}

pub async fn run(client: &Client, command: Command) -> Result<()> {
    let owner_path =
        |plugin, owner: &Grantee| client.plugin_path(plugin, format_args!("/owners/{}", segment(owner.as_str())));
    match command {
        Command::Set { plugin, category, tags, deprecation, default_enabled } => {
            let patch = PluginPatch { category, tags, deprecation, default_enabled };
            let plugin: Plugin = client.patch(&client.plugin_path(&plugin, ""), &patch).await?;
            client.show(&plugin, |plugin| format!("Updated {}", plugin.name))
        }
        Command::Rename { plugin, to } => {
            client.show(&client.post(&client.plugin_path(&plugin, "/rename"), &Rename { to }).await?, effect::text)
        }
        Command::Remove { plugin, caution } => {
            let path = client.plugin_path(&plugin, "/remove");
            caution.run(client, false, async |recall| client.post(&path, &recall).await).await
        }
        Command::Restore { plugin } => {
            let effect = client.post(&client.plugin_path(&plugin, "/restore"), &serde_json::json!({})).await?;
            client.show(&effect, effect::text)
        }
        Command::AddOwner { ref plugin, owner } => {
            client.put::<()>(&owner_path(plugin, &owner), &()).await?;
            client.done(format_args!("{owner} owns {plugin}"))
        }
        Command::RemoveOwner { ref plugin, owner } => {
            client.delete::<()>(&owner_path(plugin, &owner)).await?;
            client.done(format_args!("{owner} no longer owns {plugin}"))
        }
        Command::Transfer { plugin, to } => {
            client.post::<()>(&client.plugin_path(&plugin, "/transfer"), &Transfer { to: to.clone() }).await?;
            client.done(format_args!("{to} is the only owner of {plugin}"))
        }
        Command::Downloads { plugin } => {
            let row = |it: &DailyDownloads| {
                [it.day.to_string(), it.version.to_string(), it.downloads.to_string(), it.users.to_string()]
            };
            let downloads: PluginDownloads = client.get(&client.plugin_path(&plugin, "/downloads")).await?;
            client.show(&downloads, |all| table(["DAY", "VERSION", "DOWNLOADS", "USERS"], all.days.iter().map(row)))
        }
        Command::Users { plugin } => {
            let row = |it: &Downloader| [or_dash(it.user.as_ref()), it.version.to_string(), time(it.last_at)];
            let users: Vec<Downloader> = client.list(&client.plugin_path(&plugin, "/installations")).await?;
            client.show(&users, |users| table(["USER", "VERSION", "LAST DOWNLOAD"], users.iter().map(row)))
        }
    }
}
