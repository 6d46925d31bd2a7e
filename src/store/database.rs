use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::{Connection, Executor, PgPool};
use url::Url;

use super::cluster::{Cluster, ClusterOptions};
use super::{Store, schema};

/// A replica that vanishes in a transaction must not keep a marketplace locked. Compiling a query takes longer than
/// running any of ours.
const SESSION_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '2min'; SET jit = off";

const JUST_NOW: Duration = Duration::from_millis(50);

#[derive(Debug, Clone, clap::Args)]
#[command(next_help_heading = "Database")]
pub struct DatabaseOptions {
    /// A Postgres to use in place of the embedded one
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,
    /// The most connections that this process opens
    #[arg(long, env = "PLUGDEPOT_DATABASE_CONNECTIONS", value_name = "N", default_value_t = 16, value_parser = 8..1000)]
    database_connections: i64,
    /// Keeps archives in S3, as in s3://BUCKET/PREFIX. Credentials and the endpoint come from AWS_* variables
    #[arg(long, env = "PLUGDEPOT_S3_URL", value_name = "URL")]
    s3_url: Option<Url>,
    #[command(flatten)]
    pub cluster: ClusterOptions,
}

/// An open store, and the embedded cluster behind it if this process runs one.
pub struct Database {
    pub store: Store,
    _cluster: Option<Cluster>,
}

impl Database {
    /// Says goodbye on each connection, before an embedded Postgres stops under them.
    pub async fn close(self) {
        let _ = tokio::time::timeout(Duration::from_secs(2), self.store.pool.close()).await;
    }
}

/// A database whose schema may be any, or none.
pub struct Connected {
    pub pool: PgPool,
    cluster: Option<Cluster>,
}

impl DatabaseOptions {
    /// For the server: creates the embedded cluster unless a URL is given, and migrates.
    pub async fn start(&self) -> Result<Database> {
        let connected = self.connect().await?;
        schema::migrate(&connected.pool, schema::current()).await?;
        self.open(connected).await
    }

    /// For an operator's command, which works whether or not a server is running.
    pub async fn attach(&self) -> Result<Database> {
        let connected = match (self.external()?, self.cluster.running()?) {
            (None, Some(running)) => Connected { pool: self.pool(running).await?, cluster: None },
            (None, None) if !self.cluster.exists()? => {
                let data = self.cluster.data_folder()?;
                return Err(anyhow!("there is no database in {}; give --data or DATABASE_URL", data.display()));
            }
            _ => self.connect().await?,
        };
        schema::require_current(&connected.pool).await?;
        self.open(connected).await
    }

    pub async fn connect(&self) -> Result<Connected> {
        if let Some(external) = self.external()? {
            return Ok(Connected { pool: self.pool(external).await?, cluster: None });
        }
        let cluster = Cluster::start(&self.cluster).await?;
        Ok(Connected { pool: self.pool(cluster.connect_options()).await?, cluster: Some(cluster) })
    }

    async fn open(&self, Connected { pool, cluster }: Connected) -> Result<Database> {
        Ok(Database { store: Store::open(pool, self.s3_url.as_ref()).await?, _cluster: cluster })
    }

    /// The error leaves the URL out, since it may hold a password.
    fn external(&self) -> Result<Option<PgConnectOptions>> {
        let Some(url) = self.database_url.as_deref().filter(|url| !url.is_empty()) else { return Ok(None) };
        let options = url.parse::<PgConnectOptions>().ok().filter(|_| url.starts_with("postgres"));
        ensure!(options.is_some(), "DATABASE_URL is not a postgres:// URL");
        Ok(options)
    }

    async fn pool(&self, options: PgConnectOptions) -> Result<PgPool> {
        let place =
            options.get_socket().map_or_else(|| options.get_host().to_owned(), |folder| folder.display().to_string());
        PgPoolOptions::new()
            // One more is the change poll's.
            .max_connections(self.database_connections as u32 - 1)
            .acquire_timeout(Duration::from_secs(5))
            // A connection that has just answered needs no ping.
            .test_before_acquire(false)
            .before_acquire(|connection, about| {
                Box::pin(async move {
                    if about.idle_for > JUST_NOW { connection.ping().await.map(|()| true) } else { Ok(true) }
                })
            })
            .after_connect(|connection, _| Box::pin(async { connection.execute(SESSION_SETTINGS).await.map(drop) }))
            .connect_with(options.application_name("plugdepot"))
            .await
            .with_context(|| format!("cannot connect to the database at {place}"))
    }
}
