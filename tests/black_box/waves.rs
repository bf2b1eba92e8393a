//! A corpus that is mined while it is still being packed.

use std::os::unix::fs::PermissionsExt;

use gleaner_tests::processes::Signal;
use gleaner_tests::{Lab, Machine, Repository, Running, wait_for, wait_until};

use crate::{STORE, WORKER, lab};

/// In four waves. Some go through all stages, and the others are one task.
fn corpus() -> Lab {
    let lab = lab();
    for number in 0..17 {
        Repository::generated(
            lab.path(&format!("r{number:02}")),
            if number % 7 == 1 { 260 } else { 3 + number },
        );
    }
    lab.write("list", (0..17).map(|number| format!("r{number:02}\n")).collect::<String>());
    lab
}

/// Starts a run whose last repository is not packed until the file `go` is there. Gives its job too, once all the
/// waves before are done.
fn held_up(lab: &Lab, machine: &Machine) -> (Running, String) {
    let script = format!(
        "#!/bin/sh\nif grep -qs r16 \"$GIT_DIR/objects/info/alternates\"; then\n\
         while [ -e {0}/list ] && [ ! -e {0}/go ]; do sleep 0.02; done\nfi\nPATH=${{PATH#*:}} exec git \"$@\"\n",
        lab.path("").display()
    );
    lab.write("bin/git", script);
    std::fs::set_permissions(lab.path("bin/git"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", lab.path("bin").display(), std::env::var("PATH").unwrap());
    let run = Running::new(machine.command("run changes @list -o out").env("PATH", path));
    let job: String = wait_for("a job", || Some(machine.json("status")["jobs"][0]["id"].as_str()?.into()));
    wait_until("three waves to be done", || {
        let standing = machine.json(&format!("jobs {job}"));
        standing["reason"].as_str().is_some_and(|reason| reason.contains("still packing"))
            && machine.run(&format!("collect {job} --partial --format jsonl -o part")).status == Some(0)
            && lab.result("part").select("totals", "projects commits") == ["12 607"]
    });
    (run, job)
}

#[test]
fn mining_starts_before_the_last_input_is_packed() {
    let lab = corpus();
    lab.machine("alone").run("run changes @list -o expected").ok();
    let nodes = lab.cluster(&[STORE, WORKER, WORKER]);
    let (mut run, job) = held_up(&lab, &nodes[0]);
    assert_eq!(lab.result("part").manifest()["partial"], true);
    lab.write("go", "");
    run.wait().ok();
    assert!(lab.result("out").has_tables_of(&lab.result("expected")));
    let done = nodes[1].await_job(&job, |job| job["state"] == "done");
    assert_eq!(done["tasks"]["total"], lab.result("expected").manifest()["tasks"]["total"]);
}

#[test]
fn a_job_whose_command_ends_before_it_is_all_submitted_leaves_nothing() {
    let lab = corpus();
    let nodes = lab.cluster(&[STORE, WORKER]);
    let (mut run, job) = held_up(&lab, &nodes[0]);
    run.signal(Signal::INT);
    run.wait().ends(130, &["Nothing was written"]);
    for node in &nodes {
        wait_until("the job to be gone", || {
            node.files("inputs/").is_empty() && node.files(".results").is_empty()
        });
        node.run(&format!("collect {} -o out", &job[..6])).ends(1, &["forgotten"]);
    }
}

#[test]
fn all_waves_outlive_their_submitter_and_count_as_one_job() {
    let lab = corpus();
    lab.machine("alone").run("run entities @list -o expected").ok();
    let mut nodes = lab.cluster(&[STORE; 3]);
    let job = nodes[0].submit("entities @list");
    drop(nodes.remove(0));
    let worker = lab.machine("worker").start(&format!("join {}", nodes[0].invite()), WORKER);
    nodes[1].run(&format!("collect {} -o out", &job[..6])).ok();
    assert!(lab.result("out").has_tables_of(&lab.result("expected")));
    worker.await_job(&job, |job| job["state"] == "done" && job["collected"] == true);
    assert_eq!(worker.run("jobs").ok().stdout.matches("entities").count(), 1);
}
