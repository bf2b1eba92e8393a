//! A private repository over shared objects, and a work tree that is updated in place.
//!
//! The tool may have done anything to either. Git's own files are made anew for each run. Of the work
//! tree, a file stays only if it is still the one that was written; all else is deleted first, so no
//! link of the tool's or of the repository's is ever followed.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::HashMap;
use git2::{FileMode, Oid};

use crate::git::{History, MAX_FOLDER_DEPTH, ObjectId, Objects, borrow};
use crate::group::is_safe_name;
use crate::scratch::remove;
use crate::{Error, Result};

/// Files get this time, so that any write shows, however soon it comes. Zip files know none before 1980.
const FILE_TIME: Duration = Duration::from_secs(946_684_800);

#[derive(Default)]
pub struct Checkout {
    written: HashMap<PathBuf, Written>,
}

#[derive(PartialEq)]
struct Written {
    /// Its id and mode in git.
    content: (Oid, i32),
    state: [i64; 6],
}

/// What changes when a file is written to, replaced or given another mode.
fn state(file: &Metadata) -> [i64; 6] {
    [file.ino() as i64, file.size() as i64, file.mode().into(), file.mtime(), file.ctime(), file.ctime_nsec()]
}

/// Makes `folder/.git`, with `main` at `commit`.
pub fn make_repository(
    folder: &Path,
    objects: &Path,
    history: &History,
    commit: ObjectId,
    with_index: bool,
) -> Result<()> {
    let git = folder.join(".git");
    remove(&git).map_err(Error::file(&git))?;
    borrow(&git, objects, history, Some(commit))?;
    if with_index {
        let repository = git2::Repository::open(folder)?;
        let mut index = repository.index()?;
        // Git refuses names that the work tree has been spared, and then there is no index.
        _ = index.read_tree(&repository.find_commit(commit.0)?.tree()?).and_then(|()| index.write());
    }
    Ok(())
}

impl Checkout {
    pub fn update(&mut self, folder: &Path, objects: &Objects, commit: ObjectId) -> Result<()> {
        let tree = objects.commit(commit)?.tree_id();
        let mut before = std::mem::take(&mut self.written);
        self.folder(folder, objects, Some(tree), &mut before, 0)
    }

    /// A submodule is a folder without a tree.
    fn folder(
        &mut self,
        folder: &Path,
        objects: &Objects,
        tree: Option<Oid>,
        before: &mut HashMap<PathBuf, Written>,
        depth: usize,
    ) -> Result<()> {
        let mut wanted = BTreeMap::new();
        if let Some(tree) = tree {
            for entry in &objects.tree(ObjectId(tree))? {
                if !is_safe_name(entry.name_bytes()) || depth > MAX_FOLDER_DEPTH {
                    return Err(Error::UnsafePath(String::from_utf8_lossy(entry.name_bytes()).into()));
                }
                wanted.insert(
                    folder.join(OsStr::from_bytes(entry.name_bytes())),
                    (entry.id(), entry.filemode()),
                );
            }
        }
        crate::scratch::make_folder(folder).map_err(Error::file(folder))?;
        for found in folder.read_dir().map_err(Error::file(folder))? {
            let (path, metadata) =
                found.and_then(|it| Ok((it.path(), it.metadata()?))).map_err(Error::file(folder))?;
            let now = wanted.get(&path).map(|content| Written { content: *content, state: state(&metadata) });
            if let Some(kept) = before.remove(&path).filter(|was| Some(was) == now.as_ref()) {
                wanted.remove(&path);
                self.written.insert(path, kept);
            } else if !(metadata.is_dir() && now.is_some_and(|now| is_folder(now.content.1))) {
                remove(&path).map_err(Error::file(&path))?;
            }
        }
        for (path, (id, mode)) in wanted {
            if is_folder(mode) {
                self.folder(
                    &path,
                    objects,
                    (mode == i32::from(FileMode::Tree)).then_some(id),
                    before,
                    depth + 1,
                )?;
            } else {
                let metadata =
                    write(&path, &objects.read(ObjectId(id))?, mode).map_err(Error::file(&path))?;
                self.written.insert(path, Written { content: (id, mode), state: state(&metadata) });
            }
        }
        Ok(())
    }
}

fn is_folder(mode: i32) -> bool {
    [FileMode::Tree, FileMode::Commit].map(i32::from).contains(&mode)
}

fn write(path: &Path, content: &[u8], mode: i32) -> std::io::Result<Metadata> {
    if mode == i32::from(FileMode::Link) {
        std::os::unix::fs::symlink(OsStr::from_bytes(content), path)?;
        return path.symlink_metadata();
    }
    let permissions = if mode == i32::from(FileMode::BlobExecutable) { 0o755 } else { 0o644 };
    let mut file = File::options().write(true).create_new(true).mode(permissions).open(path)?;
    file.write_all(content)?;
    file.set_modified(SystemTime::UNIX_EPOCH + FILE_TIME)?;
    file.metadata()
}
