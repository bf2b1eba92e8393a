//! `commits`, `loc` and `xml`, and all analyses of a history on a cluster.

use gleaner_tests::Repository;

use crate::{STORE, WORKER, lab, python, small};

#[test]
fn commits_has_what_git_shows() {
    let (lab, machine, repository) = small();
    let lines = |count| (0..count).map(|line| format!("line {line}\n")).collect::<String>();
    repository.write("text", lines(10)).write("image", b"\x89PNG\0").write("run.sh", "true").commit();
    repository.git("checkout -b side");
    repository.git("mv text moved");
    repository.write("moved", lines(12).replace("line 3", "three")).write("image", b"\x89PNG\0\0");
    std::os::unix::fs::symlink("moved", lab.path("repo/link")).unwrap();
    Repository::new(lab.path("repo/module")).commit();
    repository.git("add --all");
    repository.git("update-index --chmod +x run.sh");
    lab.write("message", "Fix KEY-1\n\nco-authored-by: B <B@example.org>\n");
    repository.git("commit --file ../message");
    repository.git("checkout --force main");
    repository.git("merge side --no-ff --message merge");

    machine.run("run commits repo --rev HEAD~..HEAD -o out --format jsonl").ok();
    let [merge, first, side] =
        ["HEAD", "HEAD^1", "HEAD^2"].map(|rev| repository.git(&format!("rev-parse {rev}")));
    assert_eq!(
        lab.result("out")
            .select("commits", "commit parents author_time committer_offset issue_ids co_authors files"),
        [
            format!("{merge} {first},{side} 2023-11-14T22:13:20Z 60   0"),
            format!("{side} {first} 2023-11-14T22:13:20Z 60 KEY-1 b@example.org 5")
        ]
    );
    assert_eq!(
        lab.result("out").select("file_changes", "path old_path status added deleted"),
        [
            "image null modified null null",
            "link null added 1 0",
            "module null added 1 0",
            "moved text renamed 3 1",
            "run.sh null modified 0 0"
        ]
    );
}

#[test]
fn loc_follows_first_parents_or_tags() {
    let lab = lab();
    let (repository, machine) = (Repository::new(lab.path("repo")), lab.machine("alone"));
    let first = repository
        .write("a.py", "# a\n\nb = 1\n")
        .write("Makefile", "all:\n")
        .write("unknown", "a\n")
        .commit();
    repository.git("checkout -b side");
    let side = repository.write("b.hs", "{- a\n-}\nb = 1\n").commit();
    repository.git("tag --annotate v1 --message v1");
    repository.git("checkout main");
    repository.git("rm Makefile");
    let second = repository.write("c.py", "c = 1\r\nd = 2").commit();
    repository.git("merge side --message merge");
    repository.git("tag v2");
    let merge = repository.git("rev-parse HEAD");

    let sizes = |options: &str| {
        machine.run(&format!("run loc repo {options} -o out --format jsonl")).ok();
        lab.result("out").select("loc", "commit tags language files code comment blank")
    };
    let at_merge = [format!("{merge} v2 Haskell 1 1 2 0"), format!("{merge} v2 Python 2 3 1 1")];
    let before = [
        format!("{first} null Makefile 1 1 0 0"),
        format!("{first} null Python 1 1 1 1"),
        format!("{second} null Python 2 3 1 1"),
    ];
    assert_eq!(sizes(""), [&before[..], &at_merge].concat());
    assert_eq!(sizes("--rev HEAD~..HEAD"), at_merge);
    let at_side =
        ["Haskell 1 1 2 0", "Makefile 1 1 0 0", "Python 1 1 1 1"].map(|size| format!("{side} v1 {size}"));
    assert_eq!(sizes("--tags"), [&at_side[..], &at_merge].concat());
}

#[test]
fn loc_knows_a_script_by_its_first_line() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    for text in ["#!/bin/bash\na\n", "#!/usr/bin/env python3\r\na\r\nb\r\n", "a\n"] {
        repository.write("run", text).write("run.unknown", text).commit();
    }
    lab.machine("alone").run("run loc repo -o out --format jsonl").ok();
    assert_eq!(
        lab.result("out").select("loc", "language files code comment"),
        ["BASH 1 1 1", "Python 1 2 1"]
    );
}

#[test]
fn the_text_of_the_xml_is_the_source() {
    let (lab, machine, repository) = small();
    repository
        .write("src/a.jsx", "\u{feff}const a = <b c={'&'}>{']]>'}</b>;\r\n\u{c}// größe\n")
        .write("b.py", b"def (: '\xe9'");
    let tip = repository.write("c.c", "").commit();
    machine.run("run xml repo -o out --format jsonl").ok();
    assert_eq!(
        lab.result("out").select("xml", "file has_errors"),
        ["files/A.java.xml false", "files/src/a.jsx.xml false", "files/b.py.xml true", "files/c.c.xml false",]
    );
    assert!(
        lab.result("out").text("files/A.java.xml").contains(r#"<identifier field="name">run</identifier>"#)
    );
    let check = "
import pathlib, xml.etree.ElementTree as tree
for file in pathlib.Path('out/files').rglob('*.xml'):
    unit = tree.parse(file).getroot()
    for char in unit.iter('char'): char.text = chr(int(char.get('code')))
    print(''.join(unit.itertext()).encode(unit.get('encoding')) == pathlib.Path('repo', unit.get('path')).read_bytes())
";
    assert!(python(&lab, check).is_none_or(|printed| printed == "True\n".repeat(4)));

    lab.write("list", "repo");
    machine.run("run xml @list --all-versions --language java,c -o out --format jsonl").ok();
    assert_eq!(lab.result("out").select("xml", "path"), ["A.java", "A.java", "c.c"]);
    assert!(lab.path(&format!("out/files/repo/{tip}/c.c.xml")).is_file());
}

#[test]
fn a_cluster_gives_the_same_bytes() {
    let lab = lab();
    let repository = Repository::generated(lab.path("repo"), 600);
    repository.git("reset --hard");
    repository.write("script", "#!/bin/sh\ntrue\n").commit();
    let nodes = lab.cluster(&[STORE, WORKER, WORKER]);
    for analysis in
        ["commits", "loc", "entities", "xml", "cochange", "cochange --entities --max-changes 99", "network"]
    {
        lab.machine("alone").run(&format!("run {analysis} repo -o local")).ok();
        nodes[0].run(&format!("run {analysis} repo -o cluster --cluster")).ok();
        assert!(lab.result("cluster").has_tables_of(&lab.result("local")), "{analysis}");
    }
}
