//! Times the release binary beside its yardsticks: `cargo bench --bench benchmarks -- changes REPOSITORY`.

mod all;
mod changes;
mod clones;
mod corpora;
mod edits;
mod exec;
mod faults;
mod guest;
mod history;
mod logs;
mod measure;
mod missed;
mod network;

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use gleaner_tests::Lab;

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    benchmark: Option<Benchmark>,
    /// Each figure is the median of so many runs, taken in turn with those it is compared to
    #[arg(long, global = true, default_value_t = 5)]
    runs: usize,
    /// Cargo passes it
    #[arg(long, global = true, hide = true)]
    bench: bool,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Every analysis beside its peer, on three sizes of input and through every interface
    All(all::All),
    /// `changes` against `git log -p`, on one core, on two and on a cluster
    Changes {
        /// An absolute path
        repository: PathBuf,
        /// The extension of the files that git is to compare
        #[arg(long, default_value = "java")]
        extension: String,
    },
    /// `changes` against `git log -p` on one core, for each of several histories
    Languages {
        /// With the extensions of its language, as /PATH:EXT,EXT
        #[arg(required = true)]
        histories: Vec<String>,
    },
    /// `commits`, `loc`, `entities`, `cochange` and `network` on one core, against git, tokei and lizard
    History {
        /// An absolute path
        repository: PathBuf,
        /// The extension of the files whose entities count
        #[arg(long, default_value = "java")]
        extension: String,
        /// A Python that has the package `lizard`
        #[arg(long)]
        python: Option<PathBuf>,
    },
    /// The memory of each analysis on a generated history
    Long {
        #[arg(default_value_t = 100_000)]
        commits: usize,
    },
    /// A thousand small repositories against one with as many commits
    Many {
        /// In each
        #[arg(default_value_t = 20)]
        commits: usize,
    },
    /// `aggregate` on 3.2 million raw records, against DuckDB
    Aggregate {
        /// An absolute path; its changes are repeated
        repository: PathBuf,
        /// A Python that has the package `duckdb`
        #[arg(long)]
        python: PathBuf,
    },
    /// How many known edits of a repository's files give exactly their rows
    Edits {
        /// An absolute path
        repository: PathBuf,
        #[arg(long, default_value = "java")]
        extension: String,
    },
    /// The modified files of a history that have neither a change nor a problem
    Missed {
        /// An absolute path
        repository: PathBuf,
        #[arg(long, default_value = "java")]
        extension: String,
    },
    /// `clones` against SIM on one core, and on a cluster
    Clones {
        /// An absolute path
        folder: PathBuf,
        #[arg(long, default_value = "java", value_parser = ["java", "c"])]
        extension: String,
    },
    /// How many edited copies of a folder's functions `clones` finds
    Copies {
        /// An absolute path
        folder: PathBuf,
        #[arg(long, default_value = "java", value_parser = ["java", "c"])]
        extension: String,
    },
    /// `logs` against drain3 on one core, in lines a second
    Logs {
        /// An absolute path [default: 500 MB of a generated load test]
        log: Option<PathBuf>,
        /// A Python that has the package `drain3`
        #[arg(long)]
        python: PathBuf,
    },
    /// `logs` on one generated file: one core, two, and four nodes
    HugeLog {
        #[arg(default_value_t = 10.0)]
        gigabytes: f64,
    },
    /// Tiny tasks against xargs and HyperQueue; even and skewed tasks on ten nodes
    Exec {
        /// A Python that has the package `hyperqueue`
        #[arg(long)]
        python: Option<PathBuf>,
    },
    /// A very long list on two workers
    Million {
        #[arg(default_value_t = 1_000_000)]
        items: usize,
    },
    /// How much the submitter sends of an input that ten nodes need
    Spread {
        #[arg(default_value_t = 1_000)]
        megabytes: usize,
    },
    /// An hour of `changes` on ten simulated machines, with the times and sizes of one real run
    Scaling {
        /// An absolute path
        repository: PathBuf,
    },
    /// Ten nodes of which some are lost, and fifty nodes
    Faults,
    /// Jobs one after another, while nodes are killed and started
    Soak {
        #[arg(default_value_t = 20)]
        minutes: u64,
    },
    /// An idle node's cost, and how quickly a working one gives way
    Guest,
}

fn main() {
    let Arguments { benchmark, runs, .. } = Arguments::parse();
    match benchmark {
        Some(Benchmark::All(all)) => all.run(runs),
        Some(Benchmark::Changes { repository, extension }) => changes::run(&repository, &extension, runs),
        Some(Benchmark::Languages { histories }) => changes::languages(&histories, runs),
        Some(Benchmark::History { repository, extension, python }) => {
            history::run(&repository, &extension, python.as_deref(), runs)
        }
        Some(Benchmark::Long { commits }) => history::long(commits),
        Some(Benchmark::Many { commits }) => corpora::many(commits, runs),
        Some(Benchmark::Aggregate { repository, python }) => corpora::aggregate(&repository, &python, runs),
        Some(Benchmark::Edits { repository, extension }) => edits::run(&repository, &extension),
        Some(Benchmark::Missed { repository, extension }) => missed::run(&repository, &extension),
        Some(Benchmark::Clones { folder, extension }) => clones::run(&folder, &extension, runs),
        Some(Benchmark::Copies { folder, extension }) => clones::recall(&folder, &extension),
        Some(Benchmark::Logs { log, python }) => logs::against_drain(log.as_deref(), &python, runs),
        Some(Benchmark::HugeLog { gigabytes }) => logs::huge(gigabytes, runs),
        Some(Benchmark::Exec { python }) => exec::run(python.as_deref(), runs),
        Some(Benchmark::Million { items }) => exec::million(items),
        Some(Benchmark::Spread { megabytes }) => network::spread(megabytes),
        Some(Benchmark::Scaling { repository }) => network::scaling(&repository, runs),
        Some(Benchmark::Faults) => faults::run(runs),
        Some(Benchmark::Soak { minutes }) => faults::soak(minutes),
        Some(Benchmark::Guest) => guest::run(runs),
        None => println!("Name a benchmark; `-- --help` lists them."),
    }
}

fn lab() -> Lab {
    Lab::new(env!("CARGO_BIN_EXE_gleaner"))
}
