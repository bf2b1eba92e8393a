//! `by_commit`, `by_author`, `by_project` and `totals`.

use gleaner_tests::{Lab, Machine, Repository};

use crate::{lab, small};

#[test]
fn frequencies_are_summed_and_distinct_things_are_counted_anew() {
    let lab = lab();
    let repository = Repository::new(lab.path("one"));
    let commit = |author: &str, message: &str| {
        repository.git("add --all");
        repository.git(&format!("commit --allow-empty --author x<{author}> --message {message}"));
    };
    let suite = |body: &str| {
        format!("class ATest {{ @Test void a() {{ {body} }} void testB() {{}} void help() {{}} }}")
    };
    repository.write("A.java", "class A { void f() {} }").write("ATest.java", suite(""));
    commit("old@x", "KEY-1,UTF-8");
    repository
        .write("A.java", "class A { void f() { one(); two(); } }")
        .write("ATest.java", suite("check();"));
    commit("NEW@x", "KEY-1,#2");
    repository.git("rm ATest.java");
    repository.write(".mailmap", "Proper <new@x> <OLD@x>");
    commit("other@x", "none");
    commit("third@x", "empty");
    Repository::new(lab.path("two"))
        .write("lib.rs", "fn f() {} #[cfg(test)] mod checks { #[test] fn a() {} fn help() {} }")
        .commit();
    lab.write("people", "<new@x> <author@example.org>\r\n<other@x> <third@x>");

    lab.machine("alone").run("run changes one two --mailmap people -o out --format jsonl").ok();
    let out = lab.result("out");
    let files = "changes test_changes change_types STATEMENT_INSERT test_files other_files";
    let tests = "test_cases_added test_cases_removed test_cases_changed test_suites_added test_suites_removed test_suites_changed";
    assert_eq!(
        out.select("by_commit", &format!("project author_email issue_ids {files} {tests}")),
        [
            "one other@x  0 0 0 0 0 0 0 0 0 0 0 0",
            "one other@x  4 4 0 0 1 0 0 2 0 0 1 0",
            "one new@x KEY-1,#2 3 1 1 2 1 1 0 0 1 0 0 1",
            "one new@x KEY-1 6 4 2 0 1 1 2 0 0 1 0 0",
            "two new@x  4 3 1 0 0 1 1 0 0 1 0 0",
        ]
    );
    assert_eq!(
        out.select("by_author", &format!("author_email projects commits issues {files}")),
        ["new@x 2 3 2 13 8 3 2 1 2", "other@x 1 2 0 4 4 0 0 1 0"]
    );
    assert_eq!(
        out.select("by_project", &format!("project authors commits {files}")),
        ["one 2 4 13 9 3 2 1 1", "two 1 1 4 3 1 0 0 1"]
    );
    assert_eq!(
        out.select("totals", &format!("projects authors commits {files} {tests}")),
        ["2 2 5 17 12 3 2 1 2 3 2 1 2 1 1"]
    );
    assert_eq!(out.rows("changes").len(), 17);

    lab.machine("alone")
        .run("run changes one two --mailmap people --tables by_commit -o only --format jsonl")
        .ok();
    assert!(
        lab.result("only").text("by_commit.jsonl") == out.text("by_commit.jsonl")
            && !lab.path("only/changes.jsonl").exists()
    );
}

const TABLES: [&str; 4] = ["by_commit", "by_author", "by_project", "totals"];

/// The repository `repo`, with tests, a `#` and a line break in a message, and a change of a new type.
fn with_tests() -> (Lab, Machine, Repository) {
    let (lab, machine, repository) = small();
    repository.write("ATest.java", "package p; class ATest { @Test void a() {} void testB() {} }").commit();
    repository.write("ATest.java", "package p; class ATest { @Test void a() { check(); } }");
    repository.write("A.java", "import b.B; class A { void run() { start(2); stop(); } }").git("add --all");
    repository.git("commit --message KEY-1,#2 --message more");
    (lab, machine, repository)
}

#[test]
fn results_are_added_up_again_and_what_two_have_counts_once() {
    let (lab, machine, repository) = with_tests();
    repository.write("test_b.py", "def test_b(): pass").write("B.java", "class B {}").commit();
    machine.run("run changes repo -o all --format jsonl").ok();
    machine.run("run changes repo -o a/out --language java --tables by_commit").ok();
    machine.run("run changes repo -o b/out --rev HEAD~2..HEAD --format csv").ok();
    let nodes = lab.cluster(&["--workers 1"]);
    nodes[0].run("run aggregate a/out b/out a/out -o sum --format jsonl").ok();
    for table in TABLES {
        assert_eq!(lab.result("sum").rows(table), lab.result("all").rows(table));
    }

    lab.write("people", "Proper <proper@example.org> <author@example.org>");
    machine.run("run aggregate sum --mailmap people -o mapped --format jsonl").ok();
    assert_eq!(lab.result("mapped").select("by_author", "author_email commits"), ["proper@example.org 5"]);
    machine.run("run changes repo -o bare --tables totals").ok();
    machine.run("run aggregate bare -o sum").ends(1, &["is no result of `changes` with the table"]);
}

#[test]
fn codedistillery_s_files_are_written_and_read() {
    let (lab, machine, repository) = with_tests();
    machine.run("run changes repo -o old --format codedistillery").ok();
    let (id, raw) = (repository.git("rev-parse HEAD"), lab.result("old").text("changes.codedistillery"));
    let head = format!("repo#{id}#Tue Nov 14 22:13:20 +0000 2023#Author#author@example.org");
    for change in [
        "STATEMENT_INSERT#check();#LOW#METHOD#p.ATest.a()#METHOD#@Test@.p.ATest.a()#KEY-1,-2--more-#ATest.java",
        "REMOVED_FUNCTIONALITY#@Test@.p.ATest.testB()#HIGH#CLASS#p.ATest#CLASS#p.ATest#KEY-1,-2--more-#ATest.java",
        "UNCLASSIFIED_CHANGE#import b.B;#NONE#CLASS##CLASS##KEY-1,-2--more-#A.java",
    ] {
        assert!(raw.lines().any(|line| line == format!("{head}#{change}")), "{change} in {raw}");
    }
    let commits = lab.result("old").text("by_commit.codedistillery");
    let counts = format!("{}0#1#0#0#0#1", "0#".repeat(42));
    let expected = "1700000000#2#KEY-1,-2--more-#0#1#1#0#0#1#true#1#2#1#STATEMENT_INSERT,UNCLASSIFIED_CHANGE";
    assert_eq!(
        commits.lines().next().unwrap(),
        format!("repo#{id}#Author#author@example.org#{expected}#{counts}")
    );
    assert!(commits.lines().all(|line| line.split('#').count() == 66));

    // As someone may save it: in another order, with a BOM, CRLF and blank lines.
    lab.write("raw.txt", format!("\u{feff}\r\n{}", raw.lines().rev().collect::<Vec<_>>().join("\r\n\r\n")));
    machine.run("run aggregate raw.txt -o again --format codedistillery").ok();
    let sorted = |text: String| text.lines().map(String::from).collect::<std::collections::BTreeSet<_>>();
    assert_eq!(sorted(lab.result("again").text("by_commit.codedistillery")), sorted(commits));

    lab.write("raw.txt", format!("{raw}cut#short\n"));
    machine.run("run aggregate raw.txt -o again --format jsonl").ends(3, &["1 failed"]);
    assert_eq!(lab.result("again").select("totals", "changes"), [raw.lines().count().to_string()]);
    machine.run("run aggregate old/by_commit.codedistillery -o again").ends(1, &["it has 66 fields, not 14"]);
}

#[test]
fn a_raw_file_that_changes_but_keeps_its_size_and_time_is_read_again() {
    let (lab, machine, _) = with_tests();
    machine.run("run changes repo -o old --format codedistillery").ok();
    let (raw, node) =
        (lab.result("old").text("changes.codedistillery"), lab.cluster(&["--workers 1"]).remove(0));
    for project in ["this", "that"] {
        lab.write("raw.txt", raw.replace("repo#", &format!("{project}#")));
        std::fs::File::open(lab.path("raw.txt")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        for machine in [&machine, &node] {
            machine.run("run aggregate raw.txt -o out --format jsonl").ok();
            assert_eq!(lab.result("out").select("by_project", "project"), [project]);
        }
    }
}
