//! Processes: this one, and the trees below it.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};
use tokio::signal::unix::{self, SignalKind};

pub const INVITE_VARIABLE: &str = "GLEANER_INVITE";

/// A tree that is still growing after so many rounds of signals is left at that.
const MAX_ROUNDS: usize = 100;

/// Starts this very build, even if its file has been replaced since.
pub fn own_command() -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("gleaner").env_remove(INVITE_VARIABLE);
    command
}

/// A process from [`own_command`] would be listed as `exe`.
pub fn take_name() {
    _ = fs::write("/proc/self/comm", "gleaner");
}

/// Parents come before their children.
pub fn descendants(root: u32) -> Vec<u32> {
    let (mut found, mut visited) = (vec![root], 0);
    while let Some(id) = found.get(visited) {
        let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
        let lists: String =
            threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
        found.extend(lists.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
        visited += 1;
    }
    found.split_off(1)
}

pub fn send(id: u32, signal: Signal) {
    _ = Pid::from_raw(id as i32).map(|id| kill_process(id, signal));
}

/// Stops `root`, which must be a child that was not waited for, and then sends `signal` to it and to all
/// below it, however fast they multiply.
pub fn signal_tree(root: u32, signal: Signal) {
    send(root, Signal::STOP);
    let mut reached = std::collections::HashSet::new();
    for _ in 0..MAX_ROUNDS {
        let new = descendants(root).into_iter().filter(|id| reached.insert(*id));
        if new.map(|id| send(id, signal)).count() == 0 {
            break;
        }
    }
    send(root, signal);
}

/// In what [`stat`] gives: the session, and the user and system time of the process and of its ended children.
const SESSION: usize = 3;
const CPU_TICKS: std::ops::Range<usize> = 11..15;

/// The fields of `stat` from the third on.
fn stat(id: u32) -> Vec<u64> {
    let text = fs::read_to_string(format!("/proc/{id}/stat")).unwrap_or_default();
    text.rsplit_once(") ")
        .into_iter()
        .flat_map(|(_, rest)| rest.split(' '))
        .map(|it| it.parse().unwrap_or(0))
        .collect()
}

/// Kills the orphans of a child that led its own session, has died, and was not waited for.
pub fn kill_session(leader: u32) {
    let ids = fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|it| it.file_name().to_str()?.parse().ok());
    ids.filter(|id| stat(*id).get(SESSION) == Some(&leader.into()))
        .for_each(|id| signal_tree(id, Signal::KILL));
}

/// What this process and all below it have used, whether they live or have been waited for.
pub fn own_cpu_seconds() -> f64 {
    let me = std::process::id();
    let ticks = [me]
        .into_iter()
        .chain(descendants(me))
        .map(|id| stat(id).get(CPU_TICKS).map_or(0, |it| it.iter().sum()));
    ticks.sum::<u64>() as f64 / rustix::param::clock_ticks_per_second() as f64
}

/// Resident memory that is not a mapped file. sysinfo gives only the sum of both.
pub fn private_kib(id: u32) -> u64 {
    let text = fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
    let lines = text.lines().filter(|line| line.starts_with("RssAnon:") || line.starts_with("RssShmem:"));
    lines.filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok()).sum()
}

/// Ctrl-C and SIGTERM. Once this exists, they no longer end the process by themselves.
pub struct Interrupts([unix::Signal; 2]);

impl Interrupts {
    pub fn catch() -> Result<Self> {
        Ok(Self([unix::signal(SignalKind::interrupt())?, unix::signal(SignalKind::terminate())?]))
    }

    /// Gives the exit status by which shells know the signal.
    pub async fn next(&mut self) -> u8 {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => 130,
            _ = terminate.recv() => 143,
        }
    }
}
