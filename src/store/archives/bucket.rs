use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, ensure};
use bytes::Bytes;
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{ObjectStoreExt, RetryConfig};
use url::Url;

use crate::{Code, Error, Result};

/// This site's folder in S3.
#[derive(Clone)]
pub struct Bucket {
    s3: Arc<AmazonS3>,
    folder: Path,
}

impl Bucket {
    /// Credentials, region and endpoint come from the usual `AWS_*` variables. Each site has a folder of its own, so
    /// that a restored copy never deletes the original's objects.
    pub fn open(url: &Url, site: &str) -> anyhow::Result<Self> {
        ensure!(url.scheme() == "s3", "write --s3-url as s3://BUCKET or s3://BUCKET/PREFIX");
        // A client is waiting, so give up in seconds and not in the default minutes.
        let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(15), ..Default::default() };
        let s3 =
            AmazonS3Builder::from_env().with_url(url.as_str()).with_retry(retry).build().context("cannot set up S3")?;
        Ok(Self {
            s3: Arc::new(s3),
            folder: Path::from_url_path(format!("{}/{site}", url.path().trim_end_matches('/')))?,
        })
    }

    fn key(&self, archive_id: i64) -> Path {
        self.folder.clone().join(format!("{archive_id}.zip"))
    }

    pub async fn put(&self, archive_id: i64, bytes: Bytes) -> Result<()> {
        self.s3.put(&self.key(archive_id), bytes.into()).await.map(drop).map_err(unavailable)
    }

    pub async fn get(&self, archive_id: i64, range: Range<u64>) -> Result<Option<Bytes>> {
        unless_missing(self.s3.get_range(&self.key(archive_id), range).await)
    }

    pub async fn delete(&self, archive_id: i64) -> Result<()> {
        unless_missing(self.s3.delete(&self.key(archive_id)).await).map(drop)
    }
}

fn unless_missing<T>(outcome: object_store::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(object_store::Error::NotFound { .. }) => Ok(None),
        outcome => outcome.map(Some).map_err(unavailable),
    }
}

fn unavailable(error: object_store::Error) -> Error {
    Code::Unavailable.because("the archive store is unavailable; try again shortly").caused_by(error)
}
