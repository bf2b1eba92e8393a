//! Copies manifests, plans, inputs and results from other nodes to this one's store.

use std::cell::RefCell;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use gleaner_protocol::{Head, JobId, NodeId, PlanId, Topic, Transfer};

use super::Node;
use super::reader::Reader;
use super::serve::{Answer, Query};
use crate::manifest::{Bundle, Chunk, Manifest};
use crate::outcome::View;
use crate::store::inputs::{Draft, Input, WrongChunk};

/// Enough to keep a link busy while chunks are checked and written.
const CHUNKS_AT_ONCE: usize = 4;

/// Results are synced when so many bytes of them have come.
const BATCH_BYTES: usize = 8 << 20;

/// Whatever goes wrong, the peer sees what is still missing, and tries again if it needs it.
pub async fn fetch(node: Node, transfer: Transfer) {
    let Transfer { job, topic, .. } = transfer;
    let holders = transfer.holders.iter().map(|holder| holder.0).collect();
    let fetch = Fetch { node: &node, job, holders: RefCell::new(holders) };
    match (topic, transfer.indices.first()) {
        (Topic::Manifest, _) => _ = fetch.manifest().await,
        (Topic::Plan(head), _) => fetch.plan(head).await,
        (Topic::Inputs, Some(index)) => _ = fetch.input(index).await,
        (Topic::Results(plan), _) => fetch.results(plan, &transfer).await,
        _ => {}
    }
    node.tell(move |peer, now| peer.handle_fetched(now, job, topic, &transfer.indices));
}

struct Fetch<'a> {
    node: &'a Node,
    job: JobId,
    /// Those that have not failed yet.
    holders: RefCell<Vec<NodeId>>,
}

impl Fetch<'_> {
    /// The holder whose turn it is, until none is left.
    fn holder(&self) -> Option<NodeId> {
        let mut holders = self.holders.borrow_mut();
        let holder = *holders.first()?;
        holders.rotate_left(1);
        Some(holder)
    }

    fn strike(&self, failed: NodeId) {
        self.holders.borrow_mut().retain(|holder| *holder != failed);
    }

    async fn manifest(&self) -> Option<Arc<Manifest>> {
        let job = self.job;
        loop {
            // Going by way of the keeper, this waits for a copy that is being written.
            if let Some(manifest) = self.node.change(move |store, _| store.manifest(job)).await {
                return Some(manifest);
            }
            let holder = self.holder()?;
            match self.node.query(holder, Query::Manifest(job)).await {
                Answer::Manifest(manifest)
                    if manifest.bundles.iter().all(|bundle| bundle.check().is_ok()) =>
                {
                    let kept =
                        self.node.keep(job, move |store, permit| store.save_manifest(permit, job, manifest));
                    kept.await.then_some(())?;
                }
                _ => self.strike(holder),
            }
        }
    }

    async fn plan(&self, head: Head) {
        let job = self.job;
        while let Some(holder) = self.holder() {
            match self.node.query(holder, Query::Plan(job, head.id)).await {
                Answer::Plan(plan) if plan.head() == head => {
                    self.node.keep(job, move |store, permit| store.save_plan(permit, job, plan)).await;
                    return;
                }
                _ => self.strike(holder),
            }
        }
    }

    async fn input(&self, index: u32) -> Option<()> {
        let (job, bundle) = (self.job, self.manifest().await?.bundles.get(index as usize)?.clone());
        let input = match self.download(index, bundle).await {
            Ok(input) => input,
            Err(error) => return error.and_then(|error| (self.node.cannot_write(job, &error), None).1),
        };
        self.node
            .keep(job, move |store, permit| store.add_input(permit, job, index, input))
            .await
            .then_some(())
    }

    /// An error without a cause means that no holder is left.
    async fn download(&self, index: u32, bundle: Bundle) -> Result<Input, Option<anyhow::Error>> {
        let chunks = bundle.chunks();
        let start = self.node.read(move |node, _| {
            node.store.inputs.get(&bundle).ok_or_else(|| node.store.inputs.draft(&bundle))
        });
        let draft = match start.await {
            Ok(input) => return Ok(input),
            Err(draft) => Arc::new(draft?),
        };
        let copies = futures::stream::iter(chunks).map(|chunk| self.chunk(index, chunk, &draft));
        copies.buffer_unordered(CHUNKS_AT_ONCE).try_collect::<()>().await?;
        self.node
            .read(move |node, _| node.store.inputs.commit(&draft))
            .await
            .map_err(|error| Some(error.into()))
    }

    async fn chunk(&self, input: u32, chunk: Chunk, draft: &Arc<Draft>) -> Result<(), Option<anyhow::Error>> {
        loop {
            let (holder, draft) = (self.holder().ok_or(None)?, draft.clone());
            if let Answer::Chunk(bytes) =
                self.node.query(holder, Query::Chunk { job: self.job, input, chunk }).await
            {
                match self.node.read(move |_, _| draft.write(chunk, &bytes)).await {
                    Err(error) if error.is::<WrongChunk>() => {}
                    written => return Ok(written?),
                }
            }
            self.strike(holder);
        }
    }

    async fn results(&self, plan: PlanId, transfer: &Transfer) {
        let from = (self.job, plan);
        let mut reader = Reader::over(self.node, from, transfer.gather(), View::Whole);
        loop {
            let (mut batch, mut bytes) = (Vec::new(), 0);
            while bytes < BATCH_BYTES
                && let Ok(Some(results)) = reader.next().await
            {
                bytes += results.iter().map(|(_, outcome)| outcome.size()).sum::<usize>();
                batch.extend(results);
            }
            let save = move |store: &crate::store::Store, permit| store.save_results(permit, from, batch);
            if bytes == 0 || !self.node.keep(self.job, save).await {
                return;
            }
        }
    }
}
