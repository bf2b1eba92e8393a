//! `show`, `status --watch`, and how commands treat terminals, pipes and the files that people save.

use std::process::{Command, Stdio};

use gleaner_tests::{Lab, wait_until};

use crate::{STORE, can_use, lab, small};

/// What a shell's line prints to a terminal of 80 columns.
fn in_terminal(lab: &Lab, line: &str) -> String {
    let mut script = Command::new("script");
    script.args(["-qc", &format!("stty rows 24 cols 80; {line}"), "/dev/null"]).current_dir(lab.path(""));
    script.envs([("G", env!("CARGO_BIN_EXE_gleaner")), ("TERM", "xterm")]).env_remove("NO_COLOR");
    String::from_utf8(
        script.env("GLEANER_HOME", lab.path("home")).stdin(Stdio::null()).output().unwrap().stdout,
    )
    .unwrap()
}

#[test]
fn show_prints_the_same_rows_from_each_format_and_no_escape() {
    let (lab, machine, repository) = small();
    repository.write("=\x1b[2J.java", "class B {}").commit();
    for format in ["parquet", "csv", "jsonl"] {
        machine.run(&format!("run commits repo -o out --format {format}")).ok();
        let shown =
            machine.run("show out FILE_CHANGES -n 2 -c Path,added,old_path").ends(0, &["2 of 3 rows"]);
        assert_eq!(
            shown.stdout,
            "path             added  old_path\n=\\u{1b}[2J.java  1\nA.java           1\n"
        );
        machine.run("show out").ends(0, &["2023-11-14T22:13:20Z", "Tables: commits, file_changes"]);
    }
    machine.run("show out/file_changes.jsonl").ends(0, &["file_changes: 3 of 3 rows"]);
    machine.run("show out nothing").ends(1, &["no table `nothing`", "file_changes"]);
    machine.run("show out -c \x1b[2J").ends(1, &["no column `\\u{1b}[2J`", "author_name"]);
    if can_use(&["script"], false) {
        let shown = in_terminal(&lab, "$G show out");
        assert!(
            shown.lines().take(4).all(|line| line.len() <= 80) && shown.contains("More columns"),
            "{shown}"
        );
    }
}

#[test]
fn colour_is_only_for_a_terminal_that_wants_it() {
    let (lab, machine, _) = small();
    assert!(!machine.run("--help").ok().stdout.contains('\x1b'));
    if can_use(&["script"], false) {
        assert!(in_terminal(&lab, "$G --help").contains("\x1b[1m"));
        let plain =
            in_terminal(&lab, "export NO_COLOR=1; $G --help; $G nonsense; $G run changes repo -o out");
        let is_colour = |code: &str| {
            code.trim_start_matches(|it: char| it.is_ascii_digit() || it == ';').starts_with('m')
        };
        assert!(plain.contains("Done in") && !plain.split("\x1b[").skip(1).any(is_colour), "{plain:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (lab, machine, _) = small();
    let nodes = lab.cluster(&[STORE]);
    let local = ["run changes repo -o out", "show out", "report out", "man", "completions zsh", "--help"];
    for (machine, line) in
        local.map(|line| (&machine, line)).into_iter().chain([(&*nodes[0], "status --watch")])
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = machine.command(line).stdout(writer).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }
}

#[test]
fn completions_and_the_manual_page_know_every_command() {
    let lab = lab();
    let machine = lab.machine("alone");
    for line in ["completions bash", "completions fish", "man"] {
        let text = machine.run(line).ok().stdout.replace('\\', "");
        assert!(["dashboard", "date-order", "min-tokens"].iter().all(|word| text.contains(word)), "{line}");
    }
}

#[test]
fn watching_shows_each_change() {
    let lab = lab();
    let nodes = lab.cluster(&[STORE]);
    let watch = nodes[0].spawn("status --watch");
    wait_until("the first look", || watch.stdout().contains("idle"));
    nodes[0].run("pause").ok();
    wait_until("the change", || watch.stdout().contains("paused"));
}

#[test]
fn files_as_people_save_them_give_the_clean_result() {
    let (lab, machine, _) = small();
    let ways: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into(),
        |text| format!(" \n  {}", text.replace('\n', "  \n ")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for save in ways {
        lab.write("repositories", save("repo\tHEAD~\tearly\nrepo\n"));
        lab.write("items", save("one\ntwo words\n"));
        lab.write(
            "job.toml",
            save("inputs = ['items']\neach = 'line'\ncommand = ['printf', '<%s>', '{}']\n"),
        );
        lab.write("homes/alone/config.toml", save("name = 'mine'\n"));
        machine.run("run authors @repositories -o out --format jsonl").ok();
        assert_eq!(lab.result("out").select("authors", "project commits"), ["early 1", "repo 2"]);
        machine.run("run exec --job job.toml -o out --format jsonl").ok();
        assert_eq!(lab.result("out").select("runs", "node stdout"), ["mine <one>", "mine <two words>"]);
    }
}
