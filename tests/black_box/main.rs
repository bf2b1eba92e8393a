//! Tests of the real binary, as its users run it.

mod changes;
mod cluster;
mod formats;
mod inputs;
mod local;
mod node;

use gleaner_tests::{Lab, Machine, Repository};

fn lab() -> Lab {
    Lab::new(env!("CARGO_BIN_EXE_gleaner"))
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
