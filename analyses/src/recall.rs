//! Lets a task take rows from the output of an earlier one that had some of the same items.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::output::Output;
use crate::table::{Batch, Cell, Table};

/// Which rows of an output belong to which of its items.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Index {
    /// Each tells an item from all that would give other rows.
    keys: Vec<u64>,
    /// For each table: its name, how many rows it has, and how many it had as each item began.
    tables: Vec<(String, u32, Vec<u32>)>,
}

impl Index {
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The rows from here on are this item's.
    pub fn begin(&mut self, key: u64) {
        self.keys.push(key);
        self.tables.iter_mut().for_each(|(_, rows, starts)| starts.push(*rows));
    }

    pub fn count(&mut self, table: &str, rows: u32) {
        match self.tables.iter_mut().find(|known| known.0 == table) {
            Some(known) => known.1 += rows,
            None => self.tables.push((table.into(), rows, vec![0; self.keys.len()])),
        }
    }

    pub fn add_counts(&mut self, other: Self) {
        other.tables.into_iter().for_each(|(table, rows, _)| self.count(&table, rows));
    }

    pub fn keep_tables(&mut self, names: &[String]) {
        self.tables.retain(|table| names.contains(&table.0));
    }
}

/// An earlier output, unpacked.
pub struct Earlier {
    index: Index,
    tables: Vec<(&'static Table, Vec<Batch>)>,
}

pub struct Recall<'a> {
    items: HashMap<u64, usize>,
    /// Each with its rows one after the other, and the row at which each item starts.
    tables: Vec<(&'static Table, Vec<Cell<'a>>, &'a [u32])>,
}

impl Earlier {
    /// `known` has every table that it may have.
    pub fn new(bytes: &[u8], known: &[&'static Table]) -> Result<Self> {
        let output = Output::decode(bytes)?;
        let index = output.index()?;
        let tables =
            index.tables.iter().filter_map(|(name, ..)| known.iter().find(|table| table.name == name));
        let tables = tables.map(|&table| Ok((table, output.batches(table).collect::<Result<_>>()?)));
        Ok(Self { tables: tables.collect::<Result<_>>()?, index })
    }

    pub fn recall(&self) -> Recall<'_> {
        let tables = self.tables.iter().zip(&self.index.tables).map(|((table, batches), (.., starts))| {
            (*table, batches.iter().flat_map(Batch::cells).collect(), &starts[..])
        });
        Recall { items: self.index.keys.iter().copied().zip(0..).collect(), tables: tables.collect() }
    }
}

impl<'a> Recall<'a> {
    /// The rows of an item, if the earlier task had it.
    pub fn rows(&self, key: u64) -> Option<impl Iterator<Item = (&'static Table, &[Cell<'a>])>> {
        let item = *self.items.get(&key)?;
        Some(self.tables.iter().flat_map(move |(table, cells, starts)| {
            let width = table.columns.len();
            let place = |item| starts.get(item).map_or(cells.len(), |&row: &u32| row as usize * width);
            cells[place(item)..place(item + 1)].chunks(width).map(|row| (*table, row))
        }))
    }
}
