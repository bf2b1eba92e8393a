//! Lists that people write or export.

use std::path::Path;

use crate::{Error, Result};

/// Calls `take` for each line that is not blank. What it objects to is reported with the line's number.
pub fn read(path: &Path, mut take: impl FnMut(&str) -> Result<(), String>) -> Result<()> {
    let bytes = std::fs::read(path).map_err(Error::file(path))?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    for (index, line) in text.lines().flat_map(|line| line.split('\r')).enumerate() {
        let taken = if line.contains('\0') || (is_malformed && line.contains(char::REPLACEMENT_CHARACTER)) {
            Err("this is not UTF-8. Save the list as UTF-8".into())
        } else if line.trim().is_empty() {
            continue;
        } else {
            take(line)
        };
        taken.map_err(|cause| Error::BadList { path: path.into(), line: index + 1, cause })?;
    }
    Ok(())
}
