//! One worker process, as its node sees it. Dropping it kills it.

use std::io;
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::{Child, Command};

use super::{Finished, Order, Report};
use crate::channel::Channel;

/// How often a running worker's memory is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy)]
pub struct Terms {
    /// The most private memory that a worker may have. Mapped inputs do not count.
    pub memory_mib: u64,
    pub polite: bool,
}

pub struct Worker {
    child: Child,
    channel: Channel,
    terms: Terms,
}

pub struct Crash {
    /// The last item that it had entered, if the order was to trace them.
    pub item: Option<u32>,
    pub reason: String,
}

impl Worker {
    pub fn start(terms: Terms) -> io::Result<Self> {
        let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        let mut command = Command::from(crate::process::own_command());
        command.arg("worker").args(terms.polite.then_some("--polite"));
        // In a group of its own it is not hit by a Ctrl-C, which would look like a crash.
        command.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).process_group(0).kill_on_drop(true);
        Ok(Self { child: command.spawn()?, channel: Channel::adopt(ours)?, terms })
    }

    pub async fn run(&mut self, order: &Order) -> Result<Finished, Crash> {
        let (mut item, id, limit) = (None, self.child.id(), self.terms.memory_mib);
        let work = async {
            self.channel.send(order).await?;
            loop {
                match self.channel.receive().await? {
                    Report::Entering(number) => item = Some(number),
                    Report::Finished(finished) => return io::Result::Ok(finished),
                }
            }
        };
        let overgrowth = async {
            loop {
                tokio::time::sleep(WATCH_INTERVAL).await;
                if id.and_then(crate::process::private_bytes).is_some_and(|bytes| bytes >> 20 > limit) {
                    return;
                }
            }
        };
        let reason = tokio::select! {
            ended = work => match ended {
                Ok(finished) => return Ok(finished),
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => error.to_string(),
                Err(_) => match self.child.wait().await {
                    Ok(status) => format!("the worker crashed ({status})"),
                    Err(error) => format!("the worker was lost ({error})"),
                },
            },
            () = overgrowth => format!("the worker passed its memory limit of {limit} MiB"),
        };
        _ = self.child.kill().await;
        Err(Crash { item, reason })
    }

    /// Lets an idle worker end by itself, and waits for that.
    pub async fn dismiss(self) {
        let Self { mut child, channel, .. } = self;
        drop(channel);
        _ = child.wait().await;
    }
}
