//! Finds out what is at an address, without joining anything.

use std::net::SocketAddr;
use std::time::Duration;

use futures::StreamExt;
use gleaner_protocol::JobId;
use libp2p::request_response::{Event, OutboundFailure};
use libp2p::swarm::SwarmEvent;
use tokio::time::timeout;

use super::swarm::{self, BehaviourEvent};
use crate::cluster::serve::Query;

const ANSWER_TIME: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, PartialEq)]
pub enum Finding {
    Member,
    Closed,
    Silent,
    OtherSecret,
    OtherVersion,
}

pub async fn probe(secret: [u8; 32], address: SocketAddr) -> Finding {
    match timeout(ANSWER_TIME, tokio::net::TcpStream::connect(address)).await {
        Ok(Ok(_)) => {}
        Ok(Err(error)) if error.kind() == std::io::ErrorKind::ConnectionRefused => return Finding::Closed,
        _ => return Finding::Silent,
    }
    // With another secret the handshake fails. Another program may also leave it waiting.
    timeout(ANSWER_TIME, greet(secret, address)).await.ok().flatten().unwrap_or(Finding::OtherSecret)
}

async fn greet(secret: [u8; 32], address: SocketAddr) -> Option<Finding> {
    let mut swarm = swarm::build(secret, false).ok()?;
    swarm.dial(swarm::multiaddr(address)).ok()?;
    loop {
        match swarm.next().await? {
            SwarmEvent::ConnectionEstablished { peer_id, .. } => {
                swarm.behaviour_mut().ask.send_request(&peer_id, Query::Manifest(JobId(0)));
            }
            SwarmEvent::OutgoingConnectionError { .. } => return None,
            SwarmEvent::Behaviour(BehaviourEvent::Ask(Event::Message { .. })) => {
                return Some(Finding::Member);
            }
            SwarmEvent::Behaviour(BehaviourEvent::Ask(Event::OutboundFailure { error, .. })) => {
                let is_refused =
                    matches!(error, OutboundFailure::UnsupportedProtocols | OutboundFailure::Io(_));
                return Some(if is_refused { Finding::OtherVersion } else { Finding::Silent });
            }
            _ => {}
        }
    }
}
