//! Turns a socket into a connection with a member: Noise, a proof of the cluster's secret, and yamux.
//!
//! libp2p's own pre-shared key layer would encrypt every byte a second time, with a slow cipher.

use anyhow::{Result, ensure};
use futures::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use libp2p::core::muxing::StreamMuxerBox;
use libp2p::core::upgrade::{InboundConnectionUpgrade, OutboundConnectionUpgrade};
use libp2p::identity::Keypair;
use libp2p::{PeerId, noise, yamux};

#[derive(Clone)]
pub struct Handshake {
    me: PeerId,
    noise: noise::Config,
    proof_key: [u8; 32],
}

impl Handshake {
    pub fn new(keys: &Keypair, secret: &[u8; 32]) -> Result<Self> {
        // With another prologue Noise fails, so a stranger gets no further. It does not count as a proof.
        let prologue = blake3::derive_key("gleaner noise prologue", secret);
        Ok(Self {
            me: keys.public().to_peer_id(),
            noise: noise::Config::new(keys)?.with_prologue(prologue.into()),
            proof_key: blake3::derive_key("gleaner membership proof", secret),
        })
    }

    pub async fn run<S>(self, socket: S, is_dialer: bool) -> Result<(PeerId, StreamMuxerBox)>
    where
        S: AsyncRead + AsyncWrite + Unpin + Send + 'static,
    {
        let Self { me, noise, proof_key } = self;
        let upgrade =
            if is_dialer { noise.upgrade_outbound(socket, "") } else { noise.upgrade_inbound(socket, "") };
        let (peer, mut stream) = upgrade.await?;

        // Noise has shown whose keys these are, so a proof is of no use between any other two.
        let proof = |from: PeerId, to: PeerId| {
            blake3::keyed_hash(&proof_key, &[from.to_bytes(), to.to_bytes()].concat())
        };
        stream.write_all(proof(me, peer).as_bytes()).await?;
        stream.flush().await?;
        let mut theirs = [0; blake3::OUT_LEN];
        stream.read_exact(&mut theirs).await?;
        // A `Hash` compares in constant time.
        ensure!(proof(peer, me) == theirs, "the peer does not have this cluster's secret");

        let yamux = yamux::Config::default();
        let upgrade =
            if is_dialer { yamux.upgrade_outbound(stream, "") } else { yamux.upgrade_inbound(stream, "") };
        Ok((peer, StreamMuxerBox::new(upgrade.await?)))
    }
}

#[cfg(test)]
mod tests {
    use libp2p::tcp::tokio::TcpStream;

    use super::*;

    /// Whether the listener and the dialer each accept the other.
    async fn meet(listener: Handshake, dialer: Handshake) -> [bool; 2] {
        let port = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let dialed = tokio::net::TcpStream::connect(port.local_addr().unwrap()).await.unwrap();
        let accepted = port.accept().await.unwrap().0;
        let (listener, dialer) =
            tokio::join!(listener.run(TcpStream(accepted), false), dialer.run(TcpStream(dialed), true));
        [listener.is_ok(), dialer.is_ok()]
    }

    #[tokio::test]
    async fn only_the_secret_opens_a_connection() {
        let node = |secret| Handshake::new(&Keypair::generate_ed25519(), &[secret; 32]).unwrap();
        assert_eq!(meet(node(1), node(1)).await, [true; 2]);
        assert_eq!(meet(node(1), node(2)).await, [false; 2]);
        let past_noise = Handshake { proof_key: node(2).proof_key, ..node(1) };
        assert_eq!(meet(node(1), past_noise).await, [false; 2]);
    }
}
