//! The simulator's command line.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use anyhow::{Context, anyhow, ensure};
use clap::Parser;
use gleaner_simulator::{Scenario, simulate};

/// Runs Gleaner's cluster rules under a fake clock, network and disk.
#[derive(Parser)]
enum Command {
    /// Draw a cluster and its faults from each seed, and check the rules
    Seeds {
        /// The first seed
        first: u64,
        /// How many seeds
        #[arg(default_value_t = 1)]
        count: u64,
    },
    /// Predict run time, wasted work and traffic for a scenario, such as those in configs/scenarios
    Scenario {
        file: PathBuf,
        #[arg(long, default_value_t = 0)]
        seed: u64,
    },
}

/// A reader that has gone, such as `head`, is no reason to panic.
macro_rules! println {
    ($($words:tt)*) => { _ = std::io::Write::write_all(&mut std::io::stdout(), (format!($($words)*) + "\n").as_bytes()) };
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Seeds { first, count } => seeds(first, count),
        Command::Scenario { file, seed } => {
            let text = std::fs::read_to_string(&file).with_context(|| file.display().to_string())?;
            let scenario: Scenario = toml::from_str(&text).with_context(|| file.display().to_string())?;
            scenario.check().map_err(|fault| anyhow!("{}: {fault}", file.display()))?;
            let report = simulate(&scenario, seed).map_err(|fault| anyhow!("seed {seed}: {fault}"))?;
            let capacity: f64 =
                scenario.machines.iter().map(|it| it.count as f64 * f64::from(it.workers) * it.speed).sum();
            (0..).zip(&report.job_seconds).for_each(|(job, seconds)| println!("job {job}: {seconds:.2} s"));
            println!("ideal, were all machines up throughout: {:.2} s", report.needed_seconds / capacity);
            let wasted = (report.busy_seconds - report.needed_seconds).max(0.0);
            println!("work: {:.1} s needed, {wasted:.1} s wasted", report.needed_seconds);
            let (mean, most) = (report.mean_bytes_per_second / 1e3, report.most_bytes_per_second / 1e3);
            println!("control traffic sent: {mean:.1} KB/s a node, {most:.1} KB/s at the busiest");
            println!("state: {} ranges and leases at most", report.largest_state);
            Ok(())
        }
    }
}

fn seeds(first: u64, count: u64) -> anyhow::Result<()> {
    let (next, failed) = (AtomicU64::new(0), AtomicU64::new(0));
    let work = || {
        let steps =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|step| *step < count);
        for seed in steps.map(|step| first.wrapping_add(step)) {
            let run = std::panic::catch_unwind(|| simulate(&Scenario::draw(seed), seed));
            if let Err(fault) = run.unwrap_or_else(|_| Err("a panic".into())) {
                println!("seed {seed}: {fault}. Replay: gleaner-simulator seeds {seed}");
                failed.fetch_add(1, Ordering::Relaxed);
            }
        }
    };
    let cores = std::thread::available_parallelism()?.get();
    std::thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
    let failed = failed.into_inner();
    ensure!(failed == 0, "{failed} of {count} seeds failed");
    println!("{count} seeds passed");
    Ok(())
}
