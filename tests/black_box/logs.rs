//! `logs`: templates, sequences and baselines.

use gleaner_tests::load::{FAULTS, Load, Style};
use gleaner_tests::{Folder, Lab};

use crate::{STORE, WORKER, lab};

const STYLES: [Style; 4] = [Style::Log4j, Style::Syslog, Style::Json, Style::Logfmt];

pub fn logs(lab: &Lab, arguments: &str) -> Folder {
    lab.machine("alone").run(&format!("run logs {arguments} -o out --format jsonl")).ok();
    lab.result("out")
}

fn faulty() -> Load {
    Load { faulty: Some(1_000), requests: 5_000, ..Load::default() }
}

#[track_caller]
fn assert_faults_come_first(result: &Folder, count: usize) {
    let rows = result.rows("anomalies");
    assert_eq!(rows[0]["strong"], true);
    for (after, observed) in FAULTS {
        let has = |row: &serde_json::Value, column: &str, text: &str| {
            row[column].as_str().map_or(text.is_empty(), |own| !text.is_empty() && own.contains(text))
        };
        let found = rows
            .iter()
            .take(5)
            .filter(|row| has(row, "after_text", after) && has(row, "observed_text", observed));
        let found: u64 = found.map(|row| row["count"].as_u64().unwrap()).sum();
        assert_eq!(found, count as u64, "{after} in {rows:#?}");
    }
}

#[test]
fn planted_faults_come_first_and_a_clean_run_has_no_anomaly() {
    let lab = lab();
    for (seed, style) in (1..).zip(STYLES) {
        lab.write("faulty.log", Load { seed, style, ..faulty() }.text());
        let result = logs(&lab, "faulty.log");
        assert_faults_come_first(&result, 5);
        assert_eq!(result.rows("templates").len(), 9, "{}", result.text("templates.jsonl"));
        let lines = lab.lines("faulty.log");
        for row in result.rows("examples") {
            assert_eq!(row["text"], lines[row["line"].as_u64().unwrap() as usize - 1]);
        }
        let (first, quoted) =
            (result.select("anomalies", "rank line"), result.select("examples", "rank line"));
        assert!(first.iter().all(|row| quoted.contains(row)));

        lab.write("clean.log", Load { seed, style, faulty: None, ..faulty() }.text());
        assert_eq!(logs(&lab, "clean.log").text("anomalies.jsonl"), "", "{style:?}");
    }
}

#[test]
fn an_entry_has_its_header_and_its_stack_trace() {
    let lab = lab();
    lab.write(
        "app.log",
        "2024-03-17 15:00:00,250+01:00 warn [main] a.Shop - Retrying 3 times\n\
         Traceback (most recent call last):\n  File \"a.py\", line 1\nValueError: no\n\n\
         2024-03-17 15:00:01,000+01:00 warn [pool 2] a.Cart - Retrying 14 times",
    );
    let result = logs(&lab, "app.log");
    assert_eq!(
        result.select("templates", "template text count level line"),
        ["1 Retrying <*> times 2 WARN 1"]
    );
    assert_eq!(
        result.select("events", "path line template time thread component"),
        ["app.log 1 1 2024-03-17T14:00:00.25Z main a.Shop", "app.log 6 1 2024-03-17T14:00:01Z pool 2 a.Cart"]
    );
    assert_eq!(result.text("problems.jsonl"), "");
}

#[test]
fn a_message_may_be_on_the_line_after_its_time() {
    let lab = lab();
    let entry = |at| {
        format!(
            "Mar 17, 2024 2:00:0{at} PM a.Shop run\nSEVERE: order {at} failed\njava.lang.Error\n\tat a.Shop.run\n\n"
        )
    };
    lab.write("a.log", (0..2).map(entry).collect::<String>());
    let result = logs(&lab, "a.log");
    assert_eq!(result.select("templates", "text"), ["order <*> failed"]);
    assert_eq!(result.select("events", "line time level")[1], "7 2024-03-17T14:00:01Z SEVERE");
}

#[test]
fn no_part_of_a_header_is_taken_for_the_name_of_a_key() {
    let lab = lab();
    let entry = |at: usize| {
        format!(
            "2024-03-17 14:00:00 UTC INFO {} {}\n",
            70 + at % 2 + at / 6 * 2,
            ["opened", "filled", "closed"][at / 2 % 3]
        )
    };
    lab.write("a.log", (0..600).map(entry).collect::<String>());
    lab.machine("alone").run("run logs a.log -o out").ends(0, &["linked by: thread."]);
}

#[test]
fn sequences_cross_files_and_follow_times_not_lines() {
    let lab = lab();
    let text = faulty().text();
    for (name, is_its) in [("store", true), ("rest", false)] {
        let own = text.lines().filter(|line| line.starts_with('2') && line.contains("Store") == is_its);
        let mut own: Vec<_> = own.map(|line| format!("{line}\n")).collect();
        own.chunks_mut(50).for_each(<[_]>::reverse);
        lab.write(&format!("logs/{name}.log"), own.concat());
    }
    let result = logs(&lab, "logs");
    assert_faults_come_first(&result, 5);
    assert_eq!(
        result.select("anomalies", "count").iter().map(|it| it.parse::<u32>().unwrap()).sum::<u32>(),
        15
    );
}

#[test]
fn a_key_can_be_named_and_an_unknown_one_is_refused() {
    let lab = lab();
    lab.write("a.log", faulty().text());
    let run =
        |key: &str| lab.machine("alone").run(&format!("run logs a.log -o out --format jsonl --key {key}"));
    run("REQ").ends(0, &["linked by: req."]);
    assert_faults_come_first(&lab.result("out"), 5);
    run("thread").ends(0, &["linked by: thread."]);
    assert!(!lab.result("out").text("anomalies.jsonl").contains("early end"));
    run("reqq").ends(1, &["no field `reqq`", "req"]);
}

#[test]
fn warm_up_and_cool_down_are_cut_off_and_counted() {
    let lab = lab();
    lab.write("a.log", faulty().text());
    let all = logs(&lab, "a.log").rows("events").len();
    let result = logs(&lab, "a.log --warm-up 10s --cool-down 20s");
    assert_faults_come_first(&result, 2);
    let left_out = format!("{} entries are in the warm-up or cool-down", all - result.rows("events").len());
    assert!(result.select("problems", "reason")[0].starts_with(&left_out));
    lab.machine("alone").run("run logs a.log -o out --warm-up 1h").ends(1, &["leave nothing"]);
}

#[test]
fn a_baseline_shows_what_is_new_gone_more_frequent_and_slower() {
    let lab = lab();
    let line = |message: &str, times| {
        format!("2024-03-17 14:00:30,000 INFO  [main] org.shop.Main - {message}\n").repeat(times)
    };
    lab.write("good/a.log", Load::default().text() + &line("Backup is done", 4) + &line("Memory is low", 5));
    lab.write(
        "bad/a.log",
        Load { seed: 2, slowness: 3, ..Load::default() }.text()
            + &line("Disk full", 1)
            + &line("Memory is low", 60),
    );
    lab.machine("alone").run("run logs good -o earlier").ok();
    for baseline in ["good", "earlier"] {
        let result = logs(&lab, &format!("bad --baseline {baseline}"));
        assert_eq!(
            result.select("differences", "kind text"),
            [
                "slower Query returned <*> rows",
                "more frequent Memory is low",
                "gone Backup is done",
                "new Disk full"
            ]
        );
        assert!((2.6..3.4).contains(&result.rows("differences")[0]["ratio"].as_f64().unwrap()));
        assert!(result.select("events", "project").iter().all(|project| project == "bad"));
    }
}

#[test]
fn a_large_file_is_split_and_gives_the_same_bytes_on_a_cluster() {
    let lab = lab();
    // Long traces make it large without many entries, and lie across the places where it is cut.
    let trace = format!("\tat {}\n", "x".repeat(400)).repeat(20);
    let text = faulty().text().replace("rows\n", &format!("rows\n{trace}")).replace("rows\n", "rows\n\n");
    assert!(text.len() > 24 << 20);
    lab.write("a.log", &text);
    let result = logs(&lab, "a.log");
    assert_faults_come_first(&result, 5);
    let starts =
        (1..).zip(text.lines()).filter(|it| it.1.starts_with('2')).map(|it: (usize, _)| it.0.to_string());
    assert!(result.select("events", "line") == starts.collect::<Vec<_>>());
    assert_eq!(result.text("problems.jsonl"), "");
    let nodes = lab.cluster(&[STORE, WORKER, WORKER]);
    nodes[0].run("run logs a.log -o cluster --format jsonl").ok();
    assert!(lab.result("cluster").has_tables_of(&result));
}
