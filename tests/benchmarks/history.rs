//! The analyses of a history beside `changes`: their time, and how far they agree with other tools.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use gleaner_tests::{Folder, Lab, Repository};

use crate::changes::{git_log, patches};
use crate::lab;
use crate::measure::{cost, medians, peak, report};

const ANALYSES: [&str; 5] = ["commits", "loc", "entities", "cochange", "network"];

/// Prints the path, first line and complexity of each function in the folder `tip`.
const LIZARD: &str = "
import lizard, pathlib, sys
for path in pathlib.Path('tip').rglob('*.' + sys.argv[1]):
    for found in lizard.analyze_file(str(path)).function_list:
        print(path.relative_to('tip'), found.start_line, found.cyclomatic_complexity, sep='\t')
";

pub fn run(repository: &Path, extension: &str, python: Option<&Path>, runs: usize) {
    let lab = lab();
    std::os::unix::fs::symlink(repository, lab.path("repo")).unwrap();
    let (machine, repository) = (lab.machine("alone").wrapped("taskset -c 0"), Repository(repository.into()));
    let ours = ANALYSES.map(|name| {
        let machine = &machine;
        move || cost(|| _ = machine.run(&format!("run {name} repo -o out --no-cache")))
    });
    let [numstat, patches, costs @ ..] = medians(
        runs,
        [
            &|| git_log(&repository.0, "--numstat"),
            &|| patches(&repository.0, &[extension]),
            &ours[0],
            &ours[1],
            &ours[2],
            &ours[3],
            &ours[4],
        ],
    );
    report("git log --numstat", numstat.seconds, "s", String::new());
    report("git log -p", patches.seconds, "s", String::new());
    for (name, cost) in ANALYSES.into_iter().zip(costs) {
        let (flag, git) = if name == "entities" { ("-p", patches) } else { ("--numstat", numstat) };
        report(name, cost.seconds, "s", format!("{:.2}x git log {flag}", cost.seconds / git.seconds));
    }
    let result = |analysis: &str| {
        machine.run(&format!("run {analysis} -o out --format jsonl"));
        lab.result("out")
    };
    compare_counts(&repository, &result("commits repo"));
    compare_sizes(&lab, &repository, &result("loc repo"));
    if let Some(python) = python {
        check_out(&lab, &repository, "HEAD");
        Repository::new(lab.path("tip")).commit();
        compare_complexity(&lab, python, extension, &result("entities tip"));
    }
}

fn compare_counts(repository: &Repository, ours: &Folder) {
    let (log, mut theirs, mut commit) =
        (repository.git("log --numstat -z --format=%x01%H"), HashMap::new(), "");
    let mut fields = log.split('\0');
    while let Some(field) = fields.next().map(str::trim_start) {
        match field.split('\t').collect::<Vec<_>>()[..] {
            [added, deleted, path] => {
                // A rename has its two paths in fields of their own.
                let path = if path.is_empty() { fields.nth(1).unwrap() } else { path };
                theirs.insert(
                    format!("{commit} {path}"),
                    [added, deleted].map(|count| count.parse::<i64>().ok()),
                );
            }
            _ => commit = field.trim_start_matches('\u{1}'),
        }
    }
    let (mut exact, mut balances) = (0, HashMap::<String, i64>::new());
    let mut add = |key: &str, [added, deleted]: [Option<i64>; 2], sign| {
        *balances.entry(key.split(' ').next().unwrap().into()).or_default() +=
            sign * (added.unwrap_or(0) - deleted.unwrap_or(0));
    };
    theirs.iter().for_each(|(key, counts)| add(key, *counts, 1));
    for (key, row) in ours.select("file_changes", "commit path").into_iter().zip(ours.rows("file_changes")) {
        let counts = ["added", "deleted"].map(|column| row[column].as_i64());
        exact += usize::from(theirs.get(&key) == Some(&counts));
        add(&key, counts, -1);
    }
    report(
        "file rows with git's counts",
        100.0 * exact as f64 / theirs.len() as f64,
        "%",
        format!("of {}", theirs.len()),
    );
    let unequal = balances.values().filter(|balance| **balance != 0).count();
    report("commits where added minus deleted differs", unequal as f64, "", String::new());
}

fn check_out(lab: &Lab, repository: &Repository, commit: &str) {
    _ = std::fs::remove_dir_all(lab.path("tip"));
    std::fs::create_dir(lab.path("tip")).unwrap();
    let [tree, index] = ["tip", "index"].map(|name| lab.path(name));
    let mut git = Command::new("git");
    git.args(["--work-tree", tree.to_str().unwrap(), "read-tree", "-u", "--reset", commit])
        .env("GIT_INDEX_FILE", &index);
    assert!(git.current_dir(&repository.0).status().unwrap().success());
    std::fs::remove_file(index).unwrap();
}

fn compare_sizes(lab: &Lab, repository: &Repository, ours: &Folder) {
    let (rows, mut commits) = (ours.rows("loc"), ours.select("loc", "commit"));
    commits.dedup();
    let difference = |commit: &String| {
        check_out(lab, repository, commit);
        let (mut languages, config) = (
            tokei::Languages::new(),
            tokei::Config { hidden: Some(true), no_ignore: Some(true), ..Default::default() },
        );
        languages.get_statistics(&[lab.path("tip")], &[], &config);
        // tokei keeps a page's scripts apart, and also the examples in prose.
        let code = |(kind, it): (&tokei::LanguageType, &tokei::Language)| {
            if kind.is_literate() || *kind == tokei::LanguageType::Rust {
                it.code
            } else {
                it.summarise().code
            }
        };
        let own =
            rows.iter().filter(|row| row["commit"] == **commit).map(|row| row["code"].as_f64().unwrap());
        (own.sum::<f64>() / languages.iter().map(code).sum::<usize>() as f64 - 1.0).abs()
    };
    let worst = commits.iter().rev().step_by(commits.len().div_ceil(10)).map(difference).fold(0.0, f64::max);
    report("code lines against tokei's", 100.0 * worst, "%", "at worst, of ten commits".into());
}

fn compare_complexity(lab: &Lab, python: &Path, extension: &str, ours: &Folder) {
    let output =
        Command::new(python).args(["-c", LIZARD, extension]).current_dir(lab.path("")).output().unwrap();
    let theirs = String::from_utf8(output.stdout).unwrap();
    let theirs: HashMap<_, _> = theirs.lines().filter_map(|line| line.rsplit_once('\t')).collect();
    let rows = ours.rows("entities").into_iter().filter(|row| row["complexity"].is_number());
    let pairs = rows.filter_map(|row| {
        let place = format!("{}\t{}", row["path"].as_str()?, row["line"]);
        Some((theirs.get(&place[..])?.parse::<u64>().ok()?, row["complexity"].as_u64()?, place))
    });
    let (equal, unequal): (Vec<_>, Vec<_>) = pairs.partition(|(theirs, ours, _)| theirs == ours);
    let both = equal.len() + unequal.len();
    report(
        "functions with lizard's complexity",
        100.0 * equal.len() as f64 / both as f64,
        "%",
        format!("of {both}"),
    );
    for (theirs, ours, place) in unequal.iter().step_by(unequal.len().div_ceil(6).max(1)) {
        println!("    {ours}, not {theirs}: {place}");
    }
}

pub fn long(commits: usize) {
    let lab = lab();
    Repository::generated(lab.path("repo"), commits);
    for name in ["changes"].into_iter().chain(ANALYSES) {
        let run = lab.machine("alone").spawn(&format!("run {name} repo -o out --no-cache"));
        let mut mib = 0.0;
        let took = cost(|| mib = peak(run, |each| each.iter().sum()));
        report(&format!("{name}, memory of all processes"), mib, "MiB", format!("in {:.1} s", took.seconds));
    }
}
