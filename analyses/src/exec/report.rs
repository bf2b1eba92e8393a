//! On the collector: makes the few runs that went wrong stand out among a million.

use std::path::Path;

use super::failures::{Failures, Kind};
use super::json::{self, JsonTable};
use super::{Options, reproduce, rows};
use crate::Result;
use crate::analysis::Merger;
use crate::folder::Tables;
use crate::input::Input;
use crate::scratch::LineFile;
use crate::spec::Spec;
use crate::table::{Batch, Cell, Table};

/// In a result: the ids of the items that failed, one a line.
pub const FAILED_ITEMS: &str = "failed-items.txt";

const SHOWN_KINDS: usize = 8;
const SHOWN_ITEMS: usize = 3;

/// Runs without output look wrong if they are fewer than one in so many.
const SILENT_SHARE: usize = 4;

/// A run looks wrong if it took so many times the median, and so many seconds more than that.
const SLOW_FACTOR: f32 = 10.0;
const SLOW_SECONDS: f32 = 1.0;

pub struct Report {
    options: Options,
    inputs: Vec<Input>,
    table: Option<JsonTable>,
    failed_items: LineFile,
    has_failed_items: bool,
    failures: Failures,
    successes: Successes,
}

/// The runs of items that succeeded.
#[derive(Default)]
struct Successes {
    seconds: Vec<f32>,
    slowest: Vec<(f32, String)>,
    /// How many had no output, and the first of them.
    silent: usize,
    first_silent: Vec<String>,
}

impl Report {
    pub fn new(options: &Options, spec: &Spec, scratch: &Path) -> Result<Self> {
        let table = options.table.as_ref().filter(|name| spec.tables.contains(name));
        Ok(Self {
            options: options.clone(),
            inputs: spec.inputs.clone(),
            table: table.map(|name| JsonTable::new(name, scratch)).transpose()?,
            failed_items: LineFile::create(scratch.join(FAILED_ITEMS))?,
            has_failed_items: false,
            failures: Failures::new(),
            successes: Successes::default(),
        })
    }

    fn add_run(&mut self, row: &[Cell], is_item: bool) -> Result<()> {
        let cell = |name| rows::RUNS.position(name).map_or(Cell::Null, |at| row[at]);
        let text = |name| cell(name).text().unwrap_or_default();
        match (cell("cause").text(), is_item) {
            (Some(cause), true) => {
                self.failures.add(cause, text("message"), text("project"), Some(text("item")));
                self.failed_items.write(text("id"))?;
                self.has_failed_items = true;
            }
            (Some(cause), false) => {
                self.failures.add(&format!("reducer: {cause}"), text("message"), "", None)
            }
            (None, true) => {
                let seconds = cell("seconds").float().unwrap_or_default() as f32;
                self.successes.add(text("item"), seconds, cell("output_bytes") == Cell::Number(0));
            }
            (None, false) => {}
        }
        Ok(())
    }

    fn describe_failures(&mut self) -> Vec<String> {
        let kinds = self.failures.take_kinds();
        if kinds.is_empty() {
            return Vec::new();
        }
        let total = |kinds: &[Kind]| kinds.iter().map(|kind| kind.count).sum::<usize>();
        let (shown, others) = kinds.split_at(kinds.len().min(SHOWN_KINDS));
        let mut lines = vec!["Failures:".into()];
        for Kind { cause, message, count, first } in shown {
            let message = message.text();
            lines.push(format!("  {count} x {cause}{}{message}", if message.is_empty() { "" } else { ": " }));
            lines.push(format!("      {}", reproduce::command(&self.options, &self.inputs, first)));
        }
        let rest = self.failures.count() - total(shown);
        if rest > total(others) {
            lines.push(format!("  {rest} more of too many kinds to tell apart: see `problems`"));
        } else if rest > 0 {
            lines.push(format!("  {rest} more of {} other kinds: see `problems`", others.len()));
        }
        lines
    }
}

impl Successes {
    fn add(&mut self, item: &str, seconds: f32, is_silent: bool) {
        self.seconds.push(seconds);
        let place = self.slowest.partition_point(|slow| slow.0 >= seconds);
        if place < SHOWN_ITEMS {
            self.slowest.insert(place, (seconds, item.into()));
            self.slowest.truncate(SHOWN_ITEMS);
        }
        self.silent += usize::from(is_silent);
        if is_silent && self.silent <= SHOWN_ITEMS {
            self.first_silent.push(format!("{item:.60}"));
        }
    }

    fn describe_silent(&self) -> Option<String> {
        let (count, examples) = (self.silent, self.first_silent.join(", "));
        (count > 0 && count * SILENT_SHARE <= self.seconds.len()).then(|| {
            format!("Suspicious: {count} succeeded with no output, where the others have some: {examples}")
        })
    }

    fn describe_slow(&mut self) -> Option<String> {
        let middle = self.seconds.len() / 2;
        if middle < 2 {
            return None;
        }
        let median = *self.seconds.select_nth_unstable_by(middle, f32::total_cmp).1;
        let is_slow = |seconds: f32| seconds > SLOW_FACTOR * median && seconds > median + SLOW_SECONDS;
        let count = self.seconds.iter().filter(|it| is_slow(**it)).count();
        let slowest = self.slowest.iter().filter(|it| is_slow(it.0));
        let examples: Vec<_> =
            slowest.map(|(seconds, item)| format!("{item:.60} ({seconds:.1} s)")).collect();
        let examples = examples.join(", ");
        (count > 0).then(|| {
            format!("Suspicious: {count} were far slower than the median of {median:.3} s: {examples}")
        })
    }
}

impl Merger for Report {
    fn add(&mut self, table: &'static Table, batch: &Batch, _: &mut Tables) -> Result<()> {
        if table.name == json::LINES.name {
            return self.table.as_mut().map_or(Ok(()), |table| table.add(batch));
        }
        batch.for_each_row(|row| self.add_run(row, table.name == rows::RUNS.name))
    }

    fn finish(mut self: Box<Self>, tables: &mut Tables) -> Result<Vec<String>> {
        if let Some(table) = self.table.take() {
            table.finish(tables)?;
        }
        if self.has_failed_items {
            tables.adopt(self.failed_items.flush()?, FAILED_ITEMS)?;
        }
        let mut lines = self.describe_failures();
        lines.extend(self.successes.describe_silent());
        lines.extend(self.successes.describe_slow());
        Ok(lines)
    }
}
