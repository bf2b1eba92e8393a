//! Takes a node's deliveries into a result folder.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;

use anyhow::{Context, Result};
use gleaner_analyses::folder::{Findings, Folder, Provenance};
use gleaner_analyses::output::Output;
use gleaner_protocol::Indices;

use crate::channel;
use crate::outcome::Outcome;

pub struct Intake<'a> {
    folder: Folder<'a>,
    pub provenance: Provenance,
    /// The outcomes that came ahead of their turn, and where each is in that file.
    aside: Option<File>,
    places: BTreeMap<u32, u64>,
}

impl<'a> Intake<'a> {
    pub fn new(folder: Folder<'a>, job: Option<String>) -> Self {
        Self {
            folder,
            provenance: Provenance { job, ..Provenance::default() },
            aside: None,
            places: BTreeMap::new(),
        }
    }

    fn attachment(&self, task: u32) -> PathBuf {
        self.folder.scratch().join(format!("attachment-{task}"))
    }

    fn unwritable(&self) -> String {
        format!("cannot write to {}", self.folder.scratch().display())
    }

    pub fn add_piece(&mut self, task: u32, offset: u64, bytes: &[u8]) -> Result<()> {
        let file = File::options().write(true).create(true).truncate(offset == 0).open(self.attachment(task));
        file.and_then(|file| file.write_all_at(bytes, offset)).with_context(|| self.unwritable())
    }

    pub fn add(&mut self, task: u32, outcome: Outcome) -> Result<()> {
        outcome.span().into_iter().for_each(|span| self.provenance.timeline.add(span));
        let attachment = outcome.attachment.map(|_| self.attachment(task));
        self.folder.add(&Output::decode(&outcome.rows)?, attachment.as_deref())?;
        attachment.map(fs::remove_file).transpose()?;
        self.provenance.tasks += 1;
        self.provenance.cached += usize::from(outcome.cached);
        *self.provenance.nodes.entry(outcome.node).or_default() += 1;
        Ok(())
    }

    pub fn put_aside(&mut self, task: u32, outcome: &Outcome) -> Result<()> {
        let mut write = || {
            let file = self.aside.take().map_or_else(|| tempfile::tempfile_in(self.folder.scratch()), Ok)?;
            let file = self.aside.insert(file);
            self.places.insert(task, file.seek(SeekFrom::End(0))?);
            channel::send(file, outcome)
        };
        write().with_context(|| self.unwritable())
    }

    pub fn recall(&mut self, tasks: &Indices) -> Result<()> {
        for task in tasks.iter() {
            let (file, place) = self
                .aside
                .as_mut()
                .zip(self.places.remove(&task))
                .context("the node recalled what it never sent")?;
            file.seek(SeekFrom::Start(place))?;
            let outcome = channel::receive(file)?;
            self.add(task, outcome)?;
        }
        Ok(())
    }

    pub fn end_wave(&mut self) -> Result<()> {
        Ok(self.folder.end_inputs()?)
    }

    pub fn finish(self, whole: bool) -> Result<(Findings, Provenance)> {
        let provenance = Provenance { partial: !whole, ..self.provenance };
        Ok((self.folder.finish(&provenance)?, provenance))
    }
}
