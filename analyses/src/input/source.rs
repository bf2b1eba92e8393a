//! Reads a source file of a finished result's input again.

use std::path::Path;

use super::repository::pin_folder;
use crate::bytes::{text, without_bom};
use crate::git::{MAX_FILE_BYTES, ObjectId, Objects, Url};
use crate::group::inside;
use crate::{Error, LanguageId, Result};

/// A result may come from someone else, so nothing but source code is read, and nothing is fetched.
pub fn source_file(source: &str, rev: Option<&str>, path: &str, clones: &Path) -> Result<String> {
    LanguageId::of_path(path.as_bytes()).ok_or(Error::Input("it is no source file".into()))?;
    let folder = Url::parse(source).map_or(source.into(), |url| url.clone_in(clones));
    if !folder.exists() {
        return Err(Error::Input("its input is not on this machine".into()));
    } else if rev.is_none() {
        let file = if folder.is_dir() { inside(&folder, path.as_bytes())? } else { folder };
        let is_fit =
            file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES as u64);
        if !is_fit || !file.ends_with(path) {
            return Err(Error::Input("the file is gone".into()));
        }
        return Ok(text(&without_bom(&std::fs::read(&file).map_err(Error::file(&file))?)).into());
    }
    let (history, objects) = pin_folder(&folder, source, rev)?;
    let objects = Objects::open(&objects, history.is_sha256())?;
    let entry = objects.commit(history.tip)?.tree()?.get_path(&Path::new(&history.folder).join(path))?;
    Ok(text(&objects.text(ObjectId(entry.id()))?).into())
}
