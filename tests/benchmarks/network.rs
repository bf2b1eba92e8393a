//! What a lab's network has to carry, and how a long job would scale on ten machines.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::time::SystemTime;

use gleaner_protocol::wave_sizes;
use gleaner_simulator::{Scenario, simulate};
use rand::Rng;

use crate::lab;
use crate::measure::{cost, medians, report};

const MACHINES: usize = 10;
const CORPUS_SECONDS: f64 = 3_600.0;

/// What is left of a gigabit after TCP's and Noise's frames.
const LINK_MEGABYTES: f64 = 115.0;

/// One input that every node needs.
pub fn spread(megabytes: usize) {
    let (lab, mut bytes) = (lab(), vec![0; megabytes * 1_000_000]);
    rand::rng().fill_bytes(&mut bytes);
    lab.write("large", bytes);
    lab.numbers("list", 20 * MACHINES);
    let nodes = lab.cluster(&[&["--workers 0"], &["--workers 1 --allow-exec"; MACHINES][..]].concat());
    let took = cost(|| _ = nodes[0].run("run exec list --each line --with large -o out -- sleep 0.5").ok());
    let sockets = String::from_utf8(Command::new("ss").arg("-tinpO").output().unwrap().stdout).unwrap();
    let own = sockets.lines().filter(|line| line.contains(&format!("pid={},", nodes[0].process.id())));
    let sent: f64 = own
        .filter_map(|line| line.split_once("bytes_acked:")?.1.split(' ').next()?.parse::<f64>().ok())
        .sum();
    let workers = lab.result("out").nodes().len();
    report(
        "sent by the submitter",
        sent / 1e6,
        "MB",
        format!(
            "{:.2}x the input; {workers} nodes worked, in {:.1} s",
            sent / 1e6 / megabytes as f64,
            took.seconds
        ),
    );
}

/// Records one real run, and simulates a corpus of so many such repositories as take an hour.
pub fn scaling(repository: &Path, runs: usize) {
    let lab = lab();
    let (node, started) =
        (lab.cluster(&["--workers 1"]).remove(0), SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs_f64());
    node.run(&format!("run changes {} --no-cache -o out", repository.display())).ok();
    let (manifest, mut stages, mut packing) =
        (lab.result("out").manifest(), BTreeMap::<u64, Vec<f64>>::new(), f64::MAX);
    for span in manifest["timeline"].as_array().unwrap() {
        let [start, end, tasks] = ["start", "end", "tasks"].map(|name| span[name].as_f64().unwrap());
        stages
            .entry(span["stage"].as_u64().unwrap())
            .or_default()
            .extend(vec![(end - start) / 1e3 / tasks; tasks as usize]);
        packing = packing.min(start / 1e3 - started);
    }
    let megabytes =
        node.files("inputs/").iter().map(|file| file.metadata().unwrap().len()).sum::<u64>() as f64 / 1e6;
    let collect = format!("collect {} -o out", manifest["job"].as_str().unwrap());
    let [collecting] = medians(runs, [&|| cost(|| _ = node.run(&collect).ok())]).map(|cost| cost.seconds);
    let mining: f64 = stages.values().flatten().sum();
    let inputs = (CORPUS_SECONDS / mining).ceil();
    report(
        "recorded: tasks",
        mining,
        "s",
        format!(
            "packing {packing:.2} s, {megabytes:.0} MB, collecting {collecting:.2} s; {inputs} such inputs"
        ),
    );
    let stages: Vec<_> =
        stages.values().map(|times| format!("{{ tasks = {}, seconds = {times:?} }}", times.len())).collect();
    let waves = wave_sizes(inputs as u32);
    for (name, waves, cores) in
        [("ten machines", &waves[..], 4.0), ("ten machines", &waves, 1.0), ("without waves", &[], 4.0)]
    {
        let scenario = format!(
            "machines = [{{ count = {MACHINES} }}]\nlinks = {{ megabytes_per_second = {LINK_MEGABYTES} }}\n\
             jobs = [{{ inputs = {inputs}, waves = {waves:?}, input_megabytes = {megabytes}, packing_seconds = {}, \
             collecting_seconds = {collecting}, stages = [{}] }}]",
            packing / cores,
            stages.join(", ")
        );
        let scenario: Scenario = toml::from_str(&scenario).unwrap();
        let mut times: Vec<_> =
            (0..runs as u64).map(|seed| simulate(&scenario, seed).unwrap().job_seconds[0]).collect();
        times.sort_by(f64::total_cmp);
        let seconds = times[runs / 2];
        report(
            &format!("{name}, packing on {cores} cores"),
            seconds,
            "s",
            format!("{:.2}x one", inputs * mining / seconds),
        );
    }
}
