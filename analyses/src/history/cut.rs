//! Sorts a history's changed files by name, newest first, and cuts that list into tasks.
//!
//! Where a task ends is drawn from the version there, with odds that follow its cost. So new commits move
//! no end: they add to some tasks, and seldom split one.

use std::hash::BuildHasher;

use foldhash::HashMap;

use super::Versions;
use crate::bytes::HASHER;
use crate::git::{Commit, FileChange, ObjectId, Objects};

/// The bytes of all versions in a task, on average: about a tenth of a second.
const TASK_BYTES: usize = 16 << 20;

/// A cut inside a file's history costs parsing it again, so it must be worth this many times more.
const INSIDE_FACTOR: usize = 4;

/// What a version costs whatever its size, as bytes.
const VERSION_BYTES: usize = 16 << 10;

/// A version that is parsed whole costs this many times one that is mostly known.
const WHOLE_FILE_FACTOR: usize = 8;

/// A changed file, and its cost.
type Weighed<'a> = (&'a Commit, &'a FileChange, usize);

/// Gives each task, with a name for its end, as soon as it is cut: all at once would double the memory.
pub fn tasks(objects: &Objects, windows: &[Versions], mut give: impl FnMut(u64, Versions)) {
    let mut open = Vec::new();
    let ends = |draw: u64, bytes: usize, mean: usize| (draw % mean as u64) < bytes as u64;
    for files in by_name(objects, windows) {
        let (name, bytes) = (HASHER.hash_one(files[0].1.file_name()), files.iter().map(|file| file.2).sum());
        for version @ (commit, file, bytes) in files {
            open.push(version);
            let draw = HASHER.hash_one((commit.id, &file.path));
            if ends(draw, bytes, INSIDE_FACTOR * TASK_BYTES) {
                give(draw, gather(open.drain(..)));
            }
        }
        if !open.is_empty() && ends(name, bytes, TASK_BYTES) {
            give(name, gather(open.drain(..)));
        }
    }
    if !open.is_empty() {
        give(0, gather(open));
    }
}

/// All versions, if they are no more than one task's.
pub fn single_task(objects: &Objects, windows: &[Versions]) -> Option<Versions> {
    let mut bytes = 0;
    let mut fits = |file: Weighed<'_>| {
        bytes += file.2;
        bytes <= TASK_BYTES
    };

    let files: Option<Vec<_>> =
        by_name(objects, windows).flatten().map(|file| fits(file).then_some(file)).collect();
    files.map(gather)
}

fn by_name<'a>(objects: &Objects, windows: &'a [Versions]) -> impl Iterator<Item = Vec<Weighed<'a>>> {
    let mut by_name: HashMap<&[u8], Vec<Weighed>> = HashMap::default();
    for window in windows {
        for (commit, file) in &window.files {
            by_name.entry(file.file_name()).or_default().push((&window.commits[*commit], file, 0));
        }
    }
    let mut by_name: Vec<_> = by_name.into_iter().collect();
    by_name.sort_unstable_by_key(|(name, _)| *name);
    by_name.into_iter().map(|(_, mut files)| {
        // The newest version stands for all: asking each for its size would take long.
        let size = files[0]
            .1
            .new
            .or(files[0].1.old)
            .filter(|_| !files[0].1.is_submodule)
            .and_then(|id| objects.size(id).ok())
            .unwrap_or(0);
        files.sort_by_key(|(_, file, _)| &file.path);
        for (_, file, bytes) in &mut files {
            *bytes =
                VERSION_BYTES + size * if file.old.and(file.new).is_some() { 1 } else { WHOLE_FILE_FACTOR };
        }
        files
    })
}

fn gather<'a>(files: impl IntoIterator<Item = Weighed<'a>>) -> Versions {
    let (mut versions, mut indices) = (Versions::default(), HashMap::<ObjectId, usize>::default());
    for (commit, file, _) in files {
        let index = *indices.entry(commit.id).or_insert_with(|| {
            versions.commits.push(commit.clone());
            versions.commits.len() - 1
        });
        versions.files.push((index, file.clone()));
    }
    versions
}
