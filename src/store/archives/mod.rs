//! Archive bytes, read in hashed chunks so that a slow download holds neither the whole file nor a connection.

mod bucket;
mod relocate;

use std::ops::Range;

use anyhow::{anyhow, ensure};
use bytes::{BufMut, Bytes, BytesMut};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use sqlx::{PgConnection, PgExecutor, PgPool, query, query_scalar};
use url::Url;

use self::bucket::Bucket;
pub use self::relocate::Home;
use super::column;
use crate::model::Digest;
use crate::{Code, Error, Result};

/// Part of the stored format: the hashes of old archives are of chunks this long.
const CHUNK_BYTES: usize = 256 << 10;

/// A stored archive, and what its bytes must be.
#[derive(Debug, Clone, Copy)]
pub struct ArchiveRef {
    pub id: i64,
    pub sha256: Digest,
    pub size: u64,
}

impl ArchiveRef {
    /// From a row's columns.
    pub fn new(id: i64, sha256: Digest, size: i64) -> Self {
        Self { id, sha256, size: size as u64 }
    }
}

/// An archive that is ready to store. Hashing is CPU work, so it is done before the transaction.
pub struct HashedArchive {
    pub bytes: Bytes,
    pub sha256: Digest,
    chunk_hashes: Vec<u8>,
}

impl HashedArchive {
    pub fn new(bytes: Vec<u8>) -> Self {
        let chunk_hashes: Vec<_> = bytes.chunks(CHUNK_BYTES).map(|chunk| Digest::of(chunk).0).collect();
        let sha256 = if let [only] = chunk_hashes[..] { Digest(only) } else { Digest::of(&bytes) };
        Self { sha256, chunk_hashes: chunk_hashes.into_flattened(), bytes: bytes.into() }
    }
}

#[derive(Clone)]
pub struct Archives {
    pool: PgPool,
    bucket: Option<Bucket>,
}

impl Archives {
    pub(super) async fn open(pool: &PgPool, s3_url: Option<&Url>) -> anyhow::Result<Self> {
        let storage = query!(
            r#"SELECT site::text AS "site!", EXISTS (SELECT FROM archive_objects WHERE NOT stray) AS "uses_s3!"
               FROM archive_storage"#
        );
        let storage = storage.fetch_one(pool).await?;
        ensure!(s3_url.is_some() || !storage.uses_s3, "this site keeps archives in S3; name the bucket with --s3-url");
        Ok(Self { pool: pool.clone(), bucket: s3_url.map(|url| Bucket::open(url, &storage.site)).transpose()? })
    }

    /// The bytes commit with the rest of the caller's transaction, or not at all.
    pub async fn insert(&self, db: &mut PgConnection, archives: &[&HashedArchive]) -> Result<Vec<ArchiveRef>> {
        let rows = query!(
            "WITH inserted AS (
                 INSERT INTO archives (sha256, size, chunk_hashes)
                 SELECT unnest($1::bytea[]), unnest($2::bigint[]), unnest($3::bytea[]) RETURNING id, sha256, size
             )
             SELECT * FROM inserted ORDER BY id",
            &column(archives, |archive| archive.sha256) as _,
            &column(archives, |archive| archive.bytes.len() as i64),
            &column(archives, |archive| &archive.chunk_hashes[..]) as _
        );
        let rows = rows.fetch_all(&mut *db).await?;
        insert_chunks(db, rows.iter().zip(archives).map(|(row, archive)| (row.id, &archive.bytes[..])).collect())
            .await?;
        Ok(column(&rows, |row| ArchiveRef::new(row.id, row.sha256, row.size)))
    }

    /// Returns whether there was anything left to remove. A copy in S3 goes a moment later.
    pub async fn purge(&self, db: &mut PgConnection, id: i64) -> Result<bool> {
        let marked =
            query!("UPDATE archives SET purged = true WHERE id = $1 AND NOT purged", id).execute(&mut *db).await?;
        query!("DELETE FROM archive_chunks WHERE archive_id = $1", id).execute(&mut *db).await?;
        // Also where none is recorded: a move that was cut short may have left one.
        relocate::mark_object(db, id, true).await?;
        Ok(marked.rows_affected() == 1)
    }

    /// The whole archive, checked against its sha256.
    pub async fn read(&self, archive: ArchiveRef) -> Result<Bytes> {
        let mut chunks = std::pin::pin!(self.chunks(archive, 0..archive.size).await?.buffered(4));
        let mut bytes = BytesMut::with_capacity(archive.size as usize);
        while let Some(chunk) = chunks.try_next().await? {
            bytes.extend_from_slice(&chunk);
        }
        if Digest::of(&bytes) != archive.sha256 {
            return Err(corrupt(archive));
        }
        Ok(bytes.freeze())
    }

    /// The bytes in `range`. Each chunk is fetched when it is wanted, and checked before it is yielded.
    pub async fn stream(
        &self,
        archive: ArchiveRef,
        range: Range<u64>,
    ) -> Result<impl Stream<Item = Result<Bytes>> + use<>> {
        Ok(self.chunks(archive, range).await?.buffered(1))
    }

    /// For a caller who may go on to find the bytes in a cache.
    pub async fn require_present(&self, archive: ArchiveRef) -> Result<()> {
        self.layout(archive).await.map(drop)
    }

    async fn chunks(
        &self,
        archive: ArchiveRef,
        range: Range<u64>,
    ) -> Result<impl Stream<Item = impl Future<Output = Result<Bytes>> + use<>> + use<>> {
        let (hashes, home) = self.layout(archive).await?;
        let (start, end, archives) = (range.start as usize, range.end as usize, self.clone());
        Ok(stream::iter(start / CHUNK_BYTES..end.div_ceil(CHUNK_BYTES)).map(move |position| {
            let (archives, expected) = (archives.clone(), hashes.get(position).copied());
            async move {
                // The archive may move while it is being read.
                let elsewhere = if home == Home::S3 { Home::Postgres } else { Home::S3 };
                let chunk = match archives.chunk(archive, position, home).await? {
                    None => archives.chunk(archive, position, elsewhere).await?,
                    found => found,
                };
                let chunk =
                    chunk.filter(|chunk| Some(Digest::of(chunk)) == expected).ok_or_else(|| corrupt(archive))?;
                let offset = position * CHUNK_BYTES;
                Ok(chunk.slice(start.saturating_sub(offset)..chunk.len().min(end - offset)))
            }
        }))
    }

    async fn layout(&self, archive: ArchiveRef) -> Result<(Vec<Digest>, Home)> {
        let row = query!(
            r#"SELECT chunk_hashes, EXISTS (SELECT FROM archive_objects WHERE archive_id = $1 AND NOT stray) AS "in_s3!"
               FROM archives WHERE id = $1 AND NOT purged"#,
            archive.id
        );
        let row = row
            .fetch_optional(&self.pool)
            .await?
            .ok_or_else(|| Code::Gone.because("this release's files were purged"))?;
        if row.in_s3 && self.bucket.is_none() {
            return Err(Error::internal(anyhow!("archive {} is in S3, and this replica has no --s3-url", archive.id)));
        }
        let hashes = row.chunk_hashes.as_chunks().0.iter().copied().map(Digest).collect();
        Ok((hashes, if row.in_s3 { Home::S3 } else { Home::Postgres }))
    }

    async fn chunk(&self, archive: ArchiveRef, position: usize, home: Home) -> Result<Option<Bytes>> {
        let start = (position * CHUNK_BYTES) as u64;
        match (home, &self.bucket) {
            (Home::S3, Some(bucket)) => {
                bucket.get(archive.id, start..archive.size.min(start + CHUNK_BYTES as u64)).await
            }
            (Home::S3, None) => Ok(None),
            (Home::Postgres, _) => {
                let chunk = query_scalar!(
                    "SELECT bytes FROM archive_chunks WHERE archive_id = $1 AND position = $2",
                    archive.id,
                    position as i32
                );
                Ok(chunk.fetch_optional(&self.pool).await?.map(Bytes::from))
            }
        }
    }
}

/// Every archive that should have bytes.
pub(super) async fn present(db: impl PgExecutor<'_>) -> Result<Vec<ArchiveRef>> {
    let rows = query!("SELECT id, sha256, size FROM archives WHERE NOT purged ORDER BY id").fetch_all(db).await?;
    Ok(rows.into_iter().map(|row| ArchiveRef::new(row.id, row.sha256, row.size)).collect())
}

/// Takes the id and the bytes of each archive.
pub(super) async fn insert_chunks(db: &mut PgConnection, archives: Vec<(i64, &[u8])>) -> Result<()> {
    // The binary format of COPY, in which Postgres stores one chunk while the next is on its way.
    const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
    const FIELDS: i16 = 3;
    let mut copy =
        db.copy_in_raw("COPY archive_chunks (archive_id, position, bytes) FROM STDIN (FORMAT binary)").await?;
    let mut unsent = HEADER.to_vec();
    for (id, bytes) in archives {
        for (position, chunk) in (0_i32..).zip(bytes.chunks(CHUNK_BYTES)) {
            unsent.put_i16(FIELDS);
            for field in [&id.to_be_bytes(), &position.to_be_bytes()[..], chunk] {
                unsent.put_i32(field.len() as i32);
                unsent.put_slice(field);
            }
            if unsent.len() >= CHUNK_BYTES {
                copy.send(&unsent[..]).await?;
                unsent.clear();
            }
        }
    }
    unsent.put_i16(-1);
    copy.send(unsent).await?;
    Ok(copy.finish().await.map(drop)?)
}

fn corrupt(archive: ArchiveRef) -> Error {
    Code::Internal.because("the stored archive does not match its checksum").caused_by(anyhow!(
        "archive {} ({}) is corrupt or missing",
        archive.id,
        archive.sha256
    ))
}
