//! `cochange` and `network`, against plain computations on a history that is drawn from a seed.

use std::collections::{BTreeMap, BTreeSet};

use gleaner_tests::{Lab, Repository};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::{lab, python};

/// The author and files of each commit of `repo`. On the way, the file `0` is renamed to `zero`.
fn drawn() -> (Lab, Vec<(String, BTreeSet<String>)>) {
    let (lab, mut random) = (lab(), Xoshiro256PlusPlus::seed_from_u64(1));
    let repository = Repository::new(lab.path("repo"));
    let mut commit = |number: usize| {
        let author = random.random_range(0..9);
        let mut files: BTreeSet<usize> =
            (0..random.random_range(1..4)).map(|_| 2 * author + random.random_range(0..4)).collect();
        files.extend((number < 2 || number == 30).then_some(0));
        let name = |file: usize, is_late| if file == 0 && is_late { "zero".into() } else { file.to_string() };
        if number == 30 {
            repository.git("mv 0 zero");
        }
        for &file in &files {
            repository
                .write(&name(file, number >= 30), format!("{}{number}", format!("file {file}\n").repeat(9)));
        }
        let email = if author == 8 { "helper[bot]@x".into() } else { format!("d{author}&@x") };
        repository.commit_as(&email);
        (email, files.into_iter().map(|file| name(file, true)).collect())
    };
    let commits = (0..60).map(&mut commit).collect();
    (lab, commits)
}

#[test]
fn rules_have_their_support_confidence_and_lift() {
    let (lab, commits) = drawn();
    lab.machine("alone")
        .run("run cochange repo --max-changes 2 -o out --format jsonl")
        .ends(0, &["sweeping"]);
    let (baskets, sweeping): (Vec<_>, Vec<_>) =
        commits.iter().map(|commit| &commit.1).partition(|files| files.len() <= 2);
    let count = |files: [&String; 2]| {
        baskets.iter().filter(|it| files.iter().all(|file| it.contains(*file))).count() as f64
    };
    let files: BTreeSet<_> = baskets.iter().copied().flatten().collect();
    let pairs = files
        .iter()
        .flat_map(|a| files.iter().map(move |b| [*a, *b]))
        .filter(|[a, b]| a != b && count([a, b]) >= 2.0);
    let rule = |[a, b]: [&String; 2]| {
        let confidence = count([a, b]) / count([a, a]);
        format!(
            "{a} {b} {} {confidence:.9} {:.9}",
            count([a, b]),
            confidence / (count([b, b]) / baskets.len() as f64)
        )
    };
    let expected: BTreeSet<_> = pairs.map(rule).collect();
    let out = lab.result("out");
    let figures = out
        .rows("cochange")
        .into_iter()
        .map(|row| ["confidence", "lift"].map(|it| row[it].as_f64().unwrap()));
    let found = out.select("cochange", "a b support").into_iter().zip(figures);
    assert_eq!(
        found
            .map(|(rule, [confidence, lift])| format!("{rule} {confidence:.9} {lift:.9}"))
            .collect::<BTreeSet<_>>(),
        expected
    );
    assert!(expected.len() > 4);
    assert_eq!(out.select("problems", "kind"), vec!["skipped"; sweeping.len()]);
}

#[test]
fn rules_may_be_between_members() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    for (name, value) in [("load", 1), ("load", 2), ("loads", 3)] {
        repository
            .write("a.py", format!("class A:\n  def {name}(): return read({value})\n  def idle(): pass\n"));
        repository.write("b.py", format!("LIMIT = {value}\n")).commit();
    }
    lab.machine("alone").run("run cochange repo --entities -o out --format jsonl").ok();
    assert_eq!(
        lab.result("out").select("cochange", "a a_path b support"),
        ["A.loads() a.py LIMIT 3", "LIMIT b.py A.loads() 3"]
    );
}

#[test]
fn the_network_has_the_figures_of_networkx() {
    let (lab, commits) = drawn();
    lab.machine("alone").run("run network repo -o out --format jsonl").ok();
    let (out, mut files) = (lab.result("out"), BTreeMap::<_, BTreeSet<_>>::new());
    commits.iter().for_each(|(author, changed)| files.entry(author).or_default().extend(changed));
    let pairs =
        files.iter().flat_map(|a| files.iter().map(move |b| (a.0, b.0, a.1.intersection(b.1).count())));
    let expected: BTreeSet<_> = pairs
        .filter(|(a, b, weight)| a != b && *weight > 0)
        .map(|(a, b, weight)| format!("{a} {b} {weight}"))
        .collect();
    assert_eq!(
        BTreeSet::from_iter([out.select("links", "a b weight"), out.select("links", "b a weight")].concat()),
        expected
    );
    assert_eq!(
        out.select("developers", "is_bot developer")
            .iter()
            .filter(|it| it.starts_with("true"))
            .collect::<Vec<_>>(),
        ["true helper[bot]@x"]
    );

    let check = "
import json, networkx
graph = networkx.read_graphml('out/network.graphml')
graph = networkx.relabel_nodes(graph, dict(graph.nodes(data='developer')))
ranks = dict.fromkeys(graph, 1 / len(graph))
for _ in range(300):
    ranks = {to: 0.15 / len(graph) + 0.85 * sum(ranks[at] * link['weight'] / graph.degree(at, 'weight')
        for at, link in graph[to].items()) for to in graph}
figures = {'degree': graph.degree, 'betweenness': networkx.betweenness_centrality(graph), 'pagerank': ranks}
rows = list(map(json.loads, open('out/developers.jsonl')))
print(len(graph), all(abs(row[name] - theirs[row['developer']]) < 1e-9 for row in rows for name, theirs in figures.items()))
";
    assert!(python(&lab, check).is_none_or(|printed| printed == "9 True\n"));
}

#[test]
fn the_truck_factor_counts_the_authors_of_most_files() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    for (author, files) in
        [("a@x", "1 2 gone"), ("b@x", "3 4"), ("c@x", "5"), ("c@x", "1"), ("renovate@x", "1 2 3 4 5")]
    {
        files.split(' ').for_each(|file| _ = repository.write(file, format!("{author} {file}")));
        repository.commit_as(author);
    }
    repository.git("rm gone");
    repository.commit_as("a@x");
    lab.machine("alone").run("run network repo -o out --format jsonl").ok();
    assert_eq!(lab.result("out").select("truck_factor", "truck_factor files"), ["2 5"]);
    let owners = lab.result("out").select("ownership", "path developer commits is_author");
    assert_eq!(owners[..3], ["1 a@x 1 true", "1 c@x 1 false", "1 renovate@x 1 false"]);
}
