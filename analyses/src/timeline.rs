//! On the collector: puts rows that come file by file into the order of their commits, in bounded memory.
//!
//! The first column is the project, and the second the commit's number.

use std::collections::BTreeMap;
use std::path::Path;

use crate::Result;
use crate::analysis::Merger;
use crate::folder::Tables;
use crate::spool::Spool;
use crate::table::{Batch, Cell, Table};

/// The rows of so many commits are sorted in memory at a time.
const COMMITS: i64 = 512;

/// Follows each project from its oldest commit to its newest.
pub trait Follower {
    fn commit(&mut self, rows: &[&[Cell]], tables: &mut Tables) -> Result<()>;

    fn end_project(&mut self, project: &str, tables: &mut Tables) -> Result<()>;

    /// Gives lines for the closing summary.
    fn finish(&mut self, _: &mut Tables) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

pub struct Timeline<F> {
    follower: F,
    table: &'static Table,
    spool: Spool,
    /// Of one project, by the section of its commits.
    project: String,
    open: BTreeMap<i64, Batch>,
}

impl<F: Follower + 'static> Timeline<F> {
    pub fn boxed(follower: F, table: &'static Table, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        let spool = Spool::create(scratch.join(table.name), &())?;
        Ok(Some(Box::new(Self { follower, table, spool, project: String::new(), open: BTreeMap::new() })))
    }

    fn flush(&mut self) -> Result<()> {
        std::mem::take(&mut self.open)
            .iter()
            .try_for_each(|(section, batch)| self.spool.add_to(*section, self.table, batch))
    }
}

fn number(row: &[Cell]) -> i64 {
    row[1].number().unwrap_or_default()
}

impl<F: Follower + 'static> Merger for Timeline<F> {
    fn add(&mut self, table: &'static Table, batch: &Batch, _: &mut Tables) -> Result<()> {
        batch.for_each_row(|row| {
            if row[0].text() != Some(&self.project) {
                self.flush()?;
                self.project = row[0].text().unwrap_or_default().into();
            }
            let section = number(row) / COMMITS;
            let open = self.open.entry(section).or_insert_with(|| Batch::new(table));
            open.push(row);
            if open.is_full() {
                self.spool.add_to(section, table, &std::mem::replace(open, Batch::new(table)))?;
            }
            Ok(())
        })
    }

    fn end_projects(&mut self, tables: &mut Tables) -> Result<()> {
        self.flush()?;
        for project in self.spool.projects() {
            for section in self.spool.sections(project) {
                let batches: Vec<_> =
                    self.spool.batches(project, section, self.table).collect::<Result<_>>()?;
                let cells: Vec<_> = batches.iter().map(Batch::cells).collect();
                let mut rows: Vec<_> =
                    cells.iter().flat_map(|cells| cells.chunks(self.table.columns.len())).collect();
                rows.sort_by_key(|row| number(row));
                rows.chunk_by(|a, b| number(a) == number(b))
                    .try_for_each(|rows| self.follower.commit(rows, tables))?;
            }
            self.follower.end_project(project, tables)?;
        }
        self.spool.forget_projects();
        Ok(())
    }

    fn finish(mut self: Box<Self>, tables: &mut Tables) -> Result<Vec<String>> {
        self.follower.finish(tables)
    }
}
