//! The files in which two trees differ.
//!
//! libgit2's own diff builds an entry for every file of both trees. This one never opens a folder
//! whose id did not change, and steps over equal entries without decoding them.

use std::borrow::Cow;
use std::cmp::Ordering;

use git2::Oid;
use serde::{Deserialize, Serialize};

use super::commits::{History, Walk};
use super::objects::{ObjectId, Objects, Unreadable};
use crate::bytes::{common_prefix, text};

/// Git itself refuses deeper trees.
pub const MAX_FOLDER_DEPTH: usize = 2_048;

#[derive(Clone, Debug, Hash, Serialize, Deserialize)]
pub struct FileChange {
    /// Of a deleted file, the path that it had.
    #[serde(with = "serde_bytes")]
    pub path: Vec<u8>,
    /// Set if the file was renamed.
    #[serde(with = "serde_bytes")]
    pub old_path: Option<Vec<u8>>,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
    /// Its ids are then those of commits in another repository.
    pub is_submodule: bool,
    /// In CVS.
    pub revision: Option<String>,
}

impl FileChange {
    pub fn status(&self) -> &'static str {
        match (self.old, self.new, &self.old_path) {
            (None, ..) => "added",
            (_, None, _) => "deleted",
            (.., Some(_)) => "renamed",
            _ => "modified",
        }
    }

    pub fn paths(&self) -> (Cow<'_, str>, Option<Cow<'_, str>>) {
        (text(&self.path), self.old_path.as_deref().map(text))
    }

    pub fn file_name(&self) -> &[u8] {
        &self.path[memchr::memrchr(b'/', &self.path).map_or(0, |slash| slash + 1)..]
    }
}

impl History {
    /// All of them, as if they had just been added. The rest is as for [`changed_files`].
    pub fn files_of_tip(
        &self,
        objects: &Objects,
        wanted: &dyn Fn(&[u8]) -> bool,
        with_links: bool,
        unreadable: &mut dyn FnMut(&[u8], Unreadable),
    ) -> Vec<FileChange> {
        let mut files = Vec::new();
        self.steps(objects, Walk::Tip, |tip| {
            files.extend(
                tip.into_iter()
                    .flat_map(|tip| changed_files(objects, tip.trees, wanted, with_links, unreadable)),
            )
        });
        files
    }
}

/// The regular files whose content differs and whose name is `wanted`; `with_links`, also links, submodules and
/// files whose mode differs. A folder that cannot be read is passed to `unreadable`, with its path.
pub fn changed_files(
    objects: &Objects,
    (old, new): (Option<ObjectId>, Option<ObjectId>),
    wanted: &dyn Fn(&[u8]) -> bool,
    with_links: bool,
    unreadable: &mut dyn FnMut(&[u8], Unreadable),
) -> Vec<FileChange> {
    let id_bytes = new.or(old).map_or(0, |id| id.0.as_bytes().len());
    let mut diff =
        Diff { objects, wanted, with_links, unreadable, id_bytes, path: Vec::new(), changes: Vec::new() };
    diff.folder(old, new, 0);
    diff.changes
}

struct Diff<'a> {
    objects: &'a Objects,
    wanted: &'a dyn Fn(&[u8]) -> bool,
    unreadable: &'a mut dyn FnMut(&[u8], Unreadable),
    with_links: bool,
    id_bytes: usize,
    path: Vec<u8>,
    changes: Vec<FileChange>,
}

/// In a tree: a mode in octal, a space, a name, a zero byte and an id.
#[derive(Clone, Copy)]
struct Entry<'a> {
    mode: &'a [u8],
    name: &'a [u8],
    id: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The first entry of `tree`, and the rest.
    fn split(tree: &'a [u8], id_bytes: usize) -> Option<(Self, &'a [u8])> {
        let (head, rest) = tree.split_at(memchr::memchr(0, tree)?);
        let (mode, name) = head.split_at(head.iter().position(|&byte| byte == b' ')?);
        let (id, rest) = rest[1..].split_at_checked(id_bytes)?;
        Some((Self { mode, name: &name[1..], id }, rest))
    }

    fn is_folder(self) -> bool {
        matches!(self.mode, b"40000" | b"040000")
    }

    fn is_file(self) -> bool {
        self.mode.starts_with(b"10")
    }

    fn is_submodule(self) -> bool {
        self.mode == b"160000"
    }

    /// A folder sorts as if its name ended in a slash.
    fn sort_key(self) -> impl Iterator<Item = &'a u8> {
        self.name.iter().chain(self.is_folder().then_some(&b'/'))
    }

    fn id(self) -> Option<ObjectId> {
        Oid::from_bytes(self.id).ok().map(ObjectId)
    }
}

impl Diff<'_> {
    fn folder(&mut self, old: Option<ObjectId>, new: Option<ObjectId>, depth: usize) {
        if let Err(cause) = self.try_folder(old, new, depth) {
            (self.unreadable)(self.path.strip_suffix(b"/").unwrap_or_default(), cause);
        }
    }

    fn try_folder(
        &mut self,
        old: Option<ObjectId>,
        new: Option<ObjectId>,
        depth: usize,
    ) -> Result<(), Unreadable> {
        let Some(id) = new.or(old).filter(|_| old != new) else { return Ok(()) };
        if depth > MAX_FOLDER_DEPTH {
            return Err(Unreadable::Damaged(id, format!("folders nest deeper than {MAX_FOLDER_DEPTH}")));
        }
        let objects = self.objects;
        let read = |id: Option<ObjectId>| id.map(|id| objects.read(id)).transpose();
        let trees = (read(old)?, read(new)?);
        let [mut old, mut new] = [&trees.0, &trees.1].map(|tree| tree.as_ref().map_or(&[][..], |tree| tree));
        loop {
            let common = common_prefix(old, new);
            if common == old.len() && common == new.len() {
                return Ok(());
            }
            let mut skipped = 0;
            while let Some(zero) = memchr::memchr(0, &old[skipped..common])
                && skipped + zero + self.id_bytes < common
            {
                skipped += zero + 1 + self.id_bytes;
            }
            (old, new) = (&old[skipped..], &new[skipped..]);
            let (before, after) = (Entry::split(old, self.id_bytes), Entry::split(new, self.id_bytes));
            let order = match (before, after) {
                (Some(before), Some(after)) => before.0.sort_key().cmp(after.0.sort_key()),
                (Some(_), None) if new.is_empty() => Ordering::Less,
                (None, Some(_)) if old.is_empty() => Ordering::Greater,
                _ => return Err(Unreadable::Damaged(id, "it is no tree".into())),
            };
            let (before, after) = (before.filter(|_| order.is_le()), after.filter(|_| order.is_ge()));
            (old, new) = (before.map_or(old, |it| it.1), after.map_or(new, |it| it.1));
            self.entry(before.map(|it| it.0), after.map(|it| it.0), depth);
        }
    }

    fn entry(&mut self, old: Option<Entry>, new: Option<Entry>, depth: usize) {
        let Some(entry) = new.or(old) else { return };
        if entry.is_folder() {
            let length = self.path.len();
            self.path.extend(entry.sort_key());
            self.folder(old.and_then(Entry::id), new.and_then(Entry::id), depth + 1);
            self.path.truncate(length);
        } else if let (Some(before), Some(after)) = (old, new)
            && before.is_submodule() != after.is_submodule()
        {
            self.entry(old, None, depth);
            self.entry(None, new, depth);
        } else if (self.wanted)(entry.name) {
            let [old, new] = [old, new].map(|entry| entry.filter(|entry| self.with_links || entry.is_file()));
            let [before, after] =
                [old, new].map(|entry| entry.map(|it| (it.id, self.with_links.then_some(it.mode))));
            if before != after {
                let (path, is_submodule) =
                    ([&self.path, entry.name].concat(), new.or(old).is_some_and(Entry::is_submodule));
                let [old, new] = [old, new].map(|entry| entry.and_then(Entry::id));
                self.changes.push(FileChange {
                    path,
                    old_path: None,
                    old,
                    new,
                    is_submodule,
                    revision: None,
                });
            }
        }
    }
}
