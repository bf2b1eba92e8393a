//! What the loss of nodes costs, and whether a cluster wears out.

use std::time::{Duration, Instant};

use gleaner_tests::processes::{Signal, descendants, resident_mib, signal};
use gleaner_tests::{Node, Repository};

use crate::exec::NODE;
use crate::lab;
use crate::measure::{Cost, cost, medians, report};

const STRIKE: Duration = Duration::from_secs(5);

/// Ten nodes run 200 s of tasks, and `lost` of them go, the submitter first.
fn ten_nodes(how: Signal, lost: usize) -> Cost {
    let lab = lab();
    lab.write("list", "0.2\n".repeat(if lost < 9 { 1000 } else { 300 }));
    let nodes = lab.cluster(&[NODE; 10]);
    cost(|| {
        let started = Instant::now();
        let job = nodes[0].submit("exec list --each line -- sleep {}");
        let mut collection = nodes[9].spawn(&format!("collect {job} -o out"));
        std::thread::sleep(STRIKE.saturating_sub(started.elapsed()));
        for id in nodes[..lost].iter().map(|node| node.process.id()) {
            descendants(id).into_iter().chain([id]).rev().for_each(|id| signal(id, how));
        }
        collection.wait().ok();
    })
}

pub fn run(runs: usize) {
    let [killed, silent] = medians(runs, [&|| ten_nodes(Signal::KILL, 4), &|| ten_nodes(Signal::STOP, 4)]);
    for (how, cost) in [("killed", killed), ("silent", silent)] {
        report(
            &format!("four of ten nodes {how}"),
            cost.seconds,
            "s",
            format!("{:.3}x the ideal 30 s", cost.seconds / 30.0),
        );
    }
    report("nine of ten killed, 300 tasks", ten_nodes(Signal::KILL, 9).seconds, "s", String::new());

    let lab = lab();
    lab.write("list", "0.5\n".repeat(500));
    let mut nodes = Vec::new();
    let formed = cost(|| nodes = lab.cluster(&[NODE; 50]));
    let job = cost(|| _ = nodes[0].run("run exec list --each line -o out -- sleep {}").ok());
    report("50 nodes started and met", formed.seconds, "s", String::new());
    report(
        "500 x 0.5 s on them",
        job.seconds,
        "s",
        format!("{} nodes took part", lab.result("out").nodes().len()),
    );
}

/// One node lasts throughout, and is measured. Of four others, one is killed or started every few seconds.
pub fn soak(minutes: u64) {
    let lab = lab();
    Repository::generated(lab.path("repo"), 3000);
    lab.machine("alone").run("run changes repo -o expected").ok();
    let mut others = lab.cluster(&["--workers 1"; 5]);
    let (lasting, end) = (others.remove(0), Instant::now() + Duration::from_secs(60 * minutes));
    let mut samples = Vec::new();
    let strikes = std::thread::scope(|scope| {
        let storm = scope.spawn(|| {
            let machines: Vec<_> = others.iter().map(|node| node.machine.clone()).collect();
            let (mut nodes, mut strikes) = (others.into_iter().map(Some).collect::<Vec<Option<Node>>>(), 0);
            while Instant::now() < end {
                std::thread::sleep(Duration::from_millis(rand::random_range(1000..4000)));
                let at = rand::random_range(0..nodes.len());
                nodes[at] = nodes[at].take().is_none().then(|| machines[at].start("join", "--workers 1"));
                strikes += 1;
            }
            strikes
        });
        while Instant::now() < end {
            lasting.run("run changes repo --no-cache -o out").ok();
            assert!(lab.result("out").has_tables_of(&lab.result("expected")));
            lasting.run(&format!("forget {}", lab.result("out").manifest()["job"].as_str().unwrap())).ok();
            let files = std::fs::read_dir(format!("/proc/{}/fd", lasting.process.id())).unwrap().count();
            let bytes: u64 =
                lasting.files("").iter().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum();
            samples.push([resident_mib(lasting.process.id()), files as f64, bytes as f64 / 1024.0]);
        }
        storm.join().unwrap()
    });
    println!("{} collections equal the local result, through {strikes} kills and starts", samples.len());
    for (at, (what, unit)) in [("memory", "MiB"), ("open files", ""), ("disk", "KiB")].into_iter().enumerate()
    {
        let mean = |part: &[[f64; 3]]| part.iter().map(|sample| sample[at]).sum::<f64>() / part.len() as f64;
        let quarters: Vec<_> = samples.chunks(samples.len().div_ceil(4)).map(mean).collect();
        report(
            &format!("{what} in the last quarter"),
            quarters[quarters.len() - 1],
            unit,
            format!("by quarter: {quarters:.1?}"),
        );
    }
}
