//! `clones` on any folder of Java or C, against SIM.

use std::path::Path;
use std::process::{Command, Stdio};

use gleaner_tests::copies::{self, KINDS};

use crate::lab;
use crate::measure::{cost, medians, peak, peak_until, report};

pub fn run(folder: &Path, extension: &str, runs: usize) {
    let lab = lab();
    let files = copies::files(folder, extension);
    lab.write("list", files.iter().map(|path| format!("{}\n", path.display())).collect::<String>());
    let start_sim = || {
        let mut sim = Command::new("taskset");
        sim.args(["-c", "0", &format!("sim_{extension}"), "-r", "50", "-n", "-i"]);
        sim.stdin(std::fs::File::open(lab.path("list")).unwrap()).stdout(Stdio::null()).spawn().unwrap()
    };
    let one = lab.machine("alone").wrapped("taskset -c 0");
    let all = format!("run clones {} --glob *.{extension} --no-cache -o local", folder.display());
    let two_kinds = format!("{all} --kinds exact,renamed");
    let [sim, of_two, of_all, cluster] = medians(
        runs,
        [
            &|| cost(|| assert!(start_sim().wait().unwrap().success())),
            &|| cost(|| _ = one.run(&two_kinds).ok()),
            &|| cost(|| _ = one.run(&all).ok()),
            &|| {
                let nodes = lab.cluster(&crate::changes::NODES);
                let cost = cost(|| _ = nodes[0].run(&all.replace("-o local", "-o cluster")).ok());
                assert!(lab.result("cluster").has_tables_of(&lab.result("local")));
                nodes.into_iter().for_each(|node| std::fs::remove_dir_all(node.kill().home).unwrap());
                cost
            },
        ],
    );
    let (mut running, sum) = (start_sim(), |each: Vec<f64>| each.iter().sum());
    let sim_mib = peak_until(|| running.try_wait().unwrap().is_some(), sum);
    running.wait().unwrap();
    report("SIM", sim.seconds, "s", format!("{sim_mib:.0} MiB"));
    for (name, command, cost) in [("exact and renamed", &two_kinds, of_two), ("all kinds", &all, of_all)] {
        let mib = peak(one.spawn(command), sum);
        report(name, cost.seconds, "s", format!("{:.2}x SIM, {mib:.0} MiB", cost.seconds / sim.seconds));
    }
    report(
        "four nodes, CPU",
        cluster.cpu_seconds,
        "s",
        format!("{:.2}x local", cluster.cpu_seconds / of_all.cpu_seconds),
    );
}

pub fn recall(folder: &Path, extension: &str) {
    let grammar = if extension == "c" { tree_sitter_c::LANGUAGE } else { tree_sitter_java_orchard::LANGUAGE };
    for (kind, (found, made)) in KINDS.iter().zip(copies::recall(&lab(), folder, extension, grammar.into())) {
        report(
            &format!("{kind} copies found"),
            100.0 * found as f64 / made as f64,
            "%",
            format!("of {made}"),
        );
    }
}
