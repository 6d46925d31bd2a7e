use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use plugdepot::store::cluster::{Cluster, ClusterOptions};
use sqlx::postgres::PgConnectOptions;
use sqlx::{AssertSqlSafe, Connection, PgConnection, Row};
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{block_on, scratch};

/// One cluster for the whole test binary. A static is never dropped, so a janitor cleans up when its input closes.
static CLUSTER: LazyLock<(Cluster, Child)> = LazyLock::new(|| {
    let data = scratch().keep();
    let script = r#"cat; kill -INT "$(head -n 1 "$1/postgres/postmaster.pid")"; sleep 3; rm -rf "$1""#;
    let mut janitor = Command::new("sh");
    janitor.args(["-c", script, "sh"]).arg(&data).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let janitor = janitor.spawn().unwrap();
    (block_on(Cluster::start(&ClusterOptions { data: Some(data), ..Default::default() })).unwrap(), janitor)
});

/// Keeps a machine with many cores within the cluster's connections.
static SEATS: Semaphore = Semaphore::const_new(6);

thread_local! {
    /// One seat serves all the databases of a test, so that a test never waits for itself.
    static SEAT: SemaphorePermit<'static> = block_on(SEATS.acquire()).unwrap();
}

pub struct Database {
    pub url: String,
    options: PgConnectOptions,
}

impl Database {
    pub fn create() -> Self {
        Self::create_in(&CLUSTER.0)
    }

    pub fn create_in(cluster: &Cluster) -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        SEAT.with(|_| ());
        let name = format!("test_{}", NEXT.fetch_add(1, Ordering::Relaxed));
        let cluster = cluster.connect_options();
        query(&cluster, &format!("CREATE DATABASE {name}")).unwrap();
        let url = format!("postgres://plugdepot@localhost/{name}?host={}", cluster.get_socket().unwrap().display());
        Self { url, options: cluster.database(&name) }
    }

    pub fn name(&self) -> &str {
        self.options.get_database().unwrap()
    }

    pub fn socket(&self) -> std::path::PathBuf {
        self.options.get_socket().unwrap().join(".s.PGSQL.5432")
    }

    /// The first column of each row, as text.
    #[track_caller]
    pub fn sql(&self, sql: &str) -> Vec<String> {
        self.try_sql(sql).unwrap()
    }

    pub fn try_sql(&self, sql: &str) -> sqlx::Result<Vec<String>> {
        query(&self.options, sql)
    }

    /// Keeps every change to a marketplace waiting, until the connection is dropped.
    pub fn lock_marketplaces(&self) -> PgConnection {
        block_on(async {
            let mut connection = PgConnection::connect_with(&self.options).await.unwrap();
            sqlx::raw_sql("BEGIN; SELECT FROM generations WHERE scope > 0 FOR UPDATE")
                .execute(&mut connection)
                .await
                .unwrap();
            connection
        })
    }

    pub fn count(&self, table: &str) -> usize {
        self.sql(&format!("SELECT count(*) FROM {table}"))[0].parse().unwrap()
    }

    /// Adds `copies` plugins like `original`, each with `releases` releases.
    pub fn multiply(&self, original: &str, copies: usize, releases: usize) {
        let script = include_str!("multiply.sql").replace(":original", original);
        self.sql(&script.replace(":copies", &copies.to_string()).replace(":releases", &releases.to_string()));
    }

    /// Changes accounts or tokens behind the server's back, as another replica would.
    pub fn change_access(&self, sql: &str) {
        self.sql(&format!("{sql}; UPDATE generations SET value = value + 1 WHERE scope = 0"));
    }
}

fn query(options: &PgConnectOptions, sql: &str) -> sqlx::Result<Vec<String>> {
    block_on(async {
        let mut connection = PgConnection::connect_with(options).await?;
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await?;
        connection.close().await?;
        Ok(rows.iter().map(|row| row.get_unchecked::<Option<String>, _>(0).unwrap_or_default()).collect())
    })
}

/// The folder of the Postgres programs that the tests run on.
pub fn postgres_bin() -> std::path::PathBuf {
    query(&CLUSTER.0.connect_options(), "SELECT setting FROM pg_config WHERE name = 'BINDIR'").unwrap().remove(0).into()
}
