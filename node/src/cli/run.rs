//! `gleaner run`: its options, and the choice between this machine's node and an embedded one.

use std::cell::Cell;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::error::ErrorKind;
use gleaner_analyses::cores;
use gleaner_analyses::input::repository::ALL_BRANCHES;
use gleaner_analyses::spec::{Options, Spec};
use gleaner_analyses::table::Format;
use gleaner_analyses::{ENGINE, Error};
use gleaner_protocol::JobId;

use super::analyses::Analysis;
use super::collect::{Source, Target, formats, unless_interrupted};
use super::progress::Meter;
use super::submit::{Prepared, in_thread};
use super::text::{count, print};
use crate::cluster::embedded::Embedded;
use crate::cluster::policy::Role;
use crate::control::client::Client;
use crate::control::{Copies, Request};
use crate::home::Home;
use crate::settings::MAX_WORKERS;
use crate::store::cache::Cache;

#[derive(clap::Args)]
#[command(
    subcommand_value_name = "ANALYSIS",
    subcommand_help_heading = "Analyses",
    disable_help_subcommand = true
)]
#[command(next_help_heading = "Options of every analysis")]
pub struct Run {
    #[command(subcommand)]
    analysis: Analysis,
    /// The result folder; it replaces nothing but an earlier result
    #[arg(short, long, global = true, value_name = "OUT")]
    out: Option<PathBuf>,
    /// The format of the tables [default: parquet]
    #[arg(long, global = true, value_parser = formats(), ignore_case = true)]
    format: Option<Format>,
    /// The commits to mine: a branch, tag or commit id, or a range A..B [default: HEAD]
    #[arg(long, global = true)]
    rev: Option<String>,
    /// Mine the commits of every local and remote branch
    #[arg(long, global = true)]
    all_branches: bool,
    /// Compute and keep only these tables
    #[arg(long, global = true, value_name = "A,B", value_delimiter = ',')]
    tables: Vec<String>,
    /// Run on this machine's cores, even if its node is up
    #[arg(long, global = true)]
    local: bool,
    /// Run on the cluster, or fail
    #[arg(long, global = true)]
    cluster: bool,
    /// How many tasks a local run does at once [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_WORKERS)))]
    workers: Option<u32>,
    /// Use nothing of earlier runs, and keep nothing for later ones
    #[arg(long, global = true)]
    no_cache: bool,
    /// Print the job's id and return, once the job is safe on other nodes; `collect` it later
    #[arg(long, global = true)]
    detach: bool,
}

/// What is to be run, on what.
pub struct Order {
    pub options: Options,
    pub inputs: Vec<OsString>,
    pub rev: Option<String>,
}

impl Run {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let order = self.check_usage().and_then(|()| self.analysis.order(self.out.as_deref()));
        if let Some(Error::Usage(fault)) = order.as_ref().err().and_then(|error| error.downcast_ref()) {
            clap::Error::raw(ErrorKind::ArgumentConflict, format!("{fault}\n")).exit();
        }
        let (order, submitted) = (order?, Cell::new(None));
        let last_words = || match submitted.get() {
            Some(job) => format!(
                "Job {job} goes on. `gleaner collect {job} -o OUT` gets it, `gleaner cancel {job}` stops it."
            ),
            None if self.no_cache => "Stopped. Nothing was written.".into(),
            None => "Stopped. Nothing was written. The same command takes up where this one was.".into(),
        };
        unless_interrupted(
            self.work(
                home,
                Order {
                    rev: self.all_branches.then(|| ALL_BRANCHES.into()).or(self.rev.clone()).or(order.rev),
                    ..order
                },
                &submitted,
            ),
            last_words,
        )
        .await
    }

    /// clap checks no rule between options that may stand on either side of the analysis.
    fn check_usage(&self) -> Result<()> {
        let faults = [
            (self.all_branches && self.rev.is_some(), "--all-branches cannot be used with --rev"),
            (
                self.local && (self.cluster || self.detach),
                "--local cannot be used with --cluster or --detach",
            ),
            (self.detach && self.out.is_some(), "--detach writes no result: give -o to `gleaner collect`"),
            (
                self.detach && self.format.is_some(),
                "--detach writes no result: give --format to `gleaner collect`",
            ),
            (!self.detach && self.out.is_none(), "name the result folder with -o OUT"),
        ];
        faults.iter().find(|fault| fault.0).map_or(Ok(()), |fault| Err(Error::Usage(fault.1.into()).into()))
    }

    async fn work(&self, home: &Home, order: Order, submitted: &Cell<Option<JobId>>) -> Result<ExitCode> {
        let is_sample = order.options.tool().is_some_and(|tool| tool.sample.is_some());
        let client = match (self.local || is_sample, self.cluster || self.detach) {
            (_, true) => Some(Client::connect(home).await?),
            (true, _) => None,
            _ => Client::try_connect(home).await?,
        };
        let spec = Spec::new(order.options.clone(), &self.tables)?;
        let target = self
            .out
            .clone()
            .map(|out| Target::claim(out, self.format.unwrap_or(Format::Parquet)))
            .transpose()?;
        let mut meter = Meter::new();
        meter.stages = order.options.analysis().stages();
        meter.announce("reading the inputs".into());
        let (own_home, cache) = (home.clone(), !self.no_cache);
        let job = in_thread(move || Prepared::new(&own_home, spec, &order, cache)).await?;

        let Some(mut client) = client else {
            let role = if is_sample { Role::Rehearsal } else { Role::Local };
            let mut target = target.expect("only --detach has none");
            target.cache = job.result_key(target.format).map(|key| (Cache::new(home.cache()), key));
            if let Some(copy) = target.cache.as_ref().and_then(|(cache, key)| cache.get(*key)) {
                drop(meter);
                return target.restore(&copy.rows);
            }
            let identity = job.identity().filter(|_| !self.no_cache && !is_sample);
            let (node, socket) =
                Embedded::start(home, role, self.workers.unwrap_or(cores() as u32), identity.as_deref())?;
            let mut client = Client::greet(socket).await?;
            let mut done = 0;
            let id = job.submit(home, &mut client, role == Role::Local, &meter, |_, now| done = now).await?;
            if done > 0 && identity.is_some() {
                meter.note(format!(
                    "Resuming an interrupted run, with {} done. --no-cache would start afresh.",
                    count(done, "task")
                ));
            }
            let source = Source { job: id, partial: false, is_local: true };
            let ended = target.fill(client, source, meter).await;
            // What could not be written is worth resuming, but a job that has failed would only fail again.
            if ended.as_ref().err().is_none_or(|error| error.downcast_ref::<Error>().is_none()) {
                node.finish();
            }
            return ended;
        };
        ensure!(
            client.engine == ENGINE,
            "this machine's node runs another build of Gleaner. Restart it with `gleaner leave` and `gleaner join`"
        );
        if self.workers.is_some() {
            meter.note(
                "--workers is for local runs, and this one is on the cluster. --local would keep it here."
                    .into(),
            );
        }
        let Some(target) = target else {
            let id = job.submit(home, &mut client, false, &meter, |_, _| ()).await?;
            submitted.set(Some(id));
            drop(job);
            return detach(client, id, meter).await;
        };
        // The first waves are collected while later ones are packed.
        let ((sender, first), own_meter) = (tokio::sync::oneshot::channel(), meter.clone());
        let submit = async move {
            let mut sender = Some(sender);
            let tell = |id, _| _ = sender.take().map(|sender| sender.send(id));
            let id = job.submit(home, &mut client, false, &own_meter, tell).await?;
            submitted.set(Some(id));
            own_meter.note(format!("Job {id} is on the cluster."));
            Ok(())
        };
        let collect = async {
            let source = Source { job: first.await?, partial: false, is_local: false };
            target.fill(Client::connect(home).await?, source, meter).await
        };
        Ok(tokio::try_join!(biased; submit, collect)?.1)
    }
}

async fn detach(mut client: Client, job: JobId, meter: Meter) -> Result<ExitCode> {
    meter.announce("copying the job to other nodes".into());
    let Copies { made, others } = client.call(Request::Spread(job)).await?;
    if made < 2 {
        let cause = if made < others { "no other has room, or took it in time" } else { "no more are up" };
        let copies = count(made, "other node");
        meter.note(format!(
            "The job is on {copies}, not on two: {cause}. Keep this node up until it is done."
        ));
    }
    drop(meter);
    print(job).map(|()| ExitCode::SUCCESS)
}
