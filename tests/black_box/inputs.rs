//! The ways to name an input, and the wrong ones.

use gleaner_tests::Repository;

use crate::small;

#[test]
fn each_mistake_gets_its_cause_and_the_next_step() {
    let (lab, machine, repository) = small();
    Repository::new(lab.path("empty"));
    Repository::new(lab.path("other/repo")).commit();
    lab.write("plain/file.txt", "");
    repository.write("src/x.txt", "");
    for (arguments, words) in [
        ("absent", ["does not exist", "Check the path"]),
        ("plain", ["not a git repository", "Give the folder"]),
        ("repo/src", ["lies inside one", "To mine that"]),
        ("empty", ["empty repository", "Commit something"]),
        ("repo --rev nope", ["unknown revision `nope`", "Give a branch"]),
        ("repo other/repo", ["project name `repo`", "Name them"]),
        ("repo --tables nope", ["no table `nope`", "changes, by_commit"]),
        ("repo --cluster", ["no node is running", "gleaner join"]),
    ] {
        machine.run(&format!("run changes {arguments} -o out")).ends(1, &words);
    }
    for usage in
        ["repo", "-o out", "repo -o out --workers 0", "repo -o out --detach", "repo -o out --language cobol"]
    {
        machine.run(&format!("run changes {usage}")).ends(2, &[]);
    }
    let left: Vec<_> = lab.path("").read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left.len(), 5, "{left:?}");
}

#[test]
fn every_kind_of_repository_gives_the_same_rows() {
    let (lab, machine, repository) = small();
    repository.git("clone --bare . ../bare.git");
    repository.git("clone --shared . ../borrower");
    repository.git("worktree add ../linked");
    let sha256 = Repository::with(lab.path("sha256"), "--object-format sha256");
    for revision in ["HEAD~", "HEAD"] {
        sha256.write("A.java", repository.git(&format!("show {revision}:A.java"))).commit();
    }
    let url = format!("file://{}", lab.path("bare.git").display());
    let node = lab.cluster(&["--workers 1"]).remove(0);
    for machine in [&machine, &node] {
        machine
            .run(&format!(
                "run changes repo/.git bare.git borrower linked sha256 {url} -o out --format jsonl"
            ))
            .ok();
        let rows = lab.result("out").select("changes", "change_type node");
        assert_eq!(
            rows,
            ["STATEMENT_UPDATE start(1);", "ADDITIONAL_CLASS A", "ADDITIONAL_FUNCTIONALITY run()"].repeat(6)
        );
    }
}

#[test]
fn a_list_may_be_saved_in_any_way_and_the_lock_file_pins_it() {
    let (lab, machine, repository) = small();
    lab.write("list.txt", "\u{feff}repo\tHEAD~\tearly\r\n\r\n# all of it\r\n\"repo\"\t\"\"\t\"late\"\t\r\n");
    machine.run("run changes @list.txt -o out --format jsonl").ok();
    assert_eq!(lab.result("out").select("changes", "project"), ["early", "early", "late", "late", "late"]);

    repository.write("B.java", "class B {}").commit();
    machine.run("run changes @out/inputs.lock -o again --format jsonl").ok();
    assert!(lab.result("again").has_tables_of(&lab.result("out")));

    lab.write("list.txt", "repo\nrepo HEAD\n");
    machine.run("run changes @list.txt -o out").ends(1, &["list.txt, line 2", "tabs"]);
}
