//! The `exec` analysis: any program, run once for each item.
//!
//! The submitter lists the [`items`], and each is a task. A worker prepares its [`workplace`] for it, runs
//! the [`tool`], and makes [`rows`] of what came out. With a reducer there is a second stage, [`reduce`].
//! The collector writes the [`report`], which groups the [`failures`] and says how to [`reproduce`] them.

mod checkout;
mod command;
mod commits;
mod failures;
mod items;
mod json;
mod options;
mod plan;
mod records;
mod reduce;
mod report;
mod reproduce;
mod rows;
mod tool;
mod workplace;

use std::path::Path;

pub use command::find_program;
pub use options::{Commits, Each, Options};
pub use report::FAILED_ITEMS;
use workplace::Prepared;

use crate::Result;
use crate::analysis::{Analysis, Merger};
use crate::bytes::encode;
use crate::layout::{Layout, Sources};
use crate::output::Sink;
use crate::spec::Spec;
use crate::table::Table;
use crate::task::{Context, Site, Task};

pub struct Exec {
    options: Options,
    catalogue: items::Catalogue,
    workplace: workplace::Workplace,
}

impl Exec {
    pub fn new(options: Options) -> Self {
        Self { options, catalogue: Default::default(), workplace: Default::default() }
    }
}

impl Analysis for Exec {
    fn name(&self) -> &'static str {
        "exec"
    }

    fn tables(&self) -> Vec<&'static Table> {
        let reduced = self.options.reduce.iter().flat_map(|_| [&reduce::REDUCED, &rows::REDUCE_RUNS]);
        [&rows::RUNS].into_iter().chain(reduced).collect()
    }

    fn stages(&self) -> &'static [&'static str] {
        if self.options.reduce.is_some() { &["mapping", "reducing"] } else { &["running"] }
    }

    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()> {
        let options = &self.options;
        if let Some(reducer) = options.reduce.as_ref().filter(|_| context.task.stage > 0) {
            return reduce::run(options, reducer, &mut self.workplace, context, sink);
        }
        let item = self.catalogue.item(context.site)?;
        let Prepared { command, out } =
            self.workplace.prepare(options, &options.command, Some(item), context)?;
        let mut ran = tool::run(command, options, out.as_deref(), context)?;
        if ran.failure.is_none() {
            if options.reduce.is_some() {
                reduce::send(&mut ran, options.reducers, sink)?;
            } else if options.table.is_some() {
                json::take(&mut ran, item, sink)?;
            }
        }
        let has_failed = ran.failure.is_some();
        rows::write(&rows::RUNS, item, ran, out.as_deref(), context.site, sink)?;
        // It may have failed for filling the disk, and then no next run comes to clear up.
        if has_failed { workplace::clear_up(out.as_deref(), context.site) } else { Ok(()) }
    }

    fn lay_out(&self, sources: &Sources, problems: &mut Sink) -> Result<Layout> {
        // What is wrong with other items is nothing to a run of a few.
        let is_whole = self.options.only.is_empty()
            && self.options.only_failed.is_none()
            && self.options.sample.is_none();
        if is_whole {
            plan::lay_out(&self.options, sources, problems)
        } else {
            plan::lay_out(&self.options, sources, &mut Sink::new("", &[]))
        }
    }

    fn reads_git(&self) -> bool {
        self.options.each.reads_git()
    }

    fn identity(&self, task: &Task, site: &Site) -> Option<Vec<u8>> {
        let content =
            if task.stage == 0 { items::identity(site).ok()? } else { encode(&(site.index, &task.parts)) };
        let with = items::group(site, None).ok()?;
        Some(encode(&(self.options.what_decides(), &task.tables, task.stage, with, content)))
    }

    fn give_up(&self, task: &Task, site: &Site, reason: &str, sink: &mut Sink) {
        let mut catalogue = items::Catalogue::default();
        let written = catalogue.item(site).ok().filter(|_| task.stage == 0).and_then(|item| {
            rows::write(&rows::RUNS, item, tool::Ran::not_at_all(reason, site), None, site, sink).ok()
        });
        written.unwrap_or_else(|| sink.problem(task.failed_as_a_whole(reason)));
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        vec![&rows::RUNS, &rows::REDUCE_RUNS, &json::LINES]
    }

    fn merger(&self, spec: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        Ok(Some(Box::new(report::Report::new(&self.options, spec, scratch)?)))
    }
}
