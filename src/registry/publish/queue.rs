//! Uploads that wait for one marketplace share a transaction, because most of its cost is the same for many as for one.
//! None waits for others to arrive: a batch is what has piled up while the one before it committed.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use anyhow::anyhow;
use futures_util::future::join_all;
use tokio::sync::oneshot;

use super::commit::Setback;
use super::{Published, Upload};
use crate::model::MarketplaceName;
use crate::registry::Registry;
use crate::store::column;
use crate::{Code, Error, Result};

/// A larger upload would keep the others waiting for its bytes, and so goes alone.
const LARGEST_SHARING: u64 = 1 << 20;

#[derive(Default)]
pub struct Queues(Mutex<HashMap<MarketplaceName, Arc<Queue>>>);

#[derive(Default)]
struct Queue {
    waiting: Mutex<Vec<Waiting>>,
    turn: tokio::sync::Mutex<()>,
}

struct Waiting {
    upload: Upload,
    answer: oneshot::Sender<Result<Published>>,
}

impl Queues {
    fn join(&self, waiting: Waiting) -> Arc<Queue> {
        let mut queues = self.0.lock().expect("no panic under this lock");
        let queue = queues.entry(waiting.upload.marketplace.clone()).or_default();
        queue.waiting.lock().expect("no panic under this lock").push(waiting);
        queue.clone()
    }
}

impl Queue {
    /// Of the uploads whose sender still waits, the first of each plugin. A later one must see what became of it.
    fn next_batch(&self) -> Vec<Waiting> {
        let (mut waiting, mut plugins) = (self.waiting.lock().expect("no panic under this lock"), HashSet::new());
        waiting.retain(|it| !it.answer.is_closed());
        waiting.extract_if(.., |it| plugins.insert(it.upload.candidate.name.key())).collect()
    }
}

impl Registry {
    pub(super) async fn commit_in_turn(self: &Arc<Self>, upload: Upload) -> Result<Published> {
        if upload.candidate.plugin.files.total_bytes() > LARGEST_SHARING {
            return self.commit_alone(&upload).await;
        }
        let (answer, answered) = oneshot::channel();
        let (registry, queue) = (self.clone(), self.queues.join(Waiting { upload, answer }));
        // Each upload brings a task that takes one batch, so none is left behind, and none depends on its sender staying.
        tokio::spawn(async move {
            let _turn = queue.turn.lock().await;
            let batch = queue.next_batch();
            let outcomes = registry.outcomes(&column(&batch, |it| &it.upload)).await;
            batch.into_iter().zip(outcomes).for_each(|(it, outcome)| drop(it.answer.send(outcome)));
        });
        answered.await.map_err(Error::internal)?
    }

    /// If anything sets the batch back, each upload is tried alone. So none is answered with another's refusal.
    async fn outcomes(&self, uploads: &[&Upload]) -> Vec<Result<Published>> {
        if uploads.len() > 1 {
            match self.commit_together(uploads, None).await {
                Ok(published) => return published.into_iter().map(Ok).collect(),
                // Trying each would only wait for the database once more.
                Err(Setback::Failed(error)) if error.code == Code::Unavailable => {
                    return column(uploads, |_| {
                        Err(error.code.because(&error.detail).caused_by(anyhow!(error.chain())))
                    });
                }
                Err(_) => {}
            }
        }
        join_all(uploads.iter().map(|upload| self.commit_alone(upload))).await
    }
}
