//! Inputs and attachments on this disk. Each is kept once, under the hash of its content, while any job
//! needs it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::file::{Writer, damaged};
use crate::manifest::{Bundle, Chunk};

/// It stays on the disk while anyone holds this.
pub type Input = Arc<Held>;

pub struct Held {
    pub folder: PathBuf,
    pub bundle: Bundle,
}

pub struct Inputs {
    pub folder: PathBuf,
    writer: Writer,
    held: Mutex<BTreeMap<String, Input>>,
}

/// An input that is on its way.
pub struct Draft {
    bundle: Bundle,
    folder: TempDir,
    files: Vec<File>,
}

impl Inputs {
    pub fn new(folder: PathBuf, writer: Writer) -> io::Result<Self> {
        fs::create_dir_all(&folder)?;
        Ok(Self { held: Mutex::default(), folder, writer })
    }

    fn held(&self) -> MutexGuard<'_, BTreeMap<String, Input>> {
        self.held.lock().expect("a panic ends the process")
    }

    pub fn get(&self, bundle: &Bundle) -> Option<Input> {
        self.find(&mut self.held(), bundle)
    }

    fn find(&self, held: &mut BTreeMap<String, Input>, bundle: &Bundle) -> Option<Input> {
        let id = bundle.id();
        let folder = self.folder.join(&id);
        let has = |name, size| folder.join(name).metadata().is_ok_and(|found| found.len() == size);
        let is_whole =
            bundle.check().is_ok() && folder.is_dir() && bundle.files.iter().all(|it| has(&it.name, it.size));
        is_whole.then(|| {
            held.entry(id).or_insert_with(|| Arc::new(Held { folder, bundle: bundle.clone() })).clone()
        })
    }

    /// One that somebody holds.
    pub fn named(&self, id: &str) -> Option<Input> {
        self.held().get(id).cloned()
    }

    /// Moves a worker's file in.
    pub fn adopt(&self, path: &Path) -> Result<Input> {
        let folder = tempfile::tempdir_in(&self.writer.drafts)?;
        let moved = folder.path().join(gleaner_analyses::group::DATA);
        fs::rename(path, &moved)?;
        ensure!(moved.symlink_metadata()?.is_file(), "a worker left a link in the place of its file");
        fs::create_dir(folder.path().join("pack"))?;
        let bundle = Bundle::describe(&[(gleaner_analyses::group::DATA.into(), moved)])?;
        Ok(self.commit(&Draft { bundle, folder, files: Vec::new() })?)
    }

    pub fn draft(&self, bundle: &Bundle) -> Result<Draft> {
        bundle.check()?;
        let folder = tempfile::tempdir_in(&self.writer.drafts)?;
        fs::create_dir(folder.path().join("pack"))?;
        let files = bundle.files.iter().map(|file| File::create_new(folder.path().join(&file.name)));
        Ok(Draft { bundle: bundle.clone(), files: files.collect::<io::Result<_>>()?, folder })
    }

    /// Every chunk must have been written.
    pub fn commit(&self, draft: &Draft) -> io::Result<Input> {
        let names = draft.bundle.files.iter().map(|file| file.name.as_str());
        names
            .chain(["pack", "."])
            .try_for_each(|name| self.writer.settle(&draft.folder.path().join(name)))?;
        let (mut held, folder) = (self.held(), self.folder.join(draft.bundle.id()));
        if self.find(&mut held, &draft.bundle).is_none() {
            super::delete(&folder);
            fs::rename(draft.folder.path(), folder)?;
        }
        let input = self.find(&mut held, &draft.bundle).ok_or_else(|| damaged("an input is not whole"));
        drop(held);
        self.writer.settle(&self.folder).and(input)
    }

    /// Deletes a copy that is damaged.
    pub fn discard(&self, input: &Input) {
        self.held().remove(&input.bundle.id());
        super::delete(&input.folder);
    }

    /// Deletes what nobody holds.
    pub fn sweep(&self) {
        let bin = tempfile::tempdir_in(&self.writer.drafts);
        let mut held = self.held();
        held.retain(|_, input| Arc::strong_count(input) > 1);
        for found in self.folder.read_dir().into_iter().flatten().flatten() {
            // Deleting is slow, so it waits until the lock is free, unless the disk is too full for that.
            let is_unused = !held.contains_key(&*found.file_name().to_string_lossy());
            if is_unused
                && !bin
                    .as_ref()
                    .is_ok_and(|bin| fs::rename(found.path(), bin.path().join(found.file_name())).is_ok())
            {
                super::delete(&found.path());
            }
        }
    }
}

impl Draft {
    /// One that has been written.
    pub fn read(&self, chunk: Chunk) -> Option<Vec<u8>> {
        chunk.read(&self.folder.path().join(&self.bundle.file_of(chunk)?.name)).ok()
    }

    pub fn write(&self, chunk: Chunk, bytes: &[u8]) -> Result<()> {
        ensure!(self.bundle.matches(chunk, bytes), WrongChunk);
        Ok(self.files[chunk.file].write_all_at(bytes, chunk.offset())?)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a piece of an input does not have the hash that it should")]
pub struct WrongChunk;

impl Held {
    /// Gives nothing if there is no such chunk.
    pub fn read(&self, chunk: Chunk) -> Option<io::Result<Vec<u8>>> {
        let bytes = chunk.read(&self.folder.join(&self.bundle.file_of(chunk)?.name));
        Some(bytes.and_then(|bytes| {
            if self.bundle.matches(chunk, &bytes) { Ok(bytes) } else { Err(damaged(WrongChunk)) }
        }))
    }
}
