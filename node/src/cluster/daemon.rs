//! A node that belongs to a cluster: how it starts, and how it leaves.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use actix::{AsyncContext, Context};
use anyhow::{Context as _, Result};
use gleaner_protocol::{Activity, Peer, Presence, Profile, Status};
use tokio::net::UnixListener;
use tokio::time::{sleep, timeout};

use super::policy::{Policy, Role};
use super::room::{self, Room};
use super::{Node, Setup};
use crate::control;
use crate::home::Home;
use crate::invite::Invite;
use crate::network::book::Book;
use crate::network::{Network, port, swarm};
use crate::os::process::Interrupts;
use crate::settings::Settings;
use crate::workers::pool::Dismiss;

/// A job is forgotten when a node has run for so long since it was collected.
const KEEP_HOURS: u32 = 30 * 24;

/// The addresses of a machine's interfaces come one by one, and loopback first.
const ADDRESS_TIME: Duration = Duration::from_millis(200);

/// A leaving node gives up when no other has taken a copy for so long. Its disk still has them.
const HANDOVER_TIME: Duration = Duration::from_secs(120);

/// The log is cut when it has so many bytes, and one earlier one is kept.
const LOG_BYTES: u64 = 4 << 20;
const LOG_INTERVAL: Duration = Duration::from_secs(30);

/// For the last broadcast to get out.
const FAREWELL_TIME: Duration = Duration::from_millis(50);

/// Starts the node, which the caller has locked the home for.
pub async fn start(home: &Home, invite: &Invite, settings: &Settings) -> Result<Node> {
    let (store, workers) = (home.store(invite), settings.workers());
    let mut book = Book::load(&store);
    let address = port::choose(settings.listen, book.port)?;
    book.port = address.port();
    book.note(&invite.addresses);
    let mut swarm = swarm::build(invite.secret, !address.ip().is_loopback())?;
    swarm.listen_on(swarm::multiaddr(address)).with_context(|| format!("cannot listen on {address}"))?;

    let (key, network) = (*swarm.local_peer_id(), Context::new());
    let profile = Profile {
        name: settings.name(),
        key: key.to_bytes().into(),
        workers,
        durable: settings.durable,
        ..Profile::default()
    };
    let (id, policy) = (swarm::node_id(key), Policy::new(home, settings, Role::Member, workers)?);
    let (room, bandwidth) =
        (Some(Room::new(settings.disk.map(|size| size.0))), settings.bandwidth.map(|size| size.0));
    let setup = Setup {
        id,
        profile,
        store,
        cache: home.cache(),
        policy,
        network: Some(network.address()),
        room,
        bandwidth,
    };
    let node = Node::start(setup)?;
    let (ready, is_watched) = tokio::sync::oneshot::channel();
    actix::spawn(settings.watch()?.run(node.clone(), node.pause.subscribe(), ready));
    actix::spawn(room::watch(node.clone()));
    _ = is_watched.await;
    let seeds = settings.peers().chain(invite.addresses.iter().map(SocketAddr::to_string)).collect();
    network.run(Network::new(node.clone(), swarm, book, seeds));

    let is_reachable = move |it: &SocketAddr| address.ip().is_loopback() || !it.ip().is_loopback();
    _ = timeout(
        ADDRESS_TIME,
        node.until(move |peer| peer.profile().addresses.iter().copied().find(is_reachable)),
    )
    .await;

    let (socket, _folder) = home.socket()?.context("the state folder has vanished")?;
    let listener =
        bind(&socket).with_context(|| format!("cannot make a socket in {}", home.state.display()))?;
    actix::spawn(control::server::listen(node.clone(), listener, None));
    if settings.group.is_some() {
        let socket = crate::home::shared_socket();
        let listener = bind(&socket)
            .and_then(|it| fs::set_permissions(&socket, fs::Permissions::from_mode(0o666)).map(|()| it));
        let listener =
            listener.with_context(|| format!("cannot make the shared socket {}", socket.display()))?;
        actix::spawn(control::server::listen(node.clone(), listener, settings.group.clone()));
    }
    if let Some(span) = settings.leave_when_idle {
        actix::spawn(leave_when_idle(node.clone(), span.0));
    }
    actix::spawn(bound_log(home.log()));
    actix::spawn(forget_old_jobs(node.clone()));
    tracing::info!("{:?} ({id}) listens on {address}, with {workers} workers", node.name);
    Ok(node)
}

/// Ends when the node has left, at a signal or at a command. A signal while it leaves cuts that short.
pub async fn run(node: &Node, mut interrupts: Interrupts) {
    tokio::select! {
        _ = interrupts.next() => node.leave(),
        () = node.until(|peer| (!peer.profile().stays()).then_some(())) => {}
    }
    tracing::info!("leaving");
    tokio::select! {
        _ = interrupts.next() => {}
        () = hand_over(node) => {}
    }
    node.tell(|peer, _| peer.change_profile(|profile| profile.presence = Presence::Gone));
    sleep(FAREWELL_TIME).await;
    _ = node.pool.send(Dismiss).await;
    node.change(|_, _| ()).await;
}

impl Node {
    pub fn leave(&self) {
        self.tell(|peer, _| {
            if peer.profile().stays() {
                peer.change_profile(|profile| profile.presence = Presence::Leaving);
            }
        });
    }
}

async fn hand_over(node: &Node) {
    let pending = |peer: &Peer| peer.last_copies() + u32::from(!peer.is_at_rest());
    let mut left = node.ask(move |peer| pending(peer)).await;
    while left > 0 {
        let progress = node.until(move |peer| Some(pending(peer)).filter(|now| *now != left));
        match timeout(HANDOVER_TIME, progress).await {
            Ok(now) => left = now,
            Err(_) => return tracing::warn!("no node took {left} last copies: they stay on this disk"),
        }
    }
}

async fn forget_old_jobs(node: Node) {
    loop {
        sleep(Duration::from_secs(3600)).await;
        match node.change(|store, permit| store.age(permit, KEEP_HOURS)).await {
            Ok(old) => {
                node.tell(|peer, _| old.into_iter().for_each(|job| peer.raise(job, Status::Forgotten)))
            }
            Err(error) => tracing::warn!("cannot note the age of jobs: {error}"),
        }
    }
}

fn bind(socket: &Path) -> std::io::Result<UnixListener> {
    _ = fs::remove_file(socket);
    UnixListener::bind(socket)
}

async fn leave_when_idle(node: Node, time: Duration) {
    let becomes = |activity| node.until(move |peer| (peer.profile().activity == activity).then_some(()));
    while timeout(time, becomes(Activity::Working)).await.is_ok() {
        becomes(Activity::Idle).await;
    }
    tracing::info!("there has been no work for {time:?}");
    node.leave();
}

/// The node and its workers append to the log, so it can be cut under them.
async fn bound_log(log: PathBuf) {
    loop {
        if log.metadata().is_ok_and(|file| file.len() > LOG_BYTES) {
            _ = tokio::fs::copy(&log, log.with_extension("log.1")).await;
            _ = fs::File::create(&log);
        }
        sleep(LOG_INTERVAL).await;
    }
}
