//! Turns what happens in the swarm into events for the peer.

use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::task::{self, Poll, ready};

use actix::{ActorFuture, ActorFutureExt, AsyncContext, Context, WrapFuture};
use futures::StreamExt;
use gleaner_protocol::{self as protocol, decode};
use libp2p::request_response::{Event, Message, OutboundFailure};
use libp2p::swarm::{ConnectionError, DialError, SwarmEvent};
use libp2p::{PeerId, gossipsub, mdns};

use super::swarm::{BehaviourEvent, node_id, socket_address};
use super::{Contact, Network, port};
use crate::cluster::serve::{Answer, Query};

/// After so many events, the other actors get a turn.
const EVENTS_AT_ONCE: usize = 64;

/// Two nodes that dial each other at once have two connections. More are of no use.
const MAX_CONNECTIONS_EACH: u32 = 2;

/// Polls the swarm for as long as the actor lives.
pub struct Pump;

impl ActorFuture<Network> for Pump {
    type Output = ();

    fn poll(
        self: Pin<&mut Self>,
        network: &mut Network,
        context: &mut Context<Network>,
        task: &mut task::Context,
    ) -> Poll<()> {
        for _ in 0..EVENTS_AT_ONCE {
            let Some(event) = ready!(network.swarm.poll_next_unpin(task)) else { return Poll::Ready(()) };
            network.take(event, context);
        }
        task.waker().wake_by_ref();
        Poll::Pending
    }
}

impl Network {
    fn take(&mut self, event: SwarmEvent<BehaviourEvent>, context: &mut Context<Self>) {
        match event {
            SwarmEvent::Behaviour(BehaviourEvent::Tell(event)) => self.take_told(event),
            SwarmEvent::Behaviour(BehaviourEvent::Ask(event)) => self.take_asked(event, context),
            SwarmEvent::Behaviour(BehaviourEvent::News(gossipsub::Event::Message {
                message,
                propagation_source,
                ..
            })) => {
                if let (Some(author), Ok(news)) = (message.source, decode(&message.data)) {
                    self.deliver(author, propagation_source, news);
                }
            }
            SwarmEvent::Behaviour(BehaviourEvent::Mdns(mdns::Event::Discovered(found))) => {
                for (peer, _) in &found {
                    // A member that is not known yet may be the only bridge to others.
                    if !self.contacts.contains_key(&node_id(*peer)) {
                        let addresses = found.iter().filter(|it| it.0 == *peer);
                        self.dial(*peer, addresses.filter_map(|it| socket_address(&it.1)).collect());
                    }
                }
            }
            SwarmEvent::ConnectionEstablished {
                peer_id: peer,
                connection_id,
                endpoint,
                num_established,
                ..
            } => {
                let node = node_id(peer);
                self.contacts.entry(node).or_insert_with(|| Contact::new(peer, None));
                self.node.tell(move |it, now| it.handle_contact(now, node));
                if num_established.get() > MAX_CONNECTIONS_EACH && endpoint.is_dialer() {
                    self.swarm.close_connection(connection_id);
                }
            }
            SwarmEvent::ConnectionClosed { peer_id, num_established: 0, cause, .. } => {
                self.take_parting(peer_id, matches!(cause, Some(ConnectionError::IO(_))), context);
            }
            // Another node has its port, so it was started again.
            SwarmEvent::OutgoingConnectionError {
                peer_id: Some(peer),
                error: DialError::WrongPeerId { .. },
                ..
            } => {
                self.refuse(peer);
            }
            SwarmEvent::NewListenAddr { .. } | SwarmEvent::ExpiredListenAddr { .. } => {
                self.publish_addresses()
            }
            _ => {}
        }
    }

    fn deliver(&self, author: PeerId, bearer: PeerId, message: protocol::Message) {
        if self.contacts.get(&node_id(bearer)).is_none_or(|contact| contact.pace.admits()) {
            self.node.tell(move |peer, now| peer.handle_message(now, node_id(author), message));
        }
    }

    fn refuse(&self, gone: PeerId) {
        self.node.tell(move |peer, now| peer.handle_refusal(now, node_id(gone)));
    }

    fn take_told(&mut self, event: Event<protocol::Message, ()>) {
        match event {
            Event::Message { peer, message: Message::Request { request, channel, .. }, .. } => {
                _ = self.swarm.behaviour_mut().tell.send_response(channel, ());
                self.deliver(peer, peer, request);
            }
            // Nothing else would end the requests that wait on a link that has gone silent.
            Event::OutboundFailure { connection_id, error: OutboundFailure::Timeout, .. } => {
                self.swarm.close_connection(connection_id);
            }
            _ => {}
        }
    }

    fn take_asked(&mut self, event: Event<Query, Answer>, context: &mut Context<Self>) {
        match event {
            Event::Message { message: Message::Request { request, channel, .. }, .. } => {
                let node = self.node.clone();
                let answer = async move { node.serve(request).await }.into_actor(self);
                context.spawn(answer.map(|answer, network, _| {
                    _ = network.swarm.behaviour_mut().ask.send_response(channel, answer);
                }));
            }
            Event::Message { message: Message::Response { request_id, response }, .. } => {
                _ = self.inquiries.remove(&request_id).map(|sender| sender.send(response));
            }
            Event::OutboundFailure { request_id, .. } => _ = self.inquiries.remove(&request_id),
            _ => {}
        }
    }

    /// A node that was killed is known by its closed port, long before its silence would tell.
    fn take_parting(&mut self, peer: PeerId, is_broken: bool, context: &mut Context<Self>) {
        let node = node_id(peer);
        match self.contacts.get(&node).and_then(|contact| contact.addresses.clone()) {
            None => _ = self.contacts.remove(&node),
            Some(addresses) if is_broken => {
                let knock = async move { port::is_closed(&addresses).await }.into_actor(self);
                context.spawn(knock.map(move |is_closed, network, _| {
                    if is_closed {
                        network.refuse(peer);
                    } else {
                        network.reach(node);
                    }
                }));
            }
            Some(_) => {}
        }
    }

    fn publish_addresses(&self) {
        let is_routable = |it: &SocketAddr| !matches!(it.ip(), IpAddr::V6(ip) if ip.is_unicast_link_local());
        let mut addresses: Vec<_> =
            self.swarm.listeners().filter_map(socket_address).filter(is_routable).collect();
        // On another machine, a loopback address would lead to the wrong node.
        if addresses.iter().any(|address| !address.ip().is_loopback()) {
            addresses.retain(|address| !address.ip().is_loopback());
        }
        addresses.sort();
        self.node.tell(|peer, _| peer.change_profile(|profile| profile.addresses = addresses));
    }
}
