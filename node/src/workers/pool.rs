//! Keeps idle workers for the next task, and runs a task again until its crashes are explained.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use actix::{Actor, Addr, AsyncContext, Context, Handler, Message, MessageResult, ResponseFuture};

pub use super::process::Terms;
use super::process::{Crash, Worker};
use super::{Finished, Order};

/// A worker that has had no task for so long gives its memory back.
const IDLE_TIME: Duration = Duration::from_secs(5);

/// After so many crashes that did not repeat at one item, the task fails as a whole.
const MAX_UNEXPLAINED: usize = 3;

pub struct Pool {
    terms: Terms,
    /// The one that worked last comes last. Its caches are the warmest.
    idle: Vec<(Instant, Worker)>,
}

#[derive(Message)]
#[rtype("io::Result<Worker>")]
struct Take {
    fresh: bool,
}

#[derive(Message)]
#[rtype("()")]
struct Return(Worker);

/// Ends the idle workers.
#[derive(Message)]
#[rtype("()")]
pub struct Dismiss;

impl Pool {
    pub fn new(terms: Terms) -> Self {
        Self { terms, idle: Vec::new() }
    }
}

impl Actor for Pool {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_interval(IDLE_TIME / 2, |pool, _| {
            crate::memory::release();
            for (_, worker) in pool.idle.extract_if(.., |(since, _)| since.elapsed() > IDLE_TIME) {
                actix::spawn(worker.dismiss());
            }
        });
    }
}

impl Handler<Take> for Pool {
    type Result = MessageResult<Take>;

    fn handle(&mut self, Take { fresh }: Take, _: &mut Context<Self>) -> Self::Result {
        MessageResult(
            self.idle.pop_if(|_| !fresh).map_or_else(|| Worker::start(self.terms), |idle| Ok(idle.1)),
        )
    }
}

impl Handler<Return> for Pool {
    type Result = ();

    fn handle(&mut self, Return(worker): Return, _: &mut Context<Self>) {
        self.idle.push((Instant::now(), worker));
    }
}

impl Handler<Dismiss> for Pool {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: Dismiss, _: &mut Context<Self>) -> Self::Result {
        let all = futures::future::join_all(self.idle.drain(..).map(|(_, worker)| worker.dismiss()));
        Box::pin(async move { _ = all.await })
    }
}

/// Fails only if no worker can be started. Dropping this kills the worker.
///
/// A crash may be no fault of the task, so an item is blamed only when a fresh worker has crashed on
/// it twice. The task then runs without it.
pub async fn run(pool: &Addr<Pool>, mut order: Order) -> io::Result<Finished> {
    let (mut suspects, mut unexplained) = (BTreeSet::new(), 0);
    loop {
        let mut worker = pool.send(Take { fresh: order.trace }).await.map_err(io::Error::other)??;
        let Crash { item, reason } = match worker.run(&order).await {
            Ok(finished) => {
                pool.do_send(Return(worker));
                return Ok(finished);
            }
            Err(crash) => crash,
        };
        order.trace = true;
        match item.filter(|item| !order.blamed.contains_key(item)) {
            Some(item) if !suspects.insert(item) => {
                order.blamed.insert(item, reason);
                unexplained -= 1;
            }
            _ if unexplained == MAX_UNEXPLAINED => return Ok(Finished::failure(&order.task, &reason)),
            _ => unexplained += 1,
        }
    }
}
