//! Runs without a cluster: workers, the cache, and interruption.

use std::fs;

use gleaner_tests::processes::{Signal, is_alive, named, signal};
use gleaner_tests::{Running, wait_for, wait_until};

use crate::{large, small};

/// Freezes a worker, so that the run cannot end.
fn freeze_worker(run: &Running) -> u32 {
    let worker = wait_for("a worker", || named(run.id(), "worker").pop());
    signal(worker, Signal::STOP);
    worker
}

#[test]
fn the_cache_gives_the_same_tables_even_when_it_is_damaged() {
    let (lab, machine, _) = small();
    let cached = |arguments: &str| {
        machine.run(&format!("run changes repo {arguments}")).ok();
        let tasks = &lab.result("out").manifest()["tasks"];
        assert_eq!(tasks["total"], 1);
        tasks["cached"].as_u64().unwrap()
    };
    machine.run("run changes repo -o expected --no-cache").ok();
    assert_eq!([cached("-o out"), cached("-o out --no-cache"), cached("-o out")], [0, 0, 1]);
    assert_eq!([cached("-o out --format csv"), cached("-o out")], [1, 1]);
    assert!(lab.result("out").has_tables_of(&lab.result("expected")));

    for file in machine.files("cache/") {
        let mut bytes = fs::read(&file).unwrap();
        // One file may have two names.
        *bytes.last_mut().unwrap() = bytes.last().unwrap().wrapping_add(1);
        fs::write(file, bytes).unwrap();
    }
    assert_eq!(cached("-o out"), 0);
    assert!(lab.result("out").has_tables_of(&lab.result("expected")));
}

#[test]
fn neither_the_number_of_workers_nor_the_crash_of_one_changes_a_byte() {
    let lab = large();
    let mut run = lab.machine("alone").spawn("run changes repo -o out --workers 5 --no-cache");
    signal(freeze_worker(&run), Signal::KILL);
    run.wait().ok();
    assert!(lab.result("out").has_tables_of(&lab.result("expected")));
}

#[test]
fn ctrl_c_leaves_the_earlier_result_and_nothing_else() {
    let lab = large();
    let (machine, manifest) = (lab.machine("alone"), lab.result("expected").manifest());
    // The second run also clears away what the killed one left.
    for (how, status) in [(Signal::KILL, None), (Signal::INT, Some(130))] {
        let mut run = machine.spawn("run changes repo -o expected --format csv --no-cache --workers 1");
        let has_draft = |entry: fs::DirEntry| entry.path().join("changes.csv").exists();
        wait_until("a draft", || lab.path("").read_dir().unwrap().flatten().any(has_draft));
        let worker = freeze_worker(&run);
        run.signal(how);
        assert_eq!(run.wait().status, status);
        wait_until("the worker to end", || !is_alive(worker));
    }
    assert_eq!(lab.result("expected").manifest(), manifest);
    assert_eq!(lab.path("").read_dir().unwrap().count(), 3);
    assert!(machine.files("scratch").is_empty());
}
