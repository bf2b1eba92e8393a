//! The analyses that `gleaner run` knows, each with its own options.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use gleaner_analyses::spec::Options;
use gleaner_analyses::{aggregate, changes, cochange, entities, history, loc, xml};

use super::filter::{Filter, Languages, People};
use super::run::Order;

#[derive(clap::Subcommand)]
pub enum Analysis {
    /// Fine-grained code changes, for each commit and source file
    Changes {
        #[command(flatten)]
        history: History,
        #[command(flatten)]
        languages: Languages,
    },
    /// Changes by commit, author and project, from earlier results or CodeDistillery's raw files
    Aggregate {
        /// A result folder of `changes`, a raw file, a folder of raw files, or @LIST
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<OsString>,
        #[command(flatten)]
        people: People,
    },
    /// Every commit, and the lines that it added to and deleted from each file
    Commits(History),
    /// Files and lines of code by language, at every first-parent commit
    Loc {
        #[command(flatten)]
        history: History,
        /// Only at the commits that have a tag
        #[arg(long)]
        tags: bool,
    },
    /// The life of each type, function and field, and what it starts or stops using
    Entities {
        #[command(flatten)]
        history: History,
        #[command(flatten)]
        languages: Languages,
    },
    /// Each source file as XML of its syntax
    Xml {
        #[command(flatten)]
        history: History,
        #[command(flatten)]
        languages: Languages,
        /// Every version of every file, in a folder for each commit
        #[arg(long)]
        all_versions: bool,
    },
    /// Which files, or functions and fields, change together
    Cochange {
        #[command(flatten)]
        history: History,
        /// Rules between functions and fields, not files
        #[arg(long)]
        entities: bool,
        /// Leave out a commit that changes more than so many
        #[arg(long, value_name = "N", default_value_t = 30)]
        max_changes: usize,
        /// Leave out a rule that holds in fewer commits
        #[arg(long, value_name = "N", default_value_t = 2)]
        min_support: u32,
    },
    /// Developers who change the same files, who owns which, and the truck factor
    Network(History),
    /// Code that is there more than once, within and across projects
    Clones(super::clones::Clones),
    /// The kinds of entry in logs, and where requests depart from their usual course
    Logs(super::logs::Logs),
    /// Any program, once for each line, file, repository, commit, changed file or pair of file groups
    Exec(Box<super::exec::Exec>),
    /// How many commits each author made
    Authors(Repositories),
}

#[derive(clap::Args)]
pub struct Repositories {
    /// A git repository (work tree, bare or URL), a CVS root or module, or @LIST with lines SOURCE [TAB REV [TAB PROJECT]]
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct History {
    #[command(flatten)]
    repositories: Repositories,
    #[command(flatten)]
    filter: Filter,
}

impl History {
    fn order(&self, options: impl FnOnce(history::Filter) -> Options) -> Result<Order> {
        Ok(order(options(self.filter.read()?), &self.repositories.inputs))
    }
}

fn order(options: Options, inputs: &[OsString]) -> Order {
    Order { options, inputs: inputs.into(), rev: None }
}

impl Analysis {
    pub fn order(&self, out: Option<&Path>) -> Result<Order> {
        match self {
            Self::Changes { history, languages } => history
                .order(|filter| Options::Changes(changes::Options { languages: languages.names(), filter })),
            Self::Aggregate { inputs, people } => {
                Ok(order(Options::Aggregate(aggregate::Options { mailmap: people.mailmap()? }), inputs))
            }
            Self::Commits(history) => history.order(Options::Commits),
            Self::Loc { history, tags } => {
                history.order(|filter| Options::Loc(loc::Options { tags_only: *tags, filter }))
            }
            Self::Entities { history, languages } => history.order(|filter| {
                Options::Entities(entities::Options { languages: languages.names(), filter })
            }),
            &Self::Xml { ref history, ref languages, all_versions } => {
                let by_project = !matches!(&history.repositories.inputs[..], [one] if !one.as_encoded_bytes().starts_with(b"@"));
                history.order(|filter| {
                    Options::Xml(xml::Options {
                        languages: languages.names(),
                        all_versions,
                        by_project,
                        filter,
                    })
                })
            }
            &Self::Cochange { ref history, entities: of_entities, max_changes, min_support } => history
                .order(|filter| {
                    Options::Cochange(cochange::Options { of_entities, max_changes, min_support, filter })
                }),
            Self::Network(history) => history.order(Options::Network),
            Self::Clones(clones) => Ok(clones.order()),
            Self::Logs(logs) => Ok(logs.order()),
            Self::Exec(exec) => exec.order(out),
            Self::Authors(repositories) => Ok(order(Options::Authors, &repositories.inputs)),
        }
    }
}
