//! The libp2p stack: TCP, the handshake, and the protocols on top.

#![expect(unreachable_code, reason = "the derive forwards the events of `limits`, which has none")]

use std::net::SocketAddr;
use std::time::Duration;

use anyhow::Result;
use futures::TryFutureExt;
use futures::io::BufReader;
use gleaner_protocol::{Message, NodeId, WIRE_VERSION};
use libp2p::core::transport::timeout::TransportTimeout;
use libp2p::core::upgrade::Version;
use libp2p::identity::Keypair;
use libp2p::multiaddr::Protocol;
use libp2p::request_response::{self, ProtocolSupport};
use libp2p::swarm::NetworkBehaviour;
use libp2p::swarm::behaviour::toggle::Toggle;
use libp2p::{Multiaddr, PeerId, StreamProtocol, Swarm, Transport, connection_limits, gossipsub, mdns, tcp};

use super::codec::Codec;
use super::handshake::Handshake;
use crate::channel::MAX_MESSAGE_BYTES;
use crate::cluster::serve::{Answer, Query};
use crate::outcome::short;

/// A ledger of 10,000 jobs takes a third of it.
const MAX_TOLD_BYTES: usize = 8 << 20;
const MAX_QUERY_BYTES: usize = 64 << 10;

/// A node that takes longer to connect, or to take a message, is cut off.
const PATIENCE: Duration = Duration::from_secs(10);

/// Enough for the largest result on a slow link. A dead node is noticed sooner, by its silence.
const ANSWER_TIME: Duration = Duration::from_secs(600);

/// Noise would ask the socket for 8 KiB at a time.
const READ_BYTES: usize = 128 << 10;

/// Together they stay under the usual limit of 1,024 open files.
const MAX_HANDSHAKES: u32 = 128;
const MAX_CONNECTIONS: u32 = 640;

const IDLE_CONNECTION_TIME: Duration = Duration::from_secs(120);

#[derive(NetworkBehaviour)]
pub struct Behaviour {
    limits: connection_limits::Behaviour,
    pub tell: request_response::Behaviour<Codec<Message, ()>>,
    pub ask: request_response::Behaviour<Codec<Query, Answer>>,
    pub news: gossipsub::Behaviour,
    pub mdns: Toggle<mdns::tokio::Behaviour>,
}

/// The node's key is new at each start, and so is its id.
pub fn build(secret: [u8; 32], multicast: bool) -> Result<Swarm<Behaviour>> {
    let keys = Keypair::generate_ed25519();
    let (me, handshake) = (keys.public().to_peer_id(), Handshake::new(&keys, &secret)?);
    let transport = tcp::tokio::Transport::new(tcp::Config::new()).and_then(move |socket, point| {
        let socket = BufReader::with_capacity(READ_BYTES, socket);
        handshake.run(socket, point.is_dialer()).map_err(std::io::Error::other)
    });
    let transport = TransportTimeout::new(transport, PATIENCE).boxed();

    // Only members can connect, so broadcasts need no signatures. What they miss, digests bring, so
    // gossipsub need not repair anything, and a small mesh will do.
    let config = gossipsub::ConfigBuilder::default()
        .validation_mode(gossipsub::ValidationMode::Permissive)
        .heartbeat_initial_delay(Duration::ZERO)
        .history_gossip(0)
        .mesh_outbound_min(1)
        .mesh_n_low(3)
        .mesh_n(4)
        .mesh_n_high(8)
        .build()?;
    let mut news = gossipsub::Behaviour::new(gossipsub::MessageAuthenticity::Author(me), config)
        .map_err(anyhow::Error::msg)?;
    news.subscribe(&topic())?;

    let mdns = multicast.then(|| mdns::tokio::Behaviour::new(mdns::Config::default(), me)).transpose();
    let mdns = mdns.inspect_err(|error| tracing::warn!("no mDNS ({error}): nodes are found by address only"));
    let limits = connection_limits::ConnectionLimits::default()
        .with_max_pending_incoming(Some(MAX_HANDSHAKES))
        .with_max_established(Some(MAX_CONNECTIONS));
    let behaviour = Behaviour {
        limits: connection_limits::Behaviour::new(limits),
        tell: exchange("tell", Codec::new(MAX_TOLD_BYTES, 1), PATIENCE)?,
        ask: exchange("ask", Codec::new(MAX_QUERY_BYTES, MAX_MESSAGE_BYTES), ANSWER_TIME)?,
        news,
        mdns: mdns.unwrap_or_default().into(),
    };
    let config = libp2p::swarm::Config::with_tokio_executor()
        .with_idle_connection_timeout(IDLE_CONNECTION_TIME)
        // A request then goes out with the choice of its protocol, not a round trip later.
        .with_substream_upgrade_protocol_override(Version::V1Lazy);
    Ok(Swarm::new(transport, behaviour, me, config))
}

fn exchange<C>(name: &str, codec: C, timeout: Duration) -> Result<request_response::Behaviour<C>>
where
    C: request_response::Codec<Protocol = StreamProtocol> + Clone + Send + 'static,
{
    let protocol = StreamProtocol::try_from_owned(format!("/gleaner/{WIRE_VERSION}/{name}"))?;
    let config = request_response::Config::default().with_request_timeout(timeout);
    Ok(request_response::Behaviour::with_codec(codec, [(protocol, ProtocolSupport::Full)], config))
}

pub fn topic() -> gossipsub::IdentTopic {
    gossipsub::IdentTopic::new(format!("gleaner/{WIRE_VERSION}"))
}

pub fn node_id(peer: PeerId) -> NodeId {
    NodeId(short(blake3::hash(&peer.to_bytes())))
}

pub fn multiaddr(address: SocketAddr) -> Multiaddr {
    Multiaddr::from(address.ip()).with(Protocol::Tcp(address.port()))
}

pub fn socket_address(address: &Multiaddr) -> Option<SocketAddr> {
    let mut layers = address.iter();
    match (layers.next()?, layers.next()?) {
        (Protocol::Ip4(ip), Protocol::Tcp(port)) => Some((ip, port).into()),
        (Protocol::Ip6(ip), Protocol::Tcp(port)) => Some((ip, port).into()),
        _ => None,
    }
}
