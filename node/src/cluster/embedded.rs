//! A local run: a cluster of one, on a thread of the command, that opens no port.

use std::fs::{self, File};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use gleaner_analyses::Scratch;
use gleaner_analyses::scratch::remove;
use gleaner_protocol::{NodeId, Profile};

use super::policy::{Policy, Role};
use super::{Node, Setup};
use crate::channel::Channel;
use crate::control::rights::Caller;
use crate::control::server::serve;
use crate::home::Home;
use crate::settings::Settings;
use crate::workers::pool::Dismiss;

/// For so long the results of an interrupted run wait for it to be run again.
const RESUME_TIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// The node ends when its socket is closed. Dropping this waits for that.
pub struct Embedded {
    thread: Option<JoinHandle<()>>,
    store: Place,
}

enum Place {
    Temporary(Scratch),
    /// It stays unless it is [`Embedded::finish`]ed.
    Resumable {
        folder: PathBuf,
        _lock: File,
    },
}

impl Embedded {
    /// Gives a control socket too. A run with the same `identity` as an interrupted one resumes that.
    pub fn start(
        home: &Home,
        role: Role,
        workers: u32,
        identity: Option<&str>,
    ) -> Result<(Self, UnixStream)> {
        let settings = Settings::configured(home)?;
        let resumable = identity.map(|name| resumable(&home.state.join("runs"), name)).transpose();
        let store =
            match resumable.with_context(|| format!("cannot write to {}", home.state.display()))?.flatten() {
                Some(place) => place,
                None => Place::Temporary(home.scratch()?),
            };
        let setup = Setup {
            id: NodeId(rand::random()),
            profile: Profile { name: settings.name(), workers, ..Profile::default() },
            store: store.folder().into(),
            cache: home.cache(),
            policy: Policy::new(home, &settings, role, workers)?,
            network: None,
            room: None,
            bandwidth: None,
        };
        let ((ours, theirs), (sender, started)) = (UnixStream::pair()?, std::sync::mpsc::channel());
        let thread = std::thread::spawn(move || {
            actix::System::new().block_on(async {
                match Node::start(setup).and_then(|node| Ok((node, Channel::adopt(theirs)?))) {
                    Ok((node, channel)) => {
                        _ = sender.send(Ok(()));
                        serve(node.clone(), channel, Caller::myself()).await;
                        node.leave();
                        node.until(|peer| peer.is_at_rest().then_some(())).await;
                        _ = node.pool.send(Dismiss).await;
                        node.change(|_, _| ()).await;
                    }
                    Err(error) => _ = sender.send(Err(error)),
                }
            });
        });
        let embedded = Self { thread: Some(thread), store };
        started.recv()??;
        Ok((embedded, ours))
    }

    /// The run is over, so nothing of it is to be resumed. Its socket must be closed.
    pub fn finish(mut self) {
        _ = self.thread.take().map(JoinHandle::join);
        _ = remove(self.store.folder());
    }
}

impl Drop for Embedded {
    fn drop(&mut self) {
        _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Place {
    fn folder(&self) -> &Path {
        match self {
            Self::Temporary(scratch) => scratch.path(),
            Self::Resumable { folder, .. } => folder,
        }
    }
}

/// Gives nothing if the same run is going on in another process.
fn resumable(runs: &Path, name: &str) -> Result<Option<Place>> {
    fs::create_dir_all(runs)?;
    for other in runs.read_dir()?.flatten() {
        let is_old = other
            .metadata()
            .and_then(|it| it.modified())
            .is_ok_and(|time| time.elapsed().is_ok_and(|age| age > RESUME_TIME));
        if is_old && File::open(other.path()).is_ok_and(|lock| lock.try_lock().is_ok()) {
            _ = remove(&other.path());
        }
    }
    let folder = runs.join(name);
    fs::create_dir_all(&folder)?;
    let lock = File::open(&folder)?;
    Ok(lock.try_lock().is_ok().then_some(Place::Resumable { folder, _lock: lock }))
}
