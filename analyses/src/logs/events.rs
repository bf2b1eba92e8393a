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

/// Line and time count from the row before, which makes them short.
#[derive(Serialize, Deserialize)]
struct Row {
    line: u32,
    time: Option<i64>,
    template: u32,
    header: u32,
}

/// The entries of one task.
#[derive(Serialize, Deserialize)]
pub struct Events {
    task: u32,
    /// By a row's `template` and `header`.
    identities: Vec<u64>,
    headers: Vec<[String; ROLES.len()]>,
    rows: Vec<Row>,
}

#[derive(Default)]
pub struct Recorder {
    /// Each has a line for each role.
    headers: IndexSet<Box<[u8]>, RandomState>,
    header: Vec<u8>,
    rows: Vec<Row>,
    line: u32,
    time: i64,
}

impl Recorder {
    pub fn add(&mut self, line: u32, ticket: u32, time: Option<i64>, entry: &Entry) {
        self.header.clear();
        for field in &entry.fields[..ROLES.len()] {
            self.header.extend_from_slice(&field[..field.len().min(MAX_FIELD_BYTES)]);
            self.header.push(b'\n');
        }
        let header = self.headers.get_index_of(&self.header[..]);
        let header = header.unwrap_or_else(|| self.headers.insert_full(self.header[..].into()).0) as u32;
        let time = time.map(|time| time - std::mem::replace(&mut self.time, time));
        self.rows.push(Row {
            line: line - std::mem::replace(&mut self.line, line),
            time,
            template: ticket,
            header,
        });
    }

    /// `indices` has the place of each ticket among the `identities`.
    pub fn finish(mut self, task: u32, identities: &[u64], indices: &[u32]) -> Events {
        self.rows.iter_mut().for_each(|row| row.template = indices[row.template as usize]);
        let fields = |header: &[u8]| {
            let mut fields = header.split(|byte| *byte == b'\n').map(text);
            std::array::from_fn(|at| {
                fields
                    .next()
                    .map(|it| if at == LEVEL { it.to_uppercase() } else { it.into() })
                    .unwrap_or_default()
            })
        };
        Events {
            task,
            identities: identities.into(),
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
        let (mut rest, mut time) = (&self.rows[..], 0_i64);
        let mut line = 0_u32;
        while let Some(first) = rest.first() {
            let start = line.wrapping_add(first.line);
            let position =
                index.position((self.task, start)).ok_or_else(|| Error::damaged("an event is in no file"))?;
            let (mut lines, mut times) = (Vec::with_capacity(ROWS_AT_ONCE), Vec::with_capacity(ROWS_AT_ONCE));
            for row in rest.iter().take(ROWS_AT_ONCE) {
                let further = line.wrapping_add(row.line).wrapping_sub(start);
                if further > position.lines_after {
                    break;
                }
                (line, time) = (line.wrapping_add(row.line), time.wrapping_add(row.time.unwrap_or(0)));
                lines.push(position.line.map(|first| first + i64::from(further)).into());
                times.push(row.time.map(|_| time).into());
            }
            let rows;
            (rows, rest) = rest.split_at(lines.len());
            let same = |text| Slice::picked(&[Cell::Text(text)], rows.iter().map(|_| 0));
            let templates = Slice::picked(&ids, rows.iter().map(|row| row.template));
            let [level, thread, host, component] =
                fields.each_ref().map(|cells| Slice::picked(cells, rows.iter().map(|row| row.header)));
            let (project, path) = (same(&position.piece.project), same(&position.piece.path));
            tables.write_slices(
                &EVENTS,
                &[
                    project,
                    path,
                    Slice::plain(lines),
                    templates,
                    Slice::plain(times),
                    level,
                    thread,
                    host,
                    component,
                ],
            )?;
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
