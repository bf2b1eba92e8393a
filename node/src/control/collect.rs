//! Streams a job's results to a command, in order, while the job runs or later.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use gleaner_protocol::{Cursor, JobId, Progress, State, Step};
use tokio::time::sleep;

use super::Delivery;
use super::server::Session;
use crate::cluster::Node;
use crate::cluster::reader::{Arrival, Reader};
use crate::cluster::serve::{Answer, Query};
use crate::outcome::View;

/// How often the command hears how the job stands.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// Changes that come within this time are looked at together.
const LOOK_INTERVAL: Duration = Duration::from_millis(2);

/// After no holder could be reached.
const RETRY_TIME: Duration = Duration::from_millis(200);

/// While it exists, the cluster makes up for lost results.
struct Open {
    node: Node,
    cursor: Cursor,
}

impl Drop for Open {
    fn drop(&mut self) {
        let cursor = self.cursor.clone();
        self.node.tell(move |peer, _| peer.close_cursor(&cursor));
    }
}

/// Tells the command of progress, but not too often.
#[derive(Default)]
struct Herald {
    told: Option<(Instant, Progress)>,
}

impl Herald {
    async fn tell(&mut self, session: &mut Session, progress: Option<Progress>) -> Result<()> {
        let is_news = |now: &Progress| {
            self.told.as_ref().is_none_or(|(when, told)| {
                told != now && (told.reason != now.reason || when.elapsed() >= PROGRESS_INTERVAL)
            })
        };
        if let Some(progress) = progress.filter(is_news) {
            session.reply(Delivery::Progress(progress.clone())).await?;
            self.told = Some((Instant::now(), progress));
        }
        Ok(())
    }
}

pub async fn deliver(session: &mut Session, job: JobId, partial: bool) -> Result<()> {
    let node = session.node.clone();
    let mut open =
        Open { cursor: node.act(move |peer| peer.open_cursor(job, partial)).await, node: node.clone() };
    let (mut herald, mut is_started) = (Herald::default(), false);
    loop {
        let (mut changes, mut cursor) = (node.changes(), open.cursor.clone());
        let (step, progress);
        (step, progress, open.cursor) =
            node.ask(move |peer| (peer.poll_cursor(&mut cursor), peer.progress(job), cursor)).await;
        let failed = progress.as_ref().is_some_and(|progress| progress.state == State::Failed);
        herald.tell(session, progress).await?;
        if matches!(step, Step::Read { .. } | Step::ReadAhead { .. } | Step::NextWave | Step::Finished { .. })
            && !std::mem::replace(&mut is_started, true)
        {
            let manifest = node.store.manifest(job).context("the job was forgotten")?;
            session.reply(Delivery::Start(manifest.spec.clone())).await?;
        }
        let pause = match step {
            Step::Wait => LOOK_INTERVAL,
            Step::Read { plan, tasks, seal } => {
                let reader = Reader::new(&node, (open.cursor.wave(), plan), tasks, View::Rows, seal).await;
                if relay(session, reader, &mut open.cursor, false).await? { continue } else { RETRY_TIME }
            }
            Step::ReadAhead { plan, tasks } => {
                let reader = Reader::new(&node, (open.cursor.wave(), plan), tasks, View::Rows, None).await;
                if relay(session, reader, &mut open.cursor, true).await? { continue } else { RETRY_TIME }
            }
            Step::Recall(tasks) => {
                session.reply(Delivery::Recall(tasks)).await?;
                continue;
            }
            Step::NextWave => {
                session.reply(Delivery::NextWave).await?;
                continue;
            }
            Step::Restart => {
                is_started = false;
                continue;
            }
            Step::Finished { whole } => return session.reply(Delivery::Finished { whole, failed }).await,
            Step::Cancelled => {
                bail!(
                    "job {job} was cancelled. `gleaner collect {job} --partial -o OUT` writes what was done"
                )
            }
            Step::Forgotten => bail!("job {job} was forgotten, and its results are deleted. Run it again"),
        };
        tokio::select! {
            _ = async { tokio::join!(changes.changed(), sleep(pause)) } => {}
            () = session.channel.receiver.stirred() => bail!("the command has gone"),
        }
    }
}

/// Hands on all that `reader` gives. Returns whether that was all that it was to read.
async fn relay(
    session: &mut Session,
    mut reader: Reader,
    cursor: &mut Cursor,
    are_early: bool,
) -> Result<bool> {
    loop {
        let arrivals = match reader.next().await {
            Ok(Some(arrivals)) => arrivals,
            ended => return Ok(ended.is_ok()),
        };
        let (count, mut outcomes) = (arrivals.len(), Vec::new());
        for arrival in arrivals {
            if !relay_attachment(session, &arrival).await? {
                break;
            }
            if are_early {
                cursor.put_aside(arrival.task)
            } else {
                cursor.pass(arrival.task)
            }
            outcomes.push((arrival.task, arrival.outcome));
        }
        let is_all = outcomes.len() == count;
        session
            .reply(if are_early { Delivery::Early(outcomes) } else { Delivery::Outcomes(outcomes) })
            .await?;
        if !is_all {
            return Ok(false);
        }
    }
}

async fn relay_attachment(
    session: &mut Session,
    Arrival { task, holder, outcome }: &Arrival,
) -> Result<bool> {
    let Some(bundle) = &outcome.attachment else { return Ok(true) };
    let id = bundle.id();
    for chunk in bundle.chunks() {
        match session.node.query(*holder, Query::Chunk(id.clone(), chunk)).await {
            Answer::Chunk(bytes) if bundle.matches(chunk, &bytes) => {
                session.reply(Delivery::Attachment { task: *task, offset: chunk.offset(), bytes }).await?;
            }
            _ => return Ok(false),
        }
    }
    Ok(true)
}
