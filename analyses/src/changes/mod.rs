//! The `changes` analysis: fine-grained changes for each commit and source file.
//!
//! [`crate::history`] hands it the versions of each file, [`mine`] reads them, and [`compare`] finds the changes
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

pub(crate) use change::Touch;
pub(crate) use mine::{Comparers, Found};
pub(crate) use rows::CHANGES;
use serde::{Deserialize, Serialize};
pub(crate) use types::ChangeType;

use crate::aggregates::{self, Adder, Listed};
use crate::analysis::Merger;
use crate::git::{Commit, FileChange, Objects};
use crate::history::{Filter, Miner, Renames, Seen};
use crate::output::Sink;
use crate::spec::Spec;
use crate::table::Table;
use crate::{LanguageId, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The names of the languages to mine.
    pub languages: Vec<String>,
    pub filter: Filter,
}

pub struct Changes {
    filter: Filter,
    comparers: Comparers,
}

impl Changes {
    pub fn new(Options { languages, filter }: Options) -> Self {
        Self { filter, comparers: Comparers::new(languages, false) }
    }
}

impl Miner for Changes {
    const NAME: &str = "changes";
    const RENAMES: Renames = Renames::InLanguage;

    fn tables(&self) -> Vec<&'static Table> {
        [&CHANGES].into_iter().chain(aggregates::tables()).collect()
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        aggregates::merged_tables()
    }

    fn merger(&self, spec: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        Adder::boxed(spec, scratch)
    }

    fn filter(&self) -> &Filter {
        &self.filter
    }

    fn wants(&self, name: &[u8]) -> bool {
        LanguageId::of_path(name).is_some_and(|id| id.may_be(&self.comparers.languages))
    }

    fn commit(&mut self, seen: &mut Seen, sink: &mut Sink) {
        let (id, time) = (&seen.commit.id.to_string(), seen.commit.printable_time());
        let author = seen.person(&seen.object.author());
        Listed { project: sink.project, id, author, time, message: &seen.message() }.write(sink);
        seen.files.retain(|file| file.old != file.new);
    }

    fn forget(&mut self) {
        self.comparers.forget();
    }

    fn versions(&mut self, objects: &Objects, commit: &Commit, file: &FileChange, sink: &mut Sink) {
        self.comparers
            .compare(objects, commit, file, sink, |found, sink| rows::write(commit, file, found, sink));
    }
}
