//! The `aggregate` analysis: the aggregates of earlier results, and of CodeDistillery's raw files.

use std::io::BufReader;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Adder, FACTS, FILE, FORMAT, Header, ROSTER, measure_names};
use crate::analysis::{Analysis, Merger};
use crate::codedistillery::raw;
use crate::folder::MANIFEST;
use crate::git::Mailmap;
use crate::group::{Entry, Group};
use crate::input::files::{self, Globs};
use crate::layout::{Layout, Sources};
use crate::output::Sink;
use crate::spec::Spec;
use crate::table::{Batch, Cell, Table};
use crate::task::Context;
use crate::{Error, Result, spool};

/// Of a raw file, for each task.
const RANGE_BYTES: u64 = 64 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The text of the user's mailmap.
    pub mailmap: String,
}

/// What one task reads.
#[derive(Serialize, Deserialize)]
struct Seed {
    source: String,
    entry: Entry,
    /// For a result folder, its place among the inputs, from 1.
    folder: Option<i64>,
}

pub struct Aggregate(pub Options);

impl Analysis for Aggregate {
    fn name(&self) -> &'static str {
        "aggregate"
    }

    fn tables(&self) -> Vec<&'static Table> {
        super::tables().into()
    }

    fn stages(&self) -> &'static [&'static str] {
        &["reading changes"]
    }

    fn reads_git(&self) -> bool {
        false
    }

    fn lay_out(&self, sources: &Sources, problems: &mut Sink) -> Result<Layout> {
        let mut layout = Layout::default();
        for (number, input) in (1..).zip(sources.unnamed_paths()?) {
            let is_result = Path::new(&input.source).join(MANIFEST).is_file();
            let wanted: Vec<_> = is_result.then(|| format!("/{FILE}")).into_iter().collect();
            let globs = Globs::new(&wanted, &[])?;
            let (root, entries) = files::list(&input, &|path| globs.matches(path), problems)?;
            if entries.is_empty() {
                let cause = if is_result {
                    "is no result of `changes` with the table changes or by_commit"
                } else {
                    "has no files"
                };
                return Err(Error::Input(format!("{} {cause}", input.source)));
            }
            for entry in entries {
                if !is_result {
                    raw::check(&root, &entry)?;
                }
                let ranges = if is_result {
                    vec![entry]
                } else {
                    entry.split_at_lines(&root, RANGE_BYTES, |_| true)?
                };
                for entry in ranges {
                    let seed =
                        Seed { source: input.source.clone(), entry, folder: is_result.then_some(number) };
                    layout.add_files(&root, Group { files: vec![seed.entry.clone()] }, &seed);
                }
            }
            layout.inputs.push(input);
        }
        Ok(layout)
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        super::merged_tables()
    }

    fn merger(&self, spec: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        Adder::boxed(spec, scratch)
    }

    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()> {
        let (Seed { source, entry, folder }, people) = (context.last_part()?, Mailmap::new(&self.0.mailmap));
        match folder {
            Some(number) => read_result(
                context.files()?.open(&entry)?,
                &Path::new(&source).join(FILE),
                number,
                &people,
                sink,
            ),
            None => raw::read(context.files()?.open(&entry)?, &entry, &people, sink),
        }
    }
}

fn read_result(
    file: impl std::io::Read,
    path: &Path,
    input: i64,
    people: &Mailmap,
    sink: &mut Sink,
) -> Result<()> {
    let (Header { format, measures }, records) = spool::read(BufReader::new(file), path)?;
    let number =
        |name: &String| measure_names().position(|known| known == name).map(|at| Cell::Number(at as i64));
    let measures: Option<Vec<_>> = measures.iter().map(number).collect();
    let newer = || Error::Input(format!("{} is from a newer Gleaner. Upgrade this one", path.display()));
    let measures = measures.filter(|_| format == FORMAT).ok_or_else(newer)?;
    for record in records {
        let (name, bytes) = record?;
        let table = if name == ROSTER.name { &ROSTER } else { &FACTS };
        Batch::unpack(table, &bytes)?.for_each_row(|row| {
            let text = |at: usize| row[at].text().unwrap_or_default();
            if name == ROSTER.name {
                let (name, email) = people.resolve(text(3), text(2));
                sink.row(table, &[row[0], row[1], Cell::Text(&email), Cell::Text(&name), row[4], row[5]]);
            } else {
                let measure = row[3].number().and_then(|at| measures.get(at as usize));
                let measure = *measure.ok_or(Error::damaged("a fact is of no measure"))?;
                sink.row(table, &[row[0], row[1], input.into(), measure, row[4]]);
            }
            Ok::<_, Error>(())
        })?;
        sink.flush();
    }
    Ok(())
}
