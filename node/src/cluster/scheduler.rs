//! The actor that owns the [`Peer`]: it feeds it events and time, and hands out what it wants done.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use actix::{Actor, AsyncContext, Context, Handler, Message, MessageResult, SpawnHandle};
use futures::future::{AbortHandle, abortable};
use gleaner_analyses::ENGINE;
use gleaner_protocol::{Action, Assignment, End, Entry, Indices, JobId, Peer, PlanId, TaskId, Time, Topic};
use tokio::sync::OwnedSemaphorePermit;

use super::{Node, fetch, tasks};
use crate::network::Errand;
use crate::outcome::Outcome;

pub struct Scheduler {
    node: Node,
    peer: Peer,
    started: Instant,
    wake: Option<(Time, SpawnHandle)>,
    running: BTreeMap<TaskId, AbortHandle>,
    unsaved: BTreeMap<(JobId, PlanId), Unsaved>,
}

#[derive(Default)]
struct Unsaved {
    results: Vec<(u32, Outcome)>,
    room: Vec<OwnedSemaphorePermit>,
}

type Event = dyn FnOnce(&mut Peer, Time) + Send;

#[derive(Message)]
#[rtype("()")]
pub struct Tell(pub Box<Event>);

pub struct Ask<R>(pub Box<dyn FnOnce(&mut Peer) -> R + Send>);

impl<R: 'static> Message for Ask<R> {
    type Result = R;
}

/// This node is unable to work on a job for some time.
#[derive(Message)]
#[rtype("()")]
pub struct Trouble {
    pub job: JobId,
    pub reason: String,
    pub time: Duration,
}

#[derive(Message)]
#[rtype("()")]
struct Ended(TaskId, tasks::Ending);

impl Scheduler {
    pub fn new(node: Node, peer: Peer) -> Self {
        let (running, unsaved) = Default::default();
        Self { node, peer, started: Instant::now(), wake: None, running, unsaved }
    }

    /// Carries out all that the peer wants done now.
    fn drive(&mut self, context: &mut Context<Self>) {
        let now = self.started.elapsed();
        while let Some(action) = self.peer.poll_action(now) {
            self.act(action);
        }
        self.node.changed.send_replace(());
        let due = self.peer.poll_timeout();
        if self.wake.is_none_or(|(set, _)| due < set) {
            let timer = context.run_later(due.saturating_sub(now), |scheduler, context| {
                scheduler.wake = None;
                scheduler.drive(context);
            });
            if let Some((_, later)) = self.wake.replace((due, timer)) {
                context.cancel_future(later);
            }
        }
    }

    fn act(&mut self, action: Action) {
        let errand = match action {
            Action::Send(node, message) => Errand::Send(node, message),
            Action::Broadcast(message) => Errand::Broadcast(message),
            Action::Search => Errand::Search,
            Action::Meet(node, profile) => Errand::Meet(node, profile),
            Action::Lose(node) => Errand::Lose(node),
            Action::Save(entry) => return self.save(entry),
            Action::Run(assignment) => return self.run(assignment),
            Action::Abort(task) => return self.running.get(&task).into_iter().for_each(AbortHandle::abort),
            Action::Flush => return self.flush(),
            Action::Fetch(transfer) => return drop(actix::spawn(fetch::fetch(self.node.clone(), transfer))),
        };
        self.node.network.iter().zip([errand]).for_each(|(network, errand)| network.do_send(errand));
    }

    fn save(&mut self, entry: Entry) {
        if let Some(reason) = foreign(&entry) {
            self.peer.set_unable(entry.id, Some(reason));
        }
        drop(self.node.keep(entry.id, |store, permit| store.save_entry(permit, entry)));
    }

    fn run(&mut self, assignment: Assignment) {
        let (node, task) = (self.node.clone(), assignment.task);
        let (work, handle) = abortable(tasks::run(node.clone(), assignment));
        self.running.insert(task, handle);
        actix::spawn(async move {
            let ending = work.await.unwrap_or(tasks::Ending::Without(End::Dropped));
            node.scheduler.do_send(Ended(task, ending));
        });
    }

    fn flush(&mut self) {
        for ((job, plan), Unsaved { results, room }) in std::mem::take(&mut self.unsaved) {
            let (node, tasks) = (self.node.clone(), results.iter().map(|it| it.0).collect::<Indices>());
            let saved = node.keep(job, move |store, permit| store.save_results(permit, (job, plan), results));
            actix::spawn(async move {
                if !saved.await {
                    node.tell(move |peer, _| peer.handle_lost(job, Topic::Results(plan), &tasks));
                }
                drop(room);
            });
        }
    }
}

/// Why this build can never run the job.
fn foreign(entry: &Entry) -> Option<String> {
    let job = entry.job.as_ref().filter(|job| job.engine != ENGINE)?;
    Some(format!("runs another build of Gleaner than {}, which submitted it", job.submitter))
}

impl Actor for Scheduler {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        self.drive(context);
    }
}

impl Handler<Tell> for Scheduler {
    type Result = ();

    fn handle(&mut self, Tell(event): Tell, context: &mut Context<Self>) {
        event(&mut self.peer, self.started.elapsed());
        self.drive(context);
    }
}

impl<R: 'static> Handler<Ask<R>> for Scheduler {
    type Result = MessageResult<Ask<R>>;

    fn handle(&mut self, Ask(question): Ask<R>, _: &mut Context<Self>) -> Self::Result {
        MessageResult(question(&mut self.peer))
    }
}

impl Handler<Trouble> for Scheduler {
    type Result = ();

    fn handle(&mut self, Trouble { job, reason, time }: Trouble, context: &mut Context<Self>) {
        // Writes fail by design for a job that was forgotten meanwhile.
        if self.peer.progress(job).is_none() {
            return;
        }
        tracing::warn!("job {job}: this node {reason}");
        self.peer.set_unable(job, Some(reason));
        self.drive(context);
        context.run_later(time, move |scheduler, context| {
            scheduler.peer.set_unable(job, scheduler.peer.entry(job).and_then(foreign));
            scheduler.drive(context);
        });
    }
}

impl Handler<Ended> for Scheduler {
    type Result = ();

    fn handle(&mut self, Ended(task, ending): Ended, context: &mut Context<Self>) {
        self.running.remove(&task);
        let end = match ending {
            tasks::Ending::Without(end) => end,
            tasks::Ending::With(outcome, room) => {
                let unsaved = self.unsaved.entry((task.job, task.plan)).or_default();
                unsaved.results.push((task.index, outcome));
                unsaved.room.push(room);
                End::Finished
            }
        };
        self.peer.handle_end(self.started.elapsed(), task, end);
        self.drive(context);
    }
}
