//! What a task gives: rows, and parts for the next stage.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::bytes::{decode, encode, pack};
use crate::git::{ObjectId, Unreadable};
use crate::table::{Batch, Cell, PROBLEMS, Table};
use crate::task::Task;
use crate::{Error, Result};

/// The version of the stored form of an [`Output`].
const FORMAT: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Output {
    format: u32,
    /// How many items failed.
    pub failed: u32,
    /// False if another try, or another copy of the input, may give more.
    pub cacheable: bool,
    /// The parts of one input that have one number make up a task of the next stage.
    pub parts: Vec<(u32, ByteBuf)>,
    /// Compressed batches, each with the name of its table.
    batches: Vec<(String, ByteBuf)>,
}

impl Output {
    pub fn encode(&self) -> Vec<u8> {
        encode(self)
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        match decode::<Self>(bytes)? {
            output if output.format == FORMAT => Ok(output),
            output => Err(Error::damaged(format!(
                "format {} is newer than this Gleaner. Upgrade it",
                output.format
            ))),
        }
    }

    pub fn batches(&self, table: &'static Table) -> impl Iterator<Item = Result<Batch>> {
        let ours = self.batches.iter().filter(|(name, _)| name == table.name);
        ours.map(|(_, bytes)| Batch::unpack(table, bytes))
    }
}

/// A row of `problems`.
pub struct Problem<'a> {
    /// Otherwise a documented rule skipped the item.
    failed: bool,
    reason: String,
    commit: Option<ObjectId>,
    path: Option<&'a [u8]>,
}

impl<'a> Problem<'a> {
    pub fn skipped(reason: impl ToString) -> Self {
        Self { failed: false, reason: reason.to_string(), commit: None, path: None }
    }

    pub fn failed(reason: impl ToString) -> Self {
        Self { failed: true, ..Self::skipped(reason) }
    }

    /// An empty path is none.
    pub fn at(self, commit: ObjectId, path: &'a [u8]) -> Self {
        Self { commit: Some(commit), path: Some(path).filter(|path| !path.is_empty()), ..self }
    }
}

impl From<Unreadable> for Problem<'_> {
    fn from(cause: Unreadable) -> Self {
        Self { failed: !matches!(cause, Unreadable::TooLarge(_)), ..Self::skipped(cause) }
    }
}

/// Takes what a running task finds.
pub struct Sink<'a> {
    task: &'a Task,
    output: Output,
    open: Vec<(&'static Table, Batch)>,
    items: u32,
    enter: Box<dyn FnMut(u32) -> Option<String> + 'a>,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(task: &'a Task, enter: Box<dyn FnMut(u32) -> Option<String> + 'a>) -> Self {
        let output =
            Output { format: FORMAT, failed: 0, cacheable: true, parts: Vec::new(), batches: Vec::new() };
        Self { task, output, open: Vec::new(), items: 0, enter }
    }

    /// Announces work on an item. If that crashed before, it is reported, and this returns false.
    pub fn enter(&mut self, commit: ObjectId, path: &[u8]) -> bool {
        self.items += 1;
        let reason = (self.enter)(self.items);
        reason.map(|reason| self.problem(Problem::failed(reason).at(commit, path))).is_none()
    }

    /// Sends `part` to the task with this number in the next stage.
    pub fn send(&mut self, number: u32, part: &impl Serialize) {
        self.output.parts.push((number, pack(part).into()));
    }

    pub fn keeps(&self, table: &Table) -> bool {
        self.task.tables.iter().any(|name| name == table.name)
    }

    pub fn row(&mut self, table: &'static Table, cells: &[Cell]) {
        let index = self.open.iter().position(|open| std::ptr::eq(open.0, table)).unwrap_or_else(|| {
            self.open.push((table, Batch::new(table)));
            self.open.len() - 1
        });
        self.open[index].1.push(cells);
        if self.open[index].1.is_full() {
            let (table, batch) = self.open.remove(index);
            self.store(table, &batch);
        }
    }

    pub fn problem(&mut self, problem: Problem) {
        self.output.failed += u32::from(problem.failed);
        let project = self.task.project.as_str();
        let commit = problem.commit.map(|id| id.to_string());
        let path = problem.path.map(String::from_utf8_lossy);
        let item = [Some(project), commit.as_deref(), path.as_deref()]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(":");
        let kind = if problem.failed { "failed" } else { "skipped" };
        let cells = [
            Some(&*item),
            Some(project),
            commit.as_deref(),
            path.as_deref(),
            Some(kind),
            Some(&problem.reason),
        ];
        self.row(&PROBLEMS, &cells.map(Cell::from));
    }

    /// `whole` says that all of the input could be read.
    pub(crate) fn finish(mut self, whole: bool) -> Output {
        for (table, batch) in std::mem::take(&mut self.open) {
            self.store(table, &batch);
        }
        Output { cacheable: whole && self.output.failed == 0, ..self.output }
    }

    fn store(&mut self, table: &Table, batch: &Batch) {
        if self.keeps(table) {
            self.output.batches.push((table.name.into(), batch.pack().into()));
        }
    }
}
