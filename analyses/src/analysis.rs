//! What an analysis must provide. The four methods without a default are enough for one that reads
//! git histories: see [`crate::authors`].

use crate::Result;
use crate::bytes::{Packed, encode};
use crate::folder::Tables;
use crate::layout::{Layout, Sources};
use crate::output::Sink;
use crate::spec::Spec;
use crate::table::{Batch, Table};
use crate::task::{Context, Site, Task};

pub trait Analysis {
    fn name(&self) -> &'static str;

    /// All but `problems`, which every analysis has.
    fn tables(&self) -> Vec<&'static Table>;

    /// What each stage does, in words for a progress bar.
    fn stages(&self) -> &'static [&'static str];

    /// Must be a pure function of the task and its shares: `self` may hold only caches.
    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()>;

    /// Runs on the submitter. By default, the first stage has a task for each repository.
    fn lay_out(&self, sources: &Sources, problems: &mut Sink) -> Result<Layout> {
        Ok(Layout::of_repositories(sources.repositories(problems)?))
    }

    /// Whether its shares are repositories.
    fn reads_git(&self) -> bool {
        true
    }

    /// All that decides a task's output, if that may be cached. Ids pin git's objects, but size and time pin no file.
    fn identity(&self, task: &Task, _: &Site) -> Option<Vec<u8>> {
        self.reads_git().then(|| encode(task))
    }

    /// Names the earlier task whose [items](Sink::item) this one may share, within its project and stage.
    fn lineage<'a>(&self, _: &'a Task) -> Option<&'a [u8]> {
        None
    }

    /// Reports a task that could not be run.
    fn give_up(&self, task: &Task, _: &Site, reason: &str, sink: &mut Sink) {
        sink.problem(task.failed_as_a_whole(reason));
    }

    /// The tables that its merger reads. They are computed even if they are not to be written.
    fn merged_tables(&self) -> Vec<&'static Table> {
        Vec::new()
    }

    /// Runs on the collector, and may keep files in `scratch`.
    fn merger(&self, _: &Spec, _scratch: &std::path::Path) -> Result<Option<Box<dyn Merger>>> {
        Ok(None)
    }
}

/// Sees all rows of some tables, in order, and makes of them what no single task can.
pub trait Merger {
    fn add(&mut self, _: &'static Table, _: &Batch, _: &mut Tables) -> Result<()> {
        Ok(())
    }

    /// Gets each [note](Sink::note).
    fn add_note(&mut self, _: &Packed, _: &mut Tables) -> Result<()> {
        Ok(())
    }

    /// No more rows of the projects so far will come.
    fn end_projects(&mut self, _: &mut Tables) -> Result<()> {
        Ok(())
    }

    /// May add tables and files to the result. Gives lines for the closing summary.
    fn finish(self: Box<Self>, tables: &mut Tables) -> Result<Vec<String>>;
}
