//! Repositories as they really are.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use gleaner_tests::Repository;

use crate::small;

const LAST: &str = "run changes repo --rev HEAD~..HEAD -o out --format jsonl";

#[test]
fn links_submodules_and_lfs_pointers_are_no_source() {
    let (lab, machine, repository) = small();
    std::os::unix::fs::symlink("A.java", lab.path("repo/Link.java")).unwrap();
    Repository::new(lab.path("repo/Module.java")).commit();
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 12345\n", "ab".repeat(32));
    repository.write("Large.java", pointer).commit();
    machine.run(LAST).ok();
    assert!(lab.result("out").rows("changes").is_empty());
    assert_eq!(
        lab.result("out").select("problems", "path kind reason"),
        ["Large.java skipped it is a Git LFS pointer, and the file is not in git"]
    );
}

#[test]
fn text_that_is_not_utf_8_and_absurd_dates_lose_no_change() {
    let (lab, machine, repository) = small();
    let path = lab.path("repo").join(OsStr::from_bytes(b"Caf\xe9.java"));
    for letter in [0xe9, 0xe8] {
        std::fs::write(
            &path,
            [&b"class C { void f() { say(\"welcome to the caf"[..], &[letter], b"\"); } }"].concat(),
        )
        .unwrap();
        repository.commit();
    }
    let (tree, parent) = (repository.git("rev-parse HEAD^{tree}"), repository.git("rev-parse HEAD~"));
    let person = b"Ren\xe9 <r\xe9@example.org> 99999999999999 +9999\n";
    let head = format!("tree {tree}\nparent {parent}\nauthor ");
    lab.write("commit", [head.as_bytes(), person, b"committer ", person, b"\n\xff KEY-1\n"].concat());
    repository.git(&format!(
        "update-ref HEAD {}",
        repository.git("hash-object --literally -w -t commit ../commit")
    ));
    machine.run(LAST).ok();
    let out = lab.result("out");
    assert_eq!(
        out.select("changes", "path author_email author_time change_type"),
        ["Caf\u{fffd}.java r\u{fffd}@example.org null STATEMENT_UPDATE"]
    );
    assert_eq!(out.select("by_commit", "issue_ids changes"), ["KEY-1 1"]);
}

#[test]
fn an_octopus_merge_counts_each_branch_once() {
    let (lab, machine, repository) = small();
    for name in ["X", "Y", "Z"] {
        repository.git(&format!("checkout -b {name} main"));
        repository.write(&format!("{name}.java"), format!("class {name} {{}}")).commit();
    }
    repository.git("checkout main");
    repository.git("merge --no-ff --message merge X Y Z");
    machine.run(LAST).ok();
    assert_eq!(lab.result("out").select("changes", "path"), ["X.java", "Y.java", "Z.java"]);
}

#[test]
fn a_blobless_clone_says_what_it_lacks() {
    let (lab, machine, repository) = small();
    repository.git("config uploadpack.allowFilter true");
    repository.git(&format!("clone --filter=blob:none file://{} ../partial", repository.0.display()));
    let node = lab.cluster(&["--workers 1"]).remove(0);
    for machine in [&machine, &node] {
        machine.run("run changes partial -o out --format jsonl").ends(3, &["2 failed"]);
        assert!(
            lab.result("out")
                .select("problems", "reason")
                .iter()
                .all(|reason| reason.contains("a partial clone"))
        );
    }
}

#[test]
fn a_commit_may_move_ten_thousand_files() {
    let (lab, machine, repository) = small();
    for (folder, edit) in [("old", 1), ("new", 2)] {
        _ = std::fs::remove_dir_all(lab.path("repo/old"));
        for file in 0..10_000 {
            let value = if file % 10 == 0 { edit } else { 1 };
            repository.write(
                &format!("{folder}/C{file}.java"),
                format!("class C{file} {{\n int f{file}() {{\n  return count({value});\n }}\n}}\n"),
            );
        }
        repository.commit();
    }
    machine.run(LAST).ok();
    assert_eq!(lab.result("out").select("changes", "status change_type"), ["renamed STATEMENT_UPDATE"; 1000]);
}

#[test]
fn generated_code_may_be_very_long() {
    let (lab, machine, repository) = small();
    for last in [1, 2] {
        let terms: String = (0..20_000).map(|term| format!("v{term} + ")).collect();
        let statements: String =
            (0..10_000).map(|at| format!("put({at}, {});", if at % 1000 == 0 { last } else { 0 })).collect();
        repository.write("Sum.java", format!("class Sum {{ int f() {{ return {terms}{last}; }} }}"));
        repository.write("Table.java", format!("class Table {{ void f() {{ {statements} }} }}")).commit();
    }
    machine.run(LAST).ok();
    assert_eq!(lab.result("out").select("changes", "change_type"), ["STATEMENT_UPDATE"; 11]);
}

#[test]
fn a_folder_of_a_work_tree_is_mined_as_if_it_were_the_root() {
    let (lab, machine, repository) = small();
    let added = repository.write("lib/src/B.java", "class B {}").write("C.java", "class C {}").commit();
    repository.write("D.java", "class D {}").commit();
    machine.run("run changes repo/lib -o out --format jsonl").ok();
    assert_eq!(lab.result("out").select("changes", "project path"), ["lib src/B.java"]);
    assert_eq!(lab.result("out").select("by_commit", "commit"), [added]);
    lab.write("repo/untracked/E.java", "class E {}");
    machine.run("run changes repo/untracked -o out").ends(1, &["lies inside one"]);
}
