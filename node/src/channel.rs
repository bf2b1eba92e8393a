//! Messages over a Unix socket: between a command and its node, and between a node and its workers.
//!
//! Each is MessagePack, led by its length.

use std::io::{self, BufWriter, Read, Write};

use gleaner_protocol::decode;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

use crate::outcome::MAX_BYTES;

/// Leaves room for what goes around the largest result.
pub const MAX_MESSAGE_BYTES: usize = MAX_BYTES + (16 << 20);

const BUFFER_BYTES: usize = 64 << 10;

pub struct Channel {
    pub sender: Sender,
    pub receiver: Receiver,
}

pub struct Sender(OwnedWriteHalf);

pub struct Receiver(BufReader<OwnedReadHalf>);

impl Channel {
    pub fn new(stream: UnixStream) -> Self {
        let (reader, writer) = stream.into_split();
        Self { sender: Sender(writer), receiver: Receiver(BufReader::new(reader)) }
    }

    pub fn adopt(stream: std::os::unix::net::UnixStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        Ok(Self::new(UnixStream::from_std(stream)?))
    }

    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        self.sender.send(message).await
    }

    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        self.receiver.receive().await
    }
}

impl Sender {
    pub async fn send(&mut self, message: &impl Serialize) -> io::Result<()> {
        let length = length(message)?;
        let mut bytes = Vec::with_capacity(size_of_val(&length) + length as usize);
        write(&mut bytes, length, message)?;
        self.0.write_all(&bytes).await
    }

    pub async fn close(&mut self) {
        _ = self.0.shutdown().await;
    }
}

impl Receiver {
    /// If this is dropped midway, the channel is of no more use.
    pub async fn receive<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        self.receive_within(MAX_MESSAGE_BYTES).await
    }

    pub async fn receive_within<T: DeserializeOwned>(&mut self, limit: usize) -> io::Result<T> {
        let mut bytes = vec![0; checked(self.0.read_u32_le().await? as usize, limit)?];
        self.0.read_exact(&mut bytes).await?;
        decode(&bytes).map_err(io::Error::other)
    }

    /// Ends when the other side says anything, or hangs up. Nothing is lost if it is dropped.
    pub async fn stirred(&mut self) {
        _ = self.0.fill_buf().await;
    }
}

/// For the side that has no runtime. It makes no copy of the message, which may be a large result.
pub fn send(stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    write(BufWriter::with_capacity(BUFFER_BYTES, stream), length(message)?, message)
}

pub fn receive<T: DeserializeOwned>(mut stream: impl Read) -> io::Result<T> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let mut bytes = vec![0; checked(u32::from_le_bytes(length) as usize, MAX_MESSAGE_BYTES)?];
    stream.read_exact(&mut bytes)?;
    decode(&bytes).map_err(io::Error::other)
}

fn write(mut out: impl Write, length: u32, message: &impl Serialize) -> io::Result<()> {
    out.write_all(&length.to_le_bytes())?;
    rmp_serde::encode::write_named(&mut out, message).map_err(io::Error::other)?;
    out.flush()
}

fn length(message: &impl Serialize) -> io::Result<u32> {
    let mut counter = Counter(0);
    rmp_serde::encode::write_named(&mut counter, message).map_err(io::Error::other)?;
    Ok(checked(counter.0, MAX_MESSAGE_BYTES)? as u32)
}

struct Counter(usize);

impl Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn checked(length: usize, limit: usize) -> io::Result<usize> {
    if length > limit {
        let cause = format!("it has {length} bytes, past the limit of {limit}");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, cause));
    }
    Ok(length)
}
