//! The stages that every analysis of a history shares: list its commits, find the files that each changed,
//! and cut those into tasks that hold all versions of some files.
//!
//! Going file by file, not commit by commit, each version is read and parsed once, and git's deltas
//! are undone in the order in which they are stored.

mod cut;
mod window;

use std::hash::BuildHasher;
use std::path::Path;

use serde::{Deserialize, Serialize};
pub use window::Seen;
use window::Window;

use crate::analysis::{Analysis, Merger};
use crate::bytes::HASHER;
use crate::git::{Commit, FileChange, History, ObjectId, Objects, Unreadable, Walk};
use crate::input::files::Globs;
use crate::input::repository;
use crate::layout::{Layout, Sources};
use crate::output::{Problem, Sink};
use crate::spec::Spec;
use crate::table::Table;
use crate::task::{Context, Task};
use crate::{Error, LanguageId, Result};

const MAILMAP: &str = ".mailmap";

/// Commits for each task that finds changed files.
const WINDOW: usize = 256;

/// The options that all such analyses have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Filter {
    /// The text of the user's own mailmap.
    pub mailmap: String,
    /// The first and last second, since 1970, of the commits' author times.
    pub since: Option<i64>,
    pub until: Option<i64>,
    pub glob: Vec<String>,
    pub exclude: Vec<String>,
}

impl Filter {
    pub fn globs(&self) -> Result<Globs> {
        Globs::new(&self.glob, &self.exclude)
    }

    pub fn covers(&self, time: i64) -> bool {
        self.since.is_none_or(|since| since <= time) && self.until.is_none_or(|until| time <= until)
    }
}

/// Which files are taken for renamed.
#[derive(Clone, Copy, PartialEq)]
pub enum Renames {
    None,
    Any,
    /// Those that one grammar reads.
    InLanguage,
}

/// What one analysis does with a history. [`OfHistory`] makes an [`Analysis`] of it.
pub trait Miner {
    const NAME: &str;
    const RENAMES: Renames;
    /// Whether links, submodules and modes count.
    const SEES_LINKS: bool = false;
    /// Whether [`Miner::file_of_tip`] is to be called.
    const SEES_TIP: bool = false;
    /// If so, rows cannot stand for an item's work.
    const WRITES_FILES: bool = false;

    /// These three are as in [`Analysis`].
    fn tables(&self) -> Vec<&'static Table>;

    fn merged_tables(&self) -> Vec<&'static Table> {
        Vec::new()
    }

    fn merger(&self, _: &Spec, _scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        Ok(None)
    }

    fn filter(&self) -> &Filter;

    fn walk(&self) -> Walk {
        Walk::WithoutMerges
    }

    /// Whether files with this name count.
    fn wants(&self, _name: &[u8]) -> bool {
        true
    }

    fn file_of_tip(&mut self, _: &FileChange, _: &mut Sink) {}

    /// Sees each commit once, newest first. The versions of the files that it leaves there are read.
    fn commit(&mut self, _: &mut Seen, _: &mut Sink) {}

    /// Sees the changes to the files of one name in a row, newest first.
    fn versions(&mut self, _: &Objects, _: &Commit, _: &FileChange, _: &mut Sink) {}

    /// The next versions are of other files.
    fn forget(&mut self) {}
}

pub struct OfHistory<M>(pub M);

/// Changed files, each with the index of its commit.
#[derive(Default, Serialize, Deserialize)]
pub struct Versions {
    commits: Vec<Commit>,
    files: Vec<(usize, FileChange)>,
}

impl<M: Miner> Analysis for OfHistory<M> {
    fn name(&self) -> &'static str {
        M::NAME
    }

    fn tables(&self) -> Vec<&'static Table> {
        self.0.tables()
    }

    fn stages(&self) -> &'static [&'static str] {
        &["listing commits", "finding changed files", "planning", "reading versions"]
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        self.0.merged_tables()
    }

    fn merger(&self, spec: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        self.0.merger(spec, scratch)
    }

    fn lay_out(&self, sources: &Sources, problems: &mut Sink) -> Result<Layout> {
        self.0.filter().globs()?;
        let mut histories = sources.histories(problems)?;
        for opened in
            histories.iter_mut().filter(|_| matches!(self.0.walk(), Walk::Tags | Walk::FirstParents))
        {
            let root = opened.path.ancestors().nth(Path::new(&opened.history.folder).iter().count());
            opened.history.tags = repository::tags(root.unwrap_or(&opened.path))?;
            opened.history.tags.sort();
            opened.input.history = Some(opened.history.clone());
        }
        Ok(Layout { are_separate: true, ..Layout::of_repositories(histories) })
    }

    /// A small history is one task, and a task of the last stage has the name of its end.
    fn lineage<'a>(&self, task: &'a Task) -> Option<&'a [u8]> {
        match task.stage {
            _ if M::WRITES_FILES => None,
            0 => Some(b""),
            3 => task.parts.first().map(|name| &name[..]),
            _ => None,
        }
    }

    fn run(&mut self, context: &Context, sink: &mut Sink) -> Result<()> {
        let (miner, objects) = (&mut self.0, context.objects()?);
        match context.task.stage {
            0 => list_commits(miner, context, sink)?,
            1 => {
                let versions = context.last_part::<Window>()?.find_files(miner, objects, sink)?;
                if !versions.files.is_empty() {
                    sink.send(0, &versions);
                }
            }
            2 => {
                let (mut files, mut number) = (cut::ByName::default(), 0);
                context.parts().try_for_each(|window| window.map(|window| files.add(window)))?;
                files.tasks(objects, |name, task| {
                    sink.send(number, &name);
                    sink.send(number, &task);
                    number += 1;
                });
            }
            _ => mine(miner, objects, &context.last_part()?, sink)?,
        }
        Ok(())
    }
}

fn list_commits<M: Miner>(miner: &mut M, context: &Context, sink: &mut Sink) -> Result<()> {
    let (objects, history, mut steps) = (context.objects()?, context.last_part::<History>()?, Vec::new());
    history.steps(objects, miner.walk(), |found| match found {
        // The size of the code follows from all commits before it.
        Ok(step) if miner.walk().is_linear() || miner.filter().covers(step.commit.author_time) => {
            steps.push(step)
        }
        Ok(_) => {}
        Err(gap) => sink.problem(gap.into()),
    });
    if M::SEES_TIP {
        let globs = miner.filter().globs()?;
        // What cannot be read is reported with the commit that brought it.
        let files = history.files_of_tip(objects, &|name| miner.wants(name), M::SEES_LINKS, &mut |_, _| ());
        files.iter().filter(|file| globs.matches(&file.path)).for_each(|file| miner.file_of_tip(file, sink));
    }
    let mailmap = own_mailmap(objects, history.tip).unwrap_or_else(|cause| {
        sink.problem(Problem::from(cause).at(history.tip, MAILMAP.as_bytes()));
        None
    });
    // Cut from the oldest, the windows stay the same as commits are added. The newest have the largest
    // trees, so they go first, and no core waits for one at the end.
    let mut windows = steps.chunks(WINDOW).rev().map(|steps| Window {
        mailmap,
        is_cvs: history.is_cvs,
        steps: steps.into(),
    });
    if steps.len() <= WINDOW
        && let Some(only) = windows.next()
    {
        // Three more tasks would cost a small history more than mining it does.
        let (mut trial, mut files) = (sink.trial(), cut::ByName::default());
        files.add(only.find_files(miner, objects, &mut trial)?);
        if let Some(all) = files.single_task(objects) {
            sink.adopt(trial);
            return mine(miner, objects, &all, sink);
        }
        sink.send(0, &only);
    }
    (0..).zip(windows).for_each(|(number, window)| sink.send(number, &window));
    Ok(())
}

/// A tip that cannot be read is reported with the commits.
fn own_mailmap(objects: &Objects, tip: ObjectId) -> Result<Option<ObjectId>, Unreadable> {
    let tree = objects.commit(tip).and_then(|commit| objects.tree(ObjectId(commit.tree_id()))).ok();
    let id = tree.and_then(|tree| Some(ObjectId(tree.get_name(MAILMAP)?.id())));
    id.map(|id| objects.file(id).map(|_| id)).transpose()
}

fn mine(miner: &mut impl Miner, objects: &Objects, versions: &Versions, sink: &mut Sink) -> Result<()> {
    for files in versions.files.chunk_by(|a, b| a.1.file_name() == b.1.file_name()) {
        for (commit, file) in files {
            let commit = versions.commits.get(*commit).ok_or(Error::damaged("a file has no commit"))?;
            sink.item(HASHER.hash_one((commit, file)), |sink| {
                if sink.enter(commit.id, &file.path) {
                    miner.versions(objects, commit, file, sink);
                }
            });
        }
        miner.forget();
    }
    Ok(())
}

impl Renames {
    fn kind(self, path: &[u8]) -> Option<LanguageId> {
        LanguageId::of_path(path).filter(|_| self == Self::InLanguage).map(LanguageId::family)
    }
}
