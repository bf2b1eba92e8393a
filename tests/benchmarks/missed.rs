//! Looks for changes that gave no row, without Gleaner's lexer.

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;

use gleaner_tests::Repository;

use crate::lab;
use crate::measure::report;

/// What changes when a comment or a macro is wrapped anew.
const DECORATION: &[u8] = b"*/#\\";

pub fn run(path: &Path, extension: &str) {
    let lab = lab();
    let mine = format!("run changes {} --glob **/*.{extension} -o out --format jsonl", path.display());
    lab.machine("alone").run(&mine).ok();
    let [changed, reported] = ["changes", "problems"]
        .map(|table| lab.result("out").select(table, "commit path").into_iter().collect::<HashSet<_>>());
    let marks = |blob: &str| {
        let text =
            Command::new("git").args(["cat-file", "blob", blob]).current_dir(path).output().unwrap().stdout;
        let text = text.trim_prefix("\u{feff}".as_bytes()).iter().copied();
        text.filter(|byte| !byte.is_ascii_whitespace() && !DECORATION.contains(byte)).collect::<Vec<_>>()
    };
    let log = Repository(path.into()).git(&format!(
        "log --no-merges --raw --no-abbrev --diff-filter=M --format=%H --full-history -- *.{extension}"
    ));
    let (mut commit, mut pairs, mut missed) = ("", 0, Vec::new());
    for line in log.lines().filter(|line| !line.is_empty()) {
        let Some((modes_and_blobs, file)) = line.split_once('\t') else {
            commit = line;
            continue;
        };
        let (fields, pair) = (modes_and_blobs.split(' ').collect::<Vec<_>>(), format!("{commit} {file}"));
        pairs += 1;
        if !changed.contains(&pair) && !reported.contains(&pair) && marks(fields[2]) != marks(fields[3]) {
            missed.push(pair);
        }
    }
    report("changed, but without a row", missed.len() as f64, "pairs", format!("of {pairs}"));
    missed.iter().take(10).for_each(|pair| println!("    {pair}"));
}
