//! The manual's commands, and the tools in which it opens results.

use std::path::Path;
use std::process::Command;

use gleaner_tests::Repository;
use gleaner_tests::load::Load;

use crate::{lab, python, small};

fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split("```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'))
        .collect()
}

#[test]
fn the_worked_study_runs_as_it_is_written() {
    let (lab, page) = (lab(), include_str!("../../docs/study.md"));
    if python(&lab, "import pandas, matplotlib").is_none() {
        return;
    }
    // These stand in for the list's URLs.
    for name in ["one", "two"] {
        let repository = Repository::generated(lab.path(name), 40);
        repository.git("checkout --force main");
        repository.write("src/test/ATest.java", "class ATest { @Test void a() { b(); } }").commit();
    }
    lab.write("repositories.txt", "one\ntwo\n");
    lab.write("plot.py", blocks(page, "python")[0]);
    let binaries = Path::new(env!("CARGO_BIN_EXE_gleaner")).parent().unwrap();
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-ec", &blocks(page, "sh").concat()])
        .current_dir(lab.path(""))
        .env("GLEANER_HOME", lab.path("home"));
    shell.env("PATH", format!("{}:/usr/bin:/bin", binaries.display())).env("MPLCONFIGDIR", lab.path("home"));
    let output =
        shell.env("PYTHONPATH", Path::new(env!("CARGO_TARGET_TMPDIR")).join("packages")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(lab.lines("tests.svg").concat().contains("<!-- two -->") && lab.path("out/report.html").exists());
    assert_eq!(lab.result("again").manifest()["inputs"], lab.result("out").manifest()["inputs"]);
}

#[test]
fn duckdb_and_pandas_get_the_right_types() {
    let (lab, machine, _) = small();
    lab.write("a.log", Load { requests: 50, ..Load::default() }.text());
    machine.run("run changes repo -o changes").ok();
    machine.run("run logs a.log -o logs").ok();
    let script = "import duckdb, pandas
for table, columns in [('changes/changes', 'path author_time is_test significance'), ('logs/events', 'line time level host'), ('logs/transitions', 'share')]:
    frame, relation = pandas.read_parquet(table + '.parquet'), duckdb.read_parquet(table + '.parquet')
    assert len(frame) == len(relation) > 0
    for name in columns.split():
        kind = frame[name].dtype
        print(name, relation.select(name).types[0], 'text' if kind.kind == 'O' else kind)
print(frame.count().min() > 0, pandas.read_parquet('logs/events.parquet').time[0].floor('s'))";
    let expected = "path VARCHAR text
author_time TIMESTAMP WITH TIME ZONE datetime64[ms, UTC]
is_test BOOLEAN bool
significance VARCHAR text
line BIGINT int64
time TIMESTAMP WITH TIME ZONE datetime64[us, UTC]
level VARCHAR text
host VARCHAR text
share DOUBLE float64
True 2024-03-17 14:00:00+00:00
";
    python(&lab, script).inspect(|printed| assert_eq!(printed, expected));
}

#[test]
fn every_link_between_pages_leads_to_a_page_and_its_heading() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let pages = [root.join("docs"), root]
        .into_iter()
        .flat_map(|folder| folder.read_dir().unwrap())
        .map(|it| it.unwrap().path());
    for page in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for link in text
            .split("](")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once(')')?.0))
            .filter(|it| !it.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace(['`', '\'', ','], "")
            };
            let has_heading = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(target.exists() && (anchor.is_empty() || has_heading()), "{link} in {}", page.display());
        }
    }
}
