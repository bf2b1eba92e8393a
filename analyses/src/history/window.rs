//! Finds the files that some commits in a row have changed.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{Miner, Renames, Versions};
use crate::Result;
use crate::git::{
    Commit, FileChange, Gap, Mailmap, ObjectId, Objects, Step, changed_files, cvs, join_renames,
};
use crate::output::{Problem, Sink};

#[derive(Serialize, Deserialize)]
pub struct Window {
    /// The repository's own.
    pub mailmap: Option<ObjectId>,
    pub is_cvs: bool,
    /// Oldest first.
    pub steps: Vec<Step>,
}

/// A commit, with the files that it changed.
pub struct Seen<'a> {
    pub commit: &'a Commit,
    pub object: git2::Commit<'a>,
    pub files: Vec<FileChange>,
    people: &'a [Mailmap; 2],
    is_cvs: bool,
}

impl Seen<'_> {
    /// Someone's proper name, and their proper address in lower case.
    pub fn person(&self, signature: &git2::Signature) -> (String, String) {
        let given = [signature.name_bytes(), signature.email_bytes()].map(|bytes| self.decoded(bytes));
        self.proper(&given[0], &given[1])
    }

    /// The user's mailmap applies to what the repository's gives.
    pub fn proper(&self, name: &str, email: &str) -> (String, String) {
        let (name, email) = self.people[0].resolve(name, email);
        self.people[1].resolve(&name, &email)
    }

    /// Text of the commit, in the encoding that it names.
    pub fn decoded<'b>(&self, bytes: &'b [u8]) -> Cow<'b, str> {
        let named = self.object.message_encoding().ok().flatten();
        let encoding = named.and_then(|name| encoding_rs::Encoding::for_label(name.as_bytes()));
        encoding.unwrap_or(encoding_rs::UTF_8).decode_without_bom_handling(bytes).0
    }

    pub fn message(&self) -> Cow<'_, str> {
        let message = self.decoded(self.object.message_bytes());
        if self.is_cvs { cvs::split_message(&message).0.to_owned().into() } else { message }
    }

    /// Gives each file its revision number.
    fn number_files(&mut self) {
        let message = crate::bytes::text(self.object.message_bytes());
        let revisions: foldhash::HashMap<_, _> = cvs::split_message(&message).1.collect();
        for file in &mut self.files {
            let path = file.paths().0;
            let original = path.strip_suffix(".gitignore").map(|folder| format!("{folder}.cvsignore"));
            let found = revisions.get(&*path).or_else(|| revisions.get(original.as_deref()?));
            file.revision = found.map(|revision| (*revision).into());
        }
    }
}

impl Window {
    pub fn find_files<M: Miner>(
        &self,
        miner: &mut M,
        objects: &Objects,
        sink: &mut Sink,
    ) -> Result<Versions> {
        let own = self.mailmap.map(|id| objects.file(id)).transpose()?;
        let own = own.as_ref().map_or_default(|file| String::from_utf8_lossy(file));
        let people = [&own, miner.filter().mailmap.as_str()].map(Mailmap::new);
        let (globs, renames, mut versions) = (miner.filter().globs()?, M::RENAMES, Versions::default());
        // Packs keep the newest tree whole, and older ones as deltas from it.
        for Step { commit, trees } in self.steps.iter().rev() {
            let object = match objects.commit(commit.id) {
                Ok(object) => object,
                Err(cause) => {
                    sink.problem((commit.id, Gap::Unreadable(cause)).into());
                    continue;
                }
            };
            let mut files = Vec::new();
            if sink.enter(commit.id, b"") {
                let mut unreadable =
                    |path: &[u8], cause| sink.problem(Problem::from(cause).at(commit.id, path));
                files =
                    changed_files(objects, *trees, &|name| miner.wants(name), M::SEES_LINKS, &mut unreadable);
            }
            if renames != Renames::None {
                join_renames(objects, &mut files, |path| renames.kind(path));
            }
            files.retain(|file| globs.matches(&file.path));
            let mut seen = Seen { commit, object, files, people: &people, is_cvs: self.is_cvs };
            if self.is_cvs {
                seen.number_files();
            }
            miner.commit(&mut seen, sink);
            if !seen.files.is_empty() {
                versions.files.extend(seen.files.into_iter().map(|file| (versions.commits.len(), file)));
                versions.commits.push(commit.clone());
            }
        }
        Ok(versions)
    }
}
