//! Makes a result folder appear whole or not at all, in the place of nothing but an earlier result.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::{FILES, MANIFEST, REPORT, is_report};
use crate::{Error, Result, Scratch};

/// A hidden folder beside the destination. It is removed unless it is published.
pub struct Destination {
    path: PathBuf,
    draft: Scratch,
}

impl Destination {
    /// Fails now, before any work, if the folder could not be published later.
    pub fn claim(given: &Path) -> Result<Self> {
        let unwritable = |cause| Error::Unwritable { path: given.into(), cause };
        // If it is a link, the result goes where that leads.
        let path = given.canonicalize().or_else(|_| std::path::absolute(given)).map_err(unwritable)?;
        let path: PathBuf = path.components().collect();
        check_vacant(&path)?;
        Ok(Self { draft: Scratch::new(path.parent().unwrap_or(&path)).map_err(unwritable)?, path })
    }

    pub fn draft(&self) -> &Path {
        self.draft.path()
    }

    pub fn unwritable(&self, cause: io::Error) -> Error {
        Error::Unwritable { path: self.path.clone(), cause }
    }

    pub fn publish(self) -> Result<()> {
        check_vacant(&self.path)?;
        let earlier = self.draft.path().with_extension("old");
        let replaces = self.path.exists();
        if replaces {
            fs::rename(&self.path, &earlier).map_err(|cause| self.unwritable(cause))?;
        }
        if let Err(cause) = fs::rename(self.draft.path(), &self.path) {
            _ = fs::rename(&earlier, &self.path);
            return Err(self.unwritable(cause));
        }
        if replaces { fs::remove_dir_all(&earlier).map_err(Error::file(&earlier)) } else { Ok(()) }
    }
}

/// Whether `path` is absent, an empty folder, or an earlier result to which nothing was added.
fn check_vacant(path: &Path) -> Result<()> {
    let occupied = |reason: String| Err(Error::Occupied { path: path.into(), reason });
    let unwritable = |cause| Error::Unwritable { path: path.into(), cause };
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    if !metadata.is_dir() {
        return occupied("it is a file, and a result is a folder".into());
    }
    if metadata.permissions().readonly() {
        return Err(unwritable(io::ErrorKind::PermissionDenied.into()));
    }
    if path
        .parent()
        .and_then(|parent| parent.metadata().ok())
        .is_none_or(|parent| parent.dev() != metadata.dev())
    {
        return occupied("it is a mount point, so name a folder inside it".into());
    }
    let manifest = fs::read(path.join(MANIFEST)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let manifest: serde_json::Value = manifest.unwrap_or_default();
    let ours = manifest["files"].as_array().filter(|_| manifest["program"] == "gleaner");
    for entry in path.read_dir().map_err(unwritable)? {
        let name = entry.map_err(unwritable)?.file_name();
        let is_own_report = name == REPORT && is_report(&path.join(REPORT));
        if !ours.is_some_and(|files| is_own_report || files.iter().any(|file| file.as_str() == name.to_str()))
        {
            return occupied(format!("it holds {}, which is no part of an earlier result", name.display()));
        }
    }
    let files =
        walkdir::WalkDir::new(path.join(FILES)).into_iter().flatten().filter(|it| !it.file_type().is_dir());
    if files.count() as u64 > manifest["file_count"].as_u64().unwrap_or(0) {
        return occupied(format!("its folder `{FILES}` holds more than the earlier result put there"));
    }
    Ok(())
}
