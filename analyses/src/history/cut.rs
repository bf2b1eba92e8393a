//! Sorts a history's changed files by name, newest first, and cuts that list into tasks.
//!
//! Where a task ends is drawn from the version there, with odds that follow its cost. So new commits move
//! no end: they add to some tasks, and seldom split one.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::HashMap;

use super::Versions;
use crate::bytes::HASHER;
use crate::git::{Commit, FileChange, Objects};

/// The bytes of all versions in a task, on average: about a tenth of a second.
const TASK_BYTES: usize = 16 << 20;

/// A cut inside a file's history costs parsing it again, so it must be worth this many times more.
const INSIDE_FACTOR: usize = 4;

/// What a version costs whatever its size, as bytes.
const VERSION_BYTES: usize = 16 << 10;

/// A version that is parsed whole costs this many times one that is mostly known.
const WHOLE_FILE_FACTOR: usize = 8;

/// The index of a commit, a file that it changed, and the cost of that.
type Weighed = (usize, FileChange, usize);

/// The changed files of a whole history. They are kept encoded, which takes a third of the memory.
#[derive(Default)]
pub struct ByName {
    commits: Vec<Commit>,
    files: BTreeMap<Vec<u8>, Vec<u8>>,
}

impl ByName {
    pub fn add(&mut self, window: Versions) {
        for (commit, file) in window.files {
            let encoded = self.files.entry(file.file_name().into()).or_default();
            rmp_serde::encode::write(encoded, &(self.commits.len() + commit, file))
                .expect("memory can be written");
        }
        self.commits.extend(window.commits);
    }

    /// Gives each task, with a name for its end, as soon as it is cut: all at once would double the memory.
    pub fn tasks(self, objects: &Objects, mut give: impl FnMut(u64, Versions)) {
        let mut open = Vec::new();
        let ends = |draw: u64, bytes: usize, mean: usize| (draw % mean as u64) < bytes as u64;
        for (name, encoded) in self.files {
            let files = weigh(objects, &encoded);
            let (name, bytes) = (HASHER.hash_one(&name[..]), files.iter().map(|file| file.2).sum());
            for (commit, file, bytes) in files {
                let draw = HASHER.hash_one((self.commits[commit].id, &file.path));
                open.push((commit, file, bytes));
                if ends(draw, bytes, INSIDE_FACTOR * TASK_BYTES) {
                    give(draw, gather(&self.commits, open.drain(..)));
                }
            }
            if !open.is_empty() && ends(name, bytes, TASK_BYTES) {
                give(name, gather(&self.commits, open.drain(..)));
            }
        }
        if !open.is_empty() {
            give(0, gather(&self.commits, open));
        }
    }

    /// All versions, if they are no more than one task's.
    pub fn single_task(self, objects: &Objects) -> Option<Versions> {
        let mut bytes = 0;
        let fitting = |file: Weighed| {
            bytes += file.2;
            (bytes <= TASK_BYTES).then_some(file)
        };
        let files: Option<Vec<_>> =
            self.files.values().flat_map(|encoded| weigh(objects, encoded)).map(fitting).collect();
        files.map(|files| gather(&self.commits, files))
    }
}

/// The files of one name, sorted by path.
fn weigh(objects: &Objects, mut encoded: &[u8]) -> Vec<Weighed> {
    let mut files = Vec::<Weighed>::new();
    while !encoded.is_empty() {
        let (commit, file) = rmp_serde::from_read(&mut encoded).expect("`add` has written it");
        files.push((commit, file, 0));
    }
    // The newest version stands for all: asking each for its size would take long.
    let newest = files[0].1.new.or(files[0].1.old).filter(|_| !files[0].1.is_submodule);
    let size = newest.and_then(|id| objects.size(id).ok()).unwrap_or(0);
    files.sort_by(|a, b| a.1.path.cmp(&b.1.path));
    for (_, file, bytes) in &mut files {
        *bytes = VERSION_BYTES + size * if file.old.and(file.new).is_some() { 1 } else { WHOLE_FILE_FACTOR };
    }
    files
}

fn gather(commits: &[Commit], files: impl IntoIterator<Item = Weighed>) -> Versions {
    let (mut versions, mut indices) = (Versions::default(), HashMap::<usize, usize>::default());
    for (commit, file, _) in files {
        let index = *indices.entry(commit).or_insert_with(|| {
            versions.commits.push(commits[commit].clone());
            versions.commits.len() - 1
        });
        versions.files.push((index, file));
    }
    versions
}
