//! The result folder, and its three formats.

use std::fs::{self, File};

use parquet::file::reader::SerializedFileReader;
use parquet::record::RowAccessor;

use crate::small;

#[test]
fn all_formats_hold_the_same_text_and_csv_runs_no_formula() {
    let (lab, machine, repository) = small();
    let path = "=cmd,\"é\"\n.java";
    repository.write(path, "class B { void f() {} }").commit();
    repository.write(path, "class B { void f() { --count; } }").commit();
    for format in ["parquet", "csv", "jsonl"] {
        machine.run(&format!("run changes repo --rev HEAD~..HEAD -o {format} --format {format}")).ok();
    }
    assert_eq!(lab.result("jsonl").select("changes", "path node new_line"), [format!("{path} --count; 1")]);

    let file = SerializedFileReader::new(File::open(lab.path("parquet/changes.parquet")).unwrap()).unwrap();
    let rows: Vec<_> = file.into_iter().map(Result::unwrap).collect();
    let [row] = &rows[..] else { panic!("{rows:?}") };
    assert_eq!([row.get_string(4).unwrap(), row.get_string(12).unwrap()], [path, "--count;"]);
    assert_eq!((row.get_timestamp_millis(3).unwrap(), row.get_long(15).unwrap()), (1_700_000_000_000, 1));

    let mut csv = csv::Reader::from_path(lab.path("csv/changes.csv")).unwrap();
    assert!(csv.headers().unwrap().iter().eq(row.get_column_iter().map(|column| column.0)));
    let record = csv.records().next().unwrap().unwrap();
    assert_eq!([&record[4], &record[12], &record[15]], [&format!("'{path}"), "'--count;", "1"]);
}

#[test]
fn a_result_replaces_nothing_but_an_earlier_one() {
    let (lab, machine, _) = small();
    machine.run("run changes repo -o deep/out").ok();
    machine.run("run changes repo -o deep/out --format csv --tables problems").ok();
    assert!(!lab.path("deep/out/changes.parquet").exists() && !lab.path("deep/out/changes.csv").exists());

    lab.write("deep/out/plot.png", "mine");
    lab.write("file", "mine");
    for out in ["deep/out", "file", "repo", "."] {
        machine.run(&format!("run changes repo -o {out}")).ends(1, &["is occupied", "Choose another -o"]);
    }
    machine.run("run changes repo -o file/out").ends(1, &["cannot write to", "Choose an -o"]);
    assert_eq!(
        ["deep/out/plot.png", "file"].map(|name| fs::read_to_string(lab.path(name)).unwrap()),
        ["mine"; 2]
    );
    assert_eq!(lab.path("deep").read_dir().unwrap().count(), 1);
}
