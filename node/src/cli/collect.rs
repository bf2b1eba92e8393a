//! `gleaner collect`, and the second half of `run`: from a node's deliveries to a result folder.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use clap::builder::TypedValueParser;
use gleaner_analyses::folder::{Destination, Findings, Folder, Provenance, copy};
use gleaner_analyses::spec::Spec;
use gleaner_analyses::table::Format;
use gleaner_protocol::JobId;

use super::intake::Intake;
use super::one_of;
use super::progress::Meter;
use super::summary::{remarks, summary};
use super::text::{note, print};
use crate::control::client::{Client, HungUp};
use crate::control::{Delivery, Request};
use crate::home::Home;
use crate::os::process::Interrupts;
use crate::outcome::Outcome;
use crate::store::cache::Cache;

/// The exit status of a result in which some items failed.
const WITH_FAILURES: u8 = 3;

#[derive(clap::Args)]
pub struct Collect {
    /// A job's id, or its start
    job: String,
    /// The result folder
    #[arg(short, long, value_name = "OUT")]
    out: PathBuf,
    /// The format of the tables
    #[arg(long, default_value = "parquet", value_parser = formats(), ignore_case = true)]
    format: Format,
    /// Write what is done so far, and do not wait
    #[arg(long)]
    partial: bool,
}

pub fn formats() -> impl TypedValueParser<Value = Format> {
    one_of(Format::ALL.map(|format| (format.name(), format)))
}

impl Collect {
    pub async fn run(self, home: &Home) -> Result<ExitCode> {
        let work = async {
            let (client, job) = super::jobs::find(home, self.job).await?;
            let target = Target::claim(self.out, self.format)?;
            target.fill(client, Source { job, partial: self.partial, is_local: false }, Meter::new()).await
        };
        unless_interrupted(work, || "Stopped. Nothing was written, and the job is not affected.".into()).await
    }
}

/// At Ctrl-C, `work` is dropped, and with it all that it had begun.
pub async fn unless_interrupted(
    work: impl Future<Output = Result<ExitCode>>,
    last_words: impl FnOnce() -> String,
) -> Result<ExitCode> {
    let mut interrupts = Interrupts::catch()?;
    let work = async {
        let ended = work.await;
        if ended.is_err() {
            // The cause may be a Ctrl-C that has reached git, and has not been noticed here yet.
            tokio::task::yield_now().await;
        }
        ended
    };
    let status = tokio::select! {
        biased;
        status = interrupts.next() => status,
        ended = work => return ended,
    };
    note(last_words());
    Ok(status.into())
}

#[derive(Clone, Copy)]
pub struct Source {
    pub job: JobId,
    pub partial: bool,
    /// No other node can come to help, or be asked later.
    pub is_local: bool,
}

/// A result folder that is yet to be written.
pub struct Target {
    path: PathBuf,
    destination: Destination,
    pub format: Format,
    started: Instant,
    /// Where a copy of it is to be kept.
    pub cache: Option<(Cache, [u8; 32])>,
}

impl Target {
    pub fn claim(path: PathBuf, format: Format) -> Result<Self> {
        Ok(Self {
            destination: Destination::claim(&path)?,
            path,
            format,
            started: Instant::now(),
            cache: None,
        })
    }

    /// From the copy that an earlier run has left.
    pub fn restore(self, bytes: &[u8]) -> Result<ExitCode> {
        let (findings, provenance) = copy::restore(&self.destination, bytes)?;
        self.publish(&findings, &provenance)
    }

    fn publish(self, findings: &Findings, provenance: &Provenance) -> Result<ExitCode> {
        self.destination.publish()?;
        print(summary(findings, provenance, &self.path, self.started.elapsed()))?;
        Ok(if findings.has_failures { WITH_FAILURES.into() } else { ExitCode::SUCCESS })
    }

    pub async fn fill(self, client: Client, source: Source, meter: Meter) -> Result<ExitCode> {
        let Source { job, partial, is_local } = source;
        let mut feed = Feed { client, meter, source };
        feed.client.send(&Request::Collect { job, partial }).await?;
        let mut delivery = feed.next().await?;
        let ((findings, provenance), has_failed) = 'attempt: loop {
            let Delivery::Start(spec) = delivery else { bail!("the node sent results of no job") };
            let spec =
                Spec::decode(&spec).context("the job is from another release: collect it with that one")?;
            feed.meter.stages = spec.options.analysis().stages();
            let folder = Folder::create(&self.destination, &spec, self.format)?;
            let mut intake = Intake::new(folder, (!is_local).then(|| job.to_string()));
            delivery = loop {
                match feed.next().await? {
                    Delivery::Outcomes(all) => {
                        all.into_iter().try_for_each(|(task, it)| intake.add(task, it))?
                    }
                    Delivery::Early(all) => {
                        all.iter().try_for_each(|(task, it)| intake.put_aside(*task, it))?
                    }
                    Delivery::Recall(tasks) => intake.recall(&tasks)?,
                    Delivery::NextWave => intake.end_wave()?,
                    Delivery::Attachment { task, offset, bytes } => intake.add_piece(task, offset, &bytes)?,
                    Delivery::Finished { whole, failed } => break 'attempt (intake.finish(whole)?, failed),
                    restart => break restart,
                }
            };
        };
        drop(feed.meter);
        if has_failed && !partial {
            remarks(&findings).for_each(note);
            let all_of_it = if is_local {
                String::new()
            } else {
                format!(" `gleaner collect {job} --partial -o OUT` shows the runs.")
            };
            let tasks = provenance.tasks;
            bail!(
                "the job stopped early, since its first {tasks} items all failed. --keep-going would run the rest.{all_of_it}"
            );
        }
        if let Some((cache, key)) = &self.cache
            && let Some(bytes) = copy::take(&self.destination, &findings, &provenance)
        {
            cache.put(*key, &Outcome { rows: bytes.into(), ..Outcome::default() });
        }
        let status = self.publish(&findings, &provenance)?;
        if !provenance.partial && !is_local {
            // The result is safe. If the node has just gone, it only keeps the job for longer.
            _ = feed.client.call::<()>(Request::Collected(job)).await;
        }
        Ok(status)
    }
}

/// Deliveries, with progress taken out and shown.
struct Feed {
    client: Client,
    meter: Meter,
    source: Source,
}

impl Feed {
    async fn next(&mut self) -> Result<Delivery> {
        let job = self.source.job;
        loop {
            match self.client.receive().await {
                Ok(Delivery::Progress(progress)) => match &progress.reason {
                    Some(reason) if self.source.is_local => bail!("{reason}"),
                    _ => self.meter.show(&progress),
                },
                Err(error) if error.is::<HungUp>() => {
                    bail!(
                        "{error}. The other nodes go on with the job: `gleaner collect {job} -o OUT` works on any"
                    )
                }
                delivery => return delivery,
            }
        }
    }
}
