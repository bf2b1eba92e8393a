//! The files of a result that is being written.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::Path;

use super::Destination;
use crate::Result;
use crate::table::{Batch, Cell, Format, Table, Writer};

/// A table that is written a few rows at a time is gathered into batches first.
const SMALL_ROWS: usize = 16;

/// What a table holds.
pub struct Tally {
    pub table: &'static Table,
    pub rows: usize,
    /// Rows for each value of the table's `tally` column.
    pub counts: BTreeMap<String, usize>,
}

struct Open {
    tally: Tally,
    writer: Box<dyn Writer>,
    gathered: Batch,
}

pub struct Tables<'a> {
    destination: &'a Destination,
    format: Format,
    open: Vec<Open>,
    /// Of every file so far.
    pub(super) names: Vec<String>,
}

impl<'a> Tables<'a> {
    pub(super) fn new(destination: &'a Destination, format: Format) -> Self {
        Self { destination, format, open: Vec::new(), names: Vec::new() }
    }

    pub fn open(&mut self, table: &'static Table) -> Result<()> {
        let name = self.names.push_mut(format!("{}.{}", table.name, self.format.name()));
        let writer = File::create(self.destination.draft().join(name))
            .and_then(|file| self.format.writer(table, file));
        let writer = writer.map_err(|cause| self.destination.unwritable(cause))?;
        self.open.push(Open {
            tally: Tally { table, rows: 0, counts: BTreeMap::new() },
            writer,
            gathered: Batch::new(table),
        });
        Ok(())
    }

    /// Has no effect on a table that is not open.
    pub fn write(&mut self, table: &'static Table, batch: &Batch) -> Result<()> {
        if batch.rows() <= SMALL_ROWS {
            return batch.for_each_row(|row| self.write_row(table, row));
        }
        self.with(table, |open| open.flush().and_then(|()| open.write(batch)))
    }

    pub fn write_row(&mut self, table: &'static Table, row: &[Cell]) -> Result<()> {
        self.with(table, |open| {
            open.gathered.push(row);
            if open.gathered.is_full() { open.flush() } else { Ok(()) }
        })
    }

    fn with(&mut self, table: &Table, write: impl FnOnce(&mut Open) -> std::io::Result<()>) -> Result<()> {
        let open = self.open.iter_mut().find(|open| open.tally.table.name == table.name);
        open.map_or(Ok(()), write).map_err(|cause| self.destination.unwritable(cause))
    }

    /// Moves a file from the merger's scratch folder into the result.
    pub fn adopt(&mut self, path: &Path, name: &str) -> Result<()> {
        self.names.push(name.into());
        fs::rename(path, self.destination.draft().join(name))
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
    fn write(&mut self, batch: &Batch) -> std::io::Result<()> {
        let Tally { table, rows, counts } = &mut self.tally;
        *rows += batch.rows();
        for run in table.position(table.tally).into_iter().flat_map(|index| batch.columns()[index].runs()) {
            let (Cell::Text(value), rows) = run else { continue };
            match counts.get_mut(value) {
                Some(count) => *count += rows,
                None => _ = counts.insert(value.into(), rows),
            }
        }
        self.writer.write(batch)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        if self.gathered.rows() == 0 {
            return Ok(());
        }
        let gathered = std::mem::replace(&mut self.gathered, Batch::new(self.tally.table));
        self.write(&gathered)
    }
}
