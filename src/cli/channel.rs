use anyhow::Result;

use super::client::Client;
use super::effect;
use super::output::table;
use super::spec::ReleaseSpec;
use crate::model::{CatalogName, ChannelName, PluginName};
use crate::registry::{Channel, NewChannel, Pin, Promotion};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the channels and their catalogs
    List,
    /// Create a channel
    Create {
        name: ChannelName,
        /// Make it a lock file, which lists its pins and nothing else
        #[arg(long)]
        frozen: bool,
        /// Pin all that this channel lists now
        #[arg(long, value_name = "CHANNEL")]
        pins_from: Option<ChannelName>,
    },
}

#[derive(clap::Args)]
pub struct Choice {
    #[arg(value_name = "NAME@VERSION")]
    release: ReleaseSpec,
    #[command(flatten)]
    on: On,
}

#[derive(clap::Args)]
pub struct Unpin {
    plugin: PluginName,
    #[command(flatten)]
    on: On,
}

#[derive(clap::Args)]
struct On {
    /// The channel to change
    #[arg(long, visible_alias = "to", default_value_t = ChannelName::stable())]
    channel: ChannelName,
    /// As an admin, go ahead although a dependency would be unmet
    #[arg(long)]
    force: bool,
}

pub async fn run(client: &Client, command: Command) -> Result<()> {
    let path = client.marketplace_path("/channels");
    let channels = match command {
        Command::List => client.list(&path).await?,
        Command::Create { name, frozen, pins_from } => {
            vec![client.post(&path, &NewChannel { name, frozen, pins_from }).await?]
        }
    };
    let row = |Channel { name, frozen }: &Channel| {
        let catalog = client.url.catalog(&CatalogName::new(&client.marketplace, name));
        [name.to_string(), if *frozen { "yes" } else { "no" }.to_owned(), catalog]
    };
    client.show(&channels, |channels| table(["CHANNEL", "FROZEN", "CATALOG"], channels.iter().map(row)))
}

pub async fn promote(client: &Client, Choice { release, on: On { channel, force } }: Choice) -> Result<()> {
    client.show(&client.post(&release.path(client, "/promote"), &Promotion { channel, force }).await?, effect::text)
}

pub async fn pin(client: &Client, Choice { release, on: On { channel, force } }: Choice) -> Result<()> {
    let path = client.plugin_path(&release.name, format_args!("/pins/{channel}"));
    client.show(&client.put(&path, &Pin { version: release.version, force }).await?, effect::text)
}

pub async fn unpin(client: &Client, Unpin { plugin, on: On { channel, force } }: Unpin) -> Result<()> {
    let path = client.plugin_path(&plugin, format_args!("/pins/{channel}?force={force}"));
    client.show(&client.delete(&path).await?, effect::text)
}
