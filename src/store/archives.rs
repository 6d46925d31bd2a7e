//! Archive bytes, kept in hashed chunks so that a slow download holds neither the whole file nor a connection.

use std::ops::Range;

use anyhow::anyhow;
use bytes::{Bytes, BytesMut};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use sqlx::{PgConnection, PgPool, query, query_scalar};

use crate::model::Digest;
use crate::{Code, Error, Result};

const CHUNK_BYTES: usize = 256 << 10;

/// A stored archive, and what its bytes must be.
#[derive(Debug, Clone, Copy)]
pub struct ArchiveRef {
    pub id: i64,
    pub sha256: Digest,
    pub size: u64,
}

/// An archive that is ready to store. Hashing is CPU work, so it is done before the transaction.
pub struct HashedArchive {
    pub bytes: Bytes,
    pub sha256: Digest,
    chunk_hashes: Vec<Digest>,
}

impl HashedArchive {
    pub fn new(bytes: Vec<u8>) -> Self {
        let chunk_hashes = bytes.chunks(CHUNK_BYTES).map(Digest::of).collect();
        Self { sha256: Digest::of(&bytes), chunk_hashes, bytes: bytes.into() }
    }
}

#[derive(Clone)]
pub struct Archives {
    pool: PgPool,
}

impl Archives {
    pub(super) fn new(pool: PgPool) -> Self {
        Self { pool }
    }

    /// The bytes commit with the rest of the caller's transaction, or not at all.
    pub async fn insert(&self, db: &mut PgConnection, archive: &HashedArchive) -> Result<ArchiveRef> {
        let size = archive.bytes.len() as u64;
        let id = query_scalar!(
            "INSERT INTO archives (sha256, size, chunk_hashes) VALUES ($1, $2, $3) RETURNING id",
            archive.sha256.as_bytes(),
            size as i64,
            &archive.chunk_hashes as _
        )
        .fetch_one(&mut *db)
        .await?;
        for (position, chunk) in (0..).zip(archive.bytes.chunks(CHUNK_BYTES)) {
            query!("INSERT INTO archive_chunks (archive_id, position, bytes) VALUES ($1, $2, $3)", id, position, chunk)
                .execute(&mut *db)
                .await?;
        }
        Ok(ArchiveRef { id, sha256: archive.sha256, size })
    }

    /// Returns whether there was anything left to remove.
    pub async fn purge(&self, db: &mut PgConnection, id: i64) -> Result<bool> {
        query!("DELETE FROM archive_chunks WHERE archive_id = $1", id).execute(&mut *db).await?;
        let marked = query!("UPDATE archives SET purged = true WHERE id = $1 AND NOT purged", id).execute(db).await?;
        Ok(marked.rows_affected() == 1)
    }

    /// The whole archive, checked against its sha256.
    pub async fn read(&self, archive: ArchiveRef) -> Result<Bytes> {
        let mut chunks = std::pin::pin!(self.stream(archive, 0..archive.size).await?);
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
        let hashes = self.chunk_hashes(archive).await?;
        let (start, end, archives) = (range.start as usize, range.end as usize, self.clone());
        Ok(stream::iter(start / CHUNK_BYTES..end.div_ceil(CHUNK_BYTES)).then(move |position| {
            let (archives, expected) = (archives.clone(), hashes.get(position).copied());
            async move {
                let chunk = archives.chunk(archive, position).await?;
                let chunk =
                    chunk.filter(|chunk| Some(Digest::of(chunk)) == expected).ok_or_else(|| corrupt(archive))?;
                let offset = position * CHUNK_BYTES;
                Ok(chunk.slice(start.saturating_sub(offset)..chunk.len().min(end - offset)))
            }
        }))
    }

    /// For a caller who may go on to find the bytes in a cache.
    pub async fn require_present(&self, archive: ArchiveRef) -> Result<()> {
        self.chunk_hashes(archive).await.map(drop)
    }

    async fn chunk_hashes(&self, archive: ArchiveRef) -> Result<Vec<Digest>> {
        let hashes = query_scalar!("SELECT chunk_hashes FROM archives WHERE id = $1 AND NOT purged", archive.id);
        hashes.fetch_optional(&self.pool).await?.ok_or_else(|| Code::Gone.because("this release's files were purged"))
    }

    async fn chunk(&self, archive: ArchiveRef, position: usize) -> Result<Option<Bytes>> {
        let chunk = query_scalar!(
            "SELECT bytes FROM archive_chunks WHERE archive_id = $1 AND position = $2",
            archive.id,
            position as i32
        );
        Ok(chunk.fetch_optional(&self.pool).await?.map(Bytes::from))
    }
}

fn corrupt(archive: ArchiveRef) -> Error {
    Code::Internal.because("the stored archive does not match its checksum").caused_by(anyhow!(
        "archive {} ({}) is corrupt",
        archive.id,
        archive.sha256
    ))
}
