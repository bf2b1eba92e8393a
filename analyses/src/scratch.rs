//! Temporary folders and files, and ways to empty any folder.

use std::fmt::Display;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Seek, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{MemfdFlags, memfd_create};

use crate::{Error, Result};

const RANDOM_LETTERS: usize = 8;

/// A folder is locked before anything is put in it, which takes far less than this.
const LOCK_TIME: Duration = Duration::from_secs(600);

/// A folder that is deleted when it is dropped, or else when the next is made beside it.
pub struct Scratch {
    folder: PathBuf,
    _lock: File,
}

impl Scratch {
    pub fn new(parent: &Path) -> io::Result<Self> {
        // A lock on a folder is not seen from other machines, so each sweeps only its own.
        let machine = blake3::hash(rustix::system::uname().nodename().to_bytes()).to_hex();
        let prefix = format!(".gleaner-{}-", &machine[..8]);
        fs::create_dir_all(parent)?;
        for other in parent.read_dir().into_iter().flatten().flatten() {
            let name = other.file_name();
            if name
                .to_str()
                .and_then(|name| name.strip_prefix(&prefix))
                .is_some_and(|rest| rest.len() == RANDOM_LETTERS)
            {
                _ = sweep(&other.path());
            }
        }
        let mut builder = tempfile::Builder::new();
        builder.prefix(&prefix).rand_bytes(RANDOM_LETTERS).permissions(Permissions::from_mode(0o777));
        // tempfile adds its own path to the cause, which would only confuse.
        let folder = builder.tempdir_in(parent).map_err(|cause| cause.kind())?.keep();
        let lock = File::open(&folder)?;
        // Where there are no locks, none can be had for sweeping either.
        _ = lock.lock();
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = remove(&self.folder);
    }
}

/// A new file that is written line by line, and whose errors name it.
pub(crate) struct LineFile {
    path: PathBuf,
    file: BufWriter<File>,
}

impl LineFile {
    pub fn create(path: PathBuf) -> Result<Self> {
        Ok(Self { file: BufWriter::new(create(&path)?), path })
    }

    pub fn write(&mut self, line: impl Display) -> Result<()> {
        writeln!(self.file, "{line}").map_err(Error::file(&self.path))
    }

    /// Gives the path at which all lines so far can be read.
    pub fn flush(&mut self) -> Result<&Path> {
        self.file.flush().map_err(Error::file(&self.path))?;
        Ok(&self.path)
    }
}

/// A file on no disk, to be read from its start.
pub(crate) fn in_memory(content: &[u8]) -> io::Result<File> {
    let mut file = File::from(memfd_create("gleaner", MemfdFlags::CLOEXEC)?);
    file.write_all(content)?;
    file.rewind()?;
    Ok(file)
}

/// A new file, and the folders above it. It is open for reading too.
pub fn create(path: &Path) -> Result<File> {
    let mut options = File::options();
    let made = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| remove(path));
    made.and_then(|()| options.read(true).write(true).create_new(true).open(path)).map_err(Error::file(path))
}

/// Deletes whatever is at `path`, also where a tool has taken the right to that away.
pub fn remove(path: &Path) -> io::Result<()> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    if !metadata.is_dir() {
        return fs::remove_file(path);
    }
    fs::remove_dir_all(path).or_else(|_| clear(path).and_then(|()| fs::remove_dir(path)))
}

/// Sees to it that `path` is a real folder that can be written to.
pub fn make_folder(path: &Path) -> io::Result<()> {
    match path.symlink_metadata().map(|metadata| (metadata.is_dir(), metadata.permissions().mode())) {
        Ok((true, mode)) if mode & 0o700 == 0o700 => Ok(()),
        Ok((true, mode)) => fs::set_permissions(path, Permissions::from_mode(mode | 0o700)),
        _ => remove(path).and_then(|()| fs::create_dir(path)),
    }
}

/// Makes `path` an empty folder.
pub fn clear(path: &Path) -> io::Result<()> {
    make_folder(path)?;
    path.read_dir()?.try_for_each(|entry| remove(&entry?.path()))
}

fn sweep(folder: &Path) -> io::Result<()> {
    let is_old = folder.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LOCK_TIME);
    if is_old || folder.read_dir()?.next().is_some() {
        File::open(folder)?.try_lock()?;
        remove(folder)?;
    }
    Ok(())
}
