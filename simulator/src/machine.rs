//! A machine: a disk that outlasts its node, and the node while it runs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use gleaner_protocol::{Entry, Indices, JobId, NodeId, Peer, Plan, PlanId, Profile, TaskId, Time, Topic};

use crate::collector::Collector;
use crate::scenario::Machines;
use crate::workload::Outcome;
use crate::world::Event;

/// A thing on a disk, or on its way there.
#[derive(Clone, Debug)]
pub enum Item {
    /// An input, or the mark of a job's anchor.
    Plain(JobId, Topic, u32),
    /// The first stands for the manifest.
    Plan(JobId, Arc<Plan>),
    Result(TaskId, Outcome),
}

#[derive(Clone, Default)]
pub struct Disk {
    pub entries: BTreeMap<JobId, Entry>,
    pub plain: BTreeSet<(JobId, Topic, u32)>,
    pub plans: BTreeMap<(JobId, PlanId), Arc<Plan>>,
    pub results: BTreeMap<TaskId, Outcome>,
}

impl Disk {
    pub fn forget(&mut self, job: JobId) {
        self.plain.retain(|key| key.0 != job);
        self.plans.retain(|key, _| key.0 != job);
        self.results.retain(|task, _| task.job != job);
    }

    fn take_items(&mut self) -> Vec<Item> {
        let plain =
            std::mem::take(&mut self.plain).into_iter().map(|(job, topic, at)| Item::Plain(job, topic, at));
        let plans = std::mem::take(&mut self.plans).into_iter().map(|((job, _), plan)| Item::Plan(job, plan));
        let results = std::mem::take(&mut self.results).into_iter().map(|(task, it)| Item::Result(task, it));
        plain.chain(plans).chain(results).collect()
    }
}

pub struct Process {
    pub peer: Peer,
    pub started: Duration,
    /// Each running task, with the number of its run and when that began.
    pub running: BTreeMap<TaskId, (u64, Duration)>,
    pub unsaved: Vec<Item>,
    pub collectors: Vec<Collector>,
    /// What has come for it while it is frozen.
    pub frozen: Option<Vec<Event>>,
    pub wake: Option<Duration>,
}

pub struct Machine {
    pub kind: Machines,
    pub disk: Disk,
    pub process: Option<Process>,
    /// Its link is busy sending inputs until then.
    pub link_free: Duration,
    /// For each input that it has served, the machine that asked last, and when that will have it all.
    pub askers: BTreeMap<(JobId, u32), (usize, Duration)>,
    pub bytes_sent: u64,
}

impl Machine {
    pub fn start(&mut self, id: NodeId, name: String, now: Duration) {
        let profile =
            Profile { name, workers: self.kind.workers, durable: self.kind.durable, ..Profile::default() };
        let mut peer = Peer::new(id, profile);
        self.disk.entries.values().for_each(|entry| peer.restore(entry.clone()));
        let (running, unsaved, collectors) = Default::default();
        self.process =
            Some(Process { peer, started: now, running, unsaved, collectors, frozen: None, wake: None });
        let items = self.disk.take_items();
        self.store(items);
    }

    /// Puts `items` on the disk, and then tells the node.
    pub fn store(&mut self, items: Vec<Item>) {
        let Some(Process { peer, .. }) = &mut self.process else { return };
        let mut stored = BTreeMap::<_, Indices>::new();
        for item in items {
            let (Item::Plain(job, ..) | Item::Plan(job, _) | Item::Result(TaskId { job, .. }, _)) = item;
            if peer.entry(job).is_none_or(|entry| entry.job.is_none()) {
                continue;
            }
            match item {
                Item::Plain(job, topic, index) => {
                    self.disk.plain.insert((job, topic, index));
                    stored.entry((job, topic)).or_default().insert(index);
                }
                Item::Plan(job, plan) => {
                    self.disk.plans.insert((job, plan.head().id), plan.clone());
                    peer.handle_plan(job, plan);
                }
                Item::Result(task, outcome) => {
                    if self.disk.results.entry(task).or_insert(outcome).failed {
                        stored.entry((job, Topic::Failed(task.plan))).or_default().insert(task.index);
                    }
                    stored.entry((job, Topic::Results(task.plan))).or_default().insert(task.index);
                }
            }
        }
        stored.iter().for_each(|(&(job, topic), indices)| peer.handle_stored(job, topic, indices));
    }

    /// What its node's clock shows.
    pub fn clock(&self, now: Duration) -> Time {
        let started = self.process.as_ref().map_or(now, |process| process.started);
        (now - started).mul_f64(self.kind.clock_rate)
    }

    pub fn id(&self) -> Option<NodeId> {
        self.process.as_ref().map(|process| process.peer.id())
    }

    pub fn is_awake(&self) -> bool {
        self.process.as_ref().is_some_and(|process| process.frozen.is_none())
    }
}
