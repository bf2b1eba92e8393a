//! `gleaner run`: pins the inputs, and hands the job to this machine's node or to an embedded one.

use std::cell::Cell;
use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::SystemTime;

use anyhow::{Result, ensure};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use gleaner_analyses::input::{self, Opened};
use gleaner_analyses::spec::{Options, Spec};
use gleaner_analyses::table::Format;
use gleaner_analyses::{ENGINE, LanguageId, changes, git};
use gleaner_protocol::{Job, JobId};
use serde_bytes::ByteBuf;

use super::collect::{Source, Target, formats, unless_interrupted};
use super::progress::Meter;
use super::text::{count, print};
use crate::cluster::embedded::{Embedded, Submission};
use crate::control::client::Client;
use crate::control::{Copies, Request};
use crate::home::Home;
use crate::manifest::{Bundle, Manifest};
use crate::settings::{MAX_WORKERS, cores};

/// A task that fails is tried on so many nodes.
const TRIES: u32 = 2;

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
    /// Neither read nor write the cache of earlier results
    #[arg(long, global = true)]
    no_cache: bool,
    /// Print the job's id and return, once the job is safe on other nodes; `collect` it later
    #[arg(long, global = true)]
    detach: bool,
}

#[derive(clap::Subcommand)]
enum Analysis {
    /// Fine-grained code changes, for each commit and source file
    Changes {
        /// A git repository (work tree, bare or URL), or @LIST with lines SOURCE [TAB REV [TAB PROJECT]]
        #[arg(required = true, value_name = "INPUT")]
        inputs: Vec<OsString>,
        /// Mine only these languages [default: all]
        #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = languages(), ignore_case = true)]
        language: Vec<LanguageId>,
    },
}

fn languages() -> impl TypedValueParser<Value = LanguageId> {
    let names = PossibleValuesParser::new(LanguageId::all().map(LanguageId::name));
    names.try_map(|name| LanguageId::named(&name.to_ascii_lowercase()).ok_or("no such language"))
}

impl Run {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        self.check_usage();
        let submitted = Cell::new(None);
        let last_words = || match submitted.get() {
            Some(job) => format!(
                "Job {job} goes on. `gleaner collect {job} -o OUT` gets it, `gleaner cancel {job}` stops it."
            ),
            None => "Stopped. Nothing was written.".into(),
        };
        unless_interrupted(self.work(home, &submitted), last_words).await
    }

    /// clap checks no rule between options that may stand on either side of the analysis.
    fn check_usage(&self) {
        let faults = [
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
        if let Some((_, fault)) = faults.iter().find(|fault| fault.0) {
            clap::Error::raw(ErrorKind::ArgumentConflict, format!("{fault}\n")).exit();
        }
    }

    async fn work(&self, home: &Home, submitted: &Cell<Option<JobId>>) -> Result<ExitCode> {
        let client = match (self.local, self.cluster || self.detach) {
            (true, _) => None,
            (_, true) => Some(Client::connect(home).await?),
            _ => Client::try_connect(home).await?,
        };
        let Analysis::Changes { inputs, language } = &self.analysis;
        let mut spec =
            Spec::new(Options::Changes(changes::Options::new(language)), &self.tables, Vec::new())?;
        let target = self
            .out
            .clone()
            .map(|out| Target::claim(out, self.format.unwrap_or(Format::Parquet)))
            .transpose()?;
        home.prepare()?;
        let opened = input::open(inputs, self.rev.as_deref(), &home.state.join("clones"))?;
        spec.inputs = opened.iter().map(|opened| opened.input.clone()).collect();
        let (meter, cache) = (Meter::new(), !self.no_cache);

        let Some(mut client) = client else {
            let manifest = Manifest { spec: spec.encode().into(), bundles: Vec::new(), cache };
            let inputs = opened.into_iter().map(|opened| opened.objects).collect();
            let submission = Submission { job: describe(&spec), manifest, inputs };
            let (_node, job, socket) = Embedded::start(home, self.workers.unwrap_or_else(cores), submission)?;
            let (client, source) =
                (Client::greet(socket).await?, Source { job, partial: false, is_local: true });
            return target.expect("only --detach has none").fill(client, source, meter).await;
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
        for input in &opened {
            meter.announce(format!("packing {}", input.input.project));
            upload(home, &mut client, input).await?;
        }
        let job =
            client.call(Request::Submit { job: describe(&spec), spec: spec.encode().into(), cache }).await?;
        submitted.set(Some(job));
        match target {
            Some(target) => {
                meter.note(format!("Job {job} is on the cluster."));
                target.fill(client, Source { job, partial: false, is_local: false }, meter).await
            }
            None => detach(client, job, meter).await,
        }
    }
}

/// The node fills in its own name.
fn describe(spec: &Spec) -> Job {
    let analysis = spec.options.analysis();
    let more =
        if spec.inputs.len() > 1 { format!(" and {} more", spec.inputs.len() - 1) } else { String::new() };
    Job {
        analysis: analysis.name().into(),
        title: format!("{:.60}{more}", spec.inputs.first().map_or("", |input| &input.project)),
        engine: ENGINE.into(),
        submitter: String::new(),
        submitted: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs(),
        inputs: spec.inputs.len() as u32,
        stages: analysis.stages().len() as u32,
        tries: TRIES,
    }
}

async fn upload(home: &Home, client: &mut Client, opened: &Opened) -> Result<()> {
    let scratch = home.scratch()?;
    let files = git::pack(&opened.objects, &opened.input.history, scratch.path())?;
    let bundle = Bundle::describe(&files)?;
    if client.call(Request::Input(bundle.clone())).await? {
        for chunk in bundle.chunks() {
            client.send(&ByteBuf::from(chunk.read(File::open(&files[chunk.file].1)?)?)).await?;
        }
        client.receive::<()>().await?;
    }
    Ok(())
}

async fn detach(mut client: Client, job: JobId, meter: Meter) -> Result<ExitCode> {
    meter.announce("copying the job to other nodes".into());
    let Copies { made, others } = client.call(Request::Spread(job)).await?;
    if made < 2 {
        let cause = if made < others {
            "no other took it in time, perhaps for lack of room"
        } else {
            "no more are up"
        };
        let copies = count(made, "other node");
        meter.note(format!(
            "The job is on {copies}, not on two: {cause}. Keep this node up until it is done."
        ));
    }
    drop(meter);
    print(job).map(|()| ExitCode::SUCCESS)
}
