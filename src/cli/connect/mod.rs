//! The commands that bring clients, and existing marketplaces, to a server.

mod auth_header;
mod claude;
mod document;
mod import;
mod reader;
mod setup;

use anyhow::Result;

pub use self::reader::end_read_only_token;
use super::client::Remote;

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Connect Claude Code, or print the settings for a company-wide rollout
    Setup(Remote<setup::Args>),
    /// Print a read-only credential, as Claude Code's `headersHelper`
    AuthHeader(auth_header::Args),
    /// Bring in the plugins of an existing marketplace
    Import(Remote<import::Args>),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Setup(args) => args.run(setup::run),
        Command::AuthHeader(args) => super::block_on(auth_header::run(args)),
        Command::Import(args) => args.run(import::run),
    }
}
