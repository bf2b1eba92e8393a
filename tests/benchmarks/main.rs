//! Times the release binary beside its yardsticks: `cargo bench --bench benchmarks -- changes REPOSITORY`.

mod changes;
mod measure;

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
    /// `changes` against `git log -p`, on one core, on two and on a cluster
    Changes {
        /// An absolute path
        repository: PathBuf,
        /// The extension of the files that git is to compare
        #[arg(long, default_value = "java")]
        extension: String,
    },
}

fn main() {
    let Arguments { benchmark, runs, .. } = Arguments::parse();
    match benchmark {
        Some(Benchmark::Changes { repository, extension }) => changes::run(&repository, &extension, runs),
        None => println!("Name a benchmark; `-- --help` lists them."),
    }
}

fn lab() -> Lab {
    Lab::new(env!("CARGO_BIN_EXE_gleaner"))
}
