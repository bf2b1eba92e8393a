//! A running node: its actors, and the errands that go from one to another.
//!
//! The [`scheduler`] owns the cluster's rules and says what is to be done. All of this runs on one
//! thread and never blocks; the disk is reached through [`Node::change`] and [`Node::read`]. A local
//! run is the same node without a network.

pub mod admission;
pub mod daemon;
pub mod embedded;
mod fetch;
pub mod pace;
pub mod policy;
pub mod reader;
mod relay;
pub mod room;
mod scheduler;
pub mod serve;
mod tasks;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use actix::{Actor, Addr, AsyncContext, Context};
use anyhow::{Context as _, Result};
use gleaner_protocol::{JobId, NodeId, Peer, Profile, Time};
use pace::Pace;
use policy::Policy;
use relay::Relay;
use room::Room;
use scheduler::{Admit, Ask, Scheduler, Tell};
use tokio::sync::{Semaphore, watch};

use crate::network::Network;
use crate::owner::{Gate, Pause};
use crate::store::actor::{Change, Keeper, Permit};
use crate::store::cache::Cache;
use crate::store::{News, Store};
use crate::workers::pool::Pool;

/// Workers wait while results of so many bytes are not on the disk yet.
const UNSAVED_BYTES: usize = 64 << 20;

/// So many of other nodes' queries are answered at once. The rest wait.
const ANSWERS_AT_ONCE: usize = 8;

const ALIVE: &str = "a panic in an actor ends the process";

#[derive(Clone)]
pub struct Node(Arc<Parts>);

pub struct Parts {
    pub id: NodeId,
    pub name: String,
    pub store: Store,
    pub policy: Policy,
    pub is_out_of_room: AtomicBool,
    pub pause: watch::Sender<Pause>,
    pub pool: Addr<Pool>,
    pub network: Option<Addr<Network>>,
    scheduler: Addr<Scheduler>,
    keeper: Addr<Keeper>,
    cache: Cache,
    relay: Relay,
    room: Option<Room>,
    bandwidth: Option<Pace>,
    gate: watch::Sender<Gate>,
    disk: std::sync::Mutex<(bool, bool)>,
    answers: Semaphore,
    unsaved: Arc<Semaphore>,
    /// Is sent to whenever the peer may have changed.
    changed: watch::Sender<()>,
}

impl std::ops::Deref for Node {
    type Target = Parts;

    fn deref(&self) -> &Parts {
        &self.0
    }
}

pub struct Setup {
    pub id: NodeId,
    pub profile: Profile,
    pub store: PathBuf,
    pub cache: PathBuf,
    pub policy: Policy,
    pub network: Option<Addr<Network>>,
    pub room: Option<Room>,
    /// Bytes a second.
    pub bandwidth: Option<u64>,
}

impl Node {
    pub fn start(
        Setup { id, profile, store, cache, policy, network, room, bandwidth }: Setup,
    ) -> Result<Self> {
        // A local run's store is thrown away, so it need not outlast a power cut.
        let (store, entries, news) = Store::open(store.clone(), network.is_some())
            .with_context(|| format!("cannot open the store in {}", store.display()))?;
        let context = Context::new();
        let node = Self(Arc::new(Parts {
            id,
            name: profile.name.clone(),
            pause: watch::Sender::new(Pause::load(&store.folder)),
            store,
            policy,
            room,
            bandwidth: bandwidth.map(Pace::new),
            relay: Relay::default(),
            gate: watch::Sender::default(),
            disk: Default::default(),
            is_out_of_room: false.into(),
            answers: Semaphore::new(ANSWERS_AT_ONCE),
            pool: Pool::default().start(),
            network,
            scheduler: context.address(),
            keeper: Keeper::start(),
            cache: Cache::new(cache),
            unsaved: Arc::new(Semaphore::new(UNSAVED_BYTES)),
            changed: watch::Sender::new(()),
        }));
        let mut peer = Peer::new(id, Profile { engine: gleaner_analyses::ENGINE.into(), ..profile });
        entries.into_iter().for_each(|entry| peer.restore(entry));
        pass_on(&mut peer, news);
        context.run(Scheduler::new(node.clone(), peer));
        Ok(node)
    }

    /// Hands the peer an event.
    pub fn tell(&self, event: impl FnOnce(&mut Peer, Time) + Send + 'static) {
        self.scheduler.do_send(Tell(Box::new(event)));
    }

    /// As [`Node::tell`], with an answer that comes when the peer has given its orders.
    pub async fn act<R: Send + 'static>(&self, event: impl FnOnce(&mut Peer) -> R + Send + 'static) -> R {
        let (sender, answer) = tokio::sync::oneshot::channel();
        self.tell(|peer, _| _ = sender.send(event(peer)));
        answer.await.expect(ALIVE)
    }

    /// Looks at the peer, after all that it has been told.
    pub async fn ask<R: Send + 'static>(&self, question: impl FnOnce(&mut Peer) -> R + Send + 'static) -> R {
        self.scheduler.send(Ask(Box::new(question))).await.expect(ALIVE)
    }

    /// Wakes when the peer may have changed since this call.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Asks after each change, until there is an answer.
    pub async fn until<R: Send + 'static>(
        &self,
        question: impl FnOnce(&mut Peer) -> Option<R> + Clone + Send + 'static,
    ) -> R {
        let mut changes = self.changes();
        loop {
            if let Some(answer) = self.ask(question.clone()).await {
                return answer;
            }
            _ = changes.changed().await;
        }
    }

    /// Changes the store, after all changes that were asked for before. It is done even if the answer
    /// is not waited for.
    pub fn change<R: Send + 'static, F: FnOnce(&Store, Permit) -> R + Send + 'static>(
        &self,
        change: F,
    ) -> impl Future<Output = R> + use<R, F> {
        let (node, (sender, answer)) = (self.clone(), tokio::sync::oneshot::channel());
        self.keeper.do_send(Change(Box::new(move |permit| _ = sender.send(change(&node.store, permit)))));
        async { answer.await.expect(ALIVE) }
    }

    /// Stores something of a job, and then tells the peer. Gives whether that went well.
    pub fn keep<F: FnOnce(&Store, Permit) -> io::Result<Vec<News>> + Send + 'static>(
        &self,
        job: JobId,
        save: F,
    ) -> impl Future<Output = bool> + use<F> {
        let node = self.clone();
        self.change(move |store, permit| {
            let saved = save(store, permit).map(|news| node.announce(news));
            saved.inspect_err(|error| node.cannot_write(job, error)).is_ok()
        })
    }

    /// Runs what blocks, and tells the peer of any damage that it finds.
    pub async fn read<R: Send + 'static>(
        &self,
        read: impl FnOnce(&Parts, &mut Vec<News>) -> R + Send + 'static,
    ) -> R {
        let node = self.clone();
        let blocking = tokio::task::spawn_blocking(move || {
            let mut news = Vec::new();
            let answer = read(&node, &mut news);
            node.announce(news);
            answer
        });
        blocking.await.expect(ALIVE)
    }

    fn announce(&self, news: Vec<News>) {
        if !news.is_empty() {
            self.tell(|peer, _| pass_on(peer, news));
        }
    }

    fn cannot_write(&self, job: JobId, error: &dyn std::fmt::Display) {
        self.sit_out(job, format!("cannot write to {}: {error}", self.store.folder.display()));
    }

    /// Leaves a job to other nodes for a while, and tells them why.
    fn sit_out(&self, job: JobId, reason: String) {
        self.scheduler.do_send(Admit(Box::new(move |admission| admission.note_trouble(job, reason))));
    }

    pub fn gate(&self) -> watch::Receiver<Gate> {
        self.gate.subscribe()
    }

    pub fn set_gate(&self, gate: Gate) {
        if *self.gate.borrow() != gate {
            if self.gate.send_replace(gate.clone()).rest != gate.rest {
                tracing::info!("this node {}", gate.rest.as_ref().map_or("is free", |rest| &rest.reason));
            }
            self.scheduler.do_send(Admit(Box::new(|admission| admission.gate = gate)));
        }
    }

    fn set_disk_full(&self, for_copies: bool, for_work: bool) {
        let disk = (for_copies, for_work);
        if std::mem::replace(&mut *self.disk.lock().expect(ALIVE), disk) != disk {
            self.scheduler.do_send(Admit(Box::new(move |admission| admission.disk = disk)));
        }
    }
}

pub fn pass_on(peer: &mut Peer, news: Vec<News>) {
    for news in news {
        match news {
            News::Stored(_, _, indices) | News::Lost(_, _, indices) if indices.is_empty() => {}
            News::Stored(job, topic, indices) => peer.handle_stored(job, topic, &indices),
            News::Lost(job, topic, indices) => peer.handle_lost(job, topic, &indices),
            News::Plan(job, plan) => peer.handle_plan(job, plan),
        }
    }
}
