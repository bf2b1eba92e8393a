//! A result folder: one file a table, a manifest and `inputs.lock`.

mod destination;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};

pub use destination::Destination;
use serde_json::{Value, json};

use crate::Result;
use crate::input::lock_file;
use crate::output::Output;
use crate::spec::Spec;
use crate::table::{Cell, Format, Table, Writer};

const MANIFEST: &str = "manifest.json";
const LOCK: &str = "inputs.lock";

/// The version of a result folder's layout.
const FORMAT: u32 = 1;

/// What a table holds.
pub struct Tally {
    pub table: &'static Table,
    pub rows: usize,
    /// Rows for each value of the table's `tally` column.
    pub counts: BTreeMap<String, usize>,
}

/// Who did the work. Unlike the tables, this differs from run to run.
#[derive(Default)]
pub struct Provenance {
    pub job: Option<String>,
    pub partial: bool,
    pub tasks: usize,
    pub cached: usize,
    /// Tasks by the name of the node.
    pub nodes: BTreeMap<String, usize>,
}

pub struct Folder<'a> {
    destination: &'a Destination,
    spec: &'a Spec,
    format: Format,
    tables: Vec<(Tally, Box<dyn Writer>)>,
}

impl<'a> Folder<'a> {
    /// Starts the draft at `destination` afresh.
    pub fn create(destination: &'a Destination, spec: &'a Spec, format: Format) -> Result<Self> {
        let open = |table| {
            let writer =
                format.writer(table, File::create(destination.draft().join(file_name(table, format)))?)?;
            Ok((Tally { table, rows: 0, counts: BTreeMap::new() }, writer))
        };
        let tables = spec.kept_tables().map(open).collect::<io::Result<_>>();
        Ok(Self { destination, spec, format, tables: tables.map_err(|cause| destination.unwritable(cause))? })
    }

    /// Outputs must come in the order of their stages and tasks.
    pub fn add(&mut self, output: &Output) -> Result<()> {
        for (tally, writer) in &mut self.tables {
            let counted = tally.table.columns.iter().position(|column| column.0 == tally.table.tally);
            for batch in output.batches(tally.table) {
                let batch = batch?;
                writer.write(&batch).map_err(|cause| self.destination.unwritable(cause))?;
                tally.rows += batch.rows();
                for run in counted.into_iter().flat_map(|index| batch.columns()[index].runs()) {
                    let (Cell::Text(value), rows) = run else { continue };
                    match tally.counts.get_mut(value) {
                        Some(count) => *count += rows,
                        None => _ = tally.counts.insert(value.into(), rows),
                    }
                }
            }
        }
        Ok(())
    }

    /// Completes the draft, which is then ready to be published.
    pub fn finish(self, provenance: &Provenance) -> Result<Vec<Tally>> {
        let manifest = format!("{:#}\n", self.manifest(provenance));
        let (tallies, writers): (Vec<_>, Vec<_>) = self.tables.into_iter().unzip();
        let write = || {
            writers.into_iter().try_for_each(|writer| writer.finish()?.sync_all())?;
            for (name, text) in [(LOCK, lock_file(&self.spec.inputs)), (MANIFEST, manifest)] {
                let mut file = File::create(self.destination.draft().join(name))?;
                file.write_all(text.as_bytes())?;
                file.sync_all()?;
            }
            Ok(())
        };
        write().map_err(|cause| self.destination.unwritable(cause))?;
        Ok(tallies)
    }

    fn manifest(&self, provenance: &Provenance) -> Value {
        let tallies = || self.tables.iter().map(|table| &table.0);
        let files =
            tallies().map(|tally| file_name(tally.table, self.format)).chain([LOCK.into(), MANIFEST.into()]);
        let inputs = self.spec.inputs.iter().map(|input| {
            let (commit, rev) = (input.history.tip.to_string(), input.history.rev());
            json!({"project": input.project, "source": input.source, "commit": commit, "rev": rev})
        });
        let analysis = json!(self.spec.options);
        json!({
            "program": "gleaner",
            "version": env!("CARGO_PKG_VERSION"),
            "engine": crate::ENGINE,
            "format_version": FORMAT,
            "analysis": analysis["analysis"],
            "options": analysis["options"],
            "format": self.format.name(),
            "job": provenance.job,
            "partial": provenance.partial,
            "inputs": Value::from_iter(inputs),
            "rows": Value::from_iter(tallies().map(|tally| (tally.table.name, tally.rows))),
            "tasks": {"total": provenance.tasks, "cached": provenance.cached},
            "nodes": Value::from_iter(provenance.nodes.iter().map(|(name, tasks)| json!({"name": name, "tasks": tasks}))),
            "files": Value::from_iter(files),
        })
    }
}

fn file_name(table: &Table, format: Format) -> String {
    format!("{}.{}", table.name, format.name())
}
