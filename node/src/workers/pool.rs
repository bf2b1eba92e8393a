//! Keeps idle workers for the next task, and runs a task again until its crashes are explained.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use actix::{Actor, AsyncContext, Context, Handler, Message, MessageResult, ResponseFuture};
use anyhow::{Context as _, Result};
use futures::TryFutureExt;
use gleaner_analyses::task::{ATTACHMENT, SPILLED_PARTS};
use gleaner_protocol::JobId;

use super::process::{Crash, Worker};
use super::{Finished, Order, Terms};
use crate::cluster::Node;
use crate::store::inputs::Input;

/// A worker that has had no task for so long gives its memory back.
const IDLE_TIME: Duration = Duration::from_secs(4);

/// After so many crashes that did not repeat at one item, the task fails as a whole.
const MAX_UNEXPLAINED: usize = 3;

#[derive(Default)]
pub struct Pool {
    /// The one that worked last comes last. Its caches are the warmest.
    idle: Vec<(Instant, JobId, Worker)>,
    started: u32,
}

/// Gives an idle worker of the job, or else the turn of the new one that the caller is to start.
#[derive(Message)]
#[rtype("Result<Worker, u32>")]
struct Take(Option<JobId>);

#[derive(Message)]
#[rtype("()")]
struct Return(JobId, Worker);

/// Ends the idle workers.
#[derive(Message)]
#[rtype("()")]
pub struct Dismiss;

impl Actor for Pool {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_interval(IDLE_TIME / 2, |pool, _| {
            crate::memory::release();
            for (.., worker) in pool.idle.extract_if(.., |(since, ..)| since.elapsed() > IDLE_TIME) {
                actix::spawn(worker.dismiss());
            }
        });
    }
}

impl Handler<Take> for Pool {
    type Result = MessageResult<Take>;

    fn handle(&mut self, Take(job): Take, _: &mut Context<Self>) -> Self::Result {
        let Some(place) = self.idle.iter().rposition(|idle| Some(idle.1) == job) else {
            self.started = self.started.wrapping_add(1);
            return MessageResult(Err(self.started));
        };
        MessageResult(Ok(self.idle.remove(place).2))
    }
}

impl Handler<Return> for Pool {
    type Result = ();

    fn handle(&mut self, Return(job, worker): Return, _: &mut Context<Self>) {
        self.idle.push((Instant::now(), job, worker));
    }
}

impl Handler<Dismiss> for Pool {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: Dismiss, _: &mut Context<Self>) -> Self::Result {
        let all = futures::future::join_all(self.idle.drain(..).map(|(.., worker)| worker.dismiss()));
        Box::pin(async move { _ = all.await })
    }
}

/// Fails only for trouble with this node. Dropping it kills the worker. `spilled` is the file of the parts
/// that the task lacks. An attachment comes back as a stored input.
///
/// A crash may be no fault of the task, so an item is blamed only when a fresh worker has crashed on
/// it twice. The task then runs without it.
pub async fn run(
    node: &Node,
    job: JobId,
    terms: &Terms,
    order: &mut Order,
    spilled: Option<&Path>,
) -> Result<(Finished, Option<Input>)> {
    let (mut suspects, mut unexplained) = (BTreeSet::new(), 0);
    loop {
        let mut worker = match node.pool.send(Take((!order.trace).then_some(job))).await? {
            Ok(worker) => worker,
            Err(turn) => {
                let (inputs, drafts) = (&node.store.inputs.folder, &node.store.writer.drafts);
                let start = || Worker::start(terms.clone(), inputs.clone(), drafts, turn);
                // The first may have been killed by chance.
                start().or_else(|_| start()).await.context("cannot start a worker")?
            }
        };
        order.site.scratch = worker.scratch().into();
        if let Some(spilled) = spilled {
            let link = order.site.scratch.join(SPILLED_PARTS);
            gleaner_analyses::scratch::remove(&link)
                .and_then(|()| std::fs::hard_link(spilled, link))
                .context("cannot pass parts on")?;
        }
        let Crash { item, reason } = match worker.run(order, node.gate(), &node.is_out_of_room).await {
            Ok(finished) => {
                let mut attachment = None;
                if finished.has_attachment {
                    let path = order.site.scratch.join(ATTACHMENT);
                    attachment = Some(
                        node.read(move |node, _| node.store.inputs.adopt(&path))
                            .await
                            .context("cannot store a result")?,
                    );
                }
                node.pool.do_send(Return(job, worker));
                return Ok((finished, attachment));
            }
            Err(crash) => crash,
        };
        order.trace = true;
        match item.filter(|item| !order.blamed.contains_key(item)) {
            Some(item) if !suspects.insert(item) => {
                order.blamed.insert(item, reason);
                unexplained -= 1;
            }
            _ if unexplained == MAX_UNEXPLAINED || (terms.runs_tools && unexplained > 0) => {
                let (task, site) = (order.task.clone(), order.site.clone());
                return Ok((node.read(move |_, _| task.failure(&site, &reason).into()).await, None));
            }
            _ => unexplained += 1,
        }
    }
}
