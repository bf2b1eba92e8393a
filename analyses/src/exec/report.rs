//! On the collector: makes the few runs that went wrong stand out among a million.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::json::{self, Spool};
use super::{Commits, Each, Options, rows};
use crate::analysis::Merger;
use crate::folder::Tables;
use crate::input::Input;
use crate::spec::Spec;
use crate::table::{Batch, Cell, Table};
use crate::templates::{Miner, VARIABLE};
use crate::{Error, Result};

/// In a result: the ids of the items that failed, one a line.
pub const FAILED_ITEMS: &str = "failed-items.txt";

/// Failures past so many kinds are told apart by their cause alone.
const MAX_KINDS: usize = 1_000;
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
    spool: Option<Spool>,
    failed: (PathBuf, BufWriter<File>),
    messages: Miner,
    /// By cause, and the ticket of the message.
    kinds: HashMap<(String, u32), Kind>,
    /// Of the runs that succeeded.
    seconds: Vec<f32>,
    slowest: Vec<(f32, String)>,
    silent: (usize, Vec<String>),
}

/// Failures with one cause and like messages.
struct Kind {
    count: usize,
    /// Its place among the kinds, and the project and name of its first item. A reducer is no item.
    first: (usize, String, Option<String>),
}

impl Report {
    pub fn new(options: &Options, spec: &Spec, scratch: &Path) -> Result<Self> {
        let table = options.table.as_ref().filter(|name| spec.tables.contains(name));
        let path = scratch.join(FAILED_ITEMS);
        let (kinds, seconds, slowest, silent) = Default::default();
        Ok(Self {
            options: options.clone(),
            inputs: spec.inputs.clone(),
            spool: table.map(|name| Spool::new(name, scratch)).transpose()?,
            failed: (path.clone(), BufWriter::new(crate::scratch::create(&path)?)),
            messages: Miner::new(MAX_KINDS),
            kinds,
            seconds,
            slowest,
            silent,
        })
    }

    fn add_run(&mut self, row: &[Cell], is_item: bool) -> Result<()> {
        let cell = |name| rows::RUNS.position(name).map_or(Cell::Null, |at| row[at]);
        let text = |name| cell(name).text().unwrap_or_default();
        let item = text("item");
        if let Some(cause) = cell("cause").text() {
            let message = without_item(text("message"), item);
            let key = (
                format!("{}{cause}", if is_item { "" } else { "reducer: " }),
                self.messages.add(message.as_bytes()),
            );
            let first = (self.kinds.len(), text("project").into(), is_item.then(|| item.into()));
            self.kinds.entry(key).or_insert(Kind { count: 0, first }).count += 1;
            if is_item {
                writeln!(self.failed.1, "{}", text("id")).map_err(Error::file(&self.failed.0))?;
            }
        } else if is_item {
            let seconds = cell("seconds").float().unwrap_or_default() as f32;
            self.seconds.push(seconds);
            let place = self.slowest.partition_point(|slow| slow.0 >= seconds);
            if place < SHOWN_ITEMS {
                self.slowest.insert(place, (seconds, item.into()));
                self.slowest.truncate(SHOWN_ITEMS);
            }
            if cell("output_bytes") == Cell::Number(0) {
                self.silent.0 += 1;
                self.silent.1.extend((self.silent.1.len() < SHOWN_ITEMS).then(|| format!("{item:.60}")));
            }
        }
        Ok(())
    }

    fn failures(&mut self) -> Vec<String> {
        let (templates, indices) = std::mem::replace(&mut self.messages, Miner::new(0)).finish();
        let mut merged = HashMap::<_, Kind>::default();
        for ((cause, ticket), Kind { count, first }) in &self.kinds {
            let key = (cause, templates[indices[*ticket as usize] as usize].0.text());
            let kind = merged.entry(key).or_insert(Kind { count: 0, first: first.clone() });
            (kind.count, kind.first) = (kind.count + count, first.min(&kind.first).clone());
        }
        let mut kinds: Vec<_> = merged.iter().collect();
        kinds.sort_by_key(|(_, kind)| (std::cmp::Reverse(kind.count), kind.first.0));
        let mut lines = vec!["Failures:".into()];
        for ((cause, message), Kind { count, first: (_, project, item) }) in kinds.iter().take(SHOWN_KINDS) {
            lines.push(format!("  {count} x {cause}{}{message}", if message.is_empty() { "" } else { ": " }));
            lines.push(format!("      {}", self.reproduction(project, item.as_deref())));
        }
        let rest: usize = kinds.iter().skip(SHOWN_KINDS).map(|(_, kind)| kind.count).sum();
        lines.extend(
            (rest > 0).then(|| {
                format!("  {rest} more of {} other kinds: see `problems`", kinds.len() - SHOWN_KINDS)
            }),
        );
        lines
    }

    fn oddities(&mut self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.silent.0 > 0 && self.silent.0 * SILENT_SHARE <= self.seconds.len() {
            let (count, examples) = (self.silent.0, self.silent.1.join(", "));
            lines.push(format!(
                "Suspicious: {count} succeeded with no output, where the others have some: {examples}"
            ));
        }
        let middle = self.seconds.len() / 2;
        if middle > 1 {
            let median = *self.seconds.select_nth_unstable_by(middle, f32::total_cmp).1;
            let is_slow = |seconds: f32| seconds > SLOW_FACTOR * median && seconds > median + SLOW_SECONDS;
            let slowest = self
                .slowest
                .iter()
                .filter(|it| is_slow(it.0))
                .map(|(seconds, item)| format!("{item:.60} ({seconds:.1} s)"));
            let (count, examples) = (
                self.seconds.iter().filter(|it| is_slow(**it)).count(),
                slowest.collect::<Vec<_>>().join(", "),
            );
            lines.extend((count > 0).then(|| {
                format!("Suspicious: {count} were far slower than the median of {median:.3} s: {examples}")
            }));
        }
        lines
    }

    /// A command that runs one item again on the submitter, or the whole job for a reducer.
    fn reproduction(&self, project: &str, item: Option<&str>) -> String {
        let options = &self.options;
        let inputs: Vec<_> =
            self.inputs.iter().filter(|input| project.is_empty() || input.project == project).collect();
        let mut words: Vec<String> = ["gleaner", "run", "exec"].map(String::from).into();
        words.extend(inputs.iter().map(|input| input.source.clone()));
        let mut flag = |name: &str, value: &dyn std::fmt::Display| {
            let value = value.to_string();
            let is_option = value.starts_with('-');
            words.extend(if is_option {
                vec![format!("--{name}={value}")]
            } else {
                vec![format!("--{name}"), value]
            });
        };
        flag("each", &options.each.name());
        if let [Input { history: Some(history), .. }] = inputs[..] {
            flag("rev", &history.rev());
        }
        item.iter().filter(|_| options.each != Each::Repo).for_each(|item| flag("only", item));
        (options.commits != Commits::All).then(|| flag("commits", &options.commits));
        options.glob.iter().for_each(|glob| flag("glob", glob));
        options.exclude.iter().for_each(|glob| flag("exclude", glob));
        (options.group_bytes != Options::GROUP_BYTES)
            .then(|| flag("group-size", &format!("{}B", options.group_bytes)));
        options.with.iter().for_each(|path| flag("with", &path.display()));
        options.env.iter().for_each(|(name, value)| flag("env", &format!("{name}={value}")));
        (options.timeout_seconds != Options::TIMEOUT_SECONDS)
            .then(|| flag("timeout", &options.timeout_seconds));
        (options.max_output_bytes != Options::MAX_OUTPUT_BYTES)
            .then(|| flag("max-output", &format!("{}B", options.max_output_bytes)));
        options.ok_exit.iter().filter(|_| options.ok_exit != [0]).for_each(|code| flag("ok-exit", code));
        options.memory_mib.iter().for_each(|mib| flag("memory", &format!("{mib}M")));
        options.cpus.iter().for_each(|cpus| flag("cpus", cpus));
        options.table.iter().for_each(|table| flag("table", table));
        options.reduce.iter().filter(|_| item.is_none()).for_each(|reducer| flag("reduce", &quoted(reducer)));
        words.extend(["--local", "-o", "repro", "--"].map(String::from));
        quoted(&[words, options.command.clone()].concat())
    }
}

impl Merger for Report {
    fn add(&mut self, table: &'static Table, batch: &Batch, _: &mut Tables) -> Result<()> {
        if table.name == json::LINES.name {
            return self.spool.as_mut().map_or(Ok(()), |spool| spool.add(batch));
        }
        batch.for_each_row(|row| self.add_run(row, table.name == rows::RUNS.name))
    }

    fn finish(mut self: Box<Self>, tables: &mut Tables) -> Result<Vec<String>> {
        self.spool.take().map(|spool| spool.finish(tables)).transpose()?;
        let mut lines = if self.kinds.is_empty() { Vec::new() } else { self.failures() };
        if self.kinds.values().any(|kind| kind.first.2.is_some()) {
            self.failed.1.flush().map_err(Error::file(&self.failed.0))?;
            tables.adopt(&self.failed.0, FAILED_ITEMS)?;
        }
        lines.extend(self.oddities());
        Ok(lines)
    }
}

/// Safe to paste into a shell.
fn quoted(words: &[String]) -> String {
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}

/// An item's name is a variable, whatever it looks like. Within a longer word it is there by chance.
fn without_item(message: &str, item: &str) -> String {
    let (mut masked, mut done) = (String::new(), 0);
    for (at, _) in message.match_indices(item).filter(|_| !item.is_empty()) {
        let (before, after) = (&message[..at], &message[at + item.len()..]);
        if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
            masked.extend([&message[done..at], VARIABLE]);
            done = at + item.len();
        }
    }
    masked + &message[done..]
}
