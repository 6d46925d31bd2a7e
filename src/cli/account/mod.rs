//! The commands that get a credential.

mod login;

use anyhow::Result;

use super::block_on;
use super::client::Remote;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Save a server and a token
    Login(login::Args),
    /// Show who the server takes you for
    Whoami(Remote<login::Whoami>),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Login(args) => block_on(login::run(args)),
        Command::Whoami(args) => args.run(login::whoami),
    }
}
