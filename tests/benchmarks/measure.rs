//! Clocks and gauges.

use std::time::{Duration, Instant};

use gleaner_tests::Running;
use gleaner_tests::processes::{cpu_seconds, descendants, resident_mib};

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// Of all processes that this one has started, nodes too.
    pub cpu_seconds: f64,
    /// Of the same, together, if it was watched.
    pub mib: f64,
}

pub fn cost(work: impl FnOnce()) -> Cost {
    let (cpu, started) = (cpu_seconds(), Instant::now());
    work();
    Cost { seconds: started.elapsed().as_secs_f64(), cpu_seconds: cpu_seconds() - cpu, mib: f64::NAN }
}

pub fn cost_and_peak(work: impl FnOnce()) -> Cost {
    let (working, ended) = std::sync::mpsc::channel::<()>();
    let has_ended = move || ended.try_recv() == Err(std::sync::mpsc::TryRecvError::Disconnected);
    let watcher = std::thread::spawn(|| peak_until(has_ended, |each| each.iter().sum()));
    let cost = cost(work);
    drop(working);
    Cost { mib: watcher.join().unwrap(), ..cost }
}

/// Runs the contenders in turn, so that a change in the machine's speed hits all alike.
pub fn medians<const N: usize>(runs: usize, contenders: [&dyn Fn() -> Cost; N]) -> [Cost; N] {
    let rounds: Vec<_> = (0..runs).map(|_| contenders.map(|contender| contender())).collect();
    let median = |at: usize, figure: fn(Cost) -> f64| {
        let mut figures: Vec<_> = rounds.iter().map(|round| figure(round[at])).collect();
        figures.sort_by(f64::total_cmp);
        figures[runs / 2]
    };
    std::array::from_fn(|at| Cost {
        seconds: median(at, |it| it.seconds),
        cpu_seconds: median(at, |it| it.cpu_seconds),
        mib: median(at, |it| it.mib),
    })
}

/// The highest that `gauge` reads while the command runs. It is given each process's memory in MiB.
pub fn peak(mut command: Running, gauge: fn(Vec<f64>) -> f64) -> f64 {
    let peak = peak_until(|| command.has_ended(), gauge);
    command.wait().ok();
    peak
}

pub fn peak_until(mut has_ended: impl FnMut() -> bool, gauge: fn(Vec<f64>) -> f64) -> f64 {
    let (mut peak, started) = (0.0_f64, Instant::now());
    while !has_ended() {
        peak = peak.max(gauge(descendants(std::process::id()).into_iter().map(resident_mib).collect()));
        // Looking is costly, so a long run is looked at less often.
        std::thread::sleep((started.elapsed() / 500).max(Duration::from_millis(10)));
    }
    peak
}

pub fn report(what: &str, figure: f64, unit: &str, comparison: String) {
    println!("{what:44} {figure:9.2} {unit:4} {comparison}");
}
