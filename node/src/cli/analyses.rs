//! The analyses that `gleaner run` knows, each with its own options.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use gleaner_analyses::spec::Options;
use gleaner_analyses::{aggregate, changes};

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
    /// Any program, once for each line, file, repository, commit, changed file or pair of file groups
    Exec(Box<super::exec::Exec>),
    /// How many commits each author made
    Authors(Repositories),
}

#[derive(clap::Args)]
pub struct Repositories {
    /// A git repository (work tree, bare or URL), or @LIST with lines SOURCE [TAB REV [TAB PROJECT]]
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

impl Analysis {
    pub fn order(&self, out: Option<&Path>) -> Result<Order> {
        let (options, inputs) = match self {
            Self::Changes { history: History { repositories, filter }, languages } => {
                let options = changes::Options { languages: languages.names(), filter: filter.read()? };
                (Options::Changes(options), &repositories.inputs)
            }
            Self::Aggregate { inputs, people } => {
                (Options::Aggregate(aggregate::Options { mailmap: people.mailmap()? }), inputs)
            }
            Self::Exec(exec) => return exec.order(out),
            Self::Authors(repositories) => (Options::Authors, &repositories.inputs),
        };
        Ok(Order { options, inputs: inputs.clone(), rev: None })
    }
}
