//! What Linux tells of a process and its descendants.

use std::fs;

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process};

/// One that has ended already needs no signal.
pub fn signal(id: u32, signal: Signal) {
    _ = kill_process(Pid::from_raw(id as i32).unwrap(), signal);
}

/// The fields of `stat` from the third on.
fn stat(id: u32) -> Option<Vec<String>> {
    let text = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    Some(text.rsplit_once(") ")?.1.split(' ').map(String::from).collect())
}

pub fn is_alive(id: u32) -> bool {
    stat(id).is_some_and(|fields| fields[0] != "Z")
}

/// A process in `vfork` takes no signal, but cannot run while its child is stopped.
pub fn is_stopped(id: u32) -> bool {
    stat(id).is_some_and(|fields| {
        fields[0] == "T" || fields[0] == "D" && children(id).into_iter().any(is_stopped)
    })
}

/// The descendants whose command line has this word.
pub fn named(root: u32, word: &str) -> Vec<u32> {
    let has_word = |id: &u32| {
        fs::read_to_string(format!("/proc/{id}/cmdline"))
            .is_ok_and(|line| line.split('\0').any(|it| it == word))
    };
    descendants(root).into_iter().filter(has_word).collect()
}

pub fn children(id: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{id}/task")).into_iter().flatten().flatten();
    let lists: String =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok()).collect();
    lists.split_whitespace().map(|child| child.parse().unwrap()).collect()
}

pub fn descendants(id: u32) -> Vec<u32> {
    children(id).into_iter().flat_map(|child| [child].into_iter().chain(descendants(child))).collect()
}

/// What all descendants of this process have used so far, whether they live or have been waited for.
pub fn cpu_seconds() -> f64 {
    let ticks = |id, fields: std::ops::Range<usize>| {
        stat(id).map_or(0.0, |stat| stat[fields].iter().map(|field| field.parse::<f64>().unwrap()).sum())
    };
    let me = std::process::id();
    let all = ticks(me, 13..15) + descendants(me).into_iter().map(|id| ticks(id, 11..15)).sum::<f64>();
    all / rustix::param::clock_ticks_per_second() as f64
}

/// Resident memory without mapped packs. Pages that processes share count for each.
pub fn resident_mib(id: u32) -> f64 {
    let (mut kib, mut counts) = (0.0, true);
    for line in fs::read_to_string(format!("/proc/{id}/smaps")).unwrap_or_default().lines() {
        let mut words = line.split_whitespace();
        match words.next() {
            Some("Rss:") if counts => kib += words.next().unwrap().parse::<f64>().unwrap(),
            Some(range) if !range.ends_with(':') => {
                counts = !line.ends_with(".pack") && !line.ends_with(".idx")
            }
            _ => {}
        }
    }
    kib / 1024.0
}
