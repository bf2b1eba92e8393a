//! A result folder: one file a table, a manifest, `inputs.lock`, and what tools have written.

pub mod copy;
mod destination;
mod spans;
mod tables;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

pub use destination::Destination;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use spans::{Origin, Span, Spans};
pub use tables::{Tables, Tally};

use crate::analysis::Merger;
use crate::input::lock_file;
use crate::output::Output;
use crate::scratch::{clear, remove};
use crate::spec::Spec;
use crate::table::{Format, Table};
use crate::{Error, Result};

pub const MANIFEST: &str = "manifest.json";
pub(crate) const LOCK: &str = "inputs.lock";
pub const FILES: &str = "files";

/// `gleaner report` adds it later, and puts this mark near its start.
pub const REPORT: &str = "report.html";
pub const REPORT_MARK: &str = r#"<meta name="generator" content="Gleaner">"#;

/// The version of a result folder's layout.
pub const FORMAT: u32 = 1;

/// Who did the work. Unlike the tables, this differs from run to run.
#[derive(Default)]
pub struct Provenance {
    pub job: Option<String>,
    pub partial: bool,
    pub tasks: usize,
    pub cached: usize,
    /// Tasks by the name of the node.
    pub nodes: BTreeMap<String, usize>,
    pub timeline: Spans,
}

/// What there is to say of a result.
#[derive(Clone, Serialize, Deserialize)]
pub struct Findings {
    pub tallies: Vec<Tally>,
    /// Under [`FILES`].
    pub files: usize,
    pub has_failures: bool,
    pub remarks: Vec<String>,
}

pub struct Folder<'a> {
    destination: &'a Destination,
    spec: &'a Spec,
    format: Format,
    tables: Tables<'a>,
    /// The tables to read from each output, and whether the merger wants them.
    wanted: Vec<(&'static Table, bool)>,
    merger: Option<Box<dyn Merger>>,
    files: usize,
    has_failures: bool,
}

impl<'a> Folder<'a> {
    /// Starts the draft at `destination` afresh.
    pub fn create(destination: &'a Destination, spec: &'a Spec, format: Format) -> Result<Self> {
        let (analysis, scratch) = (spec.options.analysis(), scratch(destination));
        clear(destination.draft())
            .and_then(|()| clear(&scratch))
            .map_err(|cause| destination.unwritable(cause))?;
        let mut wanted: Vec<_> = analysis.merged_tables().into_iter().map(|table| (table, true)).collect();
        let mut tables = Tables::new(destination, format, &scratch)?;
        for table in spec.kept_tables() {
            tables.open(table)?;
            if wanted.iter().all(|it| it.0.name != table.name) {
                wanted.push((table, false));
            }
        }
        let merger = analysis.merger(spec, &scratch)?;
        let mut folder =
            Self { destination, spec, format, tables, wanted, merger, files: 0, has_failures: false };
        spec.preface.iter().try_for_each(|preface| folder.add(preface, None))?;
        Ok(folder)
    }

    /// A place for temporary files on the result's disk, until [`Folder::finish`].
    pub fn scratch(&self) -> PathBuf {
        scratch(self.destination)
    }

    /// Outputs must come in the order of their stages and tasks.
    pub fn add(&mut self, output: &Output, attachment: Option<&Path>) -> Result<()> {
        self.has_failures |= output.failed > 0;
        for &(table, is_merged) in &self.wanted {
            for batch in output.batches(table) {
                let batch = batch?;
                self.tables.write(table, &batch)?;
                if is_merged && let Some(merger) = &mut self.merger {
                    merger.add(table, &batch, &mut self.tables)?;
                }
            }
        }
        if let Some(merger) = &mut self.merger {
            output.notes.iter().try_for_each(|note| merger.add_note(note, &mut self.tables))?;
        }
        self.files += output.files.files.len();
        let folder = self.destination.draft().join(FILES);
        match attachment {
            Some(path) => output.files.unpack(File::open(path).map_err(Error::file(path))?, &folder),
            None => output.files.unpack(&output.data[..], &folder),
        }
    }

    /// No more outputs of the inputs so far will come.
    pub fn end_inputs(&mut self) -> Result<()> {
        self.merger.iter_mut().try_for_each(|merger| merger.end_projects(&mut self.tables))
    }

    /// Completes the draft, which is then ready to be published.
    pub fn finish(mut self, provenance: &Provenance) -> Result<Findings> {
        self.end_inputs()?;
        let remarks = self.merger.take().map(|merger| merger.finish(&mut self.tables)).transpose()?;
        let tallies = self.tables.finish()?;
        let manifest = format!("{:#}\n", self.manifest(&tallies, provenance));
        let write = || {
            remove(&self.scratch())?;
            for (name, text) in [(LOCK, lock_file(&self.spec.inputs)), (MANIFEST, manifest)] {
                let mut file = File::create(self.destination.draft().join(name))?;
                file.write_all(text.as_bytes())?;
                // One sync for a tool's files, however many they are.
                if name == MANIFEST && self.files > 0 { rustix::fs::syncfs(file)? } else { file.sync_all()? }
            }
            Ok(())
        };
        write().map_err(|cause| self.destination.unwritable(cause))?;
        Ok(Findings {
            tallies,
            files: self.files,
            has_failures: self.has_failures,
            remarks: remarks.unwrap_or_default(),
        })
    }

    fn manifest(&self, tallies: &[Tally], provenance: &Provenance) -> Value {
        let names = self.tables.names.iter().map(String::as_str).chain((self.files > 0).then_some(FILES));
        let inputs = self.spec.inputs.iter().map(|input| {
            let history = input.history.as_ref();
            let (commit, rev) = (history.map(|it| it.tip.to_string()), history.map(|it| it.rev()));
            json!({"project": input.project, "source": input.source, "commit": commit, "rev": rev})
        });
        let analysis = json!(self.spec.options);
        let options = self.spec.options.tool().map(|tool| json!(tool.without_secrets()));
        json!({
            "program": "gleaner",
            "version": env!("CARGO_PKG_VERSION"),
            "engine": crate::ENGINE,
            "format_version": FORMAT,
            "analysis": analysis["analysis"],
            "options": options.as_ref().or(analysis.get("options")).unwrap_or(&json!({})),
            "format": self.format.name(),
            "job": provenance.job,
            "partial": provenance.partial,
            "inputs": Value::from_iter(inputs),
            "rows": Value::from_iter(tallies.iter().map(|tally| (tally.table.clone(), tally.rows))),
            "tasks": {"total": provenance.tasks, "cached": provenance.cached},
            "nodes": Value::from_iter(provenance.nodes.iter().map(|(name, tasks)| json!({"name": name, "tasks": tasks}))),
            "timeline": provenance.job.as_ref().map_or_default(|_| provenance.timeline.few()),
            "files": Value::from_iter(names.chain([LOCK, MANIFEST])),
            "file_count": self.files,
        })
    }
}

fn scratch(destination: &Destination) -> PathBuf {
    destination.draft().join(".scratch")
}

pub fn is_report(path: &Path) -> bool {
    let mut start = [0; 256];
    let is_read = path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    is_read && memchr::memmem::find(&start, REPORT_MARK.as_bytes()).is_some()
}
