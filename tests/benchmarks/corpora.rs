//! Many repositories in one job, and the aggregates of many records.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::Command;

use gleaner_tests::{Lab, Repository};

use crate::lab;
use crate::measure::{cost, medians, peak, report};

const REPOSITORIES: usize = 1_000;
const RECORDS: usize = 3_200_000;

/// The grouping of `by_commit`, with a simpler rule for tests, in DuckDB.
const GROUP: &str = r#"
import duckdb, sys
duckdb.sql('set enable_progress_bar = false')
types = ', '.join(f"count(*) filter (column05 = '{name}' and not test) as {name}" for name in sys.argv[1:])
duckdb.sql(f"""copy (
  select column00, column01, any_value(column02), any_value(column03), any_value(column04),
    regexp_extract_all(any_value(column12), '[A-Z]+-[0-9]+'), count(*), count(distinct column05), {types},
    count(distinct column13) filter (test), count(distinct column13) filter (not test),
    count(distinct column11) filter (test)
  from (select *, column13 like '%Test.java' as test
    from read_csv('raw.txt', delim='#', header=false, quote='', escape='', all_varchar=true))
  group by 1, 2) to 'duck.parquet'""")
"#;

/// `list` is the file that is to name them.
pub fn generate_many(lab: &Lab, list: &str, commits: usize) {
    let names: Vec<_> = (0..REPOSITORIES).map(|number| format!("small/{number}")).collect();
    names.iter().for_each(|name| _ = Repository::generated(lab.path(name), commits));
    lab.write(list, names.join("\n"));
}

pub fn many(commits: usize, runs: usize) {
    let lab = lab();
    generate_many(&lab, "list", commits);
    Repository::generated(lab.path("large"), commits * REPOSITORIES);
    let machine = lab.machine("alone");
    let mine = |input: &str| cost(|| _ = machine.run(&format!("run changes {input} -o out --no-cache")).ok());
    let [many, one] = medians(runs, [&|| mine("@list"), &|| mine("large")]);
    report("one repository, CPU", one.cpu_seconds, "s", String::new());
    report("a thousand, CPU", many.cpu_seconds, "s", format!("{:.2}x", many.cpu_seconds / one.cpu_seconds));
}

/// The records are those of `repository`, again and again under other project names.
pub fn aggregate(repository: &Path, python: &Path, runs: usize) {
    let lab = lab();
    let machine = lab.machine("alone");
    machine.run(&format!("run changes {} -o mined --format codedistillery", repository.display()));
    let mined = lab.result("mined").text("changes.codedistillery");
    let mut raw = BufWriter::new(std::fs::File::create(lab.path("raw.txt")).unwrap());
    let records = (0..).flat_map(|copy| mined.lines().map(move |line| (copy, line)));
    records.take(RECORDS).for_each(|(copy, line)| writeln!(raw, "{copy}{line}").unwrap());
    drop(raw);
    let types: std::collections::BTreeSet<_> =
        mined.lines().filter_map(|line| line.split('#').nth(5)).collect();

    const RUN: &str = "run aggregate raw.txt -o out --no-cache";
    let duckdb = || {
        let mut command = Command::new(python);
        assert!(
            command.args(["-c", GROUP]).args(&types).current_dir(lab.path("")).status().unwrap().success()
        );
    };
    let [ours, duckdb] = medians(runs, [&|| cost(|| _ = machine.run(RUN).ok()), &|| cost(duckdb)]);
    report("input", lab.path("raw.txt").metadata().unwrap().len() as f64 / 1e9, "GB", String::new());
    report("DuckDB, CPU", duckdb.cpu_seconds, "s", String::new());
    report("aggregate, CPU", ours.cpu_seconds, "s", format!("{:.2}x", ours.cpu_seconds / duckdb.cpu_seconds));
    report(
        "memory of all processes",
        peak(machine.spawn(RUN), |each| each.iter().sum()),
        "MiB",
        String::new(),
    );
}
