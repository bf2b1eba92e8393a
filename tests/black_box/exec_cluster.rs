//! Which nodes run a tool, and what they fetch for it.

use gleaner_tests::wait_until;

use crate::{OPEN, STORE, WORKER, lab};

#[test]
fn a_job_waits_and_says_why_each_node_leaves_it_alone() {
    let lab = lab();
    lab.numbers("list", 4);
    lab.write_program("bin/rare", "#!/bin/sh\necho $1");
    let nodes = lab.cluster(&[STORE, WORKER, OPEN]);
    let equipped = |name: &str, flags: &str| {
        let machine =
            lab.machine(name).wrapped(&format!("env PATH={}:/usr/bin:/bin", lab.path("bin").display()));
        machine.start(&format!("join {}", nodes[0].invite()), &format!("{OPEN} {flags}"))
    };
    let _small = equipped("small", "--memory 100M");
    let job = nodes[0].submit("exec list --each line --memory 200M -- rare {}");
    let reasons =
        ["n1 runs no other member's tools", "n2 lacks the program `rare`", "small has 100 MiB of memory"];
    nodes[0].await_job(&job, |job| {
        reasons.iter().all(|it| job["reason"].as_str().is_some_and(|reason| reason.contains(it)))
    });

    let _able = equipped("able", "");
    nodes[1].run(&format!("collect {job} -o out")).ok();
    assert_eq!(lab.result("out").nodes(), ["able"]);
    // Its own user's tools a node runs without being told to.
    nodes[1]
        .run("run exec list --each line --only 1 --memory 200M --env PATH=/usr/bin:/bin -o out -- true")
        .ok();
}

#[test]
fn a_node_s_own_user_needs_no_permission_and_nobody_can_pass_for_them() {
    let lab = lab();
    lab.numbers("list", 4);
    let nodes = lab.cluster(&[WORKER, STORE]);
    nodes[0].run("run exec list --each line -o out -- true").ok();
    let namesake = lab.machine("other").start(&format!("join {}", nodes[0].invite()), STORE);
    let job = namesake.submit("exec list --each line -- true");
    nodes[0].await_job(&job, |job| job["state"] == "waiting" && job["tasks"]["done"] == 0);
}

#[test]
fn what_fails_on_one_node_is_tried_on_another_and_a_hopeless_job_fails() {
    let lab = lab();
    lab.numbers("list", 200);
    let nodes = lab.cluster(&[STORE, OPEN, OPEN]);
    nodes[0].run("run exec list --each line -o out -- sh -c 'pwd | grep /homes/n2/'").ok();
    assert_eq!(lab.result("out").nodes(), ["n2"]);

    let job = nodes[0].submit("exec list --each line -- false");
    assert!(nodes[1].await_job(&job, |job| job["state"] == "failed")["tasks"]["done"].as_u64() < Some(200));
    nodes[2].run(&format!("collect {job} -o out")).ends(1, &["stopped early", "--partial"]);
    nodes[2].run(&format!("collect {job} -o out --partial")).ends(3, &["PARTIAL"]);
}

#[test]
fn a_reservation_keeps_runs_apart_and_on_their_cores() {
    let lab = lab();
    lab.numbers("list", 6);
    let nodes = lab.cluster(&["--workers 3 --memory 900M"]);
    let alone = format!("sh -c 'mkdir $0 && sleep 0.05 && rmdir $0' {}", lab.path("lock").display());
    for reservation in ["--cpus 2", "--memory 500M"] {
        nodes[0].run(&format!("run exec list --each line --retries 0 {reservation} -o out -- {alone}")).ok();
    }
    nodes[0].run("run exec list --each line --cpus 1 -o out --format jsonl -- nproc").ok();
    assert_eq!(lab.result("out").select("runs", "stdout"), ["1\n"; 6]);
}

#[test]
fn a_node_fetches_only_the_groups_that_it_needs() {
    let lab = lab();
    (1..=6).for_each(|name| lab.write(&format!("src/{name}"), name.to_string().repeat(10)));
    // The copies go to the durable ones.
    let nodes = lab.cluster(&[STORE, "--workers 0 --durable", "--workers 0 --durable"]);
    let job = nodes[0].submit("exec src --each pair --group-size 10 --only 2-5 -- true");
    let worker = lab.machine("late").start(&format!("join {}", nodes[0].invite()), OPEN);
    nodes[0].run(&format!("collect {job} -o out")).ok();
    let mut groups: Vec<_> =
        worker.files("/data").iter().map(|file| std::fs::read_to_string(file).unwrap()).collect();
    groups.sort();
    assert_eq!(groups, ["", "2222222222", "5555555555"]);
}

#[test]
fn a_small_job_is_not_stuck_behind_a_large_one() {
    let lab = lab();
    lab.numbers("many", 100_000);
    lab.numbers("few", 3);
    let nodes = lab.cluster(&[WORKER]);
    let large = nodes[0].submit("exec many --each line -- sleep 0.05");
    wait_until("the large job", || nodes[0].me()["state"] == "working");
    nodes[0].run("run exec few --each line -o out -- true").ok();
    assert_eq!(nodes[0].json(&format!("jobs {large}"))["state"], "running");
}
