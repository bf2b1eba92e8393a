//! An example for each command's `--help`, and what else is made from the commands' definitions.

use anyhow::Result;
use clap::{Command, CommandFactory};

use super::Arguments;
use super::text::print;

/// Each is in the help of the command that it starts with.
const EXAMPLES: &[&str] = &[
    "run changes path/to/repository -o out",
    "run changes @repositories.txt --since 2020-01-01 --format csv -o out",
    "run aggregate out-2023 out-2024 -o sums",
    "run commits path/to/repository --all-branches -o out",
    "run loc path/to/repository --tags -o out",
    "run entities path/to/repository --language java -o out",
    "run xml path/to/repository --glob 'src/**' -o out",
    "run cochange path/to/repository --min-support 5 -o out",
    "run network path/to/repository -o out",
    "run clones project-a project-b --cross-project -o out",
    "run logs app.log -o out",
    "run logs today/ --baseline last-week/ --key request_id --warm-up 5m -o out",
    "run exec src --each file --glob '*.c' -o out -- wc -l {}",
    "run authors path/to/repository -o out",
    "show out by_author -n 20 --columns author_name,commits,changes",
    "report out",
    "init --dedicated",
    "invite",
    "join INVITE --workers 4",
    "leave",
    "pause 2h",
    "resume",
    "status --watch",
    "dashboard",
    "jobs 3fa9 --json",
    "collect 3fa9 -o out",
    "cancel 3fa9",
    "forget 3fa9",
    "service install",
    "service uninstall",
    "doctor",
    "slurm --pilots 10 -- --partition short --cpus-per-task 16 --time 4:00:00",
    "completions bash > ~/.local/share/bash-completion/completions/gleaner",
    "man | man -l -",
];

/// A command with subcommands shows so many of theirs.
const SHOWN: usize = 2;

pub fn command() -> Command {
    Arguments::command().mut_subcommands(|command| with_examples(command, ""))
}

fn with_examples(command: Command, parents: &str) -> Command {
    let path = format!("{parents}{} ", command.get_name());
    let own = EXAMPLES.iter().filter(|example| format!("{example} ").starts_with(&path)).take(SHOWN);
    let lines: String = own.map(|example| format!("\n  gleaner {example}")).collect();
    let before = command.get_after_help().map_or_default(|text| format!("{text}\n\n"));
    command
        .after_help(format!("{before}Example:{lines}"))
        .mut_subcommands(|inner| with_examples(inner, &path))
}

pub fn completions(shell: clap_complete::Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "gleaner", &mut script);
    print(String::from_utf8(script)?)
}

/// One page, with a section for each command.
pub fn man() -> Result<()> {
    fn add_inner(command: &Command, page: &mut Vec<u8>) -> Result<()> {
        for inner in command.get_subcommands().filter(|it| !it.is_hide_set() && it.get_name() != "help") {
            let (man, mut own) = (clap_mangen::Man::new(inner.clone()), Vec::new());
            man.render_description_section(&mut own)?;
            man.render_synopsis_section(&mut own)?;
            man.render_options_section(&mut own)?;
            man.render_extra_section(&mut own)?;
            let own = String::from_utf8(own)?.replace(".SH EXTRA", ".PP").replace(".SH ", ".SS ");
            page.extend(
                format!(".SH \"{}\"\n{own}", inner.get_bin_name().unwrap_or_default().to_uppercase()).bytes(),
            );
            add_inner(inner, page)?;
        }
        Ok(())
    }
    let (mut command, mut page) = (command(), Vec::new());
    command.build();
    clap_mangen::Man::new(command.clone()).render(&mut page)?;
    add_inner(&command, &mut page)?;
    print(String::from_utf8(page)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        fn check(command: &Command) {
            assert!(
                command.get_after_help().unwrap().to_string().contains("\n  gleaner "),
                "{}",
                command.get_name()
            );
            command.get_subcommands().filter(|inner| !inner.is_hide_set()).for_each(check);
        }
        check(&command());
        for example in EXAMPLES {
            let words = shlex::split(example.split(['>', '|']).next().unwrap()).unwrap();
            command().try_get_matches_from(["gleaner".into()].into_iter().chain(words)).expect(example);
        }
    }
}
