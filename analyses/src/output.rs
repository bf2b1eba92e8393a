//! What a task gives: rows, and parts for the next stage.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::bytes::{Packed, decode, encode, pack, unpack};
use crate::git::{Gap, ObjectId, Unreadable};
use crate::group::{Entry, Group};
use crate::recall::{Index, Recall};
use crate::table::{Batch, Cell, PROBLEMS, Table};
use crate::task::{ATTACHMENT, Host};
use crate::{Error, Result};

/// Files with more content than this are not held in memory.
const INLINE_BYTES: u64 = 1 << 20;

const MAX_INDEX_BYTES: usize = 64 << 20;

/// The version of the stored form of an [`Output`].
const FORMAT: u32 = 1;

/// Which share the task has that is made of some parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Address {
    /// That of their senders. Parts from the tasks of different shares do not meet.
    #[default]
    SameShare,
    NoShare,
    /// The one with their number.
    NumberedShare,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Output {
    format: u32,
    /// How many items failed.
    pub failed: u32,
    /// False if another try, or another copy of the input, may give more.
    pub cacheable: bool,
    /// The parts with one number and [`Address`] make up a task of the next stage.
    pub parts: Vec<(u32, ByteBuf)>,
    #[serde(default)]
    pub address: Address,
    /// For the result's folder of files.
    pub(crate) files: Group,
    /// Their contents, unless those are attached.
    pub(crate) data: ByteBuf,
    /// The contents were left in [`ATTACHMENT`].
    pub has_attachment: bool,
    /// Compressed batches, each with the name of its table.
    batches: Vec<(String, ByteBuf)>,
    /// A packed [`Index`], if it has items.
    #[serde(default)]
    index: ByteBuf,
    /// For the merger.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) notes: Vec<Packed>,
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

    pub(crate) fn index(&self) -> Result<Index> {
        unpack(&self.index, MAX_INDEX_BYTES)
    }

    pub fn batches(&self, table: &'static Table) -> impl Iterator<Item = Result<Batch>> {
        let ours = self.batches.iter().filter(|(name, _)| name == table.name);
        ours.map(|(_, bytes)| Batch::unpack(table, bytes))
    }
}

/// A row of `problems`.
#[derive(Default)]
pub struct Problem<'a> {
    /// Otherwise a documented rule skipped the item.
    failed: bool,
    reason: String,
    item: Option<&'a str>,
    project: Option<&'a str>,
    commit: Option<ObjectId>,
    path: Option<&'a [u8]>,
}

impl<'a> Problem<'a> {
    pub fn skipped(reason: impl ToString) -> Self {
        Self { reason: reason.to_string(), ..Self::default() }
    }

    pub fn failed(reason: impl ToString) -> Self {
        Self { failed: true, ..Self::skipped(reason) }
    }

    /// An empty path is none.
    pub fn at(self, commit: ObjectId, path: &'a [u8]) -> Self {
        self.within(Some(commit), Some(path).filter(|path| !path.is_empty()))
    }

    pub fn within(self, commit: Option<ObjectId>, path: Option<&'a [u8]>) -> Self {
        Self { commit, path, ..self }
    }

    /// Calls `take` with its row of `problems`.
    pub fn with_row<T>(&self, project: &str, commit: Option<&str>, take: impl FnOnce(&[Cell]) -> T) -> T {
        let (project, path) =
            (Some(project).filter(|project| !project.is_empty()), self.path.map(String::from_utf8_lossy));
        let item = [project, commit, path.as_deref()].into_iter().flatten().collect::<Vec<_>>().join(":");
        let kind = if self.failed { "failed" } else { "skipped" };
        let cells = [
            Some(self.item.unwrap_or(&item)),
            project,
            commit,
            path.as_deref(),
            Some(kind),
            Some(&self.reason),
        ];
        take(&cells.map(Cell::from))
    }

    /// In the place of the task's project.
    pub fn of(self, project: &'a str) -> Self {
        Self { project: Some(project), ..self }
    }

    /// In the place of a name made of project, commit and path.
    pub fn called(self, item: &'a str) -> Self {
        Self { item: Some(item), ..self }
    }
}

impl From<Unreadable> for Problem<'_> {
    fn from(cause: Unreadable) -> Self {
        Self { failed: !matches!(cause, Unreadable::TooLarge(..)), ..Self::skipped(cause) }
    }
}

impl From<(ObjectId, Gap)> for Problem<'_> {
    fn from((commit, gap): (ObjectId, Gap)) -> Self {
        let edge = "the edge of a shallow clone: the parent is absent. `git fetch --unshallow` brings it";
        if let Gap::Unreadable(cause) = gap { cause.into() } else { Self::skipped(edge) }.at(commit, b"")
    }
}

/// Takes what a running task finds.
pub struct Sink<'a> {
    pub project: &'a str,
    tables: &'a [String],
    output: Output,
    open: Vec<(&'static Table, Batch)>,
    items: u32,
    /// The process and scratch folder of a task that really runs.
    place: Option<(&'a dyn Host, &'a Path)>,
    attachment: Option<File>,
    index: Index,
    recall: Option<&'a Recall<'a>>,
}

impl<'a> Sink<'a> {
    pub(crate) fn new(project: &'a str, tables: &'a [String]) -> Self {
        let output = Output { format: FORMAT, ..Output::default() };
        Self {
            project,
            tables,
            output,
            open: Vec::new(),
            items: 0,
            place: None,
            attachment: None,
            index: Index::default(),
            recall: None,
        }
    }

    pub(crate) fn at(self, host: &'a dyn Host, scratch: &'a Path, recall: Option<&'a Recall<'a>>) -> Self {
        Self { place: Some((host, scratch)), recall, ..self }
    }

    /// Takes rows that may be dropped, or else adopted before any item.
    pub fn trial(&self) -> Self {
        Self { items: self.items, place: self.place, ..Self::new(self.project, self.tables) }
    }

    pub fn adopt(&mut self, mut trial: Self) {
        self.flush();
        trial.flush();
        self.index.add_counts(trial.index);
        self.output.batches.append(&mut trial.output.batches);
        (self.items, self.output.failed) = (trial.items, self.output.failed + trial.output.failed);
    }

    /// Has `work` give the rows of an item, unless an earlier task had one with this key. No other rows may
    /// follow a task's first item.
    pub fn item(&mut self, key: u64, work: impl FnOnce(&mut Self)) {
        self.index.begin(key);
        match self.recall.and_then(|recall| recall.rows(key)) {
            Some(rows) => rows.for_each(|(table, row)| self.row(table, row)),
            None => work(self),
        }
    }

    /// Announces work on an item. If that crashed before, it is reported, and this returns false.
    pub fn enter(&mut self, commit: ObjectId, path: &[u8]) -> bool {
        self.enter_at(|problem| problem.at(commit, path))
    }

    /// As [`Self::enter`], where `place` says which item it is.
    pub fn enter_at<'p>(&mut self, place: impl FnOnce(Problem<'static>) -> Problem<'p>) -> bool {
        self.items += 1;
        let reason = self.place.and_then(|(host, _)| host.enter(self.items));
        reason.map(|reason| self.problem(place(Problem::failed(reason)))).is_none()
    }

    /// Adds a file to the result's folder of files.
    pub fn file(&mut self, entry: Entry, content: impl Read) -> Result<()> {
        let (Output { files, data, .. }, size) = (&mut self.output, entry.size);
        files.push(entry);
        let path = self.place.map_or_default(|(_, scratch)| scratch.join(ATTACHMENT));
        if files.size() > INLINE_BYTES && self.attachment.is_none() {
            self.attachment
                .insert(crate::scratch::create(&path)?)
                .write_all(&std::mem::take(data))
                .map_err(Error::file(&path))?;
        }
        let copied = match &mut self.attachment {
            Some(file) => io::copy(&mut content.take(size), file),
            None => io::copy(&mut content.take(size), &mut **data),
        };
        if copied.map_err(Error::file(&path))? == size { Ok(()) } else { Err(Error::Changed(path)) }
    }

    pub fn file_count(&self) -> usize {
        self.output.files.files.len()
    }

    /// Holds for all of this task's parts.
    pub fn address_parts(&mut self, address: Address) {
        self.output.address = address;
    }

    /// Tells the merger something that has no shape of rows.
    pub fn note(&mut self, note: &impl Serialize) {
        self.output.notes.push(Packed::dense(note));
    }

    /// Sends `part` to the task with this number in the next stage.
    pub fn send(&mut self, number: u32, part: &impl Serialize) {
        self.output.parts.push((number, pack(part).into()));
    }

    /// As [`Self::send`], without trying to make the part small.
    pub fn send_dense(&mut self, number: u32, part: &impl Serialize) {
        self.output.parts.push((number, crate::bytes::pack_dense(part).into()));
    }

    pub fn keeps(&self, table: &Table) -> bool {
        self.tables.iter().any(|name| name == table.name)
    }

    pub fn row(&mut self, table: &'static Table, cells: &[Cell]) {
        let index = self.open.iter().position(|open| std::ptr::eq(open.0, table)).unwrap_or_else(|| {
            self.open.push((table, Batch::new(table)));
            self.open.len() - 1
        });
        self.open[index].1.push(cells);
        self.index.count(table.name, 1);
        if self.open[index].1.is_full() {
            let (table, batch) = self.open.remove(index);
            self.store(table, &batch);
        }
    }

    pub fn problem(&mut self, problem: Problem) {
        self.output.failed += u32::from(problem.failed);
        let (project, commit) =
            (problem.project.unwrap_or(self.project), problem.commit.map(|id| id.to_string()));
        problem.with_row(project, commit.as_deref(), |row| self.row(&PROBLEMS, row));
    }

    /// Later rows go into other batches.
    pub fn flush(&mut self) {
        for (table, batch) in std::mem::take(&mut self.open) {
            self.store(table, &batch);
        }
    }

    /// `whole` says that all of the input could be read.
    pub(crate) fn finish(mut self, whole: bool) -> Output {
        self.flush();
        if !self.index.is_empty() {
            self.index.keep_tables(self.tables);
            self.output.index = pack(&self.index).into();
        }
        let has_attachment = self.attachment.is_some();
        Output {
            cacheable: whole && self.output.failed == 0 && !has_attachment,
            has_attachment,
            ..self.output
        }
    }

    fn store(&mut self, table: &Table, batch: &Batch) {
        if self.keeps(table) {
            self.output.batches.push((table.name.into(), batch.pack().into()));
        }
    }
}
