//! The files of a result that is being written.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Destination;
use crate::Result;
use crate::codedistillery::MESSAGES;
use crate::codedistillery::write::{self, Messages};
use crate::spool::Spool;
use crate::table::{Batch, Cell, Format, Slice, Table, Writer};

/// A table that is written a few rows at a time is gathered into batches first.
const SMALL_ROWS: usize = 16;

/// What a table holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tally {
    pub table: String,
    pub file: String,
    pub rows: usize,
    /// Rows for each value of the table's `tally` column.
    pub counts: BTreeMap<String, usize>,
}

struct Open {
    table: &'static Table,
    tally: Tally,
    writer: Box<dyn Writer>,
    gathered: Batch,
}

pub struct Tables<'a> {
    destination: &'a Destination,
    format: Format,
    /// Only CodeDistillery's format needs them.
    messages: Option<Messages>,
    open: Vec<Open>,
    /// Of every file so far.
    pub(super) names: Vec<String>,
}

impl<'a> Tables<'a> {
    pub(super) fn new(destination: &'a Destination, format: Format, scratch: &Path) -> Result<Self> {
        let spool =
            (format == Format::CodeDistillery).then(|| Spool::create(scratch.join(MESSAGES.name), &()));
        let messages = spool.transpose()?.map(|spool| Messages::new(spool.into()));
        Ok(Self { destination, format, messages, open: Vec::new(), names: Vec::new() })
    }

    pub fn open(&mut self, table: &'static Table) -> Result<()> {
        let messages = self.messages.clone().filter(|_| write::has_form_for(table));
        let format = if self.messages.is_some() && messages.is_none() { Format::Csv } else { self.format };
        let name = self.names.push_mut(format!("{}.{}", table.name, format.name())).clone();
        let writer = File::create(self.destination.draft().join(&name)).and_then(|file| match messages {
            Some(messages) => Ok(write::writer(table, file, messages)),
            None => format.writer(table, file),
        });
        self.open.push(Open {
            table,
            tally: Tally { table: table.name.into(), file: name, rows: 0, counts: BTreeMap::new() },
            writer: writer.map_err(|cause| self.destination.unwritable(cause))?,
            gathered: Batch::new(table),
        });
        Ok(())
    }

    /// Has no effect on a table that is not open.
    pub fn write(&mut self, table: &'static Table, batch: &Batch) -> Result<()> {
        if let Some(messages) = self.messages.as_ref().filter(|_| table.name == MESSAGES.name) {
            return messages.borrow_mut().add(table, batch);
        }
        if batch.rows() <= SMALL_ROWS {
            return batch.for_each_row(|row| self.write_row(table, row));
        }
        self.with(table, |open| open.flush().and_then(|()| open.write(&batch.slices())))
    }

    /// For a merger that has its rows column by column.
    pub fn write_slices(&mut self, table: &'static Table, slices: &[Slice]) -> Result<()> {
        self.with(table, |open| open.flush().and_then(|()| open.write(slices)))
    }

    pub fn write_row(&mut self, table: &'static Table, row: &[Cell]) -> Result<()> {
        self.with(table, |open| {
            open.gathered.push(row);
            if open.gathered.is_full() { open.flush() } else { Ok(()) }
        })
    }

    fn with(&mut self, table: &Table, write: impl FnOnce(&mut Open) -> std::io::Result<()>) -> Result<()> {
        let open = self.open.iter_mut().find(|open| open.table.name == table.name);
        open.map_or(Ok(()), write).map_err(|cause| self.destination.unwritable(cause))
    }

    /// Moves a file from the merger's scratch folder into the result.
    pub fn adopt(&mut self, path: &Path, name: &str) -> Result<()> {
        self.names.push(name.into());
        File::open(path)
            .and_then(|file| file.sync_all())
            .and_then(|()| fs::rename(path, self.destination.draft().join(name)))
            .map_err(|cause| self.destination.unwritable(cause))
    }

    pub(super) fn finish(&mut self) -> Result<Vec<Tally>> {
        let finish = |mut open: Open| {
            open.flush()?;
            open.writer.finish()?.sync_all().map(|()| open.tally)
        };
        self.open
            .drain(..)
            .map(finish)
            .collect::<Result<_, _>>()
            .map_err(|cause| self.destination.unwritable(cause))
    }
}

impl Open {
    fn write(&mut self, slices: &[Slice]) -> std::io::Result<()> {
        let (table, Tally { rows, counts, .. }) = (self.table, &mut self.tally);
        *rows += slices[0].picks.len();
        if let Some(Slice { cells, picks }) = table.position(table.tally).map(|index| &slices[index]) {
            for run in picks.chunk_by(|a, b| a == b) {
                let Cell::Text(value) = cells[run[0] as usize] else { continue };
                match counts.get_mut(value) {
                    Some(count) => *count += run.len(),
                    None => _ = counts.insert(value.into(), run.len()),
                }
            }
        }
        self.writer.write(slices)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        if self.gathered.rows() == 0 {
            return Ok(());
        }
        let gathered = std::mem::replace(&mut self.gathered, Batch::new(self.table));
        self.write(&gathered.slices())
    }
}
