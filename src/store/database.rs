use anyhow::{Result, anyhow, ensure};
use sqlx::postgres::PgConnectOptions;

use super::Store;
use super::cluster::{Cluster, ClusterOptions};

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Database")]
pub struct DatabaseOptions {
    /// A Postgres to use in place of the embedded one
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
    /// The most connections that this process opens
    #[arg(long, env = "PLUGDEPOT_DATABASE_CONNECTIONS", value_name = "N", default_value_t = 16, value_parser = 4..1000)]
    database_connections: i64,
    #[command(flatten)]
    pub cluster: ClusterOptions,
}

/// An open store, and the embedded cluster behind it if this process runs one.
pub struct Database {
    pub store: Store,
    _cluster: Option<Cluster>,
}

impl DatabaseOptions {
    /// Creates and starts the embedded cluster, unless a URL is given.
    pub async fn start(&self) -> Result<Database> {
        match self.external()? {
            Some(external) => self.open(external, None).await,
            None => {
                let cluster = Cluster::start(&self.cluster).await?;
                self.open(cluster.connect_options(), Some(cluster)).await
            }
        }
    }

    /// For an operator's command, which works whether or not a server is running.
    pub async fn attach(&self) -> Result<Database> {
        if self.external()?.is_none() {
            if let Some(running) = self.cluster.running()? {
                return self.open(running, None).await;
            }
            let data = self.cluster.data_folder()?;
            ensure!(self.cluster.exists()?, "there is no database in {}; give --data or DATABASE_URL", data.display());
        }
        self.start().await
    }

    /// The error leaves the URL out, since it may hold a password.
    fn external(&self) -> Result<Option<PgConnectOptions>> {
        let url = self.database_url.as_deref().filter(|url| !url.is_empty());
        let options = url.map(|url| url.parse().ok().filter(|_| url.starts_with("postgres")));
        options.map(|options| options.ok_or_else(|| anyhow!("DATABASE_URL is not a postgres:// URL"))).transpose()
    }

    async fn open(&self, options: PgConnectOptions, cluster: Option<Cluster>) -> Result<Database> {
        Ok(Database { store: Store::open(options, self.database_connections as u32).await?, _cluster: cluster })
    }
}
