use anyhow::{Context, Result};

use crate::access::Identity;
use crate::cli::client::{Client, Connection};
use crate::cli::output::{joined, time};
use crate::cli::saved::{Saved, SavedServer};
use crate::model::PublicUrl;

#[derive(clap::Args)]
pub struct Args {
    /// The server, such as https://plugins.example.com
    server: Option<PublicUrl>,
    /// Read the token from standard input
    #[arg(long)]
    with_token: bool,
    #[command(flatten)]
    connection: Connection,
}

#[derive(clap::Args)]
pub struct Whoami {}

pub async fn run(args: Args) -> Result<()> {
    let Args { server, with_token, mut connection } = args;
    connection.url = server.or(connection.url);
    if with_token {
        connection.token = Some(std::io::stdin().lines().next().context("standard input is empty")??.parse()?);
    }
    let token = connection.token.clone().context("give a token in PLUGDEPOT_TOKEN, or with --with-token")?;
    let marketplace = connection.marketplace.clone();
    let client = Client::new(connection)?;
    let identity: Identity = client.get("/me").await?;

    let mut saved = Saved::load()?;
    saved.current = Some(client.url.clone());
    saved.servers.insert(client.url.to_string(), SavedServer { token, marketplace });
    saved.save()?;
    client.show(&identity, |identity| format!("Logged in to {} as {}", client.url, identity.name))
}

pub async fn whoami(client: &Client, _: Whoami) -> Result<()> {
    client.show(&client.get::<Identity>("/me").await?, |me| {
        let roles = joined(me.roles.iter().map(|(marketplace, role)| format!("{role} in {marketplace}")));
        let (scopes, expires) = (joined(&me.scopes), time(me.expires_at));
        format!("{} on {}\nRoles: {roles}\nToken {}: {scopes}, until {expires}", me.name, client.url, me.token_id)
    })
}
