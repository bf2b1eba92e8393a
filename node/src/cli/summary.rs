//! The closing words of a run: what was found, and where it is.

use std::path::Path;
use std::time::Duration;

use gleaner_analyses::exec::FAILED_ITEMS;
use gleaner_analyses::folder::{FILES, Findings, Provenance, Tally};
use gleaner_analyses::table::PROBLEMS;
use indicatif::HumanCount;

use super::text::{count, plain};

/// So many of a table's commonest values are named.
const NAMED_VALUES: usize = 3;

pub fn summary(findings: &Findings, provenance: &Provenance, folder: &Path, took: Duration) -> String {
    let mut lines = Vec::new();
    for Tally { file, rows, counts, .. } in
        findings.tallies.iter().filter(|it| it.rows > 0 || it.table != PROBLEMS.name)
    {
        let mut counts: Vec<_> = counts.iter().collect();
        counts.sort_by_key(|(_, rows)| std::cmp::Reverse(**rows));
        let named = counts
            .iter()
            .take(NAMED_VALUES)
            .map(|(value, rows)| format!("{} {}", HumanCount(**rows as u64), plain(value)));
        let named: Vec<_> = named.chain((counts.len() > NAMED_VALUES).then(|| "...".into())).collect();
        let named = if named.is_empty() { String::new() } else { format!(" ({})", named.join(", ")) };
        let file = folder.join(file);
        lines.push(format!("{}: {}{named}", file.display(), count(*rows, "row")));
    }
    lines.extend(
        (findings.files > 0)
            .then(|| format!("{}: {}", folder.join(FILES).display(), count(findings.files, "file"))),
    );
    lines.extend(remarks(findings));
    if folder.join(FAILED_ITEMS).exists() {
        lines.push(format!(
            "To run the failed items again, add: --only-failed {} -o ANOTHER",
            folder.display()
        ));
    }
    let cached = if provenance.cached > 0 {
        format!(" ({} from the cache)", provenance.cached)
    } else {
        String::new()
    };
    let nodes =
        if provenance.job.is_some() { count(provenance.nodes.len(), "node") } else { "this machine".into() };
    let state = if provenance.partial { "PARTIAL result" } else { "Done" };
    lines.push(format!(
        "{state} in {:.1} s: {}{cached} on {nodes}.",
        took.as_secs_f64(),
        count(provenance.tasks, "task")
    ));
    let quoted = shlex::try_quote(&folder.to_string_lossy()).map_or_default(|it| plain(&it));
    lines.push(format!("To look at it: gleaner report {quoted}, or gleaner show {quoted}"));
    lines.join("\n")
}

pub fn remarks(findings: &Findings) -> impl Iterator<Item = String> {
    // A tab may be part of a command that is to be pasted.
    findings.remarks.iter().map(|remark| remark.split('\t').map(plain).collect::<Vec<_>>().join("\t"))
}
