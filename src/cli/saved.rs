//! What `login` remembers.

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use crate::access::Secret;
use crate::model::{MarketplaceName, PublicUrl};

#[derive(Default, Serialize, Deserialize)]
pub struct Saved {
    /// The server of the last login.
    pub current: Option<PublicUrl>,
    /// By URL, so that a token goes only to the server that issued it.
    pub servers: BTreeMap<String, SavedServer>,
}

#[derive(Serialize, Deserialize)]
pub struct SavedServer {
    pub token: Secret,
    pub marketplace: Option<MarketplaceName>,
}

impl Saved {
    pub fn path() -> Result<PathBuf> {
        Ok(etcetera::choose_base_strategy()?.config_dir().join("plugdepot/credentials.json"))
    }

    pub fn load() -> Result<Self> {
        let path = Self::path()?;
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            read => serde_json::from_slice(&read?)
                .with_context(|| format!("{} is damaged; delete it and log in", path.display())),
        }
    }

    pub fn save(&self) -> Result<()> {
        write_private(&Self::path()?, &serde_json::to_string_pretty(self)?)
    }
}

/// Writes a whole file of mode 0600, or leaves the old one.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let write = || -> Result<()> {
        let folder = path.parent().context("it has no folder")?;
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        Ok(file.persist(path).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
