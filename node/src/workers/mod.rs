//! Tasks run in worker processes, so that a crash in a parser costs no more than an item, and so that
//! they can be walled in and frozen. A worker serves one job.

pub mod main;
pub mod pool;
mod process;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use gleaner_analyses::output::{Address, Output};
use gleaner_analyses::task::{Site, Task};
use serde::{Deserialize, Serialize};

use crate::os::sandbox::Walls;
use crate::outcome::Outcome;

/// How a job's workers are set up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    /// It takes only the cycles that nobody else wants.
    pub is_polite: bool,
    /// The job was submitted at this machine, so it runs while someone types.
    pub is_own: bool,
    pub runs_tools: bool,
    pub walls: Option<Walls>,
    /// With this, it has no other environment than a plain one with this `PATH`.
    pub search_path: Option<OsString>,
    /// The most private memory for a worker, or for a tool and its children. Mapped inputs do not count.
    pub memory_mib: u64,
    pub cpus: Option<u32>,
}

/// The first thing that a worker is told. It answers with why it cannot be so, if it cannot.
#[derive(Serialize, Deserialize)]
struct Setup {
    terms: Terms,
    inputs: PathBuf,
    scratch: PathBuf,
    /// How many were started before it.
    turn: u32,
}

#[derive(Serialize, Deserialize)]
enum Command<O = Order> {
    Run(O),
    /// Stop the running tool, and report this reason. It may come late.
    Halt(String),
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub task: Task,
    pub site: Site,
    /// Report each item before work on it starts. This is for a task that has crashed.
    pub trace: bool,
    /// The items to report as failed without touching them, each with the reason.
    pub blamed: BTreeMap<u32, String>,
}

/// From a worker to the node.
#[derive(Serialize, Deserialize)]
enum Report {
    Entering(u32),
    Finished(Finished),
}

#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub outcome: Outcome,
    pub is_cacheable: bool,
    pub address: Address,
    pub has_attachment: bool,
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let Output { cacheable: is_cacheable, address, has_attachment, .. } = output;
        Self { outcome: Outcome::new(output), is_cacheable, address, has_attachment }
    }
}
