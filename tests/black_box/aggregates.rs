//! `by_commit`, `by_author`, `by_project` and `totals`.

use gleaner_tests::Repository;

use crate::lab;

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
