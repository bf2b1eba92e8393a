//! `changes` on any repository.

use std::path::Path;
use std::process::{Command, Stdio};

use gleaner_tests::Node;

use crate::lab;
use crate::measure::{Cost, cost, medians, peak, report};

const MINE: &str = "run changes repo --no-cache";
pub const NODES: [&str; 4] = ["--workers 0", "--workers 1", "--workers 1", "--workers 1"];

/// The yardstick: `git log` on one core.
pub fn git_log(repository: &Path, arguments: &str) -> Cost {
    let mut git = Command::new("taskset");
    git.args(["-c", "0", "git", "log"]).args(arguments.split(' ')).current_dir(repository);
    cost(|| assert!(git.stdout(Stdio::null()).status().unwrap().success()))
}

pub fn patches(repository: &Path, extensions: &[&str]) -> Cost {
    git_log(repository, &format!("-p --no-merges -- *.{}", extensions.join(" *.")))
}

/// Each history is a path and the extensions of its language, as `/PATH:h,cc`.
pub fn languages(histories: &[String], runs: usize) {
    let lab = lab();
    let one = lab.machine("alone").wrapped("taskset -c 0");
    for history in histories {
        let (path, extensions) = history.rsplit_once(':').expect("give /PATH:EXT");
        let extensions: Vec<_> = extensions.split(',').collect();
        let globs: String = extensions.iter().map(|it| format!(" --glob *.{it}")).collect();
        let mine = || cost(|| _ = one.run(&format!("run changes '{path}' --no-cache -o out{globs}")).ok());
        let [git, ours] = medians(runs, [&|| patches(path.as_ref(), &extensions), &mine]);
        report(history, ours.seconds, "s", format!("{:.2}x git", ours.seconds / git.seconds));
    }
}

pub fn run(repository: &Path, extension: &str, runs: usize) {
    let lab = lab();
    std::os::unix::fs::symlink(repository.canonicalize().expect("give an absolute path"), lab.path("repo"))
        .unwrap();
    let [one, two] = ["0", "0,1"].map(|cores| lab.machine("alone").wrapped(&format!("taskset -c {cores}")));
    let git = || patches(repository, &[extension]);
    let on_cluster = |work: &dyn Fn(&mut Vec<Node>)| {
        let mut nodes = lab.cluster(&NODES);
        let cost = cost(|| work(&mut nodes));
        assert!(lab.result("cluster").has_tables_of(&lab.result("parquet")));
        nodes.into_iter().for_each(|node| std::fs::remove_dir_all(node.kill().home).unwrap());
        cost
    };
    let [git, parquet, csv, jsonl, both, cluster, killed] = medians(
        runs,
        [
            &git,
            &|| cost(|| _ = one.run(&format!("{MINE} -o parquet")).ok()),
            &|| cost(|| _ = one.run(&format!("{MINE} -o csv --format csv")).ok()),
            &|| cost(|| _ = one.run(&format!("{MINE} -o jsonl --format jsonl")).ok()),
            &|| cost(|| _ = two.run(&format!("{MINE} -o parquet")).ok()),
            &|| on_cluster(&|nodes| _ = nodes[0].run(&format!("{MINE} -o cluster")).ok()),
            &|| {
                on_cluster(&|nodes| {
                    let job = nodes[0].submit("changes repo --no-cache");
                    let half_done = |tasks: &serde_json::Value| {
                        tasks["done"].as_u64().map(|done| 2 * done) >= tasks["total"].as_u64()
                    };
                    nodes[0].await_job(&job, |job| job["stage"] == job["stages"] && half_done(&job["tasks"]));
                    std::fs::remove_dir_all(nodes.pop().unwrap().kill().home).unwrap();
                    nodes[1].run(&format!("collect {job} -o cluster")).ok();
                })
            },
        ],
    );
    report("git log -p, one core", git.seconds, "s", String::new());
    for (format, cost) in [("Parquet", parquet), ("CSV", csv), ("JSON Lines", jsonl)] {
        report(
            &format!("one core, {format}"),
            cost.seconds,
            "s",
            format!("{:.2}x git", cost.seconds / git.seconds),
        );
    }
    report("two cores", both.seconds, "s", format!("{:.2}x as fast as one", parquet.seconds / both.seconds));
    report("two cores, CPU", both.cpu_seconds, "s", String::new());
    report(
        "four nodes, CPU",
        cluster.cpu_seconds,
        "s",
        format!("{:.2}x local", cluster.cpu_seconds / both.cpu_seconds),
    );
    report("four nodes", cluster.seconds, "s", "the same bytes".into());
    report("four nodes, one killed", killed.seconds, "s", "the same bytes".into());
    for (cores, machine) in [("one core", &one), ("two cores", &two)] {
        let mib = peak(machine.spawn(&format!("{MINE} -o parquet")), |each| each.iter().sum());
        report(&format!("{cores}, memory of all processes"), mib, "MiB", String::new());
    }
    two.run("run changes repo -o parquet").ok();
    let [cached] = medians(runs, [&|| cost(|| _ = two.run("run changes repo -o parquet").ok())]);
    report("two cores, all from the cache", cached.seconds, "s", String::new());
}
