//! Runs the `git` program, for the two jobs that libgit2 does badly: cloning and packing.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use crate::{Error, Result};

/// A server that sends nothing for so long is given up on.
const STALL_SECONDS: &str = "300";

/// A command that ignores the repository it was started in, and never waits for a password.
pub fn git() -> Command {
    let mut command = Command::new("git");
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE"] {
        command.env_remove(name);
    }
    command.envs([("GIT_TERMINAL_PROMPT", "0"), ("GCM_INTERACTIVE", "never")]);
    // ssh would ask on the terminal.
    command.envs([("SSH_ASKPASS", "false"), ("SSH_ASKPASS_REQUIRE", "force")]);
    command.envs([("GIT_HTTP_LOW_SPEED_LIMIT", "1"), ("GIT_HTTP_LOW_SPEED_TIME", STALL_SECONDS)]);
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
    if output.status.signal() == Some(rustix::process::Signal::INT.as_raw()) {
        return Err(Error::Interrupted);
    }
    if !output.status.success() {
        return Err(Error::GitCommand { action: action.into(), message: text(&output.stderr) });
    }
    Ok(text(&output.stdout))
}
