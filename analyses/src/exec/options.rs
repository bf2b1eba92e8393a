//! What the user asked of `exec`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub each: Each,
    pub command: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// The exit codes that mean success.
    pub ok_exit: Vec<u8>,
    pub timeout_seconds: f64,
    pub max_output_bytes: u64,
    pub memory_mib: Option<u64>,
    pub cpus: Option<u32>,
    pub table: Option<String>,
    pub reduce: Option<Vec<String>>,
    pub reducers: u32,
    pub retries: u32,
    pub keep_going: bool,
    /// Results may come from the cache.
    pub reuse: bool,

    // Only the submitter acts on the rest. Paths are its own, and absolute.
    pub with: Vec<PathBuf>,
    pub glob: Vec<String>,
    pub exclude: Vec<String>,
    pub commits: Commits,
    pub group_bytes: u64,
    pub only: Vec<String>,
    /// An earlier result, of which the failed items are to be run.
    pub only_failed: Option<PathBuf>,
    pub sample: Option<u32>,
}

named_enum! {
    #[derive(Serialize, Deserialize)]
    #[serde(rename_all = "lowercase")]
    pub enum Each {
        Line = "line",
        File = "file",
        Repo = "repo",
        Commit = "commit",
        Diff = "diff",
        Pair = "pair",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Commits {
    All,
    Every(std::num::NonZeroUsize),
    Tags,
    Monthly,
    Listed(PathBuf),
}

impl Each {
    pub fn reads_git(self) -> bool {
        matches!(self, Self::Repo | Self::Commit | Self::Diff)
    }
}

impl std::str::FromStr for Commits {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let Some(file) = text.strip_prefix('@') {
            return Ok(Self::Listed(file.into()));
        }
        match text.to_ascii_lowercase().as_str() {
            "all" => Ok(Self::All),
            "tags" => Ok(Self::Tags),
            "monthly" => Ok(Self::Monthly),
            other => (other.strip_prefix("every:").and_then(|step| step.parse().ok()).map(Self::Every))
                .ok_or("expected all, every:N, tags, monthly or @FILE"),
        }
    }
}

impl std::fmt::Display for Commits {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::All => write!(formatter, "all"),
            Self::Every(step) => write!(formatter, "every:{step}"),
            Self::Tags => write!(formatter, "tags"),
            Self::Monthly => write!(formatter, "monthly"),
            Self::Listed(file) => write!(formatter, "@{}", file.display()),
        }
    }
}

impl Options {
    pub const TIMEOUT_SECONDS: f64 = 24.0 * 3600.0;
    pub const MAX_OUTPUT_BYTES: u64 = 1 << 30;
    pub const GROUP_BYTES: u64 = 16 << 20;
    pub const REDUCERS: u32 = 8;

    /// Output that becomes rows or parts is held in memory, compressed.
    pub const MAX_PARSED_BYTES: u64 = 256 << 20;

    /// Refuses what could only fail later, on other machines.
    pub fn check(&self) -> Result<()> {
        super::command::check(&self.command, Some(self.each), self)?;
        self.reduce.iter().try_for_each(|reducer| super::command::check(reducer, None, self))?;
        let is_plain = |name: &str| {
            name.len() <= 64
                && name.starts_with(|first: char| first.is_ascii_alphabetic())
                && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
                && !["runs", "problems", super::json::LINES.name].contains(&&*name.to_ascii_lowercase())
        };
        let has_files = matches!(self.each, Each::File | Each::Diff | Each::Pair);
        let faults = [
            (
                self.table.as_deref().is_some_and(|name| !is_plain(name)),
                "--table needs a name of letters, digits, _ and -, other than runs and problems",
            ),
            (
                self.table.is_some() && self.reduce.is_some(),
                "--table cannot be used with --reduce, which has its own",
            ),
            (
                self.commits != Commits::All && !matches!(self.each, Each::Commit | Each::Diff),
                "--commits needs --each commit or diff",
            ),
            (
                !has_files && self.glob.len() + self.exclude.len() > 0,
                "--glob and --exclude need --each file, diff or pair",
            ),
            (
                self.env.keys().any(|name| name.is_empty() || name.contains(['=', '\0'])),
                "--env needs NAME or NAME=VALUE",
            ),
            (!(1..=1024).contains(&self.reducers), "--reducers must be from 1 to 1024"),
            (self.retries > 100, "--retries is past the limit of 100"),
            (
                self.sample == Some(0) || self.cpus == Some(0) || self.memory_mib == Some(0),
                "--sample, --cpus and --memory cannot be 0",
            ),
        ];
        faults.iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(Error::Usage(fault.1.into())))
    }

    /// The programs that a node must have.
    pub fn programs(&self) -> Vec<String> {
        let commands = [&self.command].into_iter().chain(&self.reduce).filter_map(|command| command.first());
        let is_own = |program: &&String| program.contains('{') || self.shipped(program).is_some();
        commands.filter(|it| !is_own(it)).cloned().chain(self.reduce.iter().map(|_| "sort".into())).collect()
    }

    /// If `word` is a relative path that starts with the name of something shipped, its path in `{with}`.
    pub fn shipped<'a>(&self, word: &'a str) -> Option<&'a str> {
        let path = word.trim_prefix("./");
        let first = path.split('/').next()?;
        self.with.iter().any(|it| it.file_name().is_some_and(|name| name == first)).then_some(path)
    }

    /// What can change the result of one item.
    pub(super) fn what_decides(&self) -> impl Serialize {
        (
            self.each,
            &self.command,
            &self.env,
            &self.ok_exit,
            self.table.is_some(),
            &self.reduce,
            self.reducers,
        )
    }

    /// For a manifest, which gets published: a variable may hold a token.
    pub fn without_secrets(&self) -> Self {
        Self {
            env: self.env.keys().map(|name| (name.clone(), "(not recorded)".into())).collect(),
            ..self.clone()
        }
    }
}
