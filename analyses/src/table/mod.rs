//! Tables: their columns, their rows in memory, and the three file formats.

mod batch;
mod parquet;
mod slice;
mod text;

use std::fs::File;
use std::io;

pub use batch::{Batch, Cell};
pub use slice::{Slice, for_each_row};
pub use text::inert;

pub struct Table {
    pub name: &'static str,
    pub columns: &'static [(&'static str, Type)],
    /// The column whose values a summary counts.
    pub tally: &'static str,
}

impl Table {
    pub fn position(&self, column: &str) -> Option<usize> {
        self.columns.iter().position(|it| it.0 == column)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Type {
    /// Text that repeats, such as a path.
    Name,
    /// Text that seldom repeats.
    Text,
    Integer,
    /// An integer that mostly rises a little from row to row.
    Serial,
    Float,
    Boolean,
    /// Seconds since 1970, in UTC.
    Time,
    /// The same in microseconds.
    Instant,
}

/// The `N` columns of two lists.
pub const fn joined<const N: usize>(
    first: &[(&'static str, Type)],
    last: &[(&'static str, Type)],
) -> [(&'static str, Type); N] {
    let mut all = [("", Type::Text); N];
    let (start, end) = all.split_at_mut(first.len());
    start.copy_from_slice(first);
    end.copy_from_slice(last);
    all
}

pub static PROBLEMS: Table = Table {
    name: "problems",
    columns: &[
        ("item", Type::Text),
        ("project", Type::Name),
        ("commit", Type::Name),
        ("path", Type::Name),
        ("kind", Type::Name),
        ("reason", Type::Name),
    ],
    tally: "kind",
};

named_enum! {
    /// Its name is also the extension of its files.
    pub enum Format {
        Parquet = "parquet",
        Csv = "csv",
        JsonLines = "jsonl",
        /// For the two tables that it has a form for. The others are CSV.
        CodeDistillery = "codedistillery",
    }
}

pub trait Writer {
    fn write(&mut self, slices: &[Slice]) -> io::Result<()>;

    fn finish(self: Box<Self>) -> io::Result<File>;
}

impl Format {
    pub fn writer(self, table: &'static Table, file: File) -> io::Result<Box<dyn Writer>> {
        Ok(match self {
            Self::Parquet => Box::new(parquet::Parquet::new(table, file)?),
            Self::Csv | Self::CodeDistillery => Box::new(text::Csv::new(table, file)?),
            Self::JsonLines => Box::new(text::JsonLines::new(table, file)),
        })
    }
}
