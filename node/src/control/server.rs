//! The node's end of the control socket.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use gleaner_protocol::{Entry, JobId, Peer, Profile, Status};
use serde::Serialize;
use serde_bytes::ByteBuf;
use tokio::net::UnixListener;
use tokio::time::{sleep, timeout};

use super::{Copies, Hello, Member, Overview, Request, Standing, VERSION, collect};
use crate::channel::Channel;
use crate::cluster::Node;
use crate::manifest::{Bundle, Manifest};
use crate::store::inputs::Input;

/// So long word of a member or a job may take to reach a node that has just started.
const NEWS_TIME: Duration = Duration::from_secs(3);

/// Copies of a job are given up on after this, and a second more for each of these bytes of input.
const SPREAD_TIME: Duration = Duration::from_secs(20);
const SLOW_LINK_BYTES: u64 = 2 << 20;

pub async fn listen(node: Node, listener: UnixListener) {
    let me = rustix::process::geteuid().as_raw();
    loop {
        match listener.accept().await {
            Ok((stream, _)) if stream.peer_cred().is_ok_and(|caller| caller.uid() == me) => {
                actix::spawn(serve(node.clone(), Channel::new(stream)));
            }
            Ok(_) => tracing::warn!("another user called the control socket, and was turned away"),
            Err(error) => {
                tracing::warn!("cannot take a command: {error}");
                sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

pub struct Session {
    pub node: Node,
    pub channel: Channel,
    /// For the job that is about to be submitted.
    inputs: Vec<(Bundle, Input)>,
}

/// Serves one command, until it hangs up or a request fails.
pub async fn serve(node: Node, channel: Channel) {
    let mut session = Session { node, channel, inputs: Vec::new() };
    let hello =
        Hello { version: VERSION, engine: gleaner_analyses::ENGINE.into(), process: std::process::id() };
    _ = session.channel.send(&hello).await;
    while let Ok(request) = session.channel.receive().await {
        if let Err(error) = session.handle(request).await {
            _ = session.channel.send(&Err::<(), _>(format!("{error:#}"))).await;
            break;
        }
    }
    if !std::mem::take(&mut session.inputs).is_empty() {
        session.node.change(|store, _| store.inputs.sweep()).await;
    }
}

impl Session {
    pub async fn reply(&mut self, value: impl Serialize) -> Result<()> {
        Ok(self.channel.send(&Ok::<_, String>(value)).await?)
    }

    async fn handle(&mut self, request: Request) -> Result<()> {
        let node = self.node.clone();
        match request {
            Request::Overview => self.reply(node.ask(|peer| overview(peer)).await).await,
            Request::Company => {
                let company = node.until(|peer| (peer.members().count() > 1).then_some(()));
                self.reply(timeout(NEWS_TIME, company).await.is_ok()).await
            }
            Request::Find(start) => self.reply(find(&node, start).await?).await,
            Request::Input(bundle) => self.take_input(bundle).await,
            Request::Submit { job, spec, cache } => {
                let stays = node.ask(|peer| peer.profile().stays()).await;
                ensure!(
                    stays,
                    "this machine's node is leaving. Run the job with --local, or on another member"
                );
                let (bundles, inputs) = self.inputs.iter().cloned().unzip();
                let id = node.submit(job, Manifest { spec, bundles, cache }, inputs).await?;
                self.inputs.clear();
                tracing::info!("job {id} is submitted");
                self.reply(id).await
            }
            Request::Spread(job) => self.reply(spread(&node, job).await).await,
            Request::Collect { job, partial } => collect::deliver(self, job, partial).await,
            Request::Collected(job) => self.settle(move |peer| peer.mark_collected(job)).await,
            Request::Cancel(job) => {
                self.settle(move |peer| {
                    let before = peer.progress(job);
                    peer.raise(job, Status::Cancelled);
                    before
                })
                .await
            }
            Request::Forget(job) => self.settle(move |peer| peer.raise(job, Status::Forgotten)).await,
            Request::Leave => {
                node.leave();
                let mut told = None;
                loop {
                    told = node
                        .until(move |peer| Some(Some(peer.last_copies())).filter(|now| *now != told))
                        .await;
                    self.reply(told).await?;
                }
            }
        }
    }

    /// Changes the ledger, and replies when the change is on the disk.
    async fn settle<R: Serialize + Send + 'static>(
        &mut self,
        change: impl FnOnce(&mut Peer) -> R + Send + 'static,
    ) -> Result<()> {
        let answer = self.node.act(change).await;
        self.node.change(|_, _| ()).await;
        self.reply(answer).await
    }

    async fn take_input(&mut self, bundle: Bundle) -> Result<()> {
        let (node, wanted) = (self.node.clone(), bundle.clone());
        let held = node.read(move |node, _| node.store.inputs.get(&wanted)).await;
        self.reply(held.is_none()).await?;
        if let Some(input) = held {
            self.inputs.push((bundle, input));
            return Ok(());
        }
        let input = self.receive_input(bundle.clone()).await;
        let input =
            input.with_context(|| format!("cannot store an input in {}", node.store.folder.display()))?;
        self.inputs.push((bundle, input));
        self.reply(()).await
    }

    async fn receive_input(&mut self, bundle: Bundle) -> Result<Input> {
        let chunks = bundle.chunks();
        let draft = Arc::new(self.node.read(move |node, _| node.store.inputs.draft(&bundle)).await?);
        for chunk in chunks {
            let (bytes, draft): (ByteBuf, _) = (self.channel.receive().await?, draft.clone());
            self.node.read(move |_, _| draft.write(chunk, &bytes)).await?;
        }
        Ok(self.node.read(move |node, _| node.store.inputs.commit(&draft)).await?)
    }
}

fn overview(peer: &Peer) -> Overview {
    let mut nodes: Vec<_> = peer.members().collect();
    nodes.sort_by_key(|(node, profile)| (*node != peer.id(), &profile.name));
    let member = |(_, profile): (_, &Profile)| Member {
        name: profile.name.clone(),
        state: profile.activity,
        workers: profile.workers,
        durable: profile.durable,
        leaving: !profile.stays(),
        addresses: profile.addresses.clone(),
    };
    let standing = |Entry { id, job, collected, .. }: &Entry| {
        Some(Standing {
            id: *id,
            job: job.as_deref()?.clone(),
            progress: peer.progress(*id)?,
            collected: *collected,
        })
    };
    let mut jobs: Vec<_> = peer.entries().filter_map(standing).collect();
    jobs.sort_by_key(|standing| standing.job.submitted);
    Overview { nodes: nodes.into_iter().map(member).collect(), jobs }
}

async fn find(node: &Node, given: String) -> Result<JobId> {
    let start = given.trim().to_ascii_lowercase();
    let unknown = format!("there is no job `{given}`. `gleaner jobs` lists those that this node knows");
    ensure!(!start.is_empty() && start.bytes().all(|byte| byte.is_ascii_hexdigit()), unknown);
    let found = node.until(move |peer| {
        let found = peer.entries().filter(|entry| entry.id.to_string().starts_with(&start));
        Some(found.map(|entry| (entry.id, entry.status)).collect::<Vec<_>>())
            .filter(|found| !found.is_empty())
    });
    let mut found = timeout(NEWS_TIME, found).await.ok().context(unknown)?;
    if found.iter().any(|(_, status)| *status != Status::Forgotten) {
        found.retain(|(_, status)| *status != Status::Forgotten);
    }
    match found[..] {
        [(id, _)] => Ok(id),
        _ => bail!("the ids of {} jobs start with `{given}`. Give more of it", found.len()),
    }
}

async fn spread(node: &Node, job: JobId) -> Copies {
    let copies = move |peer: &Peer| Copies {
        made: peer.progress(job).map_or(0, |progress| progress.copies),
        others: peer.members().filter(|(node, profile)| *node != peer.id() && profile.stays()).count() as u32,
    };
    let bytes =
        node.store.manifest(job).map_or(0, |manifest| manifest.bundles.iter().map(Bundle::size).sum());
    let enough = node.until(move |peer| Some(copies(peer)).filter(|it| it.made >= it.others.min(2)));
    match timeout(SPREAD_TIME + Duration::from_secs(bytes / SLOW_LINK_BYTES), enough).await {
        Ok(copies) => copies,
        Err(_) => node.ask(move |peer| copies(peer)).await,
    }
}
