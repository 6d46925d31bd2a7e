//! How people and CI jobs prove who they are.

#[derive(Debug, Clone, Default, clap::Args)]
#[command(next_help_heading = "Sign-in")]
pub struct SignInOptions {}
