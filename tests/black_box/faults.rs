//! Every way in which a node can go.
//!
//! Each run of the tool notes its item in a log. After the first twenty, runs wait until a gate is opened, so
//! a fault can strike when some work is done and some is under way.

use std::fs;
use std::process::Command;

use gleaner_tests::processes::{Signal, descendants, signal};
use gleaner_tests::{Lab, Machine, Node, Running, wait_until};

use crate::{OPEN, STORE, lab, small};

const ITEMS: usize = 60;

struct Job {
    lab: Lab,
    id: String,
}

/// Returns when each worker is stuck at the gate, and all that is done is known to the first node.
fn stuck(flags: &[&str]) -> (Job, Vec<Node>) {
    let lab = lab();
    lab.numbers("list", ITEMS);
    lab.write("tool.sh", format!(
        "cd {}; echo $1 >> started; [ $(wc -l < started) -le 20 ] && echo $1 >> early || {{ echo >> waiting; until [ -e open ]; do sleep 0.05; done; }}; echo $1",
        lab.path("").display()
    ));
    let nodes = lab.cluster(flags);
    let id = nodes[0].submit("exec list --each line --with tool.sh -- sh tool.sh {}");
    let workers = flags.iter().filter(|flags| !flags.contains(STORE)).count();
    wait_until("the workers to be stuck", || lab.lines("waiting").len() >= workers);
    let job = Job { lab, id };
    let early = job.early().len();
    nodes[0].await_job(&job.id, |job| job["tasks"]["done"] == early);
    (job, nodes)
}

impl Job {
    fn early(&self) -> std::collections::BTreeSet<String> {
        self.lab.lines("early").into_iter().collect()
    }

    /// Opens the gate, and checks that each item is in the result once. Gives how many finished ones ran again.
    fn finish_on(&self, machine: &Machine) -> usize {
        let before = self.lab.lines("started").len();
        self.lab.write("open", "");
        machine.await_job(&self.id, |_| true);
        machine.run(&format!("collect {} -o out --format jsonl", self.id)).ok();
        let expected: Vec<_> = (1..=ITEMS).map(|item| format!("{item} {item}\n")).collect();
        assert_eq!(self.lab.result("out").select("runs", "item stdout"), expected);
        self.lab.lines("started")[before..].iter().filter(|item| self.early().contains(*item)).count()
    }
}

fn signal_all(node: &Node, which: Signal) {
    [node.process.id()].into_iter().chain(descendants(node.process.id())).for_each(|id| signal(id, which));
}

#[test]
fn after_a_polite_leave_nothing_finished_is_done_again() {
    let (job, mut nodes) = stuck(&[STORE, OPEN, OPEN, STORE]);
    nodes.drain(1..).for_each(|node| _ = node.run("leave").ok());
    let fresh = job.lab.machine("fresh").start(&format!("join {}", nodes[0].invite()), OPEN);
    assert_eq!(job.finish_on(&fresh), 0);
}

#[test]
fn one_node_with_the_input_is_enough_even_without_the_submitter() {
    let (job, mut nodes) = stuck(&[OPEN; 5]);
    nodes.drain(..4).for_each(|node| drop(node.kill()));
    job.finish_on(&nodes[0]);
}

#[test]
fn a_silent_node_is_done_without_and_does_no_harm_when_it_wakes() {
    let (job, nodes) = stuck(&[STORE, OPEN, OPEN]);
    signal_all(&nodes[1], Signal::STOP);
    job.finish_on(&nodes[2]);
    nodes[0].await_members(2);
    signal_all(&nodes[1], Signal::CONT);
    nodes.iter().for_each(|node| node.await_members(3));
    job.finish_on(&nodes[1]);
}

#[test]
fn all_nodes_go_down_at_once_and_keep_what_is_finished() {
    let (job, nodes) = stuck(&[STORE, OPEN, OPEN]);
    let machines: Vec<_> = nodes.into_iter().map(Node::kill).collect();
    let nodes: Vec<_> = machines.iter().map(|machine| machine.start("join", STORE)).collect();
    nodes[0].await_job(&job.id, |it| it["tasks"]["done"] == job.early().len());
    let fresh = job.lab.machine("fresh").start(&format!("join {}", nodes[0].invite()), OPEN);
    assert_eq!(job.finish_on(&fresh), 0);
}

#[test]
fn a_node_comes_back_wiped_or_at_a_new_address() {
    let (job, mut nodes) = stuck(&[STORE, OPEN, OPEN]);
    let (moved, wiped) = (nodes.pop().unwrap().kill(), nodes.pop().unwrap().kill());
    wait_until("its workers to end", || fs::remove_dir_all(wiped.home.join("state")).is_ok());
    let back = [wiped.start("join", OPEN), moved.start("join", &format!("{OPEN} --listen 127.0.0.2:0"))];
    nodes[0].await_members(3);
    job.finish_on(&back[0]);
}

#[test]
fn what_has_reached_a_durable_node_outlasts_the_wiping_of_all_others() {
    let (job, mut nodes) = stuck(&[STORE, "--workers 0 --durable", OPEN, OPEN]);
    let durable = nodes.remove(1);
    let has_all = |job_state: &serde_json::Value| job_state["durable_tasks"] == job.early().len();
    nodes[0].await_job(&job.id, has_all);
    nodes.into_iter().for_each(|node| drop(node.kill()));
    let fresh = job.lab.machine("fresh").start(&format!("join {}", durable.invite()), OPEN);
    assert_eq!(job.finish_on(&fresh), 0);
}

#[test]
fn a_collector_that_is_killed_can_start_again() {
    let (job, mut nodes) = stuck(&[STORE, STORE, OPEN]);
    let mut collection = nodes[1].spawn(&format!("collect {} -o out", job.id));
    wait_until("a draft", || {
        job.lab.path("").read_dir().unwrap().flatten().any(|it| it.path().join("runs.parquet").exists())
    });
    let machine = nodes.remove(1).kill();
    collection.wait().ends(1, &["has stopped", "gleaner collect"]);
    assert!(!job.lab.path("out").exists());
    job.finish_on(&machine.start("join", STORE));
}

#[test]
fn a_job_without_its_input_waits_and_says_for_what() {
    let (lab, ..) = small();
    let mut nodes = lab.cluster(&[STORE]);
    let job = nodes[0].submit("changes repo");
    let machine = nodes.pop().unwrap().kill();
    machine.files(".pack").into_iter().for_each(|pack| fs::remove_file(pack).unwrap());
    let node = machine.start("join", OPEN);
    node.await_job(&job, |job| {
        job["reason"].as_str().is_some_and(|reason| reason.contains("holds 1 of its inputs"))
    });
}

#[test]
fn an_input_that_has_rotted_is_fetched_again() {
    let (lab, alone, _) = small();
    alone.run("run changes repo -o expected").ok();
    let mut nodes = lab.cluster(&[STORE, STORE]);
    let job = nodes[0].submit("changes repo");
    let machine = nodes.pop().unwrap().kill();
    for pack in machine.files(".pack") {
        let mut bytes = fs::read(&pack).unwrap();
        bytes[20..].iter_mut().take(300).for_each(|byte| *byte = 0);
        fs::write(pack, bytes).unwrap();
    }
    machine.start("join", OPEN).run(&format!("collect {job} -o out")).ok();
    assert!(lab.result("out").has_tables_of(&lab.result("expected")));
}

#[test]
fn full_nodes_stop_and_say_so_and_a_collector_drains_them() {
    let lab = lab();
    lab.numbers("list", 120);
    let small_disk = format!("{OPEN} --disk 12M");
    let nodes = lab.cluster(&["--workers 0 --disk 12M", &small_disk, &small_disk]);
    let job = nodes[0]
        .submit("exec list --each line -- sh -c 'sleep 0.02; head -c 400000 /dev/urandom > $0/f' {out}");
    let waiting = nodes[0]
        .await_job(&job, |job| job["reason"].as_str().is_some_and(|it| it.contains("has a full disk")));
    assert!(
        waiting["tasks"]["done"].as_u64() < Some(120) && nodes[1].me()["reason"] == "has a full disk",
        "{waiting}"
    );
    nodes[0].run(&format!("collect {job} -o out --format jsonl")).ends(0, &["120 files"]);
    assert_eq!(lab.result("out").select("runs", "item"), lab.lines("list"));
}

#[test]
fn a_disk_that_others_fill_stops_the_node_until_there_is_room_again() {
    if !crate::can_use(&["unshare", "nsenter"], true) {
        return;
    }
    let lab = lab();
    lab.numbers("list", 3);
    let submitter = lab.cluster(&[STORE]).remove(0);
    lab.write("disk/mount point", "");
    let disk = Running::new(
        Command::new("unshare")
            .args(["--mount", "sh", "-c", "mount -t tmpfs -o size=20m none disk; echo >&2; exec sleep 3600"])
            .current_dir(lab.path("")),
    );
    wait_until("the disk", || !disk.stderr().is_empty());
    let inside = format!(
        "nsenter --target {} --mount env GLEANER_STATE={}",
        disk.id(),
        lab.path("disk/state").display()
    );
    let node = lab.machine("small").wrapped(&inside).start(&format!("join {}", submitter.invite()), OPEN);
    let filler = format!("/proc/{}/root{}", disk.id(), lab.path("disk/filler").display());
    assert!(fs::write(&filler, vec![1; 20 << 20]).is_err());

    let job = submitter.submit("exec list --each line -- true");
    submitter
        .await_job(&job, |job| job["reason"].as_str().is_some_and(|it| it.contains("small has a full disk")));
    node.run("doctor").ends(1, &["The disk is full"]);
    fs::remove_file(filler).unwrap();
    submitter.run(&format!("collect {job} -o out")).ends(0, &["3 rows"]);
}

#[test]
fn a_tool_that_fills_the_disk_is_stopped_and_the_node_recovers() {
    let lab = lab();
    lab.numbers("list", 1);
    let nodes = lab.cluster(&["--workers 1 --disk 10M"]);
    let tool = "sh -c 'head -c 12000000 /dev/urandom > junk; sleep 1000'";
    nodes[0]
        .run(&format!("run exec list --each line --retries 0 -o out -- {tool}"))
        .ends(3, &["filled its node's disk"]);
    nodes[0].run("run exec list --each line -o out -- true").ok();
}

#[test]
fn a_small_disk_works_through_inputs_that_are_larger_in_all() {
    let lab = lab();
    (0..20).for_each(|name| lab.write(&format!("src/{name}"), vec![name; 1 << 20]));
    let nodes = lab.cluster(&[STORE, &format!("{OPEN} --disk 8M")]);
    nodes[0].run("run exec src --each file --group-size 1M -o out --format jsonl -- wc -c").ok();
    assert_eq!(lab.result("out").select("runs", "stdout"), ["1048576\n"; 20]);
    assert!(
        nodes[1]
            .files("/inputs/")
            .iter()
            .filter_map(|file| file.metadata().ok())
            .map(|it| it.len())
            .sum::<u64>()
            < 8 << 20
    );
}

#[test]
fn a_node_of_another_build_sits_the_job_out_and_status_says_why() {
    let (lab, alone, _) = small();
    alone.run("run changes repo -o expected").ok();
    let (engine, mut binary) = (
        lab.result("expected").manifest()["engine"].take(),
        fs::read(env!("CARGO_BIN_EXE_gleaner")).unwrap(),
    );
    let engine = engine.as_str().unwrap();
    memchr::memmem::find_iter(&binary.clone(), engine).for_each(|at| binary[at] = b'x');
    lab.write("bytes", binary);
    // A file that this process has open for writing while another test forks could not be run.
    assert!(Command::new("install").args([lab.path("bytes"), lab.path("other")]).status().unwrap().success());

    let nodes = lab.cluster(&[STORE]);
    let _odd =
        lab.machine("odd").with_binary(lab.path("other")).start(&format!("join {}", nodes[0].invite()), OPEN);
    nodes[0].await_members(2);
    let job = nodes[0].submit("changes repo");
    nodes[0].await_job(&job, |job| {
        job["reason"].as_str().is_some_and(|it| it.contains("odd runs another build"))
    });
    nodes[0].run("status").ends(0, &["runs another build of Gleaner, so it sits out"]);
    nodes[0].run("doctor").ends(1, &["odd runs another version"]);
}
