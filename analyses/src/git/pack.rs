//! Packs a history for other machines: the objects that it reaches, and nothing else.

use std::fs;
use std::path::{Path, PathBuf};

use super::command::{git, run};
use super::commits::History;
use crate::{Error, Result};

/// Writes a pack of `history` into the empty folder `scratch`. Returns the files of a new object
/// folder, each with its path inside that.
pub fn pack(objects: &Path, history: &History, scratch: &Path) -> Result<Vec<(String, PathBuf)>> {
    // Git gets a repository of our making around the objects, so that no config or hook applies.
    let format = if history.is_sha256() { "sha256" } else { "sha1" };
    let shallow: String = history.shallow.iter().map(|id| format!("{id}\n")).collect();
    let config =
        format!("[core]\nrepositoryformatversion=1\nbare=true\n[extensions]\nobjectformat={format}\n");
    let alternates = format!("{}\n", objects.display());
    for folder in ["refs", "objects/info", "objects/pack"] {
        fs::create_dir_all(scratch.join(folder)).map_err(Error::file(scratch))?;
    }
    let files = [
        ("HEAD", "ref: refs/heads/main\n"),
        ("config", &config),
        ("shallow", &shallow),
        ("objects/info/alternates", &alternates),
    ];
    for (name, text) in files.into_iter().filter(|(_, text)| !text.is_empty()) {
        fs::write(scratch.join(name), text).map_err(Error::file(scratch))?;
    }

    let mut command = git();
    command.env("GIT_DIR", scratch).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    // With no window, git keeps the deltas that it has and looks for no new ones.
    command.args(["-c", "core.fsync=none", "pack-objects", "--quiet", "--revs", "--missing=allow-any"]);
    command
        .args(["--delta-base-offset", "--window=0", "--depth=4095"])
        .arg(scratch.join("objects/pack/pack"));
    let tips: String = history.base.iter().chain([&history.tip]).map(|id| format!("{id}\n")).collect();
    let name = run(&mut command, &tips, &format!("pack {}", objects.display()))?;
    let file = |extension| format!("pack/pack-{name}.{extension}");
    Ok(["pack", "idx"]
        .map(|extension| (file(extension), scratch.join("objects").join(file(extension))))
        .into())
}
