//! From a history to tasks that each hold the versions of some files.
//!
//! Going file by file, not commit by commit, each version is read and parsed once, and git's deltas
//! are undone in the order in which they are stored.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Options;
use crate::aggregates::Listed;
use crate::git::{
    Commit, FileChange, Gap, History, Mailmap, ObjectId, Objects, Step, Unreadable, changed_files, issue_ids,
    join_renames,
};
use crate::output::{Problem, Sink};
use crate::task::Context;
use crate::{LanguageId, Result};

const MAILMAP: &str = ".mailmap";

/// Commits for each task that finds changed files.
const WINDOW: usize = 256;

/// The bytes of all versions in a task: about a tenth of a second.
const TASK_BYTES: usize = 24 << 20;

/// What a version costs whatever its size, as bytes.
const VERSION_BYTES: usize = 16 << 10;

/// A version that is parsed whole costs this many times one that is mostly known.
const WHOLE_FILE_FACTOR: usize = 8;

/// Changed files, each with the index of its commit.
#[derive(Default, Serialize, Deserialize)]
pub struct Versions {
    pub commits: Vec<Commit>,
    pub files: Vec<(usize, FileChange)>,
    /// All commits, with changed files or not, newest first. Of the last stage, the first task has them.
    pub roster: Vec<Listed>,
}

pub fn list_commits(context: &Context, options: &Options, sink: &mut Sink) -> Result<()> {
    let objects = context.objects()?;
    let mut steps = Vec::new();
    for history in context.parts::<History>() {
        let (history, mut people) = (history?, [Mailmap::default(), Mailmap::default()]);
        match own_mailmap(objects, history.tip) {
            Ok(text) => people[0].add(&text),
            Err(cause) => sink.problem(Problem::from(cause).at(history.tip, MAILMAP.as_bytes())),
        }
        // The user's applies to what the repository's gives.
        people[1].add(&options.mailmap);
        history.steps(objects, |found| {
            match found.and_then(|step| Ok((list(objects, &step.commit, &people)?, step))) {
                Ok(listed) => steps.extend(Some(listed).filter(|it| options.covers(it.1.commit.author_time))),
                Err(gap) => sink.problem(gap.into()),
            }
        });
    }
    // Cut from the oldest, the windows stay the same as commits are added. The newest have the largest
    // trees, so they go first, and no core waits for one at the end.
    (0..).zip(steps.chunks(WINDOW).rev()).for_each(|(number, window)| sink.send(number, &window));
    Ok(())
}

/// A tip that cannot be read is reported with the commits.
fn own_mailmap(objects: &Objects, tip: ObjectId) -> Result<String, Unreadable> {
    let tree = objects.commit(tip).and_then(|commit| objects.tree(ObjectId(commit.tree_id()))).ok();
    let file = tree
        .and_then(|tree| Some(ObjectId(tree.get_name(MAILMAP)?.id())))
        .map(|id| objects.file(id))
        .transpose()?;
    Ok(file.map(|file| String::from_utf8_lossy(file.data()).into()).unwrap_or_default())
}

fn list(objects: &Objects, commit: &Commit, people: &[Mailmap]) -> Result<Listed, (ObjectId, Gap)> {
    let object = objects.commit(commit.id).map_err(|cause| (commit.id, Gap::Unreadable(cause)))?;
    let author =
        (String::from_utf8_lossy(object.author().name_bytes()).into_owned(), commit.author_email.clone());
    let (author_name, author_email) =
        people.iter().fold(author, |(name, email), map| map.resolve(&name, &email));
    let issue_ids = issue_ids(&String::from_utf8_lossy(object.message_bytes()));
    Ok(Listed { commit: Commit { author_email, ..commit.clone() }, author_name, issue_ids })
}

pub fn find_files(context: &Context, options: &Options, sink: &mut Sink) -> Result<()> {
    let (objects, globs) = (context.objects()?, options.globs()?);
    let wanted = |name: &[u8]| LanguageId::of_path(name).is_some_and(|id| id.may_be(&options.languages));
    let mut versions = Versions::default();
    for steps in context.parts::<Vec<(Listed, Step)>>() {
        // Packs keep the newest tree whole, and older ones as deltas from it.
        for (listed, Step { commit, old_tree, new_tree }) in steps?.into_iter().rev() {
            versions.roster.push(listed);
            if !sink.enter(commit.id, b"") {
                continue;
            }
            let mut unreadable = |path: &[u8], cause| sink.problem(Problem::from(cause).at(commit.id, path));
            let mut files = changed_files(objects, (old_tree, new_tree), &wanted, &mut unreadable);
            join_renames(objects, &mut files, |path| LanguageId::of_path(path).map(LanguageId::family));
            files.retain(|file| file.old != file.new && globs.matches(&file.path));
            if !files.is_empty() {
                versions.files.extend(files.into_iter().map(|file| (versions.commits.len(), file)));
                versions.commits.push(commit);
            }
        }
    }
    sink.send(0, &versions);
    Ok(())
}

/// Sorts all changed files by name, newest first, and cuts that list by bytes.
pub fn cut_tasks(context: &Context, sink: &mut Sink) -> Result<()> {
    let objects = context.objects()?;
    let windows: Vec<Versions> = context.parts().collect::<Result<_>>()?;
    let mut by_name: HashMap<&[u8], Vec<(&Commit, &FileChange)>> = HashMap::default();
    for window in &windows {
        for (commit, file) in &window.files {
            by_name.entry(file.file_name()).or_default().push((&window.commits[*commit], file));
        }
    }
    let mut by_name: Vec<_> = by_name.into_iter().collect();
    by_name.sort_unstable_by_key(|(name, _)| *name);

    let roster: Vec<_> = windows.iter().flat_map(|window| window.roster.iter().cloned()).collect();
    let mut cutter = Cutter {
        bytes: roster.len(),
        versions: Versions { roster, ..Versions::default() },
        ..Cutter::default()
    };
    for (_, mut files) in by_name {
        // The newest version stands for all: asking each for its size would take long.
        let size = files[0].1.new.or(files[0].1.old).and_then(|id| objects.size(id).ok()).unwrap_or(0);
        files.sort_by_key(|(_, file)| &file.path);
        for (commit, file) in files {
            let factor = if file.old.and(file.new).is_some() { 1 } else { WHOLE_FILE_FACTOR };
            cutter.add(commit, file, VERSION_BYTES + factor * size);
            // A cut inside a file's history costs parsing it again, so it must be worth more.
            cutter.cut_at(4 * TASK_BYTES, sink);
        }
        cutter.cut_at(TASK_BYTES, sink);
    }
    cutter.cut_at(1, sink);
    Ok(())
}

/// The task that is being filled.
#[derive(Default)]
struct Cutter {
    number: u32,
    bytes: usize,
    versions: Versions,
    indices: HashMap<ObjectId, usize>,
}

impl Cutter {
    fn add(&mut self, commit: &Commit, file: &FileChange, bytes: usize) {
        let index = *self.indices.entry(commit.id).or_insert_with(|| {
            self.versions.commits.push(commit.clone());
            self.versions.commits.len() - 1
        });
        self.versions.files.push((index, file.clone()));
        self.bytes += bytes;
    }

    fn cut_at(&mut self, bytes: usize, sink: &mut Sink) {
        if self.bytes >= bytes {
            sink.send(self.number, &self.versions);
            *self = Self { number: self.number + 1, ..Self::default() };
        }
    }
}
