//! MessagePack for request-response. A message ends with its stream.

use std::io;
use std::marker::PhantomData;

use futures::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use gleaner_protocol::{decode, encode};
use libp2p::{StreamProtocol, request_response};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Codec<Request, Response> {
    max_request_bytes: usize,
    max_response_bytes: usize,
    types: PhantomData<fn() -> (Request, Response)>,
}

impl<Request, Response> Codec<Request, Response> {
    pub fn new(max_request_bytes: usize, max_response_bytes: usize) -> Self {
        Self { max_request_bytes, max_response_bytes, types: PhantomData }
    }
}

impl<Request, Response> Clone for Codec<Request, Response> {
    fn clone(&self) -> Self {
        Self::new(self.max_request_bytes, self.max_response_bytes)
    }
}

async fn read<T: DeserializeOwned>(stream: impl AsyncRead + Unpin, limit: usize) -> io::Result<T> {
    let mut bytes = Vec::with_capacity(1024);
    if stream.take(limit as u64 + 1).read_to_end(&mut bytes).await? > limit {
        return Err(io::Error::other(format!("a message is past the limit of {limit} bytes")));
    }
    decode(&bytes).map_err(io::Error::other)
}

async fn write(mut stream: impl AsyncWrite + Unpin, message: impl Serialize) -> io::Result<()> {
    let bytes = encode(&message);
    drop(message);
    stream.write_all(&bytes).await
}

impl<Request, Response> request_response::Codec for Codec<Request, Response>
where
    Request: Serialize + DeserializeOwned + Send,
    Response: Serialize + DeserializeOwned + Send,
{
    type Protocol = StreamProtocol;
    type Request = Request;
    type Response = Response;

    async fn read_request<T: AsyncRead + Unpin + Send>(
        &mut self,
        _: &StreamProtocol,
        stream: &mut T,
    ) -> io::Result<Request> {
        read(stream, self.max_request_bytes).await
    }

    async fn read_response<T: AsyncRead + Unpin + Send>(
        &mut self,
        _: &StreamProtocol,
        stream: &mut T,
    ) -> io::Result<Response> {
        read(stream, self.max_response_bytes).await
    }

    async fn write_request<T: AsyncWrite + Unpin + Send>(
        &mut self,
        _: &StreamProtocol,
        stream: &mut T,
        request: Request,
    ) -> io::Result<()> {
        write(stream, request).await
    }

    async fn write_response<T: AsyncWrite + Unpin + Send>(
        &mut self,
        _: &StreamProtocol,
        stream: &mut T,
        response: Response,
    ) -> io::Result<()> {
        write(stream, response).await
    }
}
