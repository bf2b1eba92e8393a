//! Finds a port to listen on, and tells whether another node's is closed.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::join_all;

pub const DEFAULT_PORT: u16 = 7645;

/// A killed process closes its sockets one by one, so its port is tried more than once.
const KNOCKS: u32 = 3;
const KNOCK_INTERVAL: Duration = Duration::from_millis(30);
const KNOCK_TIME: Duration = Duration::from_millis(500);

/// Where any port will do, the `last` one is preferred, since other nodes remember it.
///
/// libp2p would share a port that is in use without a word, so each is tried with a plain socket.
pub fn choose(wanted: Option<SocketAddr>, last: u16) -> Result<SocketAddr> {
    let (ip, ports) = match wanted {
        Some(address) if address.port() != 0 => (address.ip(), vec![address.port()]),
        Some(address) => (address.ip(), vec![last, 0]),
        None => (Ipv4Addr::UNSPECIFIED.into(), vec![DEFAULT_PORT, last, 0]),
    };
    let candidates: Vec<_> = ports.into_iter().map(|port| SocketAddr::new(ip, port)).collect();
    let free = TcpListener::bind(&*candidates).and_then(|listener| listener.local_addr()).map_err(|error| {
        anyhow::anyhow!("{error}. Choose another address with --listen IP:PORT; port 0 picks a free one")
    });
    let free = free.with_context(|| format!("cannot listen on {}", candidates[0]))?;
    if wanted.is_none() && free.port() != DEFAULT_PORT {
        tracing::warn!("port {DEFAULT_PORT} is in use, so this node takes port {}", free.port());
    }
    Ok(free)
}

/// Whether a machine answers at one of these addresses that nothing listens, and none accepts.
pub async fn is_closed(addresses: &[SocketAddr]) -> bool {
    for _ in 0..KNOCKS {
        let knocks =
            addresses.iter().map(|it| tokio::time::timeout(KNOCK_TIME, tokio::net::TcpStream::connect(it)));
        let answers: Vec<_> = join_all(knocks).await.into_iter().flatten().collect();
        let mut errors = answers.iter().filter_map(|answer| answer.as_ref().err());
        if answers.iter().all(Result::is_err)
            && errors.any(|it| it.kind() == io::ErrorKind::ConnectionRefused)
        {
            return true;
        }
        tokio::time::sleep(KNOCK_INTERVAL).await;
    }
    false
}
