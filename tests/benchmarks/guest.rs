//! What a node costs the machine's owner. Run it on a machine that is otherwise idle, and do not type.

use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use gleaner_tests::processes::{descendants, is_stopped, named, resident_mib};
use gleaner_tests::{Node, Running, Terminal, wait_until};

use crate::lab;
use crate::measure::{cost, medians, report};

const WATCHFUL: &str = "--quiet 1 --allow-exec";
const SPIN: &str = "while :; do :; done";
const IDLE_TIME: Duration = Duration::from_secs(30);

pub fn run(runs: usize) {
    start(runs);
    idle();
    giving_way(runs);
}

fn start(runs: usize) {
    let lab = lab();
    let [first, second] = ["first", "second"].map(|name| lab.machine(name));
    first.run("init --listen 127.0.0.1:0").ok();
    let join = format!("join {} --listen 127.0.0.1:0", first.invite());
    let [joined] = medians(runs, [&|| (cost(|| _ = second.run(&join).ok()), second.run("leave").ok()).0]);
    first.run("leave").ok();
    report("join, until the node has met the cluster", joined.seconds, "s", String::new());
}

fn idle() {
    let lab = lab();
    gleaner_tests::Repository::generated(lab.path("repo"), 3000);
    let nodes = lab.cluster(&[WATCHFUL; 10]);
    nodes[0].run("run changes repo -o out").ok();
    sleep(Duration::from_secs(10));
    let share = cost(|| sleep(IDLE_TIME)).cpu_seconds / IDLE_TIME.as_secs_f64() / 10.0;
    let size = |node: &Node| {
        descendants(node.process.id()).into_iter().chain([node.process.id()]).map(resident_mib).sum()
    };
    report("an idle node of ten, after a job: CPU", 100.0 * share, "%", "of a core".into());
    report("memory of the largest", nodes.iter().map(size).fold(0.0, f64::max), "MiB", String::new());
}

fn giving_way(runs: usize) {
    let cores = std::thread::available_parallelism().unwrap().get();
    // Each has a session of its own, as a program in the owner's terminal has.
    let shell = |script: &str| Running::new(Command::new("setsid").args(["sh", "-c", script]));
    let owner = || {
        let count = "i=0; while [ $i -lt 2000000 ]; do i=$((i + 1)); done";
        cost(|| {
            (0..cores).map(|_| shell(count)).collect::<Vec<_>>().iter_mut().for_each(|it| _ = it.wait().ok())
        })
    };
    let lab = lab();
    lab.numbers("list", 100);
    let nodes = lab.cluster(&["--workers 0", WATCHFUL]);
    nodes[0].submit(&format!("exec list --each line -- sh -c '{SPIN}'"));
    let tools = || named(nodes[1].process.id(), SPIN);
    let working = || {
        wait_until("work", || tools().len() == cores && !tools().into_iter().any(is_stopped));
        // The owner comes at no particular moment.
        sleep(Duration::from_millis(rand::random_range(500..1000)));
    };
    let frozen = || wait_until("the freeze", || tools().into_iter().all(is_stopped));
    let pause = || {
        working();
        (cost(|| (nodes[1].run("pause").ok(), frozen()).1), nodes[1].run("resume").ok()).0
    };
    let competitor = || (working(), cost(|| (shell(SPIN), frozen()).1)).1;
    let beside = || (working(), owner()).1;
    let alone = || (nodes[1].run("pause").ok(), owner(), nodes[1].run("resume").ok()).1;
    let [pause, competitor, beside, alone] = medians(runs, [&pause, &competitor, &beside, &alone]);
    let terminal = Terminal::open();
    sleep(Duration::from_secs(1));
    let [key] = medians(runs, [&|| (working(), cost(|| (terminal.press_key(), frozen()).1)).1]);
    for (cause, cost) in [("pause", pause), ("a key in a terminal", key), ("a competing process", competitor)]
    {
        report(&format!("from {cause} to frozen workers"), cost.seconds, "s", String::new());
    }
    report(
        "the owner's program on all cores",
        100.0 * alone.seconds / beside.seconds,
        "%",
        "of its speed alone".into(),
    );
}
