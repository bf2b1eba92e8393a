//! Starts leased tasks on free workers, and accounts for them when they end.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::work::{Context, Work};
use crate::{Action, Assignment, End, Indices, PlanId, TaskId, Time, Topic};

/// How long a node leaves a job alone after it could not get what a task needs.
pub const SETBACK: Duration = Duration::from_millis(500);

/// How far a node looks for tasks.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Queue,
    OwnShare,
    Any,
}

struct Running {
    since: Time,
    aborted: bool,
}

/// What a job takes of this node.
#[derive(Default)]
pub struct Load {
    running: BTreeMap<(PlanId, u32), Running>,
    /// Finished, but not on disk yet.
    unsaved: BTreeMap<PlanId, Indices>,
    /// The time that its tasks have had. The job that has had least goes first.
    pub served: Duration,
    /// Of the tasks that finished here.
    pub longest: Option<Duration>,
    pub resting_until: Time,
}

impl Load {
    pub fn running(&self) -> u32 {
        self.running.len() as u32
    }

    pub fn has_unsaved(&self) -> bool {
        self.unsaved.values().any(|tasks| !tasks.is_empty())
    }

    pub fn unsaved(&self, plan: PlanId) -> Indices {
        self.unsaved.get(&plan).cloned().unwrap_or_default()
    }

    pub fn started(&self, plan: PlanId) -> Indices {
        let mut started = self.unsaved(plan);
        self.running.range((plan, 0)..=(plan, u32::MAX)).for_each(|(key, _)| started.insert(key.1));
        started
    }

    /// Returns whether any of them was computed here.
    pub fn saved(&mut self, plan: PlanId, tasks: &Indices) -> bool {
        let unsaved = self.unsaved.entry(plan).or_default();
        let before = unsaved.len();
        unsaved.subtract(tasks);
        unsaved.len() < before
    }

    /// With the tasks that still run counted in.
    pub fn served_by(&self, now: Time) -> Duration {
        self.served + self.running.values().map(|task| now - task.since).sum::<Duration>()
    }
}

impl Work {
    pub fn is_dry(&self) -> bool {
        self.lease.as_ref().is_none_or(|lease| lease.queue.is_empty())
    }

    /// Whether there is a task to start, once this node has looked for some.
    pub fn has_tasks(&mut self, reach: Reach, cx: &mut Context) -> bool {
        if self.lease.is_none() || !self.is_due(self.load.resting_until, cx.now) {
            return false;
        }
        self.claim_retries(cx);
        if self.is_dry() && reach != Reach::Queue {
            self.seek(reach, cx);
        }
        !self.is_dry()
    }

    /// Starts a task, if there is one whose input is here. Returns which.
    pub fn start_one(&mut self, cx: &mut Context) -> Option<TaskId> {
        let lease = self.lease.as_mut()?;
        let plan = lease.plan.clone();
        let absent = Indices::from(0..self.job.inputs).without(&self.stock.get(Topic::Inputs).own);
        let waiting = lease.queue.within(&plan.needing(&absent));
        let at_hand = lease.queue.without(&waiting);
        let next =
            at_hand.within(&self.stock.get(Topic::Tried(plan.head().id)).any).first().or(at_hand.first());
        next.inspect(|index| lease.queue.remove(*index));

        // The next input travels while the tasks before it run, but not so early that they may be stolen.
        let ready = lease.queue.len() - waiting.len();
        if let Some((route, _)) = waiting.first().and_then(|index| plan.task(index))
            && ready <= 2 * cx.members.own().profile().workers
        {
            route.inputs().for_each(|input| _ = self.obtain(Topic::Inputs, input, cx));
        }
        let index = next?;
        // A result that feeds many tasks is copied once, or its holders would be asked for each part.
        if let Some(source) = plan.shared_source(index) {
            self.obtain(Topic::Results(plan.head().parent), source, cx);
        }
        let task = TaskId { job: self.id, plan: plan.head().id, index };
        self.load.running.insert((task.plan, index), Running { since: cx.now, aborted: false });
        let last_try = self.last_try(task, cx);
        let (last_try, spare_tries) = (last_try.is_some(), last_try.unwrap_or(0));
        let handover = self.origins.of(task.plan, index);
        let (job, common, node) =
            (self.first_wave(), self.job.common_input(), cx.members.name(cx.members.me));
        cx.actions.push_back(Action::Run(Assignment {
            task,
            job,
            plan,
            common,
            node,
            last_try,
            spare_tries,
            handover,
        }));
        Some(task)
    }

    pub fn end(&mut self, task: TaskId, end: End, cx: &mut Context) {
        let Some(running) = self.load.running.remove(&(task.plan, task.index)) else { return };
        let took = cx.now - running.since;
        self.load.served += took;
        self.dirty = true;
        let is_seal = self.plans.get(&task.plan).is_none_or(|plan| plan.head().tasks == task.index);
        match end {
            End::Finished if is_seal => {}
            End::Finished | End::Reported => {
                self.has_succeeded |= end == End::Finished;
                self.load.longest = self.load.longest.max(Some(took));
                if !self.stock.get(Topic::Results(task.plan)).own.contains(task.index) {
                    self.load.unsaved.entry(task.plan).or_default().insert(task.index);
                }
            }
            End::Failed => self.list(Topic::Tried(task.plan), &Indices::one(task.index), cx),
            End::Dropped if running.aborted => {}
            End::Dropped => self.rest(cx),
        }
    }

    /// Leaves the queue to nodes that may fare better.
    pub fn rest(&mut self, cx: &Context) {
        self.load.resting_until = cx.now + SETBACK;
        self.lease.iter_mut().for_each(|lease| lease.queue = Indices::EMPTY);
        self.dirty = true;
    }

    pub fn abort_useless(&mut self, cx: &mut Context) {
        let wanted = self.is_active() && cx.members.own().profile().stays();
        for (&(plan, index), running) in self.load.running.iter_mut().filter(|(_, it)| !it.aborted) {
            let stage = self.chain.iter().position(|head| head.id == plan).filter(|_| wanted);
            let is_sealed = |stage: usize| index == self.chain[stage].tasks && stage + 1 < self.chain.len();
            if stage.is_none_or(is_sealed) || self.stock.done(plan).contains(index) {
                running.aborted = true;
                cx.actions.push_back(Action::Abort(TaskId { job: self.id, plan, index }));
            }
        }
    }
}
