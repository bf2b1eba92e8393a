//! The options of `gleaner run exec`, from flags or from a job file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::builder::TypedValueParser;
use gleaner_analyses::Error::Usage;
use gleaner_analyses::exec::{self, Commits, Each};
use gleaner_analyses::git::Url;
use gleaner_analyses::spec::Options;
use serde::{Deserialize, Serialize};

use super::one_of;
use super::run::Order;
use super::text::note;
use crate::values::{Memory, Size, Span, from_toml, one_or_many, overlay};

const PLACEHOLDERS: &str = "\
Placeholders are replaced inside the command's words, once. No shell is involved.
  {}         the item: a line, a file, a checkout, or the folder of two groups
  {item}     its name, such as a tag       {project}  its input's name
  {repo}     a private git repository      {commit}, {parent}
  {path}     a file's path in its input    {old}, {new}  two versions of a file, or two groups
  {out}      a folder for files to keep    {with}     the folder of what --with ships
A line or file that no placeholder names goes to the tool's standard input.";

#[derive(Clone, Default, clap::Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[command(after_help = PLACEHOLDERS)]
pub struct Exec {
    /// A list, a folder, a file or a git repository, as --each needs; or @LIST of such
    #[arg(value_name = "INPUT")]
    #[serde(alias = "input", deserialize_with = "one_or_many")]
    inputs: Vec<String>,
    /// The program and its arguments
    #[arg(last = true)]
    command: Vec<String>,
    /// Take what the flags do not say from this TOML file, whose keys are their names
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    job: Option<PathBuf>,
    /// What an item is
    #[arg(long, value_name = "UNIT", value_parser = units(), ignore_case = true)]
    each: Option<Each>,
    /// Take only the files that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    #[serde(deserialize_with = "one_or_many")]
    glob: Vec<String>,
    /// Leave out the files that match; may be repeated
    #[arg(long, value_name = "PATTERN")]
    #[serde(deserialize_with = "one_or_many")]
    exclude: Vec<String>,
    /// Which commits: all, every:N, tags, monthly or @FILE [default: all]
    #[arg(long, value_name = "WHICH")]
    commits: Option<String>,
    /// Files travel, and are paired, in groups of this size [default: 16M]
    #[arg(long, value_name = "SIZE")]
    #[serde(alias = "group-size")]
    group_size: Option<Size>,
    /// Ship a script, jar or folder with the job; may be repeated
    #[arg(long, value_name = "PATH")]
    #[serde(deserialize_with = "one_or_many")]
    with: Vec<PathBuf>,
    /// Set a variable for the tool; without a value, to yours; may be repeated
    #[arg(long, value_name = "NAME[=VALUE]")]
    #[serde(deserialize_with = "one_or_many")]
    env: Vec<String>,
    /// Reserve so much memory for each run, and stop one that takes more
    #[arg(long, value_name = "SIZE")]
    memory: Option<Memory>,
    /// Reserve so many cores for each run, and keep it on them
    #[arg(long, value_name = "N")]
    cpus: Option<u32>,
    /// Stop a run that takes longer [default: 24h]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// Stop a run that writes more to stdout, stderr and {out} together [default: 1G]
    #[arg(long, value_name = "SIZE")]
    #[serde(alias = "max-output")]
    max_output: Option<Size>,
    /// Run a failed item again so often, on another node if there is one [default: 1]
    #[arg(long, value_name = "N")]
    retries: Option<u32>,
    /// The exit codes that mean success [default: 0]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    #[serde(alias = "ok-exit", deserialize_with = "one_or_many")]
    ok_exit: Vec<u8>,
    /// Go on even if the first 25 items all fail
    #[arg(long)]
    #[serde(alias = "keep-going")]
    keep_going: bool,
    /// Make a table of this name from the JSON Lines that the tool prints
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// Group the tool's KEY<TAB>VALUE lines by key, and feed them to this command
    #[arg(long, value_name = "COMMAND")]
    reduce: Option<String>,
    /// Share the keys among so many runs of the reducer [default: 8]
    #[arg(long, value_name = "N")]
    reducers: Option<u32>,
    /// Run only so many items, here, in the sandbox and environment that another node would give them
    #[arg(long, value_name = "N")]
    sample: Option<u32>,
    /// Run only this item; may be repeated
    #[arg(long, value_name = "ITEM")]
    #[serde(deserialize_with = "one_or_many")]
    only: Vec<String>,
    /// Run only the items that failed in this earlier result
    #[arg(long, value_name = "RESULT")]
    #[serde(alias = "only-failed")]
    only_failed: Option<PathBuf>,
    /// The tool gives the same for the same item, so results may come from earlier jobs
    #[arg(long)]
    reuse: bool,
    /// In a job file, what --rev is
    #[arg(skip)]
    rev: Option<String>,
}

fn units() -> impl TypedValueParser<Value = Each> {
    one_of(Each::ALL.map(|each| (each.name(), each)))
}

impl Exec {
    /// The result will go to `out`.
    pub fn order(&self, out: Option<&Path>) -> Result<Order> {
        let all = match &self.job {
            Some(file) => overlay(self, &Self::load(file).with_context(|| file.display().to_string())?)?,
            None => self.clone(),
        };
        let usage = |fault: &str| Usage(fault.into());
        let reduce = all
            .reduce
            .as_deref()
            .map(|line| shlex::split(line).ok_or(usage("a quote in --reduce has no end")));
        let commits = all.commits.as_deref().unwrap_or("all").parse();
        let commits = match commits.map_err(|it| Usage(format!("--commits: {it}")))? {
            Commits::Listed(file) => Commits::Listed(std::path::absolute(file)?),
            commits => commits,
        };
        let options = exec::Options {
            each: all
                .each
                .ok_or(usage("say what an item is: --each line, file, repo, commit, diff or pair"))?,
            env: all.env.iter().map(|setting| variable(setting)).collect::<Result<_>>()?,
            ok_exit: if all.ok_exit.is_empty() { vec![0] } else { all.ok_exit },
            timeout_seconds: all.timeout.map_or(exec::Options::TIMEOUT_SECONDS, |span| span.0.as_secs_f64()),
            max_output_bytes: all.max_output.map_or(exec::Options::MAX_OUTPUT_BYTES, |size| size.0),
            memory_mib: all.memory.map(|size| size.0.div_ceil(1 << 20)),
            group_bytes: all.group_size.map_or(exec::Options::GROUP_BYTES, |size| size.0),
            reduce: reduce.transpose()?,
            reducers: all.reducers.unwrap_or(exec::Options::REDUCERS),
            retries: all.retries.unwrap_or(1),
            with: all.with.iter().map(|path| shipped(path)).collect::<Result<_>>()?,
            only_failed: all.only_failed.map(std::path::absolute).transpose()?,
            commits,
            command: all.command,
            cpus: all.cpus,
            table: all.table,
            keep_going: all.keep_going,
            reuse: all.reuse,
            glob: all.glob,
            exclude: all.exclude,
            only: all.only,
            sample: all.sample,
        };
        options.check()?;
        if all.inputs.is_empty() {
            return Err(usage("name an INPUT, before the --").into());
        }
        let real = |path: &Path| path.canonicalize().ok();
        let earlier = options.only_failed.as_deref().and_then(real);
        if earlier.is_some() && earlier == out.and_then(real) {
            return Err(
                usage("the new result would replace the items that succeeded. Give another -o").into()
            );
        }
        warn_of_local_files(&options);
        Ok(Order {
            options: Options::Exec(options.into()),
            inputs: all.inputs.into_iter().map(Into::into).collect(),
            rev: all.rev,
        })
    }

    /// Its paths start from its own folder.
    fn load(file: &Path) -> Result<Self> {
        let (mut job, folder): (Self, _) =
            (from_toml(&crate::home::read_document(file)?)?, file.parent().unwrap_or(file));
        let beside = |text: &mut String| {
            let (mark, path) = text.split_at(usize::from(text.starts_with('@')));
            *text = format!("{mark}{}", folder.join(path).display());
        };
        job.inputs.iter_mut().filter(|input| Url::parse(input).is_none()).for_each(beside);
        job.commits.iter_mut().filter(|commits| commits.starts_with('@')).for_each(beside);
        job.with.iter_mut().chain(&mut job.only_failed).for_each(|path| *path = folder.join(&path));
        Ok(job)
    }
}

fn variable(setting: &str) -> Result<(String, String)> {
    Ok(match setting.split_once('=') {
        Some((name, value)) => (name.into(), value.into()),
        None => (
            setting.into(),
            std::env::var(setting).with_context(|| format!("--env {setting}: give it a value"))?,
        ),
    })
}

/// A link keeps its name, since the command calls it by that.
fn shipped(path: &Path) -> Result<PathBuf> {
    let real = path.canonicalize().with_context(|| format!("--with {}", path.display()))?;
    Ok(if path.file_name().is_some() { std::path::absolute(path)?.components().collect() } else { real })
}

fn warn_of_local_files(options: &exec::Options) {
    let words = options.command.iter().chain(options.reduce.iter().flatten());
    let is_missed = |word: &&String| {
        Path::new(word).is_relative() && Path::new(word).is_file() && options.shipped(word).is_none()
    };
    for word in words.filter(is_missed).filter(|word| word.contains(['.', '/'])) {
        note(format!(
            "The tool runs in a folder of its own, and will not find {word} there. --with ships a file."
        ));
    }
}
