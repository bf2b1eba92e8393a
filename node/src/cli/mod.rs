//! The command line.

mod analyses;
mod clones;
mod collect;
mod dashboard;
mod doctor;
mod exec;
mod filter;
mod help;
mod intake;
mod jobs;
mod logs;
mod progress;
mod results;
mod run;
mod service;
mod slurm;
mod start;
mod status;
mod submit;
mod summary;
pub mod text;
mod watcher;

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{FromArgMatches, Parser, Subcommand};

use crate::home::Home;
use crate::owner::Pause;
use crate::settings::Settings;
use crate::values::Span;
use crate::workers;

/// Mines software repositories, on this machine's cores or on a lab's idle workstations.
#[derive(Parser)]
#[command(name = "gleaner", version, after_help = AFTER_HELP, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Start here:
  gleaner run changes PATH/TO/REPOSITORY -o out
  gleaner report out

Exit status: 0 complete, 1 no result, 2 wrong usage, 3 finished but some items failed.";

#[derive(Subcommand)]
enum Command {
    /// Run an analysis: on the cluster if this machine's node is up, else on local cores
    Run(run::Run),
    /// Print the first rows of a result's table
    Show(results::Show),
    /// Write a page of charts on a result, which opens in a browser without a network
    Report {
        /// A result folder
        out: PathBuf,
        /// Write this file [default: OUT/report.html]
        #[arg(short = 'o', long, value_name = "FILE")]
        to: Option<PathBuf>,
    },
    /// Found a cluster, start this machine's node, and show the invite
    Init {
        /// Replace the secret, to shut out whoever has the old invite; jobs are kept
        #[arg(long)]
        new_secret: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Print the invite: the cluster's secret and some members' addresses
    Invite,
    /// Start this machine's node; with no arguments, as it was last started
    Join {
        /// What `gleaner invite` prints on a member
        #[arg(env = crate::os::process::INVITE_VARIABLE, hide_env_values = true)]
        invite: Option<String>,
        #[command(flatten)]
        settings: Settings,
    },
    /// Hand over work and last copies, then stop the node
    Leave,
    /// Keep the machine for its owner: freeze the workers, and take no work
    Pause {
        /// For so long, such as 2h [default: until `resume`]
        duration: Option<Span>,
    },
    /// End a pause
    Resume,
    /// Show members and running jobs, as this node sees them
    Status {
        /// Print JSON
        #[arg(long)]
        json: bool,
        /// Keep showing them, with each job's time left, until Ctrl-C
        #[arg(long, conflicts_with = "json")]
        watch: bool,
    },
    /// Serve a live view of nodes, jobs and failures to a browser on this machine
    Dashboard {
        /// On this port of 127.0.0.1 [default: any that is free]
        #[arg(long, default_value_t = 0, hide_default_value = true)]
        port: u16,
    },
    /// Show every job, or one in detail
    Jobs {
        /// A job's id, or its start
        job: Option<String>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Write a job's result, on any member; waits for the job to end
    Collect(collect::Collect),
    /// Stop a job; what it has done is kept
    Cancel {
        /// A job's id, or its start
        job: String,
    },
    /// Free a job's space on every node
    Forget {
        /// A job's id, or its start
        job: String,
    },
    /// Start the node with the machine
    #[command(subcommand)]
    Service(service::Service),
    /// Say why this node does not join or work
    Doctor,
    /// Borrow nodes from Slurm, as pilot jobs that join this cluster
    Slurm(slurm::Slurm),
    /// Print the script that makes a shell complete Gleaner's commands
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
    /// Be the node that `init` or `join` has prepared
    #[command(hide = true)]
    Node {
        #[arg(long)]
        detached: bool,
    },
    /// Run tasks for a node
    #[command(hide = true)]
    Worker,
}

impl Arguments {
    pub fn read() -> Self {
        Self::from_arg_matches(&help::command().get_matches()).unwrap_or_else(|error| error.exit())
    }

    pub fn run(self) -> Result<ExitCode> {
        if let Command::Worker = self.command {
            return workers::main::run().map(|()| ExitCode::SUCCESS);
        }
        actix::System::new().block_on(self.command.run(&Home::find()?))
    }
}

impl Command {
    async fn run(self, home: &Home) -> Result<ExitCode> {
        match self {
            Self::Run(run) => return run.run(home).await,
            Self::Collect(collect) => return collect.run(home).await,
            Self::Doctor => return doctor::run(home).await,
            Self::Service(service) => service.run(home).await?,
            Self::Slurm(slurm) => slurm.run(home).await?,
            Self::Pause { duration } => {
                start::pause(
                    home,
                    duration.map_or(Pause::Open, |span| Pause::Until(SystemTime::now() + span.0)),
                )
                .await?;
            }
            Self::Resume => start::pause(home, Pause::None).await?,
            Self::Init { new_secret, settings } => start::init(home, settings, new_secret).await?,
            Self::Join { invite, settings } => start::join(home, settings, invite).await?,
            Self::Node { detached } => start::be_node(home, detached, false).await?,
            Self::Invite => start::invite(home).await?,
            Self::Leave => start::leave(home).await?,
            Self::Show(show) => show.run(home)?,
            Self::Report { out, to } => results::report(home, &out, to)?,
            Self::Dashboard { port } => dashboard::serve(home, port).await?,
            Self::Completions { shell } => help::completions(shell)?,
            Self::Man => help::man()?,
            Self::Status { watch: true, .. } => status::watch(home).await?,
            Self::Status { json, .. } => status::show(home, json).await?,
            Self::Jobs { job, json } => jobs::show(home, job, json).await?,
            Self::Cancel { job } => jobs::cancel(home, job).await?,
            Self::Forget { job } => jobs::forget(home, job).await?,
            Self::Worker => unreachable!("a worker needs no runtime, and has been run without"),
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// A parser for one of these names, in any case, which gives the value beside it.
fn one_of<T: Clone + Send + Sync + 'static>(
    choices: impl IntoIterator<Item = (impl Into<PossibleValue>, T)>,
) -> impl TypedValueParser<Value = T> {
    let choices: Vec<(PossibleValue, T)> =
        choices.into_iter().map(|(name, value)| (name.into(), value)).collect();
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name.clone())).try_map(move |text| {
        choices
            .iter()
            .find(|(name, _)| name.matches(&text, true))
            .map(|it| it.1.clone())
            .ok_or("no such name")
    })
}
