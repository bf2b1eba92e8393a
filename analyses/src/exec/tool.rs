//! Runs a tool within its limits, and ends every process that it started.
//!
//! The worker must be a child subreaper, so that no descendant can slip away from it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitOptions, kill_process, kill_process_group, pidfd_open, wait,
};
use tempfile::SpooledTempFile;
use walkdir::WalkDir;

use super::Options;
use crate::task::{Context, Site};
use crate::{Error, Result};

/// More of a stream than this is on the disk, and not in the table.
pub const CELL_BYTES: usize = 1 << 20;

/// The worker wakes this often. If it wakes far later it was frozen, which does not count as time.
const TICK: Duration = Duration::from_millis(100);
const LONGEST_TICK: Duration = Duration::from_millis(300);

/// How often the size of `{out}` is looked at.
const MEASURE_INTERVAL: Duration = Duration::from_millis(500);

/// After the tool has ended, so long a process of its may go on writing, as one in `>(...)` does.
const LINGER_TIME: Duration = Duration::from_millis(200);

pub struct Stream {
    pub content: SpooledTempFile,
    pub size: u64,
    /// It has become rows or parts, and is not kept as text.
    pub is_used: bool,
}

impl Stream {
    /// Calls `take` for each line that is not empty, without its end.
    pub fn for_each_line(&mut self, mut take: impl FnMut(&[u8])) -> Result<()> {
        self.content.rewind().map_err(Error::damaged)?;
        for line in BufReader::new(&mut self.content).split(b'\n') {
            let line = line.map_err(Error::damaged)?;
            let line = line.trim_suffix(b"\r");
            if !line.is_empty() {
                take(line);
            }
        }
        Ok(())
    }
}

/// What came of one run.
pub struct Ran {
    pub exit_code: Option<i32>,
    pub failure: Option<String>,
    /// It passed the limit on output.
    pub is_excessive: bool,
    pub stdout: Stream,
    pub stderr: Stream,
    pub time: Duration,
}

impl Ran {
    fn new(site: &Site) -> Self {
        let stream = || Stream {
            content: tempfile::spooled_tempfile_in(CELL_BYTES, &site.scratch),
            size: 0,
            is_used: false,
        };
        Self {
            exit_code: None,
            failure: None,
            is_excessive: false,
            stdout: stream(),
            stderr: stream(),
            time: Duration::ZERO,
        }
    }

    pub fn not_at_all(reason: &str, site: &Site) -> Self {
        Self { failure: Some(reason.into()), ..Self::new(site) }
    }
}

/// `out` is the tool's folder for files, if it has one.
pub fn run(mut command: Command, options: &Options, out: Option<&Path>, context: &Context) -> Result<Ran> {
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut ran = Ran::new(context.site);
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => {
            let name = Path::new(command.get_program()).file_name().unwrap_or_default().display();
            return Ok(Ran { failure: Some(format!("cannot start {name}: {error}")), ..ran });
        }
    };
    let watched = watch(&mut child, &mut ran, options, out, context);
    // Its id stands for its group until it has been waited for.
    _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    _ = child.kill();
    let status = child.wait();
    end_descendants();
    let (stopped, status) =
        watched.and_then(|stopped| Ok((stopped, status?))).map_err(Error::file(&context.site.scratch))?;
    ran.exit_code = status.code().filter(|_| stopped.is_none());
    let excess = excess(&ran, options, out);
    ran.is_excessive = excess.is_some();
    ran.failure = stopped.or(excess).or(match (status.code(), status.signal()) {
        (Some(code), _) if options.ok_exit.contains(&(code as u8)) => None,
        (Some(code), _) => Some(format!("exit code {code}")),
        _ => Some(format!("killed by {}", status.to_string().replace(':', ""))),
    });
    Ok(ran)
}

/// Reads the tool's output until it ends. Gives the reason if it must be stopped first.
fn watch(
    child: &mut Child,
    ran: &mut Ran,
    options: &Options,
    out: Option<&Path>,
    context: &Context,
) -> io::Result<Option<String>> {
    let process = pidfd_open(Pid::from_child(child), PidfdFlags::empty())?;
    let mut pipes = [child.stdout.take().map(OwnedFd::from), child.stderr.take().map(OwnedFd::from)]
        .map(|pipe| pipe.map(File::from));
    let (mut woke, mut lingered, mut measured) = (Instant::now(), None::<Duration>, Duration::ZERO);
    let (alarm, tick) = (context.host.alarm(), Timespec::try_from(TICK).expect("it is short"));
    let mut buffer = [0; 16 << 10];
    while lingered.is_none_or(|time| time < LINGER_TIME && pipes.iter().any(Option::is_some)) {
        // The alarm stands in for what is closed.
        let mut sources = [(); 4].map(|()| PollFd::new(&alarm, PollFlags::IN));
        for (source, pipe) in sources.iter_mut().zip(&pipes) {
            pipe.iter().for_each(|pipe| source.set_fd(pipe));
        }
        if lingered.is_none() {
            sources[2].set_fd(&process);
        }
        rustix::io::retry_on_intr(|| poll(&mut sources, Some(&tick)))?;
        let [has_stdout, has_stderr, has_ended, is_alarmed] =
            sources.map(|source| !source.revents().is_empty());
        let passed = std::mem::replace(&mut woke, Instant::now()).elapsed();
        match &mut lingered {
            // However slow this worker is, it reads what the tool left in the pipes.
            Some(time) => {
                *time += if has_stdout || has_stderr { passed.min(LINGER_TIME / 100) } else { TICK }
            }
            None => ran.time += passed.min(LONGEST_TICK),
        }
        if is_alarmed {
            return Ok(Some(context.host.reason()));
        }
        lingered = lingered.or(has_ended.then_some(Duration::ZERO));
        for ((pipe, stream), is_ready) in
            pipes.iter_mut().zip([&mut ran.stdout, &mut ran.stderr]).zip([has_stdout, has_stderr])
        {
            match pipe.as_mut().filter(|_| is_ready).map(|pipe| pipe.read(&mut buffer)).transpose()? {
                Some(0) => *pipe = None,
                Some(count) => {
                    stream.content.write_all(&buffer[..count])?;
                    stream.size += count as u64;
                }
                None => {}
            }
        }
        if lingered.is_none() && ran.time.as_secs_f64() > options.timeout_seconds {
            return Ok(Some(format!("passed its time limit of {} s", options.timeout_seconds)));
        }
        let is_due = ran.time > measured + MEASURE_INTERVAL;
        if is_due {
            measured = ran.time;
        }
        if let Some(excess) = excess(ran, options, out.filter(|_| is_due)) {
            return Ok(Some(excess));
        }
    }
    Ok(None)
}

/// Names the limit on output that the run has passed, if any.
fn excess(ran: &Ran, options: &Options, out: Option<&Path>) -> Option<String> {
    let files = out.into_iter().flat_map(WalkDir::new).flatten().filter(|found| found.file_type().is_file());
    let size = ran.stdout.size
        + ran.stderr.size
        + files.filter_map(|it| it.metadata().ok()).map(|it| it.len()).sum::<u64>();
    let is_parsed = options.table.is_some() || options.reduce.is_some();
    let limit = if is_parsed && ran.stdout.size > Options::MAX_PARSED_BYTES {
        Options::MAX_PARSED_BYTES
    } else {
        options.max_output_bytes
    };
    (size > limit).then(|| format!("passed its output limit of {limit} bytes"))
}

/// Each that dies leaves its own children to this process, until there are none.
fn end_descendants() {
    while let Ok(reaped) = wait(WaitOptions::NOHANG) {
        if reaped.is_none() {
            let threads = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
            let lists: String =
                threads.filter_map(|it| std::fs::read_to_string(it.path().join("children")).ok()).collect();
            let children = lists.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?));
            if children.filter(|child| kill_process(*child, Signal::KILL).is_ok()).count() == 0 {
                return;
            }
            _ = wait(WaitOptions::empty());
        }
    }
}
