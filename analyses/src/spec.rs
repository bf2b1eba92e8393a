//! What a job is to compute.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::analysis::Analysis;
use crate::bytes::{decode, encode};
use crate::history::{Filter, OfHistory};
use crate::input::Input;
use crate::layout::{Layout, Sources};
use crate::output::{Output, Sink};
use crate::table::{Format, PROBLEMS, Table};
use crate::task::{Task, cache_key};
use crate::{
    Error, Result, aggregate, authors, changes, clones, cochange, commits, entities, exec, loc, logs,
    network, xml,
};

/// An analysis, with the options that are its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", tag = "analysis", content = "options")]
pub enum Options {
    Aggregate(aggregate::Options),
    Authors,
    Changes(changes::Options),
    Clones(clones::Options),
    Cochange(cochange::Options),
    Commits(Filter),
    Entities(entities::Options),
    Exec(Box<exec::Options>),
    Loc(loc::Options),
    Logs(logs::Options),
    Network(Filter),
    Xml(xml::Options),
}

impl Options {
    pub fn analysis(&self) -> Box<dyn Analysis> {
        match self {
            Self::Aggregate(options) => Box::new(aggregate::Aggregate(options.clone())),
            Self::Authors => Box::new(authors::Authors),
            Self::Changes(options) => Box::new(OfHistory(changes::Changes::new(options.clone()))),
            Self::Clones(options) => Box::new(clones::Clones::new(options.clone())),
            Self::Cochange(options) => Box::new(OfHistory(cochange::Cochange::new(options.clone()))),
            Self::Commits(filter) => Box::new(OfHistory(commits::Commits(filter.clone()))),
            Self::Entities(options) => Box::new(OfHistory(entities::Entities::new(options.clone()))),
            Self::Loc(options) => Box::new(OfHistory(loc::Loc::new(options.clone()))),
            Self::Logs(options) => Box::new(logs::Logs(options.clone())),
            Self::Network(filter) => Box::new(OfHistory(network::Network(filter.clone()))),
            Self::Xml(options) => Box::new(OfHistory(xml::Xml::new(options.clone()))),
            Self::Exec(options) => Box::new(exec::Exec::new((**options).clone())),
        }
    }

    /// If it runs a program of the user's, which may not be pure.
    pub fn tool(&self) -> Option<&exec::Options> {
        if let Self::Exec(options) = self { Some(options) } else { None }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Spec {
    pub options: Options,
    /// The names of the tables to write; `problems` is always the last.
    pub tables: Vec<String>,
    /// Those, and the ones that only the merger reads.
    computed: Vec<String>,
    pub inputs: Vec<Input>,
    /// For each share, the part that its tasks of the first stage get.
    seeds: Vec<ByteBuf>,
    /// The problems that the submitter found.
    pub preface: Option<Output>,
}

impl Spec {
    /// Keeps the tables that are `wanted`, or all if none is named. It has no inputs yet.
    pub fn new(options: Options, wanted: &[String]) -> Result<Self> {
        let own = all_tables(&options).map(|table| table.name);
        let known: Vec<_> =
            options.tool().and_then(|tool| tool.table.as_deref()).into_iter().chain(own).collect();
        if let Some(name) = wanted.iter().find(|name| !known.iter().any(|it| it.eq_ignore_ascii_case(name))) {
            return Err(Error::UnknownTable { name: name.clone(), known: known.join(", ") });
        }
        let keeps = |name: &&str| {
            wanted.is_empty()
                || *name == PROBLEMS.name
                || wanted.iter().any(|it| it.eq_ignore_ascii_case(name))
        };
        let tables: Vec<_> = known.into_iter().filter(keeps).map(String::from).collect();
        let merged = options.analysis().merged_tables().into_iter().map(|table| table.name.into());
        let computed = tables.iter().cloned().chain(merged).collect();
        Ok(Self { options, tables, computed, inputs: Vec::new(), seeds: Vec::new(), preface: None })
    }

    /// Pins the inputs, and keeps what a collector needs of them.
    pub fn lay_out(&mut self, sources: &Sources) -> Result<Layout> {
        let mut problems = Sink::new("", &self.tables);
        let mut layout = self.options.analysis().lay_out(sources, &mut problems)?;
        (self.preface, self.inputs) = (Some(problems.finish(false)), std::mem::take(&mut layout.inputs));
        self.seeds = std::mem::take(&mut layout.seeds);
        Ok(layout)
    }

    pub fn kept_tables(&self) -> impl Iterator<Item = &'static Table> {
        all_tables(&self.options).filter(|table| self.tables.iter().any(|name| name == table.name))
    }

    /// A task that needs this share. The parts are to be added, unless it is of the first stage.
    pub fn task(&self, stage: u32, share: Option<u32>) -> Task {
        let input = share
            .and_then(|index| self.inputs.get(index as usize))
            .filter(|it| it.history.is_some() && self.options.analysis().reads_git());
        let history = input.and_then(|input| input.history.as_ref());
        Task {
            options: self.options.clone(),
            tables: self.computed.clone(),
            stage,
            project: input.map_or_default(|input| input.project.clone()),
            sha256: history.is_some_and(|history| history.is_sha256()),
            parts: share
                .filter(|_| stage == 0)
                .and_then(|index| self.seeds.get(index as usize))
                .cloned()
                .into_iter()
                .collect(),
            spilled: 0,
        }
    }

    /// Equal for jobs that give equal results in this format. Files on a disk are not pinned, so they have none.
    pub fn result_key(&self, format: Format) -> Option<[u8; 32]> {
        let is_pinned =
            self.options.tool().is_none() && self.inputs.iter().all(|input| input.history.is_some());
        is_pinned.then(|| cache_key("gleaner result cache", &encode(&(self, format.name()))))
    }

    /// For the tasks of some [separate](Layout::are_separate) inputs. With the first come all, for the collector.
    pub fn encode(&self, inputs: Range<usize>) -> Vec<u8> {
        if inputs.start == 0 {
            return encode(self);
        }
        encode(&Self {
            options: self.options.clone(),
            tables: self.tables.clone(),
            computed: self.computed.clone(),
            inputs: self.inputs[inputs.clone()].into(),
            seeds: self.seeds[inputs].into(),
            preface: None,
        })
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        decode(bytes)
    }
}

pub(crate) fn all_tables(options: &Options) -> impl Iterator<Item = &'static Table> + use<> {
    options.analysis().tables().into_iter().chain([&PROBLEMS])
}
