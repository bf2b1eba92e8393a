//! How a worker stands among the machine's processes.

use std::io::{self, Write};
use std::time::Duration;

use rustix::process::{self, Signal};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

/// The kernel lets the whole machine change one session's share ten times a second.
const SHARE_INTERVAL: Duration = Duration::from_millis(100);

const IOPRIO_WHO_PROCESS: libc::c_long = 1;

/// `IOPRIO_CLASS_IDLE`, in the bits that hold the class.
const IDLE_IO: libc::c_long = 3 << 13;

/// Makes this process the root of a tree that ends with its parent, and that no terminal reaches.
pub fn detach(runs_tools: bool) -> io::Result<()> {
    process::setsid()?;
    process::set_child_subreaper(Some(process::getpid()))?;
    // A worker with a tool must end that first, so it is only woken, to find its socket closed.
    Ok(process::set_parent_process_death_signal(Some(if runs_tools { Signal::CONT } else { Signal::KILL }))?)
}

/// From now on, this process and its children get only the cycles and disk time that nobody else wants.
#[expect(unsafe_code, reason = "no safe wrapper offers these two calls")]
pub fn yield_to_all() -> io::Result<()> {
    process::setpriority_process(None, 19)?;
    // SAFETY: the one pointer is to a value that outlives the call, and the rest are numbers.
    let failed = unsafe {
        libc::sched_setscheduler(0, libc::SCHED_IDLE, &std::mem::zeroed()) != 0
            || libc::syscall(libc::SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IDLE_IO) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// Desktop kernels share the cores among sessions first, whatever their processes' niceness. This gives
/// the session of a worker the niceness that the worker has.
pub async fn pass_niceness_to_session(id: u32) {
    let niceness =
        process::Pid::from_raw(id as i32).and_then(|id| process::getpriority_process(Some(id)).ok());
    let Some(niceness) = niceness.filter(|niceness| *niceness > 0) else { return };
    // Once open, it stands for that process, even if the id comes to be another's.
    let Ok(mut file) = std::fs::File::options().write(true).open(format!("/proc/{id}/autogroup")) else {
        return;
    };
    while file
        .write(niceness.to_string().as_bytes())
        .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    {
        tokio::time::sleep(SHARE_INTERVAL).await;
    }
}

/// Keeps this process and its children on `count` cores. Each `turn` takes the next ones.
pub fn confine_to_cores(count: u32, turn: u32) -> io::Result<()> {
    let (allowed, mut chosen) = (sched_getaffinity(None)?, CpuSet::new());
    let cores: Vec<_> = (0..CpuSet::MAX_CPU).filter(|core| allowed.is_set(*core)).collect();
    let first = turn as usize * count as usize % cores.len().max(1);
    cores.iter().cycle().skip(first).take(count as usize).for_each(|core| chosen.set(*core));
    Ok(sched_setaffinity(None, &chosen)?)
}
