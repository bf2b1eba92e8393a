//! Runs the `git` program, for the two jobs that libgit2 does badly: cloning and packing.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{Error, Result};

/// A command that ignores the repository it was started in, and never waits for a password.
pub fn git() -> Command {
    let mut command = Command::new("git");
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.env("GIT_TERMINAL_PROMPT", "0");
    command
}

/// Feeds `input` to `command`, which must read it before it writes much. `action` completes "git could not".
pub fn run(command: &mut Command, input: &str, action: &str) -> Result<String> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().map_err(Error::NoGit)?;
    // If git is gone already, its status says why.
    _ = child.stdin.take().expect("piped above").write_all(input.as_bytes());
    let output = child.wait_with_output().map_err(Error::NoGit)?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
    if !output.status.success() {
        return Err(Error::GitCommand { action: action.into(), message: text(&output.stderr) });
    }
    Ok(text(&output.stdout))
}
