//! Streams a job's results to a command, in order, while the job runs or later.

use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use gleaner_protocol::{Cursor, JobId, Progress, Step};
use tokio::time::sleep;

use super::Delivery;
use super::server::Session;
use crate::cluster::Node;
use crate::cluster::reader::Reader;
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
        herald.tell(session, progress).await?;
        if matches!(step, Step::Read { .. } | Step::Finished { .. })
            && !std::mem::replace(&mut is_started, true)
        {
            let manifest = node.store.manifest(job).context("the job was forgotten")?;
            session.reply(Delivery::Start(manifest.spec.clone())).await?;
        }
        let pause = match step {
            Step::Wait => LOOK_INTERVAL,
            Step::Read { plan, tasks, seal } => {
                let mut reader = Reader::new(&node, (job, plan), tasks, View::Rows, seal).await;
                let ended = loop {
                    match reader.next().await {
                        Ok(Some(results)) => {
                            results.iter().for_each(|(task, _)| open.cursor.pass(*task));
                            session
                                .reply(Delivery::Outcomes(results.into_iter().map(|it| it.1).collect()))
                                .await?;
                        }
                        ended => break ended,
                    }
                };
                if ended.is_ok() {
                    continue;
                }
                RETRY_TIME
            }
            Step::Restart => {
                is_started = false;
                continue;
            }
            Step::Finished { whole } => return session.reply(Delivery::Finished { whole }).await,
            Step::Cancelled => {
                bail!(
                    "job {job} was cancelled. `gleaner collect {job} --partial -o OUT` writes what was done"
                )
            }
            Step::Forgotten => bail!("job {job} was forgotten, and its results are deleted. Run it again"),
        };
        tokio::select! {
            _ = async { tokio::join!(changes.changed(), sleep(pause)) } => {}
            () = session.channel.stirred() => bail!("the command has gone"),
        }
    }
}
