//! The table with a row for each entry. Its rows wait on the collector's disk until the templates have their ids.

use std::fs::File;
use std::io::{BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::Note;
use super::catalogue::Index;
use super::format::{Entry, LEVEL, ROLES};
use super::varint::{self, Series};
use crate::analysis::Merger;
use crate::bytes::{Packed, text};
use crate::folder::Tables;
use crate::table::{Cell, Slice, Table, Type};
use crate::{Error, Result};

const ROWS_AT_ONCE: usize = 8 << 10;

/// A field of a header is cut after so many bytes.
const MAX_FIELD_BYTES: usize = 256;

pub static EVENTS: Table = Table {
    name: "events",
    columns: &[
        ("project", Type::Name),
        ("path", Type::Name),
        ("line", Type::Serial),
        ("template", Type::Integer),
        ("time", Type::Instant),
        ("level", Type::Name),
        ("thread", Type::Name),
        ("host", Type::Name),
        ("component", Type::Name),
    ],
    tally: "",
};

/// An entry, with the miner's ticket and the index of its header.
struct Row {
    line: u32,
    ticket: u32,
    header: u32,
    time: Option<i64>,
}

/// Writes or reads one row after another.
#[derive(Default)]
struct Coder {
    lines: Series,
    times: Series,
}

impl Coder {
    fn put(&mut self, out: &mut Vec<u8>, Row { line, ticket, header, time }: Row) {
        self.lines.put(out, line.into());
        varint::put(out, ticket.into());
        varint::put(out, u64::from(header) << 1 | u64::from(time.is_some()));
        if let Some(time) = time {
            self.times.put(out, time);
        }
    }

    fn take(&mut self, bytes: &mut &[u8]) -> Option<Row> {
        let (line, ticket, header) = (self.lines.take(bytes)?, varint::take(bytes)?, varint::take(bytes)?);
        let time = if header & 1 == 1 { Some(self.times.take(bytes)?) } else { None };
        Some(Row { line: line as u32, ticket: ticket as u32, header: (header >> 1) as u32, time })
    }
}

/// The entries of one task.
#[derive(Serialize, Deserialize)]
pub struct Events {
    task: u32,
    identities: Vec<u64>,
    /// For each ticket, its place among those.
    indices: Vec<u32>,
    headers: Vec<[String; ROLES.len()]>,
    #[serde(with = "serde_bytes")]
    rows: Vec<u8>,
}

#[derive(Default)]
pub struct Recorder {
    /// Each has a line for each role.
    headers: IndexSet<Box<[u8]>, RandomState>,
    header: Vec<u8>,
    rows: Vec<u8>,
    coder: Coder,
}

impl Recorder {
    pub fn add(&mut self, line: u32, ticket: u32, time: Option<i64>, entry: &Entry) {
        self.header.clear();
        for field in &entry.fields[..ROLES.len()] {
            // Copying nothing is slow, since `memcpy` may then touch an address that is not mapped.
            if !field.is_empty() {
                self.header.extend_from_slice(&field[..field.len().min(MAX_FIELD_BYTES)]);
            }
            self.header.push(b'\n');
        }
        let header = self.headers.get_index_of(&self.header[..]);
        let header = header.unwrap_or_else(|| self.headers.insert_full(self.header[..].into()).0) as u32;
        self.coder.put(&mut self.rows, Row { line, ticket, header, time });
    }

    /// `indices` has the place of each ticket among the `identities`.
    pub fn finish(self, task: u32, identities: &[u64], indices: &[u32]) -> Events {
        let fields = |header: &[u8]| {
            let mut fields = header.split(|byte| *byte == b'\n').map(text);
            std::array::from_fn(|at| {
                fields.next().map_or_default(|it| if at == LEVEL { it.to_uppercase() } else { it.into() })
            })
        };
        Events {
            task,
            identities: identities.into(),
            indices: indices.into(),
            headers: self.headers.iter().map(|it| fields(it)).collect(),
            rows: self.rows,
        }
    }
}

impl Events {
    fn write(&self, index: &Index, tables: &mut Tables) -> Result<()> {
        let ids: Vec<Cell> =
            self.identities.iter().map(|it| index.ids.get(it).map(|id| i64::from(*id)).into()).collect();
        let field = |at: usize| {
            self.headers.iter().map(|it| (!it[at].is_empty()).then_some(it[at].as_str()).into()).collect()
        };
        let fields: [Vec<Cell>; ROLES.len()] = std::array::from_fn(field);
        let (mut bytes, mut coder, mut rows) = (&self.rows[..], Coder::default(), Vec::new());
        let mut rest = std::iter::from_fn(|| coder.take(&mut bytes)).peekable();
        while let Some(start) = rest.peek().map(|first| first.line) {
            let position =
                index.position((self.task, start)).ok_or_else(|| Error::damaged("an event is in no file"))?;
            let further = |row: &Row| row.line.wrapping_sub(start);
            let of_piece = std::iter::from_fn(|| rest.next_if(|row| further(row) <= position.lines_after));
            rows.clear();
            rows.extend(of_piece.take(ROWS_AT_ONCE));
            let [project, path] = [&position.piece.project, &position.piece.path]
                .map(|text| Slice::picked(&[Cell::Text(text)], rows.iter().map(|_| 0)));
            let line = |row| position.line.map(|first| first + i64::from(further(row))).into();
            let lines = Slice::plain(rows.iter().map(line).collect());
            let template = |row: &Row| self.indices.get(row.ticket as usize).copied().unwrap_or(u32::MAX);
            let templates = Slice::picked(&ids, rows.iter().map(template));
            let times = Slice::plain(rows.iter().map(|row| row.time.into()).collect());
            let [level, thread, host, component] =
                fields.each_ref().map(|cells| Slice::picked(cells, rows.iter().map(|row| row.header)));
            let slices = [project, path, lines, templates, times, level, thread, host, component];
            tables.write_slices(&EVENTS, &slices)?;
        }
        Ok(())
    }
}

/// Runs on the collector.
pub struct Writer {
    path: PathBuf,
    /// The packed notes that have events, and the length of each.
    waiting: (File, Vec<usize>),
    remarks: Vec<String>,
}

impl Writer {
    pub fn new(scratch: &Path) -> Result<Self> {
        let path = scratch.join(EVENTS.name);
        Ok(Self { waiting: (crate::scratch::create(&path)?, Vec::new()), path, remarks: Vec::new() })
    }
}

impl Merger for Writer {
    fn add_note(&mut self, note: &Packed, tables: &mut Tables) -> Result<()> {
        let (file, lengths) = &mut self.waiting;
        match note.read()? {
            Note::Remark(remark) => self.remarks.push(remark),
            Note::Events(Packed(packed)) => {
                lengths.push(packed.len());
                file.write_all(&packed).map_err(Error::file(&self.path))?;
            }
            Note::Catalogue(index) => {
                file.rewind().map_err(Error::file(&self.path))?;
                let mut file = BufReader::new(file);
                for length in lengths.drain(..) {
                    let mut packed = vec![0; length];
                    file.read_exact(&mut packed).map_err(Error::file(&self.path))?;
                    Packed(packed.into()).read::<Events>()?.write(&index, tables)?;
                }
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>, _: &mut Tables) -> Result<Vec<String>> {
        Ok(self.remarks)
    }
}
