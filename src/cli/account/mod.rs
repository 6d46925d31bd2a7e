//! The commands that get a credential.

pub mod ci;
mod device;
mod login;
mod recover;
mod trust;

use anyhow::Result;

use super::block_on;
use super::client::{Group, Remote};

#[derive(clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Get a token through the browser, or take one, and save it
    Login(login::Args),
    /// End the saved token, and forget it
    Logout(Remote<login::Logout>),
    /// Show who the server takes you for
    Whoami(Remote<login::Whoami>),
    /// Let CI jobs publish with no stored secret
    Trust(Group<trust::Command>),
    /// Get back into a site admin's account, with access to the database
    RecoverAdmin(recover::Args),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Login(args) => block_on(login::run(args)),
        Command::Logout(args) => args.run(login::logout),
        Command::Whoami(args) => args.run(login::whoami),
        Command::Trust(group) => group.run(trust::run),
        Command::RecoverAdmin(args) => block_on(recover::run(args)),
    }
}
