//! CSV and JSON Lines.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufWriter, Write};

use super::{Cell, Slice, Table, Type, Writer};

const BUFFER_BYTES: usize = 256 << 10;

pub struct Csv {
    table: &'static Table,
    writer: csv::Writer<File>,
}

impl Csv {
    pub fn new(table: &'static Table, file: File) -> io::Result<Self> {
        let mut writer = csv::WriterBuilder::new().buffer_capacity(BUFFER_BYTES).from_writer(file);
        // A tool may have chosen the names.
        writer.write_record(table.columns.iter().map(|(name, _)| inert(name).into_owned()))?;
        Ok(Self { table, writer })
    }
}

impl Writer for Csv {
    fn write(&mut self, slices: &[Slice]) -> io::Result<()> {
        let spell = |(_, kind), cell: Cell, out: &mut Vec<u8>| match cell {
            Cell::Null => Ok(()),
            Cell::Text(text) => out.write_all(inert(text).as_bytes()),
            Cell::Number(number) => spell_number(kind, number, out),
        };
        for_each_row(self.table, slices, spell, |cells| Ok(self.writer.write_record(cells)?))
    }

    fn finish(self: Box<Self>) -> io::Result<File> {
        self.writer.into_inner().map_err(|error| error.into_error())
    }
}

/// With a quote before it, if a spreadsheet would run the text. Some trim it first.
pub fn inert(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

pub struct JsonLines {
    table: &'static Table,
    writer: BufWriter<File>,
}

impl JsonLines {
    pub fn new(table: &'static Table, file: File) -> Self {
        Self { table, writer: BufWriter::with_capacity(BUFFER_BYTES, file) }
    }
}

impl Writer for JsonLines {
    fn write(&mut self, slices: &[Slice]) -> io::Result<()> {
        let first = self.table.columns[0].0;
        let spell = |(name, kind): (&str, Type), cell: Cell, out: &mut Vec<u8>| {
            out.push(if name == first { b'{' } else { b',' });
            serde_json::to_writer(&mut *out, name)?;
            out.push(b':');
            match cell {
                Cell::Null => out.write_all(b"null"),
                Cell::Text(text) => Ok(serde_json::to_writer(out, text)?),
                Cell::Number(number) if matches!(kind, Type::Time | Type::Instant) => {
                    out.push(b'"');
                    spell_number(kind, number, out).and_then(|()| out.write_all(b"\""))
                }
                Cell::Number(number) => spell_number(kind, number, out),
            }
        };
        for_each_row(self.table, slices, spell, |cells| {
            cells.iter().try_for_each(|cell| self.writer.write_all(cell))?;
            self.writer.write_all(b"}\n")
        })
    }

    fn finish(self: Box<Self>) -> io::Result<File> {
        self.writer.into_inner().map_err(|error| error.into_error())
    }
}

fn spell_number(kind: Type, number: i64, out: &mut Vec<u8>) -> io::Result<()> {
    match kind {
        Type::Boolean => write!(out, "{}", number != 0),
        Type::Time => write!(out, "{}", jiff::Timestamp::from_second(number).map_err(io::Error::other)?),
        Type::Instant => {
            write!(out, "{}", jiff::Timestamp::from_microsecond(number).map_err(io::Error::other)?)
        }
        Type::Float => Ok(serde_json::to_writer(out, &Cell::Number(number).float())?),
        _ => Ok(serde_json::to_writer(out, &number)?),
    }
}

/// Calls `row` with the cells of each row. A value is spelt once for all rows that pick it.
fn for_each_row(
    table: &Table,
    slices: &[Slice],
    spell: impl Fn((&'static str, Type), Cell, &mut Vec<u8>) -> io::Result<()>,
    mut row: impl FnMut(&[&[u8]]) -> io::Result<()>,
) -> io::Result<()> {
    let (mut text, mut bounds) = (Vec::new(), Vec::new());
    for (slice, &column) in slices.iter().zip(table.columns) {
        let bounds = bounds.push_mut(vec![text.len()]);
        for &cell in &slice.cells {
            spell(column, cell, &mut text)?;
            bounds.push(text.len());
        }
    }
    let mut cells = Vec::new();
    (0..slices[0].picks.len()).try_for_each(|at| {
        let picks = slices.iter().map(|slice| slice.picks[at] as usize);
        cells.clear();
        cells.extend(picks.zip(&bounds).map(|(pick, bounds)| &text[bounds[pick]..bounds[pick + 1]]));
        row(&cells)
    })
}
