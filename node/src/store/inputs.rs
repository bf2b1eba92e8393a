//! Inputs on this disk. Each is kept once, under the hash of its content, while any job needs it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use anyhow::{Result, ensure};
use tempfile::TempDir;

use super::file::{Writer, damaged};
use crate::manifest::{Bundle, Chunk};

/// The folder of a whole input. It stays while anyone holds this.
pub type Input = Arc<PathBuf>;

pub struct Inputs {
    folder: PathBuf,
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
        let found = fs::read_dir(&folder)?.map(|entry| {
            let entry = entry?;
            Ok((entry.file_name().to_string_lossy().into_owned(), Arc::new(entry.path())))
        });
        Ok(Self { held: Mutex::new(found.collect::<io::Result<_>>()?), folder, writer })
    }

    fn held(&self) -> MutexGuard<'_, BTreeMap<String, Input>> {
        self.held.lock().expect("a panic ends the process")
    }

    pub fn get(&self, bundle: &Bundle) -> Option<Input> {
        let input = self.held().get(&bundle.id()).cloned()?;
        let has = |name, size| input.join(name).metadata().is_ok_and(|found| found.len() == size);
        bundle.files.iter().all(|file| has(&file.name, file.size)).then_some(input)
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
        if let Some(input) = self.get(&draft.bundle) {
            return Ok(input);
        }
        self.discard(&draft.bundle);
        let (id, mut held) = (draft.bundle.id(), self.held());
        if !held.contains_key(&id) {
            fs::rename(draft.folder.path(), self.folder.join(&id))?;
        }
        let input = held.entry(id).or_insert_with_key(|id| Arc::new(self.folder.join(id))).clone();
        drop(held);
        self.writer.settle(&self.folder)?;
        Ok(input)
    }

    /// Deletes a copy that is damaged.
    pub fn discard(&self, bundle: &Bundle) {
        let damaged = self.held().remove(&bundle.id());
        damaged.inspect(|input| super::delete(input));
    }

    /// Deletes what nobody holds.
    pub fn sweep(&self) {
        let unused: Vec<_> = self.held().extract_if(.., |_, input| Arc::strong_count(input) == 1).collect();
        unused.iter().for_each(|(_, input)| super::delete(input));
    }
}

impl Draft {
    pub fn write(&self, chunk: Chunk, bytes: &[u8]) -> Result<()> {
        ensure!(self.bundle.matches(chunk, bytes), WrongChunk);
        Ok(self.files[chunk.file].write_all_at(bytes, chunk.offset())?)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("a piece of an input does not have the hash that it should")]
pub struct WrongChunk;

/// The chunk must be one of the bundle's.
pub fn read(input: &Input, bundle: &Bundle, chunk: Chunk) -> io::Result<Vec<u8>> {
    let bytes = chunk.read(File::open(input.join(&bundle.files[chunk.file].name))?)?;
    if bundle.matches(chunk, &bytes) { Ok(bytes) } else { Err(damaged(WrongChunk)) }
}
