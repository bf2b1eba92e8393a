//! Copies manifests, plans, inputs and results from other nodes to this one's store.

use std::cell::RefCell;
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt};
use gleaner_protocol::{Head, JobId, NodeId, PlanId, Shortfall, Topic, Transfer};
use indicatif::HumanBytes;
use tokio::time::timeout;

use super::Node;
use super::policy::Demands;
use super::reader::{Arrival, Reader};
use super::relay::{self, Arriving};
use super::serve::{Answer, Query};
use crate::manifest::{Bundle, Chunk, Manifest};
use crate::outcome::View;
use crate::store::inputs::{Input, WrongChunk};

/// Enough to keep a link busy while chunks are checked and written.
const CHUNKS_AT_ONCE: usize = 4;

/// Results are synced when so many bytes of them have come.
const BATCH_BYTES: usize = 8 << 20;

/// For fewer bytes than this, the disk is not measured first.
const SMALL_BYTES: usize = 256 << 10;

/// Whatever goes wrong, the peer sees what is still missing, and tries again if it needs it.
pub async fn fetch(node: Node, transfer: Transfer) {
    let Transfer { job, topic, .. } = transfer;
    let holders = transfer.holders.iter().map(|holder| holder.0).collect();
    let fetch = Fetch { node: &node, job, holders: RefCell::new(holders) };
    match (topic, transfer.indices.first()) {
        (Topic::Manifest, _) => _ = fetch.manifest().await,
        (Topic::Plan(head), _) => fetch.plan(head).await,
        (Topic::Inputs, Some(index)) => _ = fetch.input(index, !transfer.is_asked).await,
        (Topic::Results(plan), _) => _ = fetch.results(plan, &transfer).await,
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
        let hash =
            self.node.ask(move |peer| Some(Demands::of(peer.entry(job)?.job.as_ref()?)?.manifest)).await;
        loop {
            // Going by way of the keeper, this waits for a copy that is being written.
            if let Some(manifest) = self.node.change(move |store, _| store.manifest(job)).await {
                return Some(manifest);
            }
            let holder = self.holder()?;
            match self.node.query(holder, Query::Manifest(job)).await {
                Answer::Manifest(manifest) if Some(manifest.hash()) == hash => {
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
                Answer::Plan(plan) if plan.head() == head && plan.stage > 0 => {
                    self.node.keep(job, move |store, permit| store.save_plan(permit, job, plan)).await;
                    return;
                }
                _ => self.strike(holder),
            }
        }
    }

    /// One that is not `needed` here is only a copy.
    async fn input(&self, index: u32, needed: bool) -> Option<()> {
        let (job, bundle) = (self.job, self.manifest().await?.bundles.get(index as usize)?.clone());
        let input = self.download(bundle, needed).await?;
        self.node
            .keep(job, move |store, permit| store.add_input(permit, job, index, input))
            .await
            .then_some(())
    }

    async fn download(&self, bundle: Bundle, needed: bool) -> Option<Input> {
        let (node, wanted) = (self.node, bundle.clone());
        if let Some(input) = node.read(move |node, _| node.store.inputs.get(&wanted)).await {
            return Some(input);
        }
        if !node.has_room(bundle.size(), needed).await {
            needed.then(|| {
                node.sit_out(self.job, format!("has no room for an input of {}", HumanBytes(bundle.size())))
            });
            return None;
        }
        let (id, chunks) = (bundle.id(), bundle.chunks());
        let copy = async {
            let arriving =
                node.relay.offer(&id, node.read(move |node, _| node.store.inputs.draft(&bundle)).await?);
            let let_down = RefCell::default();
            let copies =
                futures::stream::iter(chunks).map(|chunk| self.chunk(&id, chunk, &arriving, &let_down));
            copies.buffer_unordered(CHUNKS_AT_ONCE).try_collect::<()>().await?;
            let whole = arriving.clone();
            anyhow::Ok(node.read(move |node, _| node.store.inputs.commit(&whole.draft)).await?)
        };
        copy.await
            .inspect_err(|error| _ = (!error.is::<Shortfall>()).then(|| node.cannot_write(self.job, error)))
            .ok()
    }

    /// `let_down` has the nodes that failed to pass a chunk on.
    async fn chunk(
        &self,
        bundle: &str,
        chunk: Chunk,
        arriving: &Arc<Arriving>,
        let_down: &RefCell<Vec<NodeId>>,
    ) -> anyhow::Result<()> {
        let take = async |answer| {
            let (Answer::Chunk(bytes), own) = (answer, arriving.clone()) else { return Ok(false) };
            match self.node.read(move |_, _| own.draft.write(chunk, &bytes)).await {
                Err(error) if error.is::<WrongChunk>() => return Ok(false),
                written => written?,
            }
            arriving.written.send_modify(|written| _ = written.insert(chunk));
            anyhow::Ok(true)
        };
        let ask = |node| self.node.query(node, Query::Chunk(bundle.into(), chunk));
        loop {
            let holder = self.holder().ok_or(Shortfall::Unreachable)?;
            let is_taken = match self
                .node
                .query(holder, Query::RelayedChunk(bundle.into(), chunk, self.node.id))
                .await
            {
                Answer::AskThere(other) if !let_down.borrow().contains(&other) => {
                    let is_taken =
                        take(timeout(relay::PATIENCE, ask(other)).await.unwrap_or_default()).await?;
                    let_down.borrow_mut().extend((!is_taken).then_some(other));
                    is_taken
                }
                answer => take(answer).await?,
            };
            if is_taken || take(ask(holder).await).await? {
                return Ok(());
            }
            self.strike(holder);
        }
    }

    async fn results(&self, plan: PlanId, transfer: &Transfer) -> Option<()> {
        let from = (self.job, plan);
        let mut reader = Reader::over(self.node, from, transfer.gather(), View::Whole);
        loop {
            let (mut batch, mut attachments, mut bytes) = (Vec::new(), Vec::new(), 0);
            while bytes < BATCH_BYTES
                && let Ok(Some(arrivals)) = reader.next().await
            {
                for Arrival { task, holder, outcome } in arrivals {
                    if let Some(bundle) = outcome.attachment.clone() {
                        attachments.push(
                            Fetch { holders: vec![holder].into(), ..*self }.download(bundle, false).await?,
                        );
                    }
                    bytes += outcome.size();
                    batch.push((task, outcome));
                }
            }
            let has_room =
                bytes > 0 && (bytes < SMALL_BYTES || self.node.has_room(bytes as u64, false).await);
            let save = move |store: &crate::store::Store, permit| store.save_results(permit, from, batch);
            (has_room && self.node.keep(self.job, save).await).then_some(())?;
        }
    }
}
