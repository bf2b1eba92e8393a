//! Tests of the real binary, as its users run it.

mod aggregates;
mod changes;
mod clones;
mod cluster;
mod command_line;
mod corpora;
mod cvs;
mod edits;
mod entities;
mod examples;
mod exec;
mod exec_cluster;
mod exec_failures;
mod faults;
mod formats;
mod history;
mod inputs;
mod local;
mod log_files;
mod logs;
mod manual;
mod network;
mod node;
mod owner;
mod pages;
mod repositories;
mod sandbox;
mod service;
mod slurm;
mod together;
mod waves;

use std::io::Write;
use std::process::Command;

use gleaner_tests::{Lab, Machine, Repository};

fn lab() -> Lab {
    Lab::new(env!("CARGO_BIN_EXE_gleaner"))
}

const WORKER: &str = "--workers 1";
const STORE: &str = "--workers 0";

/// Runs anyone's tools, which may write to the lab's folder.
const OPEN: &str = "--workers 1 --allow-exec --no-sandbox";

/// Whether this process is root, and all `programs` are there. If not, the test is to be skipped, which
/// it may not be in CI.
fn can_use(programs: &[&str], needs_root: bool) -> bool {
    let has = |program: &&str| {
        Command::new("sh").args(["-c", "command -v $0", program]).output().unwrap().status.success()
    };
    let can = programs.iter().all(has) && (!needs_root || rustix::process::geteuid().is_root());
    assert!(
        can || std::env::var_os("GLEANER_SKIP_NOTHING").is_none(),
        "this test needs {programs:?}, or root"
    );
    if !can {
        _ = writeln!(
            std::io::stderr(),
            "skipped: {:?} needs {programs:?}, or root",
            std::thread::current().name()
        );
    }
    can
}

/// Runs a script in the lab's folder, with the Python packages that `.ci/run` installs.
#[track_caller]
fn python(lab: &Lab, script: &str) -> Option<String> {
    let packages = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("packages");
    let mut python = Command::new("/usr/bin/python3");
    let output = python.args(["-c", script]).env("PYTHONPATH", packages).current_dir(lab.path("")).output();
    let errors =
        output.as_ref().map_or("ModuleNotFoundError".into(), |it| String::from_utf8_lossy(&it.stderr));
    if errors.contains("ModuleNotFoundError") && !can_use(&["the packages of .ci/run"], false) {
        return None;
    }
    assert!(output.as_ref().unwrap().status.success(), "{errors}");
    Some(String::from_utf8(output.unwrap().stdout).unwrap())
}

/// A lab, a machine without a node, and the repository `repo`, whose two commits give three changes.
fn small() -> (Lab, Machine, Repository) {
    let lab = lab();
    let (machine, repository) = (lab.machine("alone"), Repository::new(lab.path("repo")));
    repository.write("A.java", "class A { void run() { start(1); } }").commit();
    repository.write("A.java", "class A { void run() { start(2); } }").commit();
    (lab, machine, repository)
}

/// A lab with the repository `repo`, which keeps workers busy for a while, and its result in `expected`.
fn large() -> Lab {
    let lab = lab();
    Repository::generated(lab.path("repo"), 1500);
    lab.machine("alone").run("run changes repo -o expected --no-cache").ok();
    lab
}
