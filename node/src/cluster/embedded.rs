//! A local run: a cluster of one, on a thread of the command, that opens no port.

use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread::JoinHandle;

use anyhow::Result;
use gleaner_analyses::Scratch;
use gleaner_protocol::{Job, JobId, NodeId, Profile, Status};

use super::{Node, Setup};
use crate::channel::Channel;
use crate::control;
use crate::home::Home;
use crate::manifest::Manifest;
use crate::settings::Settings;
use crate::workers::pool::Dismiss;

/// The node ends when its socket is closed. Dropping this waits for that, and deletes its store.
pub struct Embedded {
    thread: Option<JoinHandle<()>>,
    _store: Scratch,
}

pub struct Submission {
    pub job: Job,
    pub manifest: Manifest,
    /// They are read where they are.
    pub inputs: Vec<PathBuf>,
}

impl Embedded {
    /// Also gives the job's id, and a control socket.
    pub fn start(home: &Home, workers: u32, submission: Submission) -> Result<(Self, JobId, UnixStream)> {
        let settings = Settings::configured(home)?;
        let store = home.scratch()?;
        let setup = Setup {
            id: NodeId(rand::random()),
            profile: Profile { name: settings.name(), workers, ..Profile::default() },
            store: store.path().into(),
            cache: home.cache(),
            terms: settings.terms(workers, false),
            network: None,
        };
        let ((ours, theirs), (sender, started)) = (UnixStream::pair()?, std::sync::mpsc::channel());
        let thread = std::thread::spawn(move || {
            actix::System::new().block_on(async {
                match begin(setup, submission, theirs).await {
                    Ok((node, job, channel)) => {
                        _ = sender.send(Ok(job));
                        control::server::serve(node.clone(), channel).await;
                        end(&node, job).await;
                    }
                    Err(error) => _ = sender.send(Err(error)),
                }
            });
        });
        let embedded = Self { thread: Some(thread), _store: store };
        Ok((embedded, started.recv()??, ours))
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        _ = self.thread.take().map(JoinHandle::join);
    }
}

async fn begin(setup: Setup, submission: Submission, socket: UnixStream) -> Result<(Node, JobId, Channel)> {
    let (node, Submission { job, manifest, inputs }) = (Node::start(setup)?, submission);
    let job = node.submit(job, manifest, inputs.into_iter().map(Arc::new).collect()).await?;
    Ok((node, job, Channel::adopt(socket)?))
}

async fn end(node: &Node, job: JobId) {
    node.tell(move |peer, _| peer.raise(job, Status::Cancelled));
    node.until(|peer| peer.is_at_rest().then_some(())).await;
    _ = node.pool.send(Dismiss).await;
    node.change(|_, _| ()).await;
}
