//! The actor around the libp2p swarm. It knows how to reach a node, and nothing of jobs.

pub mod book;
mod codec;
mod events;
mod handshake;
pub mod port;
pub mod probe;
pub mod swarm;

use std::collections::{BTreeMap, HashMap};
use std::net::SocketAddr;
use std::time::Duration;

use actix::{Actor, ActorFutureExt, AsyncContext, Context, Handler, Message, WrapFuture};
use book::Book;
use gleaner_protocol::{self as protocol, NodeId, Profile, encode};
use libp2p::request_response::OutboundRequestId;
use libp2p::swarm::dial_opts::DialOpts;
use libp2p::{PeerId, Swarm};
use swarm::{Behaviour, multiaddr, node_id, socket_address};
use tokio::sync::oneshot;

use crate::cluster::Node;
use crate::cluster::pace::Pace;
use crate::cluster::serve::{Answer, Query};

/// A larger broadcast could close gossipsub's stream. Digests bring its news all the same.
const MAX_BROADCAST_BYTES: usize = 48 << 10;

/// A node connects to each new member until it has so many connections, for broadcasts to travel on.
const EAGER_CONNECTIONS: usize = 12;

/// How many old addresses are tried at once by a node that is alone, and by one that is not.
const SEARCH_ALONE: usize = 16;
const SEARCH_IN_COMPANY: usize = 2;

/// A node that is alone searches at each round at first, and later at every so-manyth.
const EAGER_SEARCHES: u32 = 30;
const LAZY_SEARCH_ROUNDS: u32 = 5;

/// More from one node are dropped, as if they were lost. A busy one sends a tenth of this.
const MESSAGES_PER_SECOND: u64 = 2_000;

/// Of one node.
const MAX_ADDRESSES: usize = 16;

/// Addresses that come together are saved together.
const BOOK_DELAY: Duration = Duration::from_millis(20);

pub struct Network {
    node: Node,
    swarm: Swarm<Behaviour>,
    /// The live members, and whoever else is connected.
    contacts: BTreeMap<NodeId, Contact>,
    book: Book,
    book_is_due: bool,
    /// `HOST:PORT` of nodes that the user named.
    seeds: Vec<String>,
    lonely_rounds: u32,
    inquiries: HashMap<OutboundRequestId, oneshot::Sender<Answer>>,
}

struct Contact {
    peer: PeerId,
    /// None until it is known as a member.
    addresses: Option<Vec<SocketAddr>>,
    /// Of its messages.
    pace: Pace,
}

impl Contact {
    fn new(peer: PeerId, addresses: Option<Vec<SocketAddr>>) -> Self {
        Self { peer, addresses, pace: Pace::new(MESSAGES_PER_SECOND) }
    }
}

#[derive(Message)]
#[rtype("()")]
pub enum Errand {
    Send(NodeId, protocol::Message),
    Broadcast(protocol::Message),
    Search,
    Meet(NodeId, Profile),
    Lose(NodeId),
}

/// If there is no answer, the sender is dropped.
#[derive(Message)]
#[rtype("()")]
pub struct Inquiry(pub NodeId, pub Query, pub oneshot::Sender<Answer>);

impl Network {
    pub fn new(node: Node, swarm: Swarm<Behaviour>, book: Book, seeds: Vec<String>) -> Self {
        let (contacts, inquiries) = Default::default();
        Self { node, swarm, contacts, book, book_is_due: false, seeds, lonely_rounds: 0, inquiries }
    }

    /// Sees to it that there is a connection, or an attempt at one.
    fn reach(&mut self, node: NodeId) -> Option<PeerId> {
        let Contact { peer, addresses, .. } = self.contacts.get(&node)?;
        let (peer, addresses) = (*peer, addresses.iter().flatten().copied().collect());
        self.dial(peer, addresses);
        Some(peer)
    }

    fn dial(&mut self, peer: PeerId, addresses: Vec<SocketAddr>) {
        if !self.swarm.is_connected(&peer) {
            // From the listening port, two nodes that dial each other would collide.
            let addresses = addresses.into_iter().map(multiaddr).collect();
            _ = self.swarm.dial(DialOpts::peer_id(peer).addresses(addresses).allocate_new_port().build());
        }
    }

    fn wants_connections(&self) -> bool {
        self.swarm.connected_peers().count() < EAGER_CONNECTIONS
    }

    fn is_stranger(&self, address: &SocketAddr) -> bool {
        let members = self.contacts.values().flat_map(|contact| contact.addresses.iter().flatten().copied());
        members.chain(self.swarm.listeners().filter_map(socket_address)).all(|known| known != *address)
    }

    fn try_address(&mut self, address: SocketAddr) {
        if self.is_stranger(&address) {
            _ = self
                .swarm
                .dial(DialOpts::unknown_peer_id().address(multiaddr(address)).allocate_new_port().build());
        }
    }

    fn search(&mut self, context: &mut Context<Self>) {
        let is_alone = self.contacts.is_empty();
        self.lonely_rounds = if is_alone { self.lonely_rounds.wrapping_add(1) } else { 0 };
        if self.lonely_rounds > EAGER_SEARCHES && !self.lonely_rounds.is_multiple_of(LAZY_SEARCH_ROUNDS) {
            return;
        }
        let count = if is_alone { SEARCH_ALONE } else { SEARCH_IN_COMPANY };
        let is_seed = |address: &SocketAddr| self.seeds.contains(&address.to_string());
        for address in self.book.sample(count, |address| self.is_stranger(address) && !is_seed(address)) {
            self.try_address(address);
        }
        for seed in self.seeds.clone() {
            let found = async move { tokio::net::lookup_host(seed).await.into_iter().flatten() };
            context.spawn(
                found.into_actor(self).map(|found, network, _| found.for_each(|it| network.try_address(it))),
            );
        }
    }

    fn meet(&mut self, node: NodeId, mut profile: Profile, context: &mut Context<Self>) {
        profile.addresses.truncate(MAX_ADDRESSES);
        let Some(peer) = PeerId::from_bytes(&profile.key).ok().filter(|peer| node_id(*peer) == node) else {
            return;
        };
        if self.book.note(&profile.addresses) {
            self.save_book(context);
        }
        let before = self.contacts.insert(node, Contact::new(peer, Some(profile.addresses)));
        if before.is_none_or(|contact| contact.addresses.is_none()) {
            tracing::info!("{:?} is up ({node})", profile.name);
        }
        if self.wants_connections() {
            self.reach(node);
        }
    }

    fn save_book(&mut self, context: &mut Context<Self>) {
        if !std::mem::replace(&mut self.book_is_due, true) {
            context.run_later(BOOK_DELAY, |network, _| {
                network.book_is_due = false;
                let book = network.book.clone();
                drop(network.node.change(move |store, _| book.save(store)));
            });
        }
    }
}

impl Actor for Network {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.spawn(events::Pump);
        self.save_book(context);
    }
}

impl Handler<Errand> for Network {
    type Result = ();

    fn handle(&mut self, errand: Errand, context: &mut Context<Self>) {
        match errand {
            Errand::Send(node, message) => {
                if let Some(peer) = self.reach(node) {
                    self.swarm.behaviour_mut().tell.send_request(&peer, message);
                }
            }
            Errand::Broadcast(message) => {
                let bytes = encode(&message);
                if bytes.len() <= MAX_BROADCAST_BYTES {
                    _ = self.swarm.behaviour_mut().news.publish(swarm::topic(), bytes);
                }
            }
            Errand::Search => self.search(context),
            Errand::Meet(node, profile) => self.meet(node, profile, context),
            Errand::Lose(node) => {
                // With the connection, every request that waits on it ends.
                if let Some(contact) = self.contacts.remove(&node) {
                    tracing::info!("node {node} is gone");
                    _ = self.swarm.disconnect_peer_id(contact.peer);
                }
            }
        }
    }
}

impl Handler<Inquiry> for Network {
    type Result = ();

    fn handle(&mut self, Inquiry(node, query, sender): Inquiry, _: &mut Context<Self>) {
        if let Some(peer) = self.reach(node) {
            self.inquiries.insert(self.swarm.behaviour_mut().ask.send_request(&peer, query), sender);
        }
    }
}
