//! One task, and what an analysis must provide to run it.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::Result;
use crate::bytes::{encode, unpack};
use crate::git::Objects;
use crate::output::{Output, Problem, Sink};
use crate::spec::Options;
use crate::table::Table;

/// Tasks recurse as deeply as the source nests: run them on a thread with this much stack.
pub const STACK_BYTES: usize = 256 << 20;

const MAX_PART_BYTES: usize = 1 << 30;

pub trait Analysis {
    fn name(&self) -> &'static str;

    /// All but `problems`, which every analysis has.
    fn tables(&self) -> &'static [&'static Table];

    /// What each stage does, in words for a progress bar.
    fn stages(&self) -> &'static [&'static str];

    /// Must be a pure function of `task` and the objects: `self` may hold only caches.
    fn run(&mut self, task: &Task, objects: &Objects, sink: &mut Sink) -> Result<()>;
}

/// All that decides an output.
#[derive(Debug, Serialize, Deserialize)]
pub struct Task {
    pub options: Options,
    pub tables: Vec<String>,
    pub stage: u32,
    pub project: String,
    pub sha256: bool,
    /// What the last stage's tasks sent to this one, in their order.
    pub parts: Vec<ByteBuf>,
}

impl Task {
    pub fn parts<T: DeserializeOwned>(&self) -> impl Iterator<Item = Result<T>> {
        self.parts.iter().map(|part| unpack(part, MAX_PART_BYTES))
    }

    /// Equal for tasks that give equal outputs, in whatever job.
    pub fn cache_key(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new_derive_key("gleaner task cache");
        hasher.update(crate::ENGINE.as_bytes()).update(&encode(self)).finalize().into()
    }

    /// The output of a task that could not be run at all.
    pub fn failure(&self, reason: &str) -> Output {
        let mut sink = Sink::new(self, Box::new(|_| None));
        let stage = self.options.analysis().stages().get(self.stage as usize).copied().unwrap_or_default();
        sink.problem(Problem::failed(format!("a task ({stage}) failed as a whole: {reason}")));
        sink.finish(false)
    }
}

/// Runs tasks one after another, and keeps what may speed up the next.
#[derive(Default)]
pub struct Runner {
    analysis: Option<(Options, Box<dyn Analysis>)>,
    objects: Option<(PathBuf, Objects)>,
}

impl Runner {
    /// `enter` is told the number of each item before work on it starts, so that a crash can be
    /// traced to it. If it returns a reason, the item is reported as failed instead.
    pub fn run(&mut self, task: &Task, objects: &Path, enter: impl FnMut(u32) -> Option<String>) -> Output {
        let mut sink = Sink::new(task, Box::new(enter));
        match self.try_run(task, objects, &mut sink) {
            Ok(whole) => sink.finish(whole),
            Err(error) => task.failure(&error.to_string()),
        }
    }

    /// Returns whether every object that the task asked for was there.
    fn try_run(&mut self, task: &Task, folder: &Path, sink: &mut Sink) -> Result<bool> {
        self.analysis.take_if(|(options, _)| *options != task.options);
        let (_, analysis) =
            self.analysis.get_or_insert_with(|| (task.options.clone(), task.options.analysis()));
        let objects = match self.objects.take() {
            Some((known, objects)) if known == folder => objects,
            _ => Objects::open(folder, task.sha256)?,
        };
        let (_, objects) = self.objects.insert((folder.into(), objects));
        analysis.run(task, objects, sink)?;
        Ok(!objects.take_missed())
    }
}
