//! `exec`: what a task costs, how evenly tasks spread, and how many there may be.

use std::path::Path;
use std::process::Command;

use gleaner_tests::{Lab, Running};

use crate::lab;
use crate::measure::{Cost, cost, medians, peak, report};

pub const NODE: &str = "--workers 1 --allow-exec";
const TINY_TASKS: usize = 10_000;

/// `python` must have the package `hyperqueue`.
pub fn run(python: Option<&Path>, runs: usize) {
    overhead(python, runs);
    let lab = lab();
    lab.write("even", "0.2\n".repeat(400));
    lab.write("skewed", ["0.02\n".repeat(500), "2\n".repeat(20), "0.02\n".repeat(500)].concat());
    let nodes = lab.cluster(&[NODE; 10]);
    let sleep =
        |list| cost(|| _ = nodes[0].run(&format!("run exec {list} --each line -o out -- sleep {{}}")).ok());
    let [even, skewed] = medians(runs, [&|| sleep("even"), &|| sleep("skewed")]);
    report(
        "400 x 0.2 s on ten nodes",
        even.seconds,
        "s",
        format!("{:.3}x the ideal 8 s", even.seconds / 8.0),
    );
    report("1,000 x 0.02 s and 20 x 2 s in a row", skewed.seconds, "s", "the best schedule takes 6 s".into());
}

fn overhead(python: Option<&Path>, runs: usize) {
    let lab = lab();
    lab.numbers("list", TINY_TASKS);
    let nodes = lab.cluster(&[NODE; 2]);
    let line = "run exec list --each line -o out -- /bin/true {}";
    let [xargs, cluster, local, hyperqueue] = medians(
        runs,
        [
            &|| {
                cost(|| {
                    _ = Running::new(
                        Command::new("xargs")
                            .args(["-P2", "-n1", "-a"])
                            .arg(lab.path("list"))
                            .arg("/bin/true"),
                    )
                    .wait()
                    .ok()
                })
            },
            &|| cost(|| _ = nodes[0].run(line).ok()),
            &|| cost(|| _ = lab.machine("alone").run(&line.replace("-o", "--workers 2 -o")).ok()),
            &|| {
                python.map_or(Cost { seconds: 0.0, cpu_seconds: 0.0, mib: 0.0 }, |python| {
                    hyperqueue(&lab, python)
                })
            },
        ],
    );
    let rows = [("xargs -P2", xargs), ("two nodes", cluster), ("local", local), ("HyperQueue", hyperqueue)];
    for (name, cost) in rows.into_iter().filter(|row| row.1.seconds > 0.0) {
        let added = (cost.cpu_seconds - xargs.cpu_seconds) / TINY_TASKS as f64 * 1e3;
        let comparison = format!("{:.2} s of CPU: {added:+.3} ms a task over xargs", cost.cpu_seconds);
        report(&format!("10,000 x /bin/true, {name}"), cost.seconds, "s", comparison);
    }
}

fn hyperqueue(lab: &Lab, python: &Path) -> Cost {
    let mut command = Command::new("unshare");
    command
        .args([
            "--map-root-user",
            "--net",
            "--uts",
            "sh",
            "-c",
            "ip link set lo up; hostname localhost; exec \"$0\" \"$@\"",
        ])
        .arg(python);
    command
        .args(["-c", include_str!("hyperqueue_peer.py"), &TINY_TASKS.to_string()])
        .current_dir(lab.path(""));
    let printed = Running::new(&mut command).wait().ok().stdout;
    let mut figures = printed.split_whitespace().rev().map(|figure| figure.parse().unwrap());
    Cost { cpu_seconds: figures.next().unwrap(), seconds: figures.next().unwrap(), mib: f64::NAN }
}

pub fn million(items: usize) {
    let lab = lab();
    lab.numbers("list", items);
    let nodes = lab.cluster(&["--workers 0", NODE, NODE]);
    let mut job = String::new();
    let accepted = cost(|| job = nodes[0].submit("exec list --each line -- /bin/true {}"));
    report(&format!("{items} items accepted and copied"), accepted.seconds, "s", String::new());
    let mut mib = 0.0;
    let whole = cost(|| {
        mib = peak(nodes[0].spawn(&format!("collect {job} -o out")), |each| {
            each.into_iter().fold(0.0, f64::max)
        })
    });
    assert_eq!(lab.result("out").manifest()["rows"]["runs"], items);
    report("run and collected", whole.seconds, "s", format!("the largest process had {mib:.0} MiB"));
}
