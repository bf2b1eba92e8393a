//! The `logs` analysis: the kinds of entry in logs, and where sequences of them depart from their usual course.
//!
//! The submitter finds the [`sources`], infers each log's [`format`] and the [`keys`] from samples, and makes a [`plan`].
//!
//! 1. Each task [`read`]s a range, mines its own templates, and sends each entry to the partition of its key.
//! 2. Partitions join those [`links`] into sequences and count their [`steps`], while one task merges the templates
//!    into a [`catalogue`].
//! 3. One task [`rank`]s the rare steps, and [`compare`]s with the baseline.
//! 4. The ranges that have examples are read again, to [`quote`] them.
//!
//! Until the catalogue is there, a template is known by its identity. So the collector writes the [`events`].

mod calendar;
mod catalogue;
mod columns;
mod compare;
mod durations;
mod events;
mod format;
mod keys;
mod links;
mod pattern;
mod plan;
mod quote;
mod rank;
mod read;
mod sample;
mod sources;
mod stamp;
mod steps;
mod structured;
mod varint;

use std::path::Path;

use serde::{Deserialize, Serialize};

pub use self::calendar::DateOrder;
pub use self::pattern::Pattern;
use crate::analysis::{Analysis, Merger};
use crate::layout::{Layout, Sources};
use crate::output::{Address, Sink};
use crate::spec::Spec;
use crate::table::Table;
use crate::task::Context;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// Only the submitter opens them.
    pub baseline: Vec<String>,
    pub keys: Vec<String>,
    pub header: Option<String>,
    pub date_order: Option<DateOrder>,
    pub warm_up_seconds: f64,
    pub cool_down_seconds: f64,
    pub glob: Vec<String>,
    pub exclude: Vec<String>,
}

/// A task of the first stage, and the index of a line among all that it reads.
type Place = (u32, u32);

/// The number of the task that makes the catalogue, and in the next stage of the one that ranks. Partitions follow.
const CENTRE: u32 = 0;

/// What one stage sends to the next.
#[derive(Serialize, Deserialize)]
enum Part {
    Mined(catalogue::Mined),
    Links(links::Links),
    Steps(Vec<steps::Counted>),
    Catalogue(catalogue::Catalogue),
    Quotes(Vec<quote::Wanted>),
}

/// What tasks tell the collector.
#[derive(Serialize, Deserialize)]
enum Note {
    /// [`events::Events`], which stay packed while they wait.
    Events(crate::bytes::Packed),
    Catalogue(catalogue::Index),
    Remark(String),
}

fn misplaced() -> Error {
    Error::damaged("a part is of another stage")
}

fn wants_sequences(sink: &Sink) -> bool {
    [&rank::ANOMALIES, &rank::TRANSITIONS, &quote::EXAMPLES, &compare::DIFFERENCES]
        .iter()
        .any(|it| sink.keeps(it))
}

pub struct Logs(pub Options);

impl Analysis for Logs {
    fn name(&self) -> &'static str {
        "logs"
    }

    fn tables(&self) -> Vec<&'static Table> {
        let always =
            [&catalogue::TEMPLATES, &events::EVENTS, &rank::ANOMALIES, &quote::EXAMPLES, &rank::TRANSITIONS];
        always.into_iter().chain((!self.0.baseline.is_empty()).then_some(&compare::DIFFERENCES)).collect()
    }

    fn stages(&self) -> &'static [&'static str] {
        &["reading entries", "linking them", "ranking", "quoting examples"]
    }

    fn reads_git(&self) -> bool {
        false
    }

    fn lay_out(&self, sources: &Sources, problems: &mut Sink) -> Result<Layout> {
        plan::lay_out(&self.0, sources, problems)
    }

    fn merger(&self, _: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        Ok(Some(Box::new(events::Writer::new(scratch)?)))
    }

    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()> {
        sink.address_parts(if context.task.stage == 2 { Address::NumberedShare } else { Address::NoShare });
        match (context.task.stage, context.site.index) {
            (0, _) => read::run(context, sink),
            (1, CENTRE) => catalogue::run(&self.0, context, sink),
            (1, _) => links::run(context, sink),
            (2, _) => rank::run(&self.0, context, sink),
            _ => quote::run(context, sink),
        }
    }
}
