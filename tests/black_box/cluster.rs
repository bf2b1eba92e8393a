//! Jobs on several real nodes.

use std::fs;

use gleaner_tests::processes::{Signal, named, signal};
use gleaner_tests::{Node, wait_until};

use crate::{STORE, WORKER, large, small};

/// Freezes the node's workers while the job is in its last stage, and returns when the node has work
/// that it cannot finish.
fn stall(node: &Node, job: &str) {
    node.await_job(job, |job| job["stage"] == job["stages"]);
    wait_until("a task to be stuck", || {
        named(node.process.id(), "worker").into_iter().for_each(|worker| signal(worker, Signal::STOP));
        node.json("status")["nodes"][0]["state"] == "working"
    });
}

#[test]
fn nodes_that_fetch_an_input_at_once_all_get_it_whole() {
    let lab = crate::lab();
    let large: Vec<_> =
        (0..3_000_000_u32).flat_map(|at| at.wrapping_mul(0x9e37_79b1).to_le_bytes()).collect();
    lab.write("large", &large);
    lab.numbers("list", 4);
    // Each waits for the others, so all four nodes must have it.
    let root = lab.path("").display().to_string();
    let script = format!(
        "cmp $1 {root}/large; echo >>{root}/ready; until [ $(wc -l <{root}/ready) -ge 4 ]; do sleep 0.02; done"
    );
    lab.write("tool.sh", script);
    let nodes = lab.cluster(&[STORE, crate::OPEN, crate::OPEN, crate::OPEN, crate::OPEN]);
    nodes[0].run("run exec list --each line --with large --with tool.sh -o out -- sh -e tool.sh large").ok();
    assert!(lab.lines("ready").len() >= 4);
}

#[test]
fn a_killed_worker_changes_no_byte_of_what_another_node_collects() {
    let lab = large();
    let mut nodes = lab.cluster(&[STORE, WORKER, WORKER, WORKER]);
    let job = nodes[0].submit("changes repo");
    fs::remove_dir_all(lab.path("repo")).unwrap();
    stall(&nodes[3], &job);
    assert_eq!(nodes[0].json(&format!("jobs {job}"))["state"], "running");
    nodes.pop().unwrap().kill();

    nodes[1].run(&format!("collect {} -o out", &job[..6])).ok();
    let (out, expected) = (lab.result("out"), lab.result("expected"));
    assert!(out.has_tables_of(&expected));
    assert!(out.nodes().len() > 1 && !out.nodes().contains(&"n0".into()), "{:?}", out.nodes());
    let done = nodes[2].await_job(&job, |job| job["state"] == "done" && job["collected"] == true);
    let total = &expected.manifest()["tasks"]["total"];
    assert_eq!(done["tasks"], serde_json::json!({"total": total, "done": total, "failed": 0}));
    assert_eq!(nodes[0].members(), ["n0", "n1", "n2"]);
}

#[test]
fn a_job_waits_for_a_worker_and_outlives_its_submitter() {
    let (lab, alone, _) = small();
    alone.run("run changes repo -o expected").ok();
    let mut nodes = lab.cluster(&[STORE, STORE]);
    let submitted = nodes[0].run("run changes repo --detach").ends(0, &["on 1 other node, not on two"]);
    let job = submitted.stdout.trim();
    nodes.remove(0).kill();
    let waiting = nodes[0].await_job(job, |job| job["state"] == "waiting");
    assert!(waiting["reason"].as_str().unwrap().contains("no node has workers"), "{waiting}");
    assert_eq!(nodes[0].json("status")["jobs"][0]["id"], job);

    let mut collection = nodes[0].spawn(&format!("collect {job} -o out"));
    let _late = lab.machine("late").start(&format!("join {}", nodes[0].invite()), WORKER);
    collection.wait().ok();
    assert!(lab.result("out").has_tables_of(&lab.result("expected")));
    assert_eq!(lab.result("out").nodes(), ["late"]);
}

#[test]
fn results_outlast_a_leave_a_restart_and_damage() {
    let (lab, ..) = small();
    let mut nodes = lab.cluster(&[STORE, WORKER]);
    nodes[0].run("run changes repo -o expected --no-cache").ends(0, &["on 1 node"]);
    let job = lab.result("expected").manifest()["job"].as_str().unwrap().to_owned();
    let worker = nodes.pop().unwrap();
    worker.run("leave").ok();

    // It has no workers, so all that it gives comes from its disk.
    let store = nodes.pop().unwrap().kill().start("join", STORE);
    store.run(&format!("collect {job} -o out")).ok();
    assert!(lab.result("out").has_tables_of(&lab.result("expected")));

    let machine = store.kill();
    for file in machine.files(".results") {
        let mut bytes = fs::read(&file).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs::write(file, bytes).unwrap();
    }
    machine.start("join", WORKER).run(&format!("collect {job} -o again")).ok();
    assert!(lab.result("again").has_tables_of(&lab.result("expected")));
    assert_eq!(lab.result("again").nodes(), ["n0"]);
}

#[test]
fn a_cancelled_job_gives_a_part_and_a_forgotten_one_leaves_every_disk() {
    let lab = large();
    let mut nodes = lab.cluster(&[STORE, WORKER, STORE]);
    let mut run = nodes[0].spawn("run changes repo -o out");
    wait_until("the job", || run.stderr().contains("is on the cluster"));
    run.signal(Signal::INT);
    run.wait().ends(130, &["goes on", "gleaner collect"]);
    let job = nodes[0].json("jobs")[0]["id"].as_str().unwrap().to_owned();
    stall(&nodes[1], &job);

    nodes[0].run(&format!("cancel {job}")).ok();
    wait_until("the worker to stop", || nodes[1].json("status")["nodes"][0]["state"] == "idle");
    nodes[1].run(&format!("collect {job} -o out")).ends(1, &["cancelled", "--partial"]);
    nodes[1].run(&format!("collect {job} -o out --partial")).ends(0, &["PARTIAL"]);
    let [part, whole] = ["out", "expected"].map(|name| lab.result(name).manifest());
    assert!(part["partial"] == true && part["rows"]["changes"].as_u64() < whole["rows"]["changes"].as_u64());

    wait_until("a copy", || !nodes[2].files(".pack").is_empty());
    let absent = nodes.pop().unwrap().kill();
    nodes[1].run(&format!("forget {job}")).ok();
    nodes.push(absent.start("join", STORE));
    for node in &nodes {
        wait_until("only the tombstone", || {
            node.files("/jobs/").len() == 1 && node.files("/inputs/").is_empty()
        });
        node.run(&format!("collect {job} -o out")).ends(1, &["forgotten"]);
    }
}

#[test]
fn only_what_the_pinned_commit_reaches_leaves_the_machine() {
    let (lab, _, repository) = small();
    repository.git("checkout -b private");
    repository.write("key.txt", "private").commit();
    let private = repository.git("rev-parse HEAD:key.txt");
    repository.git("gc");
    let nodes = lab.cluster(&[STORE, WORKER]);
    nodes[0].run("run changes repo --rev main -o out").ok();
    let files = nodes[1].files("/inputs/");
    let index = files.iter().find(|file| file.extension().unwrap() == "idx").unwrap();
    let objects = repository.git(&format!("verify-pack -v {}", index.display()));
    assert!(
        files.len() == 2
            && objects.contains(&repository.git("rev-parse main"))
            && !objects.contains(&private)
    );
}

#[test]
fn two_machines_with_one_name_are_told_apart() {
    let lab = crate::lab();
    let first = lab.machine("pc").start("init", WORKER);
    let mut twin = lab.machine("other");
    twin.name = "pc".into();
    let second = twin.start(&format!("join {}", first.invite()), WORKER);
    [&first, &second].into_iter().for_each(|node| node.await_members(2));
    let names = first.members();
    assert!(names[0] != names[1] && names.iter().all(|name| name.starts_with("pc-")), "{names:?}");
    assert_eq!(second.members(), names);
    lab.numbers("list", 2);
    first.run("run exec list --each line -o out -- true").ok();
    assert!(lab.result("out").nodes().iter().all(|name| names.contains(name)));
}
