//! The command that shows a failure again, on the submitter.

use super::failures::Run;
use super::{Commits, Each, Options};
use crate::input::Input;

/// It runs the one item, or for a reducer the whole job.
pub fn command(options: &Options, inputs: &[Input], Run { project, item, .. }: &Run) -> String {
    let inputs: Vec<_> =
        inputs.iter().filter(|input| project.is_empty() || input.project == *project).collect();
    let mut words: Vec<String> = ["gleaner", "run", "exec"].map(String::from).into();
    words.extend(inputs.iter().map(|input| input.source.clone()));
    let mut flag = |name: &str, value: &dyn std::fmt::Display| {
        let value = value.to_string();
        if value.starts_with('-') {
            words.push(format!("--{name}={value}"));
        } else {
            words.extend([format!("--{name}"), value]);
        }
    };
    flag("each", &options.each.name());
    if let [Input { history: Some(history), .. }] = inputs[..] {
        flag("rev", &history.rev());
    }
    item.iter().filter(|_| options.each != Each::Repo).for_each(|item| flag("only", item));
    if options.commits != Commits::All {
        flag("commits", &options.commits);
    }
    options.glob.iter().for_each(|glob| flag("glob", glob));
    options.exclude.iter().for_each(|glob| flag("exclude", glob));
    if options.group_bytes != Options::GROUP_BYTES {
        flag("group-size", &format!("{}B", options.group_bytes));
    }
    options.with.iter().for_each(|path| flag("with", &path.display()));
    options.env.iter().for_each(|(name, value)| flag("env", &format!("{name}={value}")));
    if options.timeout_seconds != Options::TIMEOUT_SECONDS {
        flag("timeout", &options.timeout_seconds);
    }
    if options.max_output_bytes != Options::MAX_OUTPUT_BYTES {
        flag("max-output", &format!("{}B", options.max_output_bytes));
    }
    if options.ok_exit != [0] {
        options.ok_exit.iter().for_each(|code| flag("ok-exit", code));
    }
    options.memory_mib.iter().for_each(|mib| flag("memory", &format!("{mib}M")));
    options.cpus.iter().for_each(|cpus| flag("cpus", cpus));
    options.table.iter().for_each(|table| flag("table", table));
    if let (Some(reducer), None) = (&options.reduce, item) {
        flag("reduce", &quoted(reducer));
        if options.reducers != Options::REDUCERS {
            flag("reducers", &options.reducers);
        }
    }
    words.extend(["--local", "-o", "repro", "--"].map(String::from));
    quoted(&[words, options.command.clone()].concat())
}

/// Safe to paste into a shell.
fn quoted(words: &[String]) -> String {
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}
