//! `--table`: a tool's JSON Lines become a table, whose columns are known only when all have been seen.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use indexmap::IndexMap;
use serde_json::value::RawValue;

use super::items::Item;
use super::tool::Ran;
use crate::folder::Tables;
use crate::output::Sink;
use crate::scratch::LineFile;
use crate::table::{Batch, Cell, Table, Type};
use crate::{Error, Result};

/// The columns that come before the tool's own.
const ADDED: [(&str, Type); 3] = [("project", Type::Name), ("commit", Type::Name), ("item", Type::Name)];

/// Keys past so many go together into one column of JSON.
const MAX_COLUMNS: usize = 1_000;
const REST: &str = "other_keys";

/// From the workers to the collector. It is not written.
pub static LINES: Table =
    Table { name: "json_lines", columns: &[ADDED[0], ADDED[1], ADDED[2], ("line", Type::Text)], tally: "" };

type Object<'a> = IndexMap<String, &'a RawValue>;

fn without_bom(line: &[u8]) -> &[u8] {
    line.trim_prefix("\u{feff}".as_bytes()).trim_ascii()
}

/// Output that is not all JSON objects fails the item, and gives no row.
pub fn take(ran: &mut Ran, item: &Item, sink: &mut Sink) -> Result<()> {
    let mut is_json = true;
    ran.stdout.for_each_line(|line| {
        let line = without_bom(line);
        is_json = is_json && (line.is_empty() || serde_json::from_slice::<Object>(line).is_ok());
    })?;
    if !is_json {
        ran.failure = Some("its output is not one JSON object a line".into());
        return Ok(());
    }
    let (commit, project) =
        (item.commit().map(|id| id.to_string()), Some(&*item.project).filter(|it| !it.is_empty()));
    ran.stdout.is_used = true;
    ran.stdout.for_each_line(|line| {
        if let line @ [_, ..] = without_bom(line) {
            let line = String::from_utf8_lossy(line);
            sink.row(
                &LINES,
                &[project.into(), commit.as_deref().into(), Cell::Text(&item.name), Cell::Text(&line)],
            );
        }
    })
}

/// The narrowest type that holds a value exactly. Integers that a float holds too are told apart.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Null,
    Boolean,
    Small,
    Large,
    Float,
    Text,
}

impl Kind {
    fn of(value: &str) -> Self {
        match (value, value.parse::<i64>()) {
            ("null", _) => Self::Null,
            ("true" | "false", _) => Self::Boolean,
            (_, Ok(number)) if number.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => Self::Small,
            (_, Ok(_)) => Self::Large,
            _ if value.contains(['.', 'e', 'E']) && value.parse().is_ok_and(f64::is_finite) => Self::Float,
            _ => Self::Text,
        }
    }

    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Null, kind) | (kind, Self::Null) => kind,
            (Self::Small, kind @ (Self::Large | Self::Float))
            | (kind @ (Self::Large | Self::Float), Self::Small) => kind,
            _ if self == other => self,
            _ => Self::Text,
        }
    }
}

/// Keeps the lines on the disk until their columns are known.
pub struct JsonTable {
    name: String,
    lines: LineFile,
    columns: IndexMap<String, Kind>,
    has_rest: bool,
}

/// A line on the disk: the project, the commit, the item, and the tool's object.
type Spooled<'a> = (Option<String>, Option<String>, Option<String>, &'a RawValue);

impl JsonTable {
    pub fn new(name: &str, scratch: &Path) -> Result<Self> {
        let lines = LineFile::create(scratch.join("lines"))?;
        Ok(Self { name: name.into(), lines, columns: IndexMap::new(), has_rest: false })
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        batch.for_each_row(|row| {
            let line = row[3].text().unwrap_or_default();
            for (key, value) in serde_json::from_str::<Object>(line).map_err(Error::damaged)? {
                if self.columns.len() < MAX_COLUMNS || self.columns.contains_key(&key) {
                    let kind = self.columns.entry(key).or_insert(Kind::Null);
                    *kind = kind.and(Kind::of(value.get()));
                } else {
                    self.has_rest = true;
                }
            }
            let [project, commit, item] = [0, 1, 2].map(|at| serde_json::json!(row[at].text()));
            self.lines.write(format_args!("[{project},{commit},{item},{line}]"))
        })
    }

    pub fn finish(mut self, tables: &mut Tables) -> Result<()> {
        let table = self.table();
        tables.open(table)?;
        let path = self.lines.flush()?;
        for line in BufReader::new(File::open(path).map_err(Error::file(path))?).split(b'\n') {
            let line = line.map_err(Error::file(path))?;
            let (project, commit, item, object): Spooled =
                serde_json::from_slice(&line).map_err(Error::damaged)?;
            let mut object: Object = serde_json::from_str(object.get()).map_err(Error::damaged)?;
            let values: Vec<_> = self
                .columns
                .keys()
                .map(|key| object.swap_remove(key).map_or("null", RawValue::get))
                .collect();
            let texts: Vec<_> = values
                .iter()
                .map(|value| value.starts_with('"').then(|| serde_json::from_str::<String>(value).ok())?)
                .collect();
            let mut cells = [&project, &commit, &item].map(|text| Cell::from(text.as_deref())).to_vec();
            for ((kind, value), text) in self.columns.values().zip(&values).zip(&texts) {
                cells.push(match kind {
                    _ if *value == "null" => Cell::Null,
                    Kind::Boolean => (*value == "true").into(),
                    Kind::Small | Kind::Large => value.parse::<i64>().ok().into(),
                    Kind::Float => value.parse::<f64>().ok().into(),
                    Kind::Null | Kind::Text => Cell::Text(text.as_deref().unwrap_or(value)),
                });
            }
            let rest = (!object.is_empty()).then(|| serde_json::to_string(&object).ok()).flatten();
            cells.extend(self.has_rest.then(|| Cell::from(rest.as_deref())));
            tables.write_row(table, &cells)?;
        }
        Ok(())
    }

    /// It is made once in a process, and lasts as long.
    fn table(&self) -> &'static Table {
        let mut columns = ADDED.to_vec();
        let keys = self
            .columns
            .iter()
            .map(|(key, kind)| (key.as_str(), *kind))
            .chain(self.has_rest.then_some((REST, Kind::Text)));
        for (key, kind) in keys {
            let mut name = key.to_owned();
            // Some readers take no notice of a name's case.
            while name.is_empty() || columns.iter().any(|column| column.0.eq_ignore_ascii_case(&name)) {
                name.insert_str(0, "tool_");
            }
            let kind = match kind {
                Kind::Boolean => Type::Boolean,
                Kind::Small | Kind::Large => Type::Integer,
                Kind::Float => Type::Float,
                Kind::Null | Kind::Text => Type::Text,
            };
            columns.push((name.leak(), kind));
        }
        Box::leak(Box::new(Table { name: self.name.clone().leak(), columns: columns.leak(), tally: "" }))
    }
}
