//! `logs` against drain3, and on one huge file.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter};
use std::path::Path;
use std::process::{Command, Stdio};

use gleaner_tests::Lab;
use gleaner_tests::load::Load;

use crate::lab;
use crate::measure::{cost, medians, peak, report};

/// drain3 gets only so many.
const PEER_LINES: usize = 200_000;

const REQUEST_BYTES: f64 = 545.0;

pub fn generate(path: &Path, gigabytes: f64) {
    let requests = (gigabytes * 1e9 / REQUEST_BYTES) as usize;
    Load { requests, faulty: Some(5_000), ..Load::default() }
        .write(BufWriter::new(File::create(path).unwrap()));
}

/// Writes `peer.py`, and the log's start to `head`. Gives the share of the lines that are in that.
pub fn prepare_peer(lab: &Lab, log: &Path, head: &str) -> f64 {
    let lines = || BufReader::new(File::open(log).unwrap()).split(b'\n').map(Result::unwrap);
    lab.write(head, &*String::from_utf8_lossy(&lines().take(PEER_LINES).collect::<Vec<_>>().join(&b'\n')));
    lab.write("peer.py", include_str!("drain_peer.py"));
    (PEER_LINES as f64 / lines().count() as f64).min(1.0)
}

pub fn against_drain(log: Option<&Path>, python: &Path, runs: usize) {
    let lab = lab();
    let log =
        log.map_or_else(|| (generate(&lab.path("load.log"), 0.5), lab.path("load.log")).1, Path::to_owned);
    let (one, share) = (lab.machine("alone").wrapped("taskset -c 0"), prepare_peer(&lab, &log, "head.log"));
    let peer_lines = lab.lines("head.log").len() as f64;
    let mine =
        |options: &str| cost(|| _ = one.run(&format!("run logs {} -o out {options}", log.display())).ok());
    let drain = || {
        let mut drain = Command::new("taskset");
        drain.args(["-c", "0"]).arg(python).args(["peer.py", "head.log"]).current_dir(lab.path(""));
        cost(|| assert!(drain.stderr(Stdio::null()).status().unwrap().success()))
    };
    let [drain, ours @ ..] = medians(
        runs,
        [&drain, &|| mine("--tables templates"), &|| mine(""), &|| mine("--format csv"), &|| {
            mine("--format jsonl")
        }],
    );
    let of_peer = peer_lines / drain.seconds;
    report("drain3", of_peer / 1e3, "k/s", String::new());
    for (name, cost) in ["templates", "every table", "as CSV", "as JSON Lines"].iter().zip(ours) {
        let speed = peer_lines / share / cost.seconds;
        report(name, speed / 1e3, "k/s", format!("{:.1}x drain3", speed / of_peer));
    }
}

pub fn huge(gigabytes: f64, runs: usize) {
    let lab = lab();
    generate(&lab.path("load.log"), gigabytes);
    let (machine, command) = (lab.machine("alone"), "run logs load.log -o local");
    let [one, two] = medians(
        runs,
        [&|| cost(|| _ = machine.wrapped("taskset -c 0").run(command).ok()), &|| {
            cost(|| _ = machine.wrapped("taskset -c 0,1").run(command).ok())
        }],
    );
    report("one core", one.seconds, "s", String::new());
    let mib = peak(machine.spawn(&format!("{command} --workers 2")), |each| each.iter().sum());
    report("two cores", two.seconds, "s", format!("{:.2}x as fast, {mib:.0} MiB", one.seconds / two.seconds));
    let nodes = lab.cluster(&["--workers 1"; 4]);
    let cluster = cost(|| _ = nodes[0].run("run logs load.log -o cluster").ok());
    assert!(lab.result("cluster").has_tables_of(&lab.result("local")));
    let manifest = lab.result("cluster").manifest();
    let most = manifest["nodes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|node| node["tasks"].as_u64().unwrap())
        .max()
        .unwrap();
    let share = 100.0 * most as f64 / manifest["tasks"]["total"].as_f64().unwrap();
    let ratio = cluster.cpu_seconds / two.cpu_seconds;
    report(
        "four nodes",
        cluster.seconds,
        "s",
        format!("{ratio:.2}x the CPU time; the busiest ran {share:.0}% of the tasks"),
    );
}
