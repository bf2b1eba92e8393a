//! Every analysis beside its peer: on inputs of three sizes and on real ones, and through every interface.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use gleaner_tests::{Lab, Repository, copies};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::changes::NODES;
use crate::measure::{Cost, cost_and_peak, medians};
use crate::{corpora, lab, logs};

#[derive(clap::Args)]
pub struct All {
    /// Also a real history, and the extension of its main language, as /PATH:EXT
    #[arg(long)]
    repository: Vec<String>,
    /// Also a real folder of Java or C, as /PATH:EXT
    #[arg(long)]
    sources: Vec<String>,
    /// Also a real log
    #[arg(long)]
    log: Vec<PathBuf>,
    /// A Python that has the package `drain3`; without it, `logs` has no peer
    #[arg(long)]
    python: Option<PathBuf>,
    /// Only these analyses
    #[arg(long, value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the generated inputs
    #[arg(long)]
    real: bool,
}

const HISTORIES: [&str; 6] = ["changes", "commits", "loc", "entities", "cochange", "network"];

/// Each with how many times the usual size it is.
const SIZES: [(&str, f64); 3] = [("tiny", 0.005), ("usual", 1.0), ("ten times", 10.0)];

struct Case {
    analysis: &'static str,
    input: String,
    /// What follows the analysis on the command line.
    arguments: String,
    /// Its name, a line for the shell, and by how much its time is to be multiplied.
    peer: Option<(&'static str, String, f64)>,
}

fn history(analysis: &'static str, input: &str, path: &str, extension: &str) -> Case {
    let peer = match analysis {
        "changes" | "entities" | "xml" => {
            ("git log -p", format!("git -C '{path}' log -p --no-merges --full-history -- '*.{extension}'"))
        }
        "commits" | "loc" => ("git log --numstat", format!("git -C '{path}' log --numstat")),
        _ => ("git log --name-status", format!("git -C '{path}' log --name-status")),
    };
    let glob = if peer.0 == "git log -p" { format!("--glob *.{extension}") } else { String::new() };
    let versions = if analysis == "xml" { "--all-versions" } else { "" };
    Case {
        analysis,
        input: input.into(),
        arguments: format!("'{path}' {glob} {versions}"),
        peer: Some((peer.0, peer.1, 1.0)),
    }
}

fn sources(lab: &Lab, input: &str, path: &Path, extension: &str) -> Case {
    let list: String =
        copies::files(path, extension).iter().map(|file| format!("{}\n", file.display())).collect();
    lab.write(&format!("{input}.files"), list);
    let peer = ("SIM", format!("sim_{extension} -r 50 -n -i <'{input}.files'"), 1.0);
    Case {
        analysis: "clones",
        input: input.into(),
        arguments: format!("'{}' --glob *.{extension}", path.display()),
        peer: Some(peer),
    }
}

/// Functions of random statements, of which every tenth is a copy.
fn generate_sources(lab: &Lab, folder: &str, files: usize) {
    for file in 0..files {
        let mut text = String::from("class A {\n");
        for function in 0..20 {
            let seed = if function % 10 == 0 { file / 3 } else { file } * 20 + function;
            let mut random = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
            text += "  void f(int v0) {\n";
            for _ in 0..12 {
                let [a, b, c, d] = [9, 900, 9, 5].map(|limit| random.random_range(0..limit));
                let [first, second] = [d, (b + a) % 5].map(|at| ["+", "-", "*", "<<", "&"][at]);
                writeln!(
                    text,
                    "    v{a} = call{b}(v{c} {first} {b}){} {second} v{d};",
                    ".next()".repeat(b % 3)
                )
                .unwrap();
            }
            text += "  }\n";
        }
        lab.write(&format!("{folder}/{file}.java"), text + "}\n");
    }
}

impl All {
    fn wants(&self, analysis: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|it| it == analysis)
    }

    fn log(&self, lab: &Lab, input: &str, path: &Path) -> Case {
        let peer = self.python.as_ref().map(|python| {
            let share = logs::prepare_peer(lab, path, &format!("{input}.head"));
            ("drain3", format!("{} peer.py '{input}.head'", python.display()), 1.0 / share)
        });
        Case { analysis: "logs", input: input.into(), arguments: format!("'{}'", path.display()), peer }
    }

    fn generated(&self, lab: &Lab, (input, scale): (&str, f64)) -> Vec<Case> {
        let (mut cases, times, name) =
            (Vec::new(), |usual: f64| (usual * scale) as usize, |kind| format!("{input} {kind}"));
        let histories: Vec<_> = HISTORIES.into_iter().chain(["xml"]).filter(|it| self.wants(it)).collect();
        if !histories.is_empty() {
            Repository::generated(lab.path(&name("history")), times(2_000.0)).git("gc");
            cases.extend(
                histories.into_iter().map(|analysis| history(analysis, input, &name("history"), "java")),
            );
        }
        if self.wants("aggregate") {
            Repository::generated(lab.path(&name("mined")), times(2_000.0));
            lab.machine("alone")
                .run(&format!("run changes '{}' --format codedistillery -o '{}'", name("mined"), name("raw")))
                .ok();
            let arguments = format!("'{}/changes.codedistillery'", name("raw"));
            cases.push(Case {
                analysis: "aggregate",
                input: input.into(),
                peer: Some(("cut", format!("cut -d# -f2,6 {arguments}"), 1.0)),
                arguments,
            });
        }
        if self.wants("clones") {
            generate_sources(lab, &name("sources"), times(1_000.0));
            cases.push(sources(lab, input, &lab.path(&name("sources")), "java"));
        }
        if self.wants("logs") {
            logs::generate(&lab.path(&name("log")), 0.05 * scale);
            cases.push(self.log(lab, input, &lab.path(&name("log"))));
        }
        if self.wants("exec") {
            lab.numbers(&name("list"), times(1_000.0));
            let peer = Some(("xargs", format!("xargs -n1 /bin/true <'{}'", name("list")), 1.0));
            cases.push(Case {
                analysis: "exec",
                input: input.into(),
                arguments: format!("'{}' --each line -- /bin/true {{}}", name("list")),
                peer,
            });
        }
        cases
    }

    /// A thousand tiny repositories in one job, against git on one after the other.
    fn thousand(&self, lab: &Lab) -> Vec<Case> {
        let in_turn = |analysis| {
            let Case { peer, arguments, .. } = history(analysis, "", "@thousand", "java");
            let each = |line: String| format!("xargs -I@thousand {line} <thousand");
            Case {
                analysis,
                input: "thousand".into(),
                arguments,
                peer: peer.map(|it| (it.0, each(it.1), it.2)),
            }
        };
        let cases: Vec<_> =
            HISTORIES.into_iter().filter(|it| self.wants(it) && !self.real).map(in_turn).collect();
        if !cases.is_empty() {
            corpora::generate_many(lab, "thousand", 20);
        }
        cases
    }

    fn given(&self, lab: &Lab) -> Vec<Case> {
        let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
        let split = |text: &String| {
            text.rsplit_once(':').map(|it| (PathBuf::from(it.0), it.1.to_owned())).expect("give /PATH:EXT")
        };
        let mut cases = Vec::new();
        for (path, extension) in self.repository.iter().map(split) {
            cases.extend(
                HISTORIES.map(|analysis| history(analysis, &name(&path), path.to_str().unwrap(), &extension)),
            );
        }
        cases.extend(
            self.sources
                .iter()
                .map(split)
                .map(|(path, extension)| sources(lab, &name(&path), &path, &extension)),
        );
        cases.extend(self.log.iter().map(|path| self.log(lab, &name(path), path)));
        cases.retain(|case| self.wants(case.analysis));
        cases
    }

    pub fn run(&self, runs: usize) {
        let lab = lab();
        let sizes = SIZES.into_iter().filter(|_| !self.real);
        let mut cases: Vec<_> = sizes
            .flat_map(|size| self.generated(&lab, size))
            .chain(self.thousand(&lab))
            .chain(self.given(&lab))
            .collect();
        cases.sort_by_key(|case| case.analysis);
        println!("{:10} {:12} {:22} {:>8} {:>8} {:>6}", "", "input", "", "seconds", "CPU", "MiB");
        let mut usual = f64::NAN;
        for case in cases {
            let local = case.beside_peer(&lab, runs, (case.input == SIZES[2].0).then_some(usual));
            usual = local.seconds;
            if SIZES[..2].iter().any(|size| size.0 == case.input) {
                case.through_interfaces(&lab, runs, local);
            }
        }
    }
}

impl Case {
    fn command(&self, options: &str) -> String {
        format!("run {options} {} {}", self.analysis, self.arguments)
    }

    fn print(&self, way: &str, Cost { seconds, cpu_seconds, mib }: Cost, comparison: String) {
        println!(
            "{:10} {:12.12} {way:22} {seconds:8.3} {cpu_seconds:8.2} {mib:6.0}  {comparison}",
            self.analysis, self.input
        );
    }

    /// Both on one core. `usual` is the time for a tenth of the input.
    fn beside_peer(&self, lab: &Lab, runs: usize, usual: Option<f64>) -> Cost {
        let one = lab.machine("alone").wrapped("taskset -c 0");
        let (name, line, factor) = self.peer.clone().unwrap_or(("no peer", "true".into(), f64::NAN));
        let peer = || {
            let mut shell = Command::new("taskset");
            shell
                .args(["-c", "0", "sh", "-c", &line])
                .current_dir(lab.path(""))
                .stdout(Stdio::null())
                .stderr(Stdio::null());
            // git gives up on a repository that lacks objects.
            let mut has_failed = false;
            let cost = cost_and_peak(|| has_failed = !shell.status().unwrap().success());
            if has_failed { Cost { seconds: f64::NAN, cpu_seconds: f64::NAN, ..cost } } else { cost }
        };
        // A real input may have items that fail.
        let ours = || {
            cost_and_peak(|| {
                std::assert_matches!(one.run(&self.command("-o out --no-cache")).status, Some(0 | 3))
            })
        };
        let [peer, ours] = medians(runs, [&peer, &ours]);
        self.print(
            name,
            Cost { seconds: peer.seconds * factor, cpu_seconds: peer.cpu_seconds * factor, ..peer },
            if peer.seconds.is_nan() { format!("failed: {line}") } else { String::new() },
        );
        let growth = usual.map_or_default(|usual| format!(", {:.1}x the usual", ours.seconds / usual));
        self.print(
            "one core",
            ours,
            format!("{:.2}x the peer{growth}", ours.seconds / peer.seconds / factor),
        );
        ours
    }

    fn through_interfaces(&self, lab: &Lab, runs: usize, local: Cost) {
        let one = lab.machine("alone").wrapped("taskset -c 0");
        let time = |way: &str, work: &dyn Fn()| {
            let [cost] = medians(runs, [&|| cost_and_peak(work)]);
            self.print(
                way,
                cost,
                format!(
                    "{:.2}x one core's time, {:.2}x its CPU",
                    cost.seconds / local.seconds,
                    cost.cpu_seconds / local.cpu_seconds
                ),
            );
        };
        time("report", &|| _ = one.run("report out").ok());
        for format in ["csv", "jsonl"] {
            time(format, &|| {
                _ = one.run(&self.command(&format!("-o out --no-cache --format {format}"))).ok()
            });
        }
        one.run(&self.command("-o out")).ok();
        time("again, with the cache", &|| _ = one.run(&self.command("-o out")).ok());
        let nodes =
            lab.cluster(&NODES.map(|flags| format!("{flags} --allow-exec")).each_ref().map(String::as_str));
        time("four nodes", &|| _ = nodes[0].run(&self.command("-o out --no-cache")).ok());
        let job = lab.result("out").manifest()["job"].as_str().unwrap().to_owned();
        time("collect on another", &|| _ = nodes[1].run(&format!("collect {job} -o out")).ok());
        nodes.into_iter().for_each(|node| std::fs::remove_dir_all(node.kill().home).unwrap());
    }
}
