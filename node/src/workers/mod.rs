//! Tasks run in worker processes, so that a crash in a parser costs no more than an item.

pub mod main;
pub mod pool;
mod process;

use std::collections::BTreeMap;
use std::path::PathBuf;

use gleaner_analyses::task::Task;
use serde::{Deserialize, Serialize};

use crate::outcome::Outcome;

/// From the node to a worker.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub task: Task,
    /// The folder of the task's input.
    pub input: PathBuf,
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
    pub cacheable: bool,
}

impl Finished {
    fn failure(task: &Task, reason: &str) -> Self {
        Self { outcome: Outcome::new(task.failure(reason)), cacheable: false }
    }
}
