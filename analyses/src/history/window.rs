//! Finds the files that some commits in a row have changed.

use serde::{Deserialize, Serialize};

use super::{Miner, Renames, Versions};
use crate::Result;
use crate::git::{Commit, FileChange, Gap, Mailmap, ObjectId, Objects, Step, changed_files, join_renames};
use crate::output::{Problem, Sink};

#[derive(Serialize, Deserialize)]
pub struct Window {
    /// The repository's own.
    pub mailmap: Option<ObjectId>,
    /// Oldest first.
    pub steps: Vec<Step>,
}

/// A commit, with the files that it changed.
pub struct Seen<'a> {
    pub commit: &'a Commit,
    pub object: git2::Commit<'a>,
    pub files: Vec<FileChange>,
    people: &'a [Mailmap; 2],
}

impl Seen<'_> {
    /// Someone's proper name, and their proper address in lower case.
    pub fn person(&self, signature: &git2::Signature) -> (String, String) {
        let given = [signature.name_bytes(), signature.email_bytes()].map(String::from_utf8_lossy);
        self.proper(&given[0], &given[1])
    }

    /// The user's mailmap applies to what the repository's gives.
    pub fn proper(&self, name: &str, email: &str) -> (String, String) {
        let (name, email) = self.people[0].resolve(name, email);
        self.people[1].resolve(&name, &email)
    }

    pub fn message(&self) -> std::borrow::Cow<'_, str> {
        let named = self.object.message_encoding().ok().flatten();
        let encoding = named.and_then(|name| encoding_rs::Encoding::for_label(name.as_bytes()));
        encoding.unwrap_or(encoding_rs::UTF_8).decode_without_bom_handling(self.object.message_bytes()).0
    }
}

impl Window {
    pub fn find_files(&self, miner: &mut impl Miner, objects: &Objects, sink: &mut Sink) -> Result<Versions> {
        let own = self.mailmap.map(|id| objects.file(id)).transpose()?;
        let own = own.as_ref().map(|file| String::from_utf8_lossy(file.data())).unwrap_or_default();
        let people = [&own, miner.filter().mailmap.as_str()].map(Mailmap::new);
        let (globs, renames, mut versions) = (miner.filter().globs()?, miner.renames(), Versions::default());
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
                files = changed_files(objects, *trees, &|name| miner.wants(name), &mut unreadable);
            }
            if renames != Renames::None {
                join_renames(objects, &mut files, |path| renames.kind(path));
            }
            files.retain(|file| globs.matches(&file.path));
            let mut seen = Seen { commit, object, files, people: &people };
            miner.commit(&mut seen, sink);
            if !seen.files.is_empty() {
                versions.files.extend(seen.files.into_iter().map(|file| (versions.commits.len(), file)));
                versions.commits.push(commit.clone());
            }
        }
        Ok(versions)
    }
}
