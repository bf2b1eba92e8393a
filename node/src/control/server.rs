//! The node's end of the control socket.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use gleaner_protocol::{Activity, Entry, JobId, Peer, Profile, Status};
use serde::Serialize;
use tokio::net::UnixListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};

use super::rights::Caller;
use super::{Hello, Member, Overview, Request, Standing, VERSION, collect, submit, watch};
use crate::channel::Channel;
use crate::cluster::Node;
use crate::cluster::admission::DISK_IS_FULL;
use crate::owner::Pause;
use crate::store::inputs::Input;

/// So long word of a member or a job may take to reach a node that has just started.
const NEWS_TIME: Duration = Duration::from_secs(3);

/// The specs and bundles of the largest jobs take a tenth of it.
const MAX_REQUEST_BYTES: usize = 256 << 20;

/// On one socket. More wait.
const COMMANDS_AT_ONCE: usize = 128;

/// With a `group`, the socket is for other users too.
pub async fn listen(node: Node, listener: UnixListener, group: Option<String>) {
    let turns = Arc::new(Semaphore::new(COMMANDS_AT_ONCE));
    loop {
        let (turn, node, group) = (turns.clone().acquire_owned().await, node.clone(), group.clone());
        match listener.accept().await.and_then(|(stream, _)| Ok((stream.peer_cred()?.uid(), stream))) {
            Ok((user, stream)) => drop(actix::spawn(async move {
                match Caller::identify(user, group).await {
                    Some(caller) => serve(node, Channel::new(stream), caller).await,
                    None => tracing::warn!("user {user} called the control socket, and was turned away"),
                }
                drop(turn);
            })),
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
    pub caller: Caller,
    /// For the wave that is about to be submitted.
    pub inputs: Vec<Input>,
    /// The job whose last wave is yet to come.
    pub unfinished: Option<JobId>,
}

/// Serves one command, until it hangs up or a request fails.
pub async fn serve(node: Node, channel: Channel, caller: Caller) {
    let mut session = Session { node, channel, caller, inputs: Vec::new(), unfinished: None };
    let hello =
        Hello { version: VERSION, engine: gleaner_analyses::ENGINE.into(), process: std::process::id() };
    _ = session.channel.send(&hello).await;
    while let Ok(request) =
        session.channel.receiver.receive_within(session.caller.limit(MAX_REQUEST_BYTES)).await
    {
        if let Err(error) = session.handle(request).await {
            _ = session.channel.send(&Err::<(), _>(format!("{error:#}"))).await;
            break;
        }
    }
    if let Some(job) = session.unfinished {
        session.node.tell(move |peer, _| peer.raise(job, Status::Forgotten));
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
        self.caller.check(&request)?;
        match request {
            Request::Overview => {
                self.reply(Overview {
                    key: node.policy.public_key(),
                    ..node.ask(|peer| overview(peer)).await
                })
                .await
            }
            Request::Pause(pause) => {
                let saved =
                    node.change(move |store, _| store.writer.save(&Pause::path(&store.folder), &pause));
                node.pause.send_replace(pause);
                let is_paused = |peer: &Peer| peer.profile().rest.as_ref().is_some_and(|rest| rest.is_paused);
                _ = timeout(
                    NEWS_TIME,
                    node.until(move |peer| (is_paused(peer) == (pause != Pause::None)).then_some(())),
                )
                .await;
                // A full disk must not keep an owner from pausing.
                _ = saved
                    .await
                    .inspect_err(|error| tracing::warn!("a pause will not outlast a restart: {error}"));
                self.reply(()).await
            }
            Request::Company => {
                let company = node.until(|peer| (peer.members().count() > 1).then_some(()));
                self.reply(timeout(NEWS_TIME, company).await.is_ok()).await
            }
            Request::Find(start) => self.reply(find(&node, start).await?).await,
            Request::Input(bundle) => self.take_input(bundle).await,
            Request::Lend(folders) => self.lend(folders).await,
            Request::Submit(submission) => self.submit(*submission).await,
            Request::Spread(job) => self.reply(submit::spread(&node, job).await).await,
            Request::Collect { job, partial } => collect::deliver(self, job, partial).await,
            Request::Watch { job, seen, max_failures } => {
                self.reply(watch::look(&node, job, seen, max_failures).await).await
            }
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
}

fn overview(peer: &Peer) -> Overview {
    let mut nodes: Vec<_> = peer.members().collect();
    nodes.sort_by_key(|(node, profile)| (*node != peer.id(), &profile.name));
    let member = |(node, profile): (_, &Profile)| Member {
        name: peer.name(node),
        state: match (&profile.rest, profile.activity) {
            (Some(rest), _) if rest.is_paused => "paused",
            (Some(_), _) => "owner-active",
            (None, Activity::Working) => "working",
            (None, Activity::Idle) => "idle",
        }
        .into(),
        reason: reason(profile, peer.profile()),
        engine: profile.engine.clone(),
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
            refusals: peer.refusals(*id).map(|(name, reason)| (name, reason.into())).collect(),
        })
    };
    let mut jobs: Vec<_> = peer.entries().filter_map(standing).collect();
    jobs.sort_by_key(|standing| standing.job.submitted);
    Overview { nodes: nodes.into_iter().map(member).collect(), jobs, key: None }
}

fn reason(profile: &Profile, own: &Profile) -> Option<String> {
    let reasons = [
        profile.rest.as_ref().map(|rest| &*rest.reason),
        profile.is_full.then_some(DISK_IS_FULL),
        (profile.engine != own.engine)
            .then_some("runs another build of Gleaner, so it sits out the jobs from here"),
    ];
    Some(reasons.into_iter().flatten().collect::<Vec<_>>().join(", and ")).filter(|reason| !reason.is_empty())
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
        [(id, _)] | [(id, Status::Forgotten), ..] => Ok(id),
        _ => bail!("the ids of {} jobs start with `{given}`. Give more of it", found.len()),
    }
}
