//! Which commits and files `changes` sees, and what it does with bad ones.

use gleaner_tests::Repository;

use crate::{lab, small};

const MINE: &str = "run changes repo -o out --format jsonl";

#[test]
fn a_row_has_every_column_of_the_interface() {
    let (lab, machine, repository) = small();
    machine.run(MINE).ends(0, &["out/changes.jsonl: 3 rows", "1 STATEMENT_UPDATE"]);
    let expected = serde_json::json!({
        "project": "repo", "commit": repository.git("rev-parse HEAD"), "author_email": "author@example.org",
        "author_time": "2023-11-14T22:13:20Z", "path": "A.java", "old_path": null, "status": "modified",
        "language": "java", "is_test": false, "member": "A.run()", "change_type": "STATEMENT_UPDATE",
        "significance": "LOW", "node": "start(1);", "parent_node": "A.run()", "old_line": 1, "new_line": 1,
        "node_kind": "METHOD_INVOCATION", "parent_kind": "METHOD", "new_node": "start(2);",
        "member_kind": "METHOD", "is_test_case": false,
    });
    assert_eq!(lab.result("out").rows("changes")[0], expected);
}

#[test]
fn added_renamed_and_deleted_files_count_and_merges_do_not() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    let source = |call: &str| format!("fn run() {{\n    one();\n    two();\n    three();\n    {call};\n}}\n");
    let root = repository.write("a.rs", source("four(1)")).write("notes.txt", "fn no() {}").commit();
    repository.git("checkout -b side");
    let side = repository.write("BTest.java", "class B {}").commit();
    repository.git("checkout main");
    repository.git("rm a.rs");
    let renamed = repository.write("src/b.rs", source("four(2)")).commit();
    repository.git("merge side --message merge");
    repository.git("rm src/b.rs");
    let deleted = repository.commit();

    let machine = lab.machine("alone");
    machine.run(MINE).ok();
    assert_eq!(
        lab.result("out").select("changes", "commit status path old_path change_type is_test"),
        [
            format!("{side} added BTest.java null ADDITIONAL_CLASS true"),
            format!("{root} added a.rs null ADDITIONAL_FUNCTIONALITY false"),
            format!("{deleted} deleted src/b.rs null REMOVED_FUNCTIONALITY false"),
            format!("{renamed} renamed src/b.rs a.rs STATEMENT_UPDATE false"),
        ]
    );
    machine.run(&format!("{MINE} --language Java")).ok();
    assert_eq!(lab.result("out").select("changes", "commit"), [side.as_str()]);
    machine.run(&format!("{MINE} --rev side..{renamed}")).ok();
    assert_eq!(lab.result("out").select("changes", "commit"), [renamed]);
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let (lab, machine, repository) = small();
    let text = "class A {\n  // größer\n  void run() { start(2); }\n}\n";
    let base = repository.write("A.java", text).commit();
    let utf16: Vec<_> = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.replace('\n', "\r\n").into_bytes(), format!("\u{feff}{text}").into_bytes(), utf16] {
        repository.write("A.java", saved).commit();
    }
    machine.run(&format!("{MINE} --rev {base}..HEAD --tables changes")).ok();
    assert_eq!(lab.result("out").manifest()["rows"], serde_json::json!({"changes": 0, "problems": 0}));
}

#[test]
fn a_bad_file_costs_only_itself() {
    let (lab, machine, repository) = small();
    let deep = format!("class Deep {{ int x = {}1{}; }}", "(".repeat(3000), ")".repeat(3000));
    repository.write("Deep.java", deep).write("Huge.java", " ".repeat((16 << 20) + 1));
    repository
        .write("Broken.java", "class Broken {\n void f() { int = ; } }")
        .write("Good.java", "class Good {}")
        .commit();
    machine.run(MINE).ends(0, &["3 skipped"]);
    let out = lab.result("out");
    assert_eq!(
        out.select("changes", "path"),
        ["A.java", "A.java", "A.java", "Broken.java", "Broken.java", "Good.java"]
    );
    assert_eq!(
        out.select("problems", "path kind reason"),
        [
            "Broken.java skipped syntax error (line 2 of the new version): that item was compared only as text",
            "Deep.java skipped nested deeper than the limit of 2000 levels (line 1 of the new version)",
            "Huge.java skipped the file has 16777217 bytes, past the limit of 16777216",
        ]
    );
}

#[test]
fn a_file_that_ends_its_worker_costs_only_itself_and_is_not_cached() {
    let (lab, machine, repository) = small();
    let greedy = format!("class Greedy {{ int[] x = {{ {} }}; }}", "f(1),".repeat(3_000_000));
    repository.write("Greedy.java", greedy).write("Z.java", "class Z {}").commit();
    lab.write("homes/alone/config.toml", "memory = 100");
    for _ in 0..2 {
        machine.run(&format!("{MINE} --workers 1")).ends(3, &["1 failed"]);
        let out = lab.result("out");
        assert_eq!(out.select("changes", "path"), ["A.java", "A.java", "A.java", "Z.java"]);
        let problems = out.select("problems", "path kind reason");
        assert_eq!(problems, ["Greedy.java failed the worker passed its memory limit of 100 MiB"]);
        assert!(out.manifest()["tasks"]["cached"].as_u64() < out.manifest()["tasks"]["total"].as_u64());
    }
}

#[test]
fn a_missing_object_is_a_failure_and_a_shallow_edge_is_not() {
    let (lab, machine, repository) = small();
    repository.write("B.java", "class B {}").commit();
    repository.git(&format!("clone --depth 2 file://{} ../shallow", repository.0.display()));
    machine.run("run changes shallow -o out --format jsonl").ends(0, &["1 skipped"]);
    assert_eq!(lab.result("out").select("changes", "path"), ["B.java"]);

    let blob = repository.git("rev-parse HEAD:B.java");
    std::fs::remove_file(lab.path(&format!("repo/.git/objects/{}/{}", &blob[..2], &blob[2..]))).unwrap();
    machine.run(MINE).ends(3, &["3 rows", "1 failed"]);
    assert_eq!(lab.result("out").select("problems", "path kind"), ["B.java failed"]);
}
