//! A temporary folder that does not outlive its process for long, even if that is killed.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

const RANDOM_LETTERS: usize = 8;

/// A folder is locked before anything is put in it, which takes far less than this.
const LOCK_TIME: Duration = Duration::from_secs(600);

/// It is deleted when it is dropped, or else when the next is made beside it.
pub struct Scratch {
    folder: TempDir,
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
        let folder = builder.tempdir_in(parent).map_err(|cause| cause.kind())?;
        let lock = File::open(folder.path())?;
        // Where there are no locks, none can be had for sweeping either.
        _ = lock.lock();
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn sweep(folder: &Path) -> io::Result<()> {
    let is_old = folder.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LOCK_TIME);
    if is_old || folder.read_dir()?.next().is_some() {
        File::open(folder)?.try_lock()?;
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}
