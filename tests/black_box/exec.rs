//! What a tool is given in each unit, and what becomes of its output.

use std::fs;

use gleaner_tests::{Folder, Lab, Machine, Repository};

use crate::{STORE, lab, small};

/// A machine without a node, and one whose jobs run in another node's sandbox.
fn both_ways(lab: &Lab, test: impl Fn(&dyn Fn(&str) -> Folder)) {
    let nodes = lab.cluster(&[STORE, "--workers 2 --allow-exec"]);
    for machine in [&lab.machine("alone"), &nodes[0] as &Machine] {
        test(&|arguments| {
            machine.run(&format!("run exec -o out --format jsonl {arguments}")).ok();
            lab.result("out")
        });
    }
}

#[test]
fn a_line_is_always_text() {
    let lab = lab();
    let lines = ["a b", "$(touch x); `y` 'z", "{out} {}", "-n", "é  ü"];
    lab.write("list.txt", format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")));
    both_ways(&lab, |run| {
        assert_eq!(
            run("list.txt --each line -- printf '<%s>' {}").select("runs", "stdout"),
            lines.map(|it| format!("<{it}>"))
        );
        assert_eq!(
            run("list.txt --each line -- cat").select("runs", "stdout"),
            lines.map(|it| format!("{it}\n"))
        );
    });
}

#[test]
fn a_file_is_a_private_copy_and_never_an_option() {
    let lab = lab();
    for name in ["-rf.c", "lib/b.c", "lib/b.h", "vendor/c.c", ".git/d.c"] {
        lab.write(&format!("src/{name}"), name);
    }
    std::os::unix::fs::symlink("/etc/passwd", lab.path("src/link.c")).unwrap();
    both_ways(&lab, |run| {
        let out = run(
            "src --each file --glob '*.c' --exclude vendor --group-size 6 -- sh -c 'cat $0 && rm $0 && ls -A' {}",
        );
        assert_eq!(
            out.select("runs", "project path stdout"),
            ["src -rf.c -rf.c", "src lib/b.c lib/b.clib\n"]
        );
        assert_eq!(out.select("problems", "path kind"), ["link.c skipped"]);
        assert_eq!(run("src/lib/b.h --each file -- wc -c").select("runs", "stdout"), ["7\n"]);
    });
    assert!(lab.path("src/-rf.c").exists());
}

#[test]
fn a_checkout_has_nothing_of_the_last_run() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    let first = repository.write("same", "same").write("old/file", "1").commit();
    repository.git("rm -r old");
    std::os::unix::fs::symlink("/", lab.path("repo/old")).unwrap();
    let second = repository.write("new", "2").commit();
    let third = repository.commit();
    lab.write("tool.sh", "cd $1 && git status --short && echo $(git rev-parse HEAD) $(find . -type f -not -path './.git/*' | sort) $(cat same) $2
        printf SAME > same; mkdir -p junk/.git; touch junk/file; git config user.name x && git update-ref -d HEAD");
    both_ways(&lab, |run| {
        assert_eq!(
            run("repo --each commit --workers 1 --with tool.sh -- sh tool.sh {} {parent}")
                .select("runs", "commit stdout"),
            [
                format!("{first} {first} ./old/file ./same same\n"),
                format!("{second} {second} ./new ./same same {first}\n"),
                format!("{third} {third} ./new ./same same {second}\n"),
            ]
        );
        assert_eq!(
            run("repo --each repo -- git -C {repo} rev-list --count {commit}").select("runs", "item stdout"),
            ["repo 3\n"]
        );
    });
    assert_eq!(repository.git("status --short"), "");
}

#[test]
fn commits_are_chosen_by_step_tag_month_or_list() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    let ids = ["2024-01-05", "2024-01-20", "2024-02-01", "2024-04-09"].map(|day| repository.commit_on(day));
    repository.git(&format!("tag v1 {}", ids[1]));
    repository.git("tag --annotate --message two v2");
    repository.git(&format!("checkout -b side {}", ids[0]));
    let side = repository.write("a", "").commit();
    repository.git("tag aside");
    repository.git("checkout main");
    lab.write("some.txt", "side\r\n\r\nrepo\tv1\r\n");
    both_ways(&lab, |run| {
        let chosen = |which| run(&format!("repo --each commit --commits {which} -- git -C {{repo}} log -1"));
        assert_eq!(chosen("every:3").select("runs", "commit"), [&*ids[0], &ids[3]]);
        assert_eq!(chosen("monthly").select("runs", "commit"), ids[1..]);
        assert_eq!(chosen("@some.txt").select("runs", "commit"), [&*side, &ids[1]]);
        let tags = chosen("tags");
        assert_eq!(tags.select("runs", "item commit"), [format!("v1 {}", ids[1]), format!("v2 {}", ids[3])]);
        assert_eq!(tags.select("problems", "item kind"), ["aside skipped"]);
    });
}

#[test]
fn a_diff_has_both_versions() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    repository.write("a.txt", "one").write("skip.md", "").commit();
    repository.write("a.txt", "two").commit();
    repository.git("rm a.txt");
    repository.commit();
    both_ways(&lab, |run| {
        let out = run(
            "repo --each diff --glob '*.txt' -- sh -c 'echo $(cat $0)-$(cat $1)-$(cat $2) $3' {old} {new} {} {path}",
        );
        assert_eq!(
            out.select("runs", "stdout"),
            ["-one-one a.txt\n", "one-two-two a.txt\n", "two--two a.txt\n"]
        );
    });
}

#[test]
fn every_pair_of_groups_meets_once() {
    let lab = lab();
    ["p/1", "p/2", "p/3", "q/4"].iter().for_each(|name| lab.write(name, "12345"));
    both_ways(&lab, |run| {
        let out =
            run("p q --each pair --group-size 10 -- sh -c 'echo $0 $1 $(find . -type f | sort)' {old} {new}");
        assert_eq!(
            out.select("runs", "item stdout"),
            [
                "1-1 a a ./a/p/1 ./a/p/2\n",
                "1-2 a b ./a/p/1 ./a/p/2 ./b/p/3\n",
                "1-3 a b ./a/p/1 ./a/p/2 ./b/q/4\n",
                "2-2 a a ./a/p/3\n",
                "2-3 a b ./a/p/3 ./b/q/4\n",
                "3-3 a a ./a/q/4\n",
            ]
        );
    });
}

#[test]
fn shipped_files_keep_their_modes_and_secrets_stay_out_of_the_manifest() {
    let lab = lab();
    lab.numbers("list", 1);
    lab.write_program(
        "kit/run",
        "#!/bin/sh\ncat $(dirname $0)/data/x; echo $TOKEN $DATA | sed 's|/.*/kit|KIT|'",
    );
    lab.write("kit/data/x", "x ");
    both_ways(&lab, |run| {
        for program in ["kit/run", "{with}/kit/run"] {
            let out = run(&format!(
                "list --each line --with kit --env TOKEN=hush --env DATA={{with}}/kit -- {program}"
            ));
            assert_eq!(out.select("runs", "stdout"), ["x hush KIT\n"]);
            assert!(!out.text("manifest.json").contains("hush"));
        }
    });
}

#[test]
fn files_and_large_or_binary_output_arrive_whole() {
    let lab = lab();
    lab.write("list", "10\n3000000\n");
    both_ways(&lab, |run| {
        let out = run(
            r#"list --each line -- sh -c 'mkdir $1/d; seq $0 > $1/d/n; seq $0; printf "\377" >&2; ln -s /etc/passwd $1/l' {} {out}"#,
        );
        for (row, count) in out.rows("runs").iter().zip([10, 3_000_000]) {
            let (files, numbers) =
                (row["files"].as_str().unwrap(), (1..=count).map(|it| format!("{it}\n")).collect::<String>());
            assert!(
                out.text(&format!("{files}/d/n")) == numbers
                    && numbers.starts_with(row["stdout"].as_str().unwrap())
            );
            assert!(row["stdout"] == *numbers || out.text(&format!("{files}.stdout")) == numbers);
            assert_eq!(fs::read(out.0.join(format!("{files}.stderr"))).unwrap(), [0xff]);
        }
        assert_eq!(
            (out.select("problems", "kind"), &out.manifest()["file_count"]),
            (vec!["skipped".to_owned(); 2], &5.into())
        );
    });
}

#[test]
fn json_lines_become_a_table_that_loses_no_value() {
    let (lab, machine, repository) = small();
    lab.write(
        "rows",
        r#"{"n": 1, "x": 1, "big": 123456789012345678901234567890, "Project": "p", "mixed": true}

        {"n": null, "x": 2.5, "list": [1, "a"], "mixed": "é\n", "=flag": false}"#,
    );
    machine.run("run exec repo --each repo --table found --with rows -o out --format jsonl -- cat rows").ok();
    let (rows, commit) = (lab.result("out").rows("found"), repository.git("rev-parse HEAD"));
    assert_eq!(
        rows,
        [
            serde_json::json!({"project": "repo", "commit": commit, "item": "repo", "n": 1, "x": 1.0, "big": "123456789012345678901234567890",
            "tool_Project": "p", "mixed": "true", "list": null, "=flag": null}),
            serde_json::json!({"project": "repo", "commit": commit, "item": "repo", "n": null, "x": 2.5, "big": null,
            "tool_Project": null, "mixed": "é\n", "list": "[1, \"a\"]", "=flag": false}),
        ]
    );
    machine
        .run("run exec repo --each repo --table found -o out --format csv -- echo hello")
        .ends(3, &["not one JSON object a line"]);
    assert_eq!(lab.result("out").text("found.csv"), "project,commit,item\n");
}

#[test]
fn a_reducer_gets_each_key_once_with_its_lines_in_order() {
    let lab = lab();
    lab.numbers("list", 30);
    lab.write("map.awk", r#"{ for (k = 0; k < 3; k++) print "key " k "\t" $0 }"#);
    lab.write(
        "reduce.awk",
        r#"$1 != key { printf "%s%s\t", (NR > 1 ? "\n" : ""), $1; key = $1 } { printf "%s,", $2 }"#,
    );
    both_ways(&lab, |run| {
        let out = run(
            r#"list --each line --with map.awk --with reduce.awk --reduce "awk -F '\t' -f reduce.awk" -- awk -f map.awk"#,
        );
        let (mut rows, all) =
            (out.select("reduced", "key value"), (1..=30).map(|it| format!("{it},")).collect::<String>());
        rows.sort();
        assert_eq!(rows, [0, 1, 2].map(|key| format!("key {key} {all}")));
    });
}

#[test]
fn a_reducer_s_input_may_be_larger_than_a_task_holds_in_memory() {
    let lab = lab();
    lab.numbers("list", 6);
    let map = "sh -c 'head -c 4500000 /dev/urandom | base64 -w 1000 | sed s/^/k\\\\t/'";
    lab.machine("alone")
        .run(&format!("run exec list --each line --reduce 'wc -l' -o out --format jsonl -- {map}"))
        .ok();
    assert_eq!(lab.result("out").select("reduced", "key"), ["36000"]);
}

#[test]
fn a_job_file_says_what_the_flags_do_not() {
    let lab = lab();
    lab.numbers("job/list", 50);
    lab.write(
        "job/job.toml",
        "inputs = 'list'\r\neach = 'line'\r\ncommand = ['echo', 'got', '{}']\r\ntimeout = '1m'\r\nsample = 2",
    );
    let machine = lab.machine("alone");
    machine.run("run exec --job job/job.toml --sample 5 -o out --format jsonl").ok();
    assert_eq!(
        lab.result("out").select("runs", "stdout"),
        [1, 11, 21, 31, 41].map(|it| format!("got {it}\n"))
    );
    lab.write("job/job.toml", "eahc = 'line'");
    machine.run("run exec --job job/job.toml -o out").ends(1, &["line 1", "Did you mean `each`?"]);
}

#[test]
fn results_are_reused_only_when_asked_and_only_for_the_same_item() {
    let lab = lab();
    let (machine, log) = (lab.machine("alone"), lab.path("log"));
    let runs = |flag: &str| {
        _ = fs::remove_file(&log);
        machine
            .run(&format!(
                "run exec src --each file -o out {flag} -- sh -c 'cat $0 >> $1' {{}} {}",
                log.display()
            ))
            .ok();
        lab.lines("log").len()
    };
    ["b", "c"].iter().for_each(|name| lab.write(&format!("src/{name}"), "1\n"));
    assert_eq!([runs("--reuse"), runs(""), runs("--reuse")], [2, 2, 0]);
    [("a", "1\n"), ("b", "1\n"), ("c", "2\n")]
        .iter()
        .for_each(|(name, text)| lab.write(&format!("src/{name}"), text));
    assert_eq!(runs("--reuse"), 2);
}

#[test]
fn each_mistake_is_caught_before_anything_runs() {
    let (lab, machine, _) = small();
    lab.numbers("list", 3);
    lab.write("latin", b"ok\ncaf\xe9\n");
    lab.write("blank", "\n\n");
    for (arguments, status, words) in [
        ("list -- true", 2, "--each line"),
        ("list --each line", 2, "command is missing"),
        ("list --each line -- echo {commit}", 2, "{commit} has no meaning with --each line"),
        ("list --each line -- ./tool.sh", 2, "--with ./tool.sh"),
        ("list --each line --table ../x -- true", 2, "--table needs a name"),
        ("list --each line -- no-such-program", 1, "lacks the program `no-such-program`"),
        ("list --each line --cpus 999 -- true", 1, "needs 999 cpus"),
        ("list --each line --with absent -- true", 1, "--with absent"),
        ("list --each line --only 2 --only 4 -- true", 1, "there is no item \"4\""),
        ("latin --each line -- true", 1, "latin, line 2"),
        ("blank --each line -- true", 1, "no items"),
        ("repo --each line -- true", 1, "--each file"),
        ("repo --each file --rev HEAD -- true", 1, "no URL and no revision"),
    ] {
        machine.run(&format!("run exec -o out {arguments}")).ends(status, &[words]);
    }
}

#[test]
fn the_example_analysis_counts_commits() {
    let (lab, machine, _) = small();
    machine.run("run authors repo -o out --format jsonl").ok();
    assert_eq!(
        lab.result("out").select("authors", "project author_email commits"),
        ["repo author@example.org 2"]
    );
}
