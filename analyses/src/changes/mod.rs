//! The `changes` analysis: fine-grained changes for each commit and source file.
//!
//! [`history`] hands it the versions of each file, [`mine`] reads them, and [`compare`] finds the changes
//! between two.

mod change;
mod compare;
mod declaration;
mod entries;
mod matcher;
mod mine;
mod renames;
mod residue;
mod rows;
mod site;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use std::path::Path;

use foldhash::HashMap;
use mine::Comparer;
pub(crate) use rows::CHANGES;
use serde::{Deserialize, Serialize};
pub(crate) use types::ChangeType;

use crate::aggregates::{self, Adder, Listed};
use crate::analysis::{Analysis, Merger};
use crate::git::{Commit, FileChange, Objects};
use crate::history::{self, Filter, Miner, Renames, Seen};
use crate::layout::{Layout, Sources};
use crate::output::Sink;
use crate::spec::Spec;
use crate::table::Table;
use crate::task::{Context, Task};
use crate::{LanguageId, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The names of the languages to mine.
    pub languages: Vec<String>,
    pub filter: Filter,
}

pub struct Changes {
    options: Options,
    comparers: HashMap<LanguageId, Comparer>,
}

impl Changes {
    pub fn new(options: Options) -> Self {
        Self { options, comparers: HashMap::default() }
    }
}

impl Analysis for Changes {
    fn name(&self) -> &'static str {
        "changes"
    }

    fn tables(&self) -> Vec<&'static Table> {
        [&CHANGES].into_iter().chain(aggregates::tables()).collect()
    }

    fn stages(&self) -> &'static [&'static str] {
        history::STAGES
    }

    fn lay_out(&self, sources: &Sources, problems: &mut Sink) -> Result<Layout> {
        self.options.filter.lay_out(sources, problems)
    }

    fn lineage<'a>(&self, task: &'a Task) -> Option<&'a [u8]> {
        history::lineage(task)
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        aggregates::merged_tables()
    }

    fn merger(&self, spec: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        Adder::boxed(spec, scratch)
    }

    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()> {
        history::run(self, context, sink)
    }
}

impl Miner for Changes {
    fn filter(&self) -> &Filter {
        &self.options.filter
    }

    fn renames(&self) -> Renames {
        Renames::InLanguage
    }

    fn wants(&self, name: &[u8]) -> bool {
        LanguageId::of_path(name).is_some_and(|id| id.may_be(&self.options.languages))
    }

    fn commit(&mut self, seen: &mut Seen, sink: &mut Sink) {
        let (id, time) = (&seen.commit.id.to_string(), seen.commit.printable_time());
        let author = seen.person(&seen.object.author());
        Listed { project: sink.project, id, author, time, message: &seen.message() }.write(sink);
        seen.files.retain(|file| file.old != file.new);
    }

    fn forget(&mut self) {
        self.comparers.values_mut().for_each(Comparer::forget);
    }

    fn versions(&mut self, objects: &Objects, commit: &Commit, file: &FileChange, sink: &mut Sink) {
        let Some(id) = LanguageId::of_path(&file.path) else { return };
        let comparer = self.comparers.entry(id).or_insert_with(|| Comparer::new(id));
        if let Err(problem) = comparer
            .file(objects, file, &self.options.languages, |found| rows::write(commit, file, found, sink))
        {
            sink.problem(problem.at(commit.id, &file.path));
        }
    }
}
