//! What Gleaner needs to know of processes, in Linux's terms.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
use tokio::signal::unix::{Signal, SignalKind, signal};

pub const INVITE_VARIABLE: &str = "GLEANER_INVITE";

/// Starts this very build, even if its file has been replaced since.
pub fn own_command() -> Command {
    let mut command = Command::new("/proc/self/exe");
    command.arg0("gleaner").env_remove(INVITE_VARIABLE);
    command
}

/// A process from [`own_command`] would be listed as `exe`.
pub fn take_name() {
    _ = std::fs::write("/proc/self/comm", "gleaner");
}

/// Resident memory that is not a mapped file. sysinfo gives only the sum of both.
pub fn private_bytes(id: u32) -> Option<u64> {
    let text = std::fs::read_to_string(format!("/proc/{id}/statm")).ok()?;
    let mut pages = text.split(' ').skip(1).map(str::parse::<u64>);
    let (resident, shared) = (pages.next()?.ok()?, pages.next()?.ok()?);
    Some(resident.saturating_sub(shared) * rustix::param::page_size() as u64)
}

/// Ctrl-C and SIGTERM. Once this exists, they no longer end the process by themselves.
pub struct Interrupts([Signal; 2]);

impl Interrupts {
    pub fn catch() -> Result<Self> {
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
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
