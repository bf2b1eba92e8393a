//! Packs a history for other machines: the objects that it reaches, and nothing else.

use std::fs;
use std::path::{Path, PathBuf};

use super::command::{git, run};
use super::commits::History;
use super::objects::ObjectId;
use crate::{Error, Result};

/// Makes a repository in `folder` that has nothing but the shared `objects`: no config and no hook. It is
/// bare, unless it is given a commit for its branch.
pub fn borrow(folder: &Path, objects: &Path, history: &History, head: Option<ObjectId>) -> Result<()> {
    let extension = if history.is_sha256() { "[extensions]\nobjectformat=sha256\n" } else { "" };
    let (version, bare) = (u8::from(history.is_sha256()), head.is_none());
    let files = [
        ("HEAD", "ref: refs/heads/main\n".into()),
        ("config", format!("[core]\nrepositoryformatversion={version}\nbare={bare}\n{extension}")),
        ("shallow", history.shallow.iter().map(|id| format!("{id}\n")).collect()),
        ("objects/info/alternates", format!("{}\n", objects.display())),
        ("refs/heads/main", head.map_or_default(|id| format!("{id}\n"))),
    ];
    let write = || {
        ["refs/heads", "objects/info", "objects/pack"]
            .iter()
            .try_for_each(|it| fs::create_dir_all(folder.join(it)))?;
        files
            .iter()
            .filter(|file| !file.1.is_empty())
            .try_for_each(|(name, text)| fs::write(folder.join(name), text))
    };
    write().map_err(Error::file(folder))
}

/// Writes a pack of `history` into the empty folder `scratch`. Returns the files of a new object
/// folder, each with its path inside that.
pub fn pack(objects: &Path, history: &History, scratch: &Path) -> Result<Vec<(String, PathBuf)>> {
    borrow(scratch, objects, history, None)?;
    let mut command = git();
    command.env("GIT_DIR", scratch).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
    // With no window, git keeps the deltas that it has and looks for no new ones.
    command.args(["-c", "core.fsync=none", "pack-objects", "--quiet", "--revs", "--missing=allow-any"]);
    command
        .args(["--delta-base-offset", "--window=0", "--depth=4095"])
        .arg(scratch.join("objects/pack/pack"));
    let tips: String = history
        .base
        .iter()
        .chain([&history.tip])
        .chain(&history.branches)
        .chain(&history.also)
        .map(|id| format!("{id}\n"))
        .collect();
    let name = run(&mut command, &tips, &format!("pack {}", objects.display()))?;
    let file = |extension| format!("pack/pack-{name}.{extension}");
    Ok(["pack", "idx"]
        .map(|extension| (file(extension), scratch.join("objects").join(file(extension))))
        .into())
}
