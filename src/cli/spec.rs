//! `NAME@VERSION` on the command line.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, Error, Result};

use super::client::Client;
use crate::model::{PluginName, Version};

#[derive(Clone)]
pub struct PluginSpec {
    pub name: PluginName,
    pub version: Option<Version>,
}

impl FromStr for PluginSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (name, version) = text.split_once('@').map_or((text, None), |(name, version)| (name, Some(version)));
        Ok(Self { name: name.parse()?, version: version.map(str::parse).transpose()? })
    }
}

#[derive(Clone)]
pub struct ReleaseSpec {
    pub name: PluginName,
    pub version: Version,
}

impl ReleaseSpec {
    pub fn path(&self, client: &Client, rest: &str) -> String {
        client.release_path(&self.name, &self.version, rest)
    }
}

impl FromStr for ReleaseSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let PluginSpec { name, version } = text.parse()?;
        Ok(Self { name, version: version.context("name a version too, as in hello@1.0.0")? })
    }
}

impl fmt::Display for ReleaseSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}@{}", self.name, self.version)
    }
}
