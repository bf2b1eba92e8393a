//! Reads a result folder, in whichever format it was written.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type, TimestampMicrosecondType, TimestampMillisecondType};
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};
use gleaner_analyses::folder::{FORMAT, MANIFEST, Span};
use gleaner_analyses::group::inside;
use indexmap::IndexMap;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use serde::Deserialize;

/// A cell. The text formats do not say what is a time, nor CSV what is a number, so ask for what the column has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Text(&'a str),
    Integer(i64),
    Float(f64),
    Flag(bool),
    /// Microseconds since 1970.
    Time(i64),
}

impl<'a> Value<'a> {
    pub fn text(self) -> &'a str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn number(self) -> f64 {
        match self {
            Self::Integer(number) => number as f64,
            Self::Float(number) => number,
            other => other.text().parse().unwrap_or_default(),
        }
    }

    pub fn flag(self) -> bool {
        matches!(self, Self::Flag(true) | Self::Text("true"))
    }

    pub fn time(self) -> Option<i64> {
        if let Self::Time(micros) = self {
            Some(micros)
        } else {
            Some(self.text().parse::<jiff::Timestamp>().ok()?.as_microsecond())
        }
    }
}

impl std::fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Null => Ok(()),
            Self::Text(text) => text.fmt(out),
            Self::Integer(number) => number.fmt(out),
            Self::Float(number) => number.fmt(out),
            Self::Flag(flag) => flag.fmt(out),
            Self::Time(micros) => jiff::Timestamp::from_microsecond(micros).unwrap_or_default().fmt(out),
        }
    }
}

#[derive(Deserialize)]
pub struct Manifest {
    pub version: String,
    pub analysis: String,
    pub format: String,
    pub job: Option<String>,
    pub partial: bool,
    pub inputs: Vec<Input>,
    /// By table.
    pub rows: IndexMap<String, u64>,
    #[serde(default)]
    pub timeline: Vec<Span>,
}

#[derive(Deserialize)]
pub struct Input {
    pub project: String,
    pub source: String,
    pub commit: Option<String>,
    pub rev: Option<String>,
}

pub struct Results {
    folder: PathBuf,
    /// Where the clones of URLs are.
    pub(crate) clones: PathBuf,
    pub manifest: Manifest,
}

/// Takes a row, and says whether it wants more.
type Take<'t> = &'t mut dyn FnMut(&[Value]) -> bool;

impl Results {
    pub fn open(folder: &Path, clones: PathBuf) -> Result<Self> {
        let no_result = || format!("{} is no result folder. Give the folder that -o named", folder.display());
        let bytes = std::fs::read(folder.join(MANIFEST)).with_context(no_result)?;
        let damaged = || format!("{} is damaged", folder.join(MANIFEST).display());
        let manifest: serde_json::Value = serde_json::from_slice(&bytes).with_context(damaged)?;
        ensure!(manifest["program"] == "gleaner", no_result());
        ensure!(
            manifest["format_version"].as_u64() <= Some(FORMAT.into()),
            "{} is from a newer Gleaner. Upgrade this one",
            folder.display()
        );
        Ok(Self {
            folder: folder.into(),
            clones,
            manifest: serde_json::from_value(manifest).with_context(damaged)?,
        })
    }

    /// Whether the table has rows that can be read.
    pub fn has(&self, table: &str) -> bool {
        self.count(table) > 0 && !self.is_foreign(table)
    }

    pub(crate) fn count(&self, table: &str) -> u64 {
        self.manifest.rows.get(table).copied().unwrap_or(0)
    }

    /// Whether it is in CodeDistillery's format, which lacks most columns.
    fn is_foreign(&self, table: &str) -> bool {
        self.folder.join(format!("{table}.codedistillery")).exists()
    }

    fn with_file<T>(&self, table: &str, read: impl FnOnce(File, &str) -> Result<T>) -> Result<T> {
        ensure!(
            !self.is_foreign(table),
            "{table} is in CodeDistillery's format, which is plain text: use `head`"
        );
        let format = Some(&*self.manifest.format).filter(|it| *it != "codedistillery").unwrap_or("csv");
        let path = inside(&self.folder, format!("{table}.{format}").as_bytes())?;
        File::open(&path)
            .map_err(Into::into)
            .and_then(|file| read(file, format))
            .with_context(|| format!("cannot read {}", path.display()))
    }

    /// A table of JSON Lines that has no rows has no columns either.
    pub fn columns(&self, table: &str) -> Result<Vec<String>> {
        self.with_file(table, |file, format| {
            Ok(match format {
                "parquet" => ParquetRecordBatchReaderBuilder::try_new(file)?
                    .schema()
                    .fields()
                    .iter()
                    .map(|it| it.name().clone())
                    .collect(),
                "csv" => {
                    csv::Reader::from_reader(file).headers()?.iter().map(|name| exact(name).into()).collect()
                }
                _ => match BufReader::new(file).lines().next() {
                    Some(line) => serde_json::from_str::<IndexMap<String, serde::de::IgnoredAny>>(&line?)?
                        .into_keys()
                        .collect(),
                    None => Vec::new(),
                },
            })
        })
    }

    /// Gives these columns of each row, for as long as `take` wants more.
    pub fn read(&self, table: &str, columns: &[&str], take: Take) -> Result<()> {
        if self.count(table) == 0 {
            return Ok(());
        }
        let all = self.columns(table)?;
        let place = |name: &&str| {
            all.iter().position(|it| it == name).with_context(|| format!("{table} has no column {name}"))
        };
        let places = columns.iter().map(place).collect::<Result<Vec<_>>>()?;
        self.with_file(table, |file, format| match format {
            "parquet" => read_parquet(file, columns, places, take),
            "csv" => read_csv(file, &places, take),
            _ => read_json_lines(file, columns, take),
        })
    }

    /// Does nothing if there is no such table.
    pub(crate) fn each<const N: usize>(
        &self,
        table: &str,
        columns: [&str; N],
        mut take: impl FnMut([Value; N]),
    ) -> Result<()> {
        self.first(usize::MAX, table, columns, &mut take)
    }

    pub(crate) fn first<const N: usize>(
        &self,
        mut rows: usize,
        table: &str,
        columns: [&str; N],
        mut take: impl FnMut([Value; N]),
    ) -> Result<()> {
        let mut take = |row: &[Value]| {
            take(std::array::from_fn(|at| row[at]));
            rows -= 1;
            rows > 0
        };
        if self.has(table) { self.read(table, &columns, &mut take) } else { Ok(()) }
    }
}

fn read_parquet(file: File, columns: &[&str], places: Vec<usize>, take: Take) -> Result<()> {
    let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
    let mask = ProjectionMask::roots(builder.parquet_schema(), places);
    for batch in builder.with_projection(mask).build()? {
        let (batch, mut row) = (batch?, Vec::new());
        let columns = columns.iter().map(|name| values(&batch[name])).collect::<Result<Vec<_>>>()?;
        for at in 0..batch.num_rows() {
            row.clear();
            row.extend(columns.iter().map(|column| column[at]));
            if !take(&row) {
                return Ok(());
            }
        }
    }
    Ok(())
}

fn values<'a>(array: &'a ArrayRef) -> Result<Vec<Value<'a>>> {
    fn all<'a, T>(
        cells: impl IntoIterator<Item = Option<T>>,
        value: impl Fn(T) -> Value<'a>,
    ) -> Vec<Value<'a>> {
        cells.into_iter().map(|cell| cell.map_or(Value::Null, &value)).collect()
    }
    Ok(match array.data_type() {
        DataType::Utf8 => all(array.as_string::<i32>(), Value::Text),
        DataType::Int64 => all(array.as_primitive::<Int64Type>(), Value::Integer),
        DataType::Float64 => all(array.as_primitive::<Float64Type>(), Value::Float),
        DataType::Boolean => all(array.as_boolean(), Value::Flag),
        DataType::Timestamp(TimeUnit::Microsecond, _) => {
            all(array.as_primitive::<TimestampMicrosecondType>(), Value::Time)
        }
        DataType::Timestamp(TimeUnit::Millisecond, _) => {
            all(array.as_primitive::<TimestampMillisecondType>(), |millis| {
                Value::Time(millis.saturating_mul(1_000))
            })
        }
        other => bail!("Gleaner writes no column of the type {other}"),
    })
}

/// Without the apostrophe that keeps a spreadsheet from running it.
fn exact(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| gleaner_analyses::table::inert(rest) == cell).unwrap_or(cell)
}

fn read_csv(file: File, places: &[usize], take: Take) -> Result<()> {
    let (mut reader, mut record) = (csv::Reader::from_reader(file), csv::StringRecord::new());
    while reader.read_record(&mut record)? {
        let value = |&at: &usize| {
            record
                .get(at)
                .filter(|cell| !cell.is_empty())
                .map_or(Value::Null, |cell| Value::Text(exact(cell)))
        };
        if !take(&places.iter().map(value).collect::<Vec<_>>()) {
            break;
        }
    }
    Ok(())
}

fn read_json_lines(file: File, columns: &[&str], take: Take) -> Result<()> {
    use serde_json::Value as Json;
    for line in BufReader::new(file).lines() {
        let line = line?;
        let row: foldhash::HashMap<std::borrow::Cow<str>, &serde_json::value::RawValue> =
            serde_json::from_str(&line)?;
        let cells =
            columns.iter().map(|name| serde_json::from_str(row.get(*name).map_or("null", |it| it.get())));
        let cells = cells.collect::<Result<Vec<Json>, _>>()?;
        let values = cells.iter().map(|cell| match cell {
            Json::String(text) => Value::Text(text),
            Json::Bool(flag) => Value::Flag(*flag),
            _ => cell.as_i64().map(Value::Integer).or(cell.as_f64().map(Value::Float)).unwrap_or(Value::Null),
        });
        if !take(&values.collect::<Vec<_>>()) {
            break;
        }
    }
    Ok(())
}
