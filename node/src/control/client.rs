//! A command's end of the control socket.

use std::io;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Hello, Request, VERSION};
use crate::channel::Channel;
use crate::home::Home;

const HELLO_TIME: Duration = Duration::from_secs(20);

pub struct Client {
    channel: Channel,
    /// Of the node's build.
    pub engine: String,
}

#[derive(Debug, thiserror::Error)]
#[error("this machine's node has stopped. Start it again with `gleaner join`")]
pub struct HungUp;

impl Client {
    /// Gives nothing if no node is running.
    pub async fn try_connect(home: &Home) -> Result<Option<Self>> {
        let own = home.socket()?;
        // A user with a home of their choosing means the node there.
        let shared = home.is_usual.then(crate::home::shared_socket);
        for socket in own.iter().map(|own| &own.0).chain(&shared) {
            match UnixStream::connect(socket) {
                Ok(stream) => return Self::greet(stream).await.map(Some),
                Err(error)
                    if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::ConnectionRefused) => {
                }
                Err(error) => {
                    return Err(error)
                        .with_context(|| format!("cannot reach the node of {}", home.state.display()));
                }
            }
        }
        Ok(None)
    }

    pub async fn connect(home: &Home) -> Result<Self> {
        Self::try_connect(home).await?.context(
            "no node is running on this machine. Start one with `gleaner join`, or found a cluster with `gleaner init`",
        )
    }

    pub async fn greet(stream: UnixStream) -> Result<Self> {
        let mut channel = Channel::adopt(stream)?;
        let hello = tokio::time::timeout(HELLO_TIME, channel.receive()).await;
        let hello = hello.ok().context("this machine's node does not answer. Is its process stopped?")?;
        let Hello { version, engine, process } = hello.map_err(|_| HungUp)?;
        ensure!(
            version == VERSION,
            "the running node is from another release. Stop it with `kill {process}`, which is as good as `leave`, \
             and start it again with `gleaner join`"
        );
        Ok(Self { channel, engine })
    }

    pub async fn call<T: DeserializeOwned>(&mut self, request: Request) -> Result<T> {
        self.send(&request).await?;
        self.receive().await
    }

    pub async fn send(&mut self, message: &impl Serialize) -> Result<()> {
        if self.channel.send(message).await.is_err() {
            // The node may have said why before it hung up.
            self.receive::<serde::de::IgnoredAny>().await?;
            return Err(HungUp.into());
        }
        Ok(())
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        self.channel.receive::<Result<T, String>>().await.map_err(|_| HungUp)?.map_err(|error| anyhow!(error))
    }
}
