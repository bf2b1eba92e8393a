//! `logs` on files as they really are.

use std::io::Write;

use gleaner_tests::load::Load;

use crate::lab;
use crate::logs::logs;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn text() -> String {
    Load { requests: 400, faulty: Some(400), ..Load::default() }.text()
}

#[test]
fn every_way_of_saving_a_log_gives_the_same_tables() {
    let (lab, text) = (lab(), text().replace("items", "artículos"));
    let tables = |bytes: &[u8]| {
        lab.write("a.log", bytes);
        let result = logs(&lab, "a.log");
        ["templates", "events", "anomalies", "examples", "problems"]
            .map(|name| result.text(&format!("{name}.jsonl")))
    };
    let (expected, windows) = (tables(text.as_bytes()), format!("\u{feff}{}", text.replace('\n', "\r\n")));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let (start, end) = text.as_bytes().split_at(9_999);
    for (name, bytes) in [
        ("BOM and CRLF", windows.clone().into_bytes()),
        ("UTF-16 in gzip", gzip(&utf16)),
        ("UTF-16", utf16),
        ("two gzips in a row", [gzip(start), gzip(end)].concat()),
        ("zstd", zstd::encode_all(text.as_bytes(), 1).unwrap()),
        ("colours", text.replace("INFO ", "\x1b[1;32mINFO\x1b[0m ").into()),
        ("a hole", ["\0".repeat(300_000), text.replace("Token", "\0\0Token")].concat().into()),
    ] {
        assert!(tables(&bytes) == expected, "{name}");
    }
}

#[test]
fn a_rotated_set_is_one_log() {
    let (lab, text) = (lab(), text());
    lab.write("whole.log", &text);
    let expected = logs(&lab, "whole.log").text("transitions.jsonl");
    let lines: Vec<_> = text.split_inclusive('\n').collect();
    lab.write("set/a.log.10.gz", gzip(lines[..300].concat().as_bytes()));
    lab.write("set/a.log.9", lines[300..1_500].concat());
    lab.write("set/a.log", lines[1_500..].concat());
    let result = logs(&lab, "set");
    assert_eq!(result.text("transitions.jsonl"), expected);
    assert_eq!(result.select("events", "path line")[299..301], ["a.log.10.gz 300", "a.log.9 1"]);
}

#[test]
fn what_is_cut_or_skipped_is_reported_and_the_rest_is_read() {
    let (lab, entry) = (lab(), "2024-03-17 14:00:00 INFO ");
    lab.write("in/long.log", format!("{entry}huge {}\n{entry}after it\n", "x".repeat(20 << 20)));
    lab.write(
        "in/latin.log",
        [b"a title\n", entry.as_bytes(), b"caf\xe9 is open\n", entry.as_bytes(), b"bye"].concat(),
    );
    lab.write("in/picture.png", (0..=255).collect::<Vec<u8>>());
    let packed = gzip(text().as_bytes());
    lab.write("in/half.gz", &packed[..packed.len() / 2]);
    lab.machine("alone").run("run logs in -o out --format jsonl").ends(3, &[]);
    let result = lab.result("out");
    let problems = result.select("problems", "path kind reason");
    let expected = [
        "half.gz failed it is truncated",
        "picture.png skipped it is binary",
        "latin.log skipped 1 lines",
        "long.log skipped 1 entries",
    ];
    assert!(
        problems.len() == 4 && expected.iter().all(|it| problems.iter().any(|row| row.starts_with(it))),
        "{problems:?}"
    );
    let templates = result.select("templates", "path line text");
    assert!(
        ["long.log 2 after it", "latin.log 2 caf\u{fffd} is open"]
            .iter()
            .all(|it| templates.contains(&it.to_string()))
    );
    assert!(result.rows("events").len() > 500);
}

#[test]
fn a_file_that_grows_is_read_as_it_was() {
    let (lab, text) = (lab(), text());
    lab.write("a.log", &text);
    let mut running = lab.machine("alone").spawn("run logs a.log -o out --format jsonl");
    let (mut file, mut lines) =
        (std::fs::File::options().append(true).open(lab.path("a.log")).unwrap(), text.lines().cycle());
    gleaner_tests::wait_until("the run to end", || {
        writeln!(file, "{:.70}", lines.next().unwrap()).unwrap();
        running.has_ended()
    });
    running.wait().ok();
    assert!(lab.result("out").rows("events").len() >= text.lines().count() - 2);
}

#[test]
fn ambiguous_dates_give_no_wrong_time() {
    let lab = lab();
    lab.write("a.log", "03/04/2024 10:00:00 up\n03/04/2024 11:00:00 down\n");
    lab.machine("alone").run("run logs a.log -o out --format jsonl").ends(0, &["ambiguous", "--date-order"]);
    assert_eq!(lab.result("out").select("events", "time"), ["null", "null"]);
    assert_eq!(logs(&lab, "a.log --date-order dmy").select("events", "time")[0], "2024-04-03T10:00:00Z");
}

#[test]
fn a_header_can_be_spelt_out() {
    let lab = lab();
    lab.write(
        "a.log",
        "{db main} 17h05 2024.077 *warn*   slow: 3 s\n  more\n{web} 17h06 2024.077 *info* slow: 4 s\n",
    );
    let header = "--header '{<component>} <time:%Hh%M %Y.%j> *<level>* <message>'";
    let result = logs(&lab, &format!("a.log {header}"));
    assert_eq!(
        result.select("events", "line time level component")[0],
        "1 2024-03-17T17:05:00Z WARN db main"
    );
    assert_eq!(result.select("templates", "count text"), ["2 slow: <*> s"]);
    let run = |header: &str| lab.machine("alone").run(&format!("run logs a.log -o out --header '{header}'"));
    run("<time> <message>").ends(1, &["fits no line of a.log"]);
    run("<time> <level>").ends(2, &["must end with <message>"]);
}
