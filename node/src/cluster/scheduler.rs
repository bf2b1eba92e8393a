//! The actor that owns the [`Peer`]: it feeds it events and time, and hands out what it wants done.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use actix::{Actor, AsyncContext, Context, Handler, Message, MessageResult, SpawnHandle};
use futures::future::{AbortHandle, abortable};
use gleaner_protocol::{Action, Assignment, End, Entry, Indices, JobId, Peer, PlanId, TaskId, Time, Topic};

use super::admission::Admission;
use super::tasks::{self, Ending, Hold};
use super::{Node, fetch};
use crate::network::Errand;
use crate::outcome::Outcome;

/// How often a job that was refused is looked at again. Its program may have been installed.
const REVIEW_INTERVAL: Duration = Duration::from_secs(5);

pub struct Scheduler {
    node: Node,
    peer: Peer,
    admission: Admission,
    started: Instant,
    wake: Option<(Time, SpawnHandle)>,
    running: BTreeMap<TaskId, AbortHandle>,
    unsaved: BTreeMap<(JobId, PlanId), Unsaved>,
}

#[derive(Default)]
struct Unsaved {
    results: Vec<(u32, Outcome)>,
    holds: Vec<Hold>,
}

type Event = dyn FnOnce(&mut Peer, Time) + Send;

#[derive(Message)]
#[rtype("()")]
pub struct Tell(pub Box<Event>);

pub struct Ask<R>(pub Box<dyn FnOnce(&mut Peer) -> R + Send>);

impl<R: 'static> Message for Ask<R> {
    type Result = R;
}

/// Changes what keeps this node from working.
#[derive(Message)]
#[rtype("()")]
pub struct Admit(pub Box<dyn FnOnce(&mut Admission) + Send>);

#[derive(Message)]
#[rtype("()")]
struct Ended(TaskId, Ending);

impl Scheduler {
    pub fn new(node: Node, peer: Peer) -> Self {
        let (admission, running, unsaved) = Default::default();
        Self { node, peer, admission, started: Instant::now(), wake: None, running, unsaved }
    }

    /// Carries out all that the peer wants done now.
    fn drive(&mut self, context: &mut Context<Self>) {
        let now = self.started.elapsed();
        while let Some(action) = self.peer.poll_action(now) {
            self.act(action);
        }
        let due = self.peer.poll_timeout();
        if self.wake.is_none_or(|(set, _)| due < set) {
            let timer = context.run_later(due.saturating_sub(now), |scheduler, context| {
                scheduler.wake = None;
                scheduler.drive_and_tell(context);
            });
            if let Some((_, later)) = self.wake.replace((due, timer)) {
                context.cancel_future(later);
            }
        }
    }

    fn drive_and_tell(&mut self, context: &mut Context<Self>) {
        self.drive(context);
        self.node.changed.send_replace(());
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
        if let Some(network) = &self.node.network {
            network.do_send(errand);
        }
    }

    fn save(&mut self, entry: Entry) {
        self.admission.consider(&self.node.policy, &entry, &mut self.peer);
        self.admit();
        drop(self.node.keep(entry.id, |store, permit| store.save_entry(permit, entry)));
    }

    /// Tells the peer which jobs this node sits out, and ends the tasks that must not even stay frozen.
    fn admit(&mut self) {
        let evicted = self.admission.apply(&mut self.peer);
        self.running
            .iter()
            .filter(|(task, _)| evicted.contains(&task.job))
            .for_each(|(_, handle)| handle.abort());
    }

    fn run(&mut self, assignment: Assignment) {
        let (node, task) = (self.node.clone(), assignment.task);
        let (work, handle) = abortable(tasks::run(node.clone(), assignment, self.admission.terms(task.job)));
        self.running.insert(task, handle);
        actix::spawn(async move {
            let ending = work.await.unwrap_or(Ending::Without(End::Dropped));
            node.scheduler.do_send(Ended(task, ending));
        });
    }

    fn flush(&mut self) {
        for ((job, plan), Unsaved { results, holds }) in std::mem::take(&mut self.unsaved) {
            let (node, tasks) = (self.node.clone(), results.iter().map(|it| it.0).collect::<Indices>());
            let saved = node.keep(job, move |store, permit| store.save_results(permit, (job, plan), results));
            actix::spawn(async move {
                if !saved.await {
                    node.tell(move |peer, _| peer.handle_lost(job, Topic::Results(plan), &tasks));
                }
                drop(holds);
            });
        }
    }
}

impl Actor for Scheduler {
    type Context = Context<Self>;

    fn started(&mut self, context: &mut Context<Self>) {
        context.run_interval(REVIEW_INTERVAL, |scheduler, context| {
            scheduler.admission.review(&scheduler.node.policy, &scheduler.peer);
            scheduler.admit();
            scheduler.drive_and_tell(context);
        });
        self.drive_and_tell(context);
    }
}

impl Handler<Tell> for Scheduler {
    type Result = ();

    fn handle(&mut self, Tell(event): Tell, context: &mut Context<Self>) {
        event(&mut self.peer, self.started.elapsed());
        self.drive_and_tell(context);
    }
}

impl<R: 'static> Handler<Ask<R>> for Scheduler {
    type Result = MessageResult<Ask<R>>;

    /// Those who wait are not woken, or they would wake each other for ever.
    fn handle(&mut self, Ask(question): Ask<R>, context: &mut Context<Self>) -> Self::Result {
        let answer = question(&mut self.peer);
        self.drive(context);
        MessageResult(answer)
    }
}

impl Handler<Admit> for Scheduler {
    type Result = ();

    fn handle(&mut self, Admit(change): Admit, context: &mut Context<Self>) {
        change(&mut self.admission);
        self.admit();
        self.drive_and_tell(context);
    }
}

impl Handler<Ended> for Scheduler {
    type Result = ();

    fn handle(&mut self, Ended(task, ending): Ended, context: &mut Context<Self>) {
        self.running.remove(&task);
        let end = match ending {
            Ending::Without(end) => end,
            Ending::With(outcome, hold) => {
                let (unsaved, failed) =
                    (self.unsaved.entry((task.job, task.plan)).or_default(), outcome.failed);
                unsaved.results.push((task.index, outcome));
                unsaved.holds.push(hold);
                if failed { End::Reported } else { End::Finished }
            }
        };
        self.peer.handle_end(self.started.elapsed(), task, end);
        // Who waits for results hears of the flush. Waking them for each tiny task would cost more than it.
        if self.running.is_empty() && !self.peer.profile().stays() {
            self.drive_and_tell(context);
        } else {
            self.drive(context);
        }
    }
}
