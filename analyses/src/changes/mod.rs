//! The `changes` analysis: fine-grained changes for each commit and source file.
//!
//! [`plan`] turns a history into tasks that each hold all versions of some files, and [`mine`] runs
//! those. [`compare`] finds the changes between two versions.

mod change;
mod compare;
mod declaration;
mod entries;
mod facts;
mod matcher;
mod mine;
mod plan;
mod renames;
mod residue;
mod rows;
mod site;
mod statements;
#[cfg(test)]
mod tests;
mod types;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
pub(crate) use types::ChangeType;

use crate::aggregates::{self, Adder};
use crate::analysis::{Analysis, Merger};
use crate::input::files::Globs;
use crate::layout::{Layout, Sources};
use crate::output::Sink;
use crate::source::outline::Pieces;
use crate::table::Table;
use crate::task::Context;
use crate::{LanguageId, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// The names of the languages to mine.
    pub languages: Vec<String>,
    /// The text of the user's own mailmap.
    pub mailmap: String,
    /// The first and last second, since 1970, of the commits' author times.
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub glob: Vec<String>,
    pub exclude: Vec<String>,
}

impl Options {
    fn globs(&self) -> Result<Globs> {
        Globs::new(&self.glob, &self.exclude)
    }

    fn covers(&self, time: i64) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time <= until)
    }
}

pub struct Changes {
    options: Options,
    /// Kept from task to task for the shapes that their parsers have learnt.
    pieces: HashMap<LanguageId, Pieces>,
}

impl Changes {
    pub fn new(options: Options) -> Self {
        Self { options, pieces: HashMap::default() }
    }
}

impl Analysis for Changes {
    fn name(&self) -> &'static str {
        "changes"
    }

    fn tables(&self) -> Vec<&'static Table> {
        vec![
            &rows::CHANGES,
            &aggregates::BY_COMMIT,
            &aggregates::BY_AUTHOR,
            &aggregates::BY_PROJECT,
            &aggregates::TOTALS,
        ]
    }

    fn stages(&self) -> &'static [&'static str] {
        &["listing commits", "finding changed files", "planning", "comparing versions"]
    }

    fn lay_out(&self, sources: &Sources, problems: &mut Sink) -> Result<Layout> {
        self.options.globs()?;
        Ok(Layout::of_repositories(sources.repositories(problems)?))
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        vec![&aggregates::ROSTER, &aggregates::FACTS]
    }

    fn merger(&self, _: &crate::spec::Spec, _: &std::path::Path) -> Result<Option<Box<dyn Merger>>> {
        Ok(Some(Box::new(Adder::default())))
    }

    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()> {
        match context.task.stage {
            0 => plan::list_commits(context, &self.options, sink),
            1 => plan::find_files(context, &self.options, sink),
            2 => plan::cut_tasks(context, sink),
            _ => mine::mine(context, &self.options, &mut self.pieces, sink),
        }
    }
}
