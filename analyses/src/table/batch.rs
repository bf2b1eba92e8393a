//! Some rows of a table, column by column. Equal neighbours are kept once, as a run.

use serde::{Deserialize, Serialize};

use super::{Table, Type};
use crate::bytes::{pack, unpack};
use crate::{Error, Result};

/// A batch ends at this many rows or bytes of text. Parquet's bytes depend on where batches end.
const MAX_ROWS: u32 = 2_048;
const MAX_TEXT_BYTES: usize = 1 << 20;

/// Far above any batch that was cut as above, its last row included.
const MAX_UNPACKED_BYTES: usize = 512 << 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Null,
    Text(&'a str),
    /// An integer, a time, a boolean as 0 or 1, or the bits of a float.
    Number(i64),
}

impl<'a> From<&'a str> for Cell<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl From<i64> for Cell<'_> {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl<'a> Cell<'a> {
    pub fn text(self) -> Option<&'a str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn number(self) -> Option<i64> {
        if let Self::Number(number) = self { Some(number) } else { None }
    }

    pub fn float(self) -> Option<f64> {
        self.number().map(|bits| f64::from_bits(bits as u64))
    }
}

impl From<f64> for Cell<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number.to_bits() as i64)
    }
}

impl From<bool> for Cell<'_> {
    fn from(flag: bool) -> Self {
        Self::Number(flag.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Cell<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

#[derive(Serialize, Deserialize)]
pub struct Batch {
    rows: u32,
    columns: Vec<Column>,
}

#[derive(Serialize, Deserialize)]
pub struct Column {
    is_text: bool,
    /// For each run, how many rows it has.
    lengths: Vec<u32>,
    /// For each run, its number or the length of its text.
    values: Vec<Option<i64>>,
    text: String,
}

impl Batch {
    pub fn new(table: &Table) -> Self {
        let column = |&(_, kind): &(_, Type)| Column {
            is_text: matches!(kind, Type::Name | Type::Text),
            lengths: Vec::new(),
            values: Vec::new(),
            text: String::new(),
        };
        Self { rows: 0, columns: table.columns.iter().map(column).collect() }
    }

    pub fn rows(&self) -> usize {
        self.rows as usize
    }

    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn push(&mut self, cells: &[Cell]) {
        assert_eq!(cells.len(), self.columns.len());
        self.rows += 1;
        self.columns.iter_mut().zip(cells).for_each(|(column, &cell)| column.push(cell));
    }

    /// Row after row.
    pub fn cells(&self) -> Vec<Cell<'_>> {
        let width = self.columns.len();
        let mut cells = vec![Cell::Null; self.rows() * width];
        for (place, column) in self.columns.iter().enumerate() {
            let own = column.runs().flat_map(|(cell, rows)| std::iter::repeat_n(cell, rows));
            cells.iter_mut().skip(place).step_by(width).zip(own).for_each(|(place, cell)| *place = cell);
        }
        cells
    }

    pub fn for_each_row<E>(&self, take: impl FnMut(&[Cell]) -> Result<(), E>) -> Result<(), E> {
        super::for_each_row(&self.slices(), take)
    }

    pub fn is_full(&self) -> bool {
        self.rows >= MAX_ROWS
            || self.columns.iter().map(|column| column.text.len()).sum::<usize>() >= MAX_TEXT_BYTES
    }

    pub fn pack(&self) -> Vec<u8> {
        pack(self)
    }

    /// The bytes may come from a peer, so all that the writers rely on is checked.
    pub fn unpack(table: &Table, bytes: &[u8]) -> Result<Self> {
        let batch: Self = unpack(bytes, MAX_UNPACKED_BYTES)?;
        let kinds = |batch: &Self| batch.columns.iter().map(|column| column.is_text).collect::<Vec<_>>();
        let sound = batch.rows <= MAX_ROWS
            && kinds(&batch) == kinds(&Self::new(table))
            && batch
                .columns
                .iter()
                .all(|column| column.runs().map(|run| run.1).sum::<usize>() == batch.rows());
        sound
            .then_some(batch)
            .ok_or_else(|| Error::damaged(format!("rows do not fit the table {}", table.name)))
    }
}

impl Column {
    fn push(&mut self, cell: Cell) {
        let (value, text) = match cell {
            Cell::Null => (None, ""),
            Cell::Text(text) => (Some(text.len() as i64), text),
            Cell::Number(number) => (Some(number), ""),
        };
        debug_assert!(cell == Cell::Null || self.is_text == matches!(cell, Cell::Text(_)));
        match self.lengths.last_mut() {
            // Comparing empty texts is slow: `memcmp` then touches an address that is not mapped.
            Some(length)
                if self.values.last() == Some(&value) && (text.is_empty() || self.text.ends_with(text)) =>
            {
                *length += 1
            }
            _ => {
                self.lengths.push(1);
                self.values.push(value);
                self.text.push_str(text);
            }
        }
    }

    /// Each value, with the number of rows in a row that have it.
    pub fn runs(&self) -> impl Iterator<Item = (Cell<'_>, usize)> {
        let mut rest = self.text.as_str();
        self.values.iter().zip(&self.lengths).map_while(move |(&value, &length)| {
            let cell = match value {
                Some(bytes) if self.is_text => {
                    let text;
                    (text, rest) = rest.split_at_checked(usize::try_from(bytes).ok()?)?;
                    Cell::Text(text)
                }
                number => number.into(),
            };
            Some((cell, length as usize))
        })
    }
}
