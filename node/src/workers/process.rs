//! One worker process, as its node sees it. Dropping it kills it and all that it has started.

use std::io;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use gleaner_analyses::Scratch;
use tokio::process::Child;
use tokio::sync::watch;

use super::{Command, Finished, Order, Report, Setup, Terms};
use crate::channel::Channel;
use crate::cluster::room::disk_use;
use crate::os::process::{Signal, descendants, kill_session, own_command, private_kib, send, signal_tree};
use crate::owner::Gate;

/// How often a running worker's memory is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);

/// A built-in task takes seconds. One that has run for so long hangs. A tool has its own limit.
const HANG_TIME: Duration = Duration::from_secs(3600);

/// A tool with no more than this in its folder is not why a disk is full.
const HARMLESS_BYTES: u64 = 4 << 20;

pub struct Worker {
    child: Child,
    channel: Channel,
    pub terms: Terms,
    scratch: Option<Scratch>,
}

pub struct Crash {
    /// The last item that it had entered, if the order was to trace them.
    pub item: Option<u32>,
    pub reason: String,
}

impl Worker {
    /// It may read the folder `inputs`, and gets a folder of its own in `drafts`.
    pub async fn start(terms: Terms, inputs: PathBuf, drafts: &Path, turn: u32) -> Result<Self> {
        let ((ours, theirs), scratch) = (std::os::unix::net::UnixStream::pair()?, Scratch::new(drafts)?);
        let mut command = tokio::process::Command::from(own_command());
        command.arg("worker").stdin(OwnedFd::from(theirs)).stdout(Stdio::null());
        if let Some(search_path) = &terms.search_path {
            command.env_clear().env("PATH", search_path).env("LANG", "C.UTF-8").current_dir(scratch.path());
        }
        let setup = Setup { terms: terms.clone(), inputs, scratch: scratch.path().into(), turn };
        let mut worker =
            Self { child: command.spawn()?, channel: Channel::adopt(ours)?, terms, scratch: Some(scratch) };
        drop(command);
        worker.channel.send(&setup).await?;
        if let Some(fault) = worker.channel.receive::<Option<String>>().await? {
            anyhow::bail!(fault);
        }
        worker.child.id().map(|id| actix::spawn(crate::os::priority::pass_niceness_to_session(id)));
        Ok(worker)
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.as_ref().expect("it is taken only on drop").path()
    }

    /// It is frozen whenever `gate` bars it. A tool with much in its folder is stopped when the disk `is_out` of room.
    pub async fn run(
        &mut self,
        order: &Order,
        mut gate: watch::Receiver<Gate>,
        is_out: &AtomicBool,
    ) -> Result<Finished, Crash> {
        let (mut item, id, terms) =
            (None, self.child.id().expect("a worker that has ended is not kept"), &self.terms);
        let scratch = self.scratch().to_owned();
        let Channel { sender, receiver } = &mut self.channel;
        let reports = async {
            loop {
                match receiver.receive().await? {
                    Report::Entering(number) => item = Some(number),
                    Report::Finished(finished) => return io::Result::Ok(finished),
                }
            }
        };
        let mut is_frozen = false;
        let guard = async {
            sender.send(&Command::Run(order)).await?;
            let mut time = Duration::ZERO;
            loop {
                let is_barred = gate.borrow_and_update().bars(terms.is_own).is_some();
                if is_barred != std::mem::replace(&mut is_frozen, is_barred) {
                    signal_tree(id, if is_barred { Signal::STOP } else { Signal::CONT });
                }
                tokio::select! {
                    _ = gate.changed() => continue,
                    () = tokio::time::sleep(WATCH_INTERVAL), if !is_frozen => time += WATCH_INTERVAL,
                }
                let limit = terms.memory_mib;
                if terms.runs_tools {
                    // The worker keeps the tool's time, so the tool must not be able to stop it.
                    send(id, Signal::CONT);
                }
                if !terms.runs_tools {
                    if private_kib(id) >> 10 > limit {
                        return Ok(format!("the worker passed its memory limit of {limit} MiB"));
                    } else if time > HANG_TIME {
                        return Ok(format!("the worker hung for {} s", HANG_TIME.as_secs()));
                    }
                } else if descendants(id).into_iter().map(private_kib).sum::<u64>() >> 10 > limit {
                    sender
                        .send(&Command::<()>::Halt(format!("passed its memory limit of {limit} MiB")))
                        .await?;
                } else if is_out.load(Ordering::Relaxed) {
                    let scratch = scratch.clone();
                    if tokio::task::spawn_blocking(move || disk_use(&scratch)).await? > HARMLESS_BYTES {
                        sender.send(&Command::<()>::Halt("filled its node's disk".into())).await?;
                    }
                }
            }
        };
        let verdict = tokio::select! {
            finished = reports => finished.map(Ok),
            reason = guard => reason.map(Err),
        };
        let reason = match verdict {
            Ok(Ok(finished)) => {
                // Its answer may have been on the way when it was frozen.
                is_frozen.then(|| signal_tree(id, Signal::CONT));
                return Ok(finished);
            }
            Ok(Err(reason)) => reason,
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => error.to_string(),
            Err(_) => {
                kill_session(id);
                self.child.wait().await.map_or_else(
                    |it| format!("the worker was lost ({it})"),
                    |it| format!("the worker crashed ({it})"),
                )
            }
        };
        Err(Crash { item, reason })
    }

    /// Lets an idle worker end by itself, and waits for that.
    pub async fn dismiss(mut self) {
        self.channel.sender.close().await;
        _ = self.child.wait().await;
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.child.id().inspect(|id| signal_tree(*id, Signal::KILL));
        let scratch = self.scratch.take();
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn_blocking(move || drop(scratch));
        }
    }
}
