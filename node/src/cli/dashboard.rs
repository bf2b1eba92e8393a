//! `gleaner dashboard`: serves the live page to this user's browser, and to nobody else.
//!
//! Any user and any web page can reach a loopback port. So the address has a secret in it, and a request must name
//! loopback as its host. A cookie would not do, since browsers send those to every port.

use std::net::{Ipv4Addr, SocketAddr};

use anyhow::{Context, Result};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{Html, IntoResponse, Response};
use gleaner_report::dashboard;
use tokio::sync::{mpsc, oneshot};

use super::text::{note, print};
use super::watcher::Watcher;
use crate::control::client::Client;
use crate::home::Home;

/// So many requests may wait for their page.
const WAITING_REQUESTS: usize = 16;

#[derive(Clone)]
struct Door {
    /// Of the path. Comparing two takes the same time wherever they differ.
    secret: blake3::Hash,
    /// Each says whether the page is to be live.
    requests: mpsc::Sender<(bool, oneshot::Sender<Result<String>>)>,
}

pub async fn serve(home: &Home, port: u16) -> Result<()> {
    Client::connect(home).await?;
    let listener = tokio::net::TcpListener::bind(SocketAddr::from((Ipv4Addr::LOCALHOST, port))).await;
    let listener =
        listener.with_context(|| format!("cannot listen on port {port}. Choose another with --port"))?;
    let (path, port) = (format!("/{:032x}/", rand::random::<u128>()), listener.local_addr()?.port());
    print(format!("http://127.0.0.1:{port}{path}"))?;
    note("Open that in a browser on this machine. Whoever has the address can look. Ctrl-C stops it.");
    let (requests, mut waiting) = mpsc::channel(WAITING_REQUESTS);
    let router = axum::Router::new().fallback(axum::routing::get(answer));
    let server =
        axum::serve(listener, router.with_state(Door { secret: blake3::hash(path.as_bytes()), requests }));
    let draw = async {
        let mut watcher = Watcher::default();
        while let Some((is_live, reply)) = waiting.recv().await {
            _ = reply.send(match watcher.look(home).await {
                Ok((nodes, jobs)) => dashboard::page(&nodes, &jobs, None, is_live),
                Err(error) => dashboard::page(&[], &[], Some(&format!("{error:#}")), is_live),
            });
        }
    };
    Ok(tokio::join!(server.into_future(), draw).0?)
}

async fn answer(State(door): State<Door>, uri: Uri, headers: HeaderMap) -> Response {
    // A tunnel may give it another port.
    let host = headers.get(header::HOST).and_then(|host| host.to_str().ok()?.split(':').next());
    if !matches!(host, Some("127.0.0.1" | "localhost")) || blake3::hash(uri.path().as_bytes()) != door.secret
    {
        return (StatusCode::FORBIDDEN, "Open the address that `gleaner dashboard` printed.\n")
            .into_response();
    }
    let (reply, page) = oneshot::channel();
    _ = door.requests.send((uri.query() != Some("still"), reply)).await;
    let headers = [
        (header::CONTENT_SECURITY_POLICY, format!("{}; frame-ancestors 'none'", dashboard::POLICY)),
        (header::REFERRER_POLICY, "no-referrer".into()),
        (header::CACHE_CONTROL, "no-store".into()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff".into()),
    ];
    match page.await.map_err(Into::into).flatten() {
        Ok(page) => (headers, Html(page)).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, headers, format!("{error:#}\n")).into_response(),
    }
}
