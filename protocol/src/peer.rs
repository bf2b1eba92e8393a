//! One node's part in the cluster: where events enter and actions leave.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use crate::gossip::Gossip;
use crate::ledger::Ledger;
use crate::members::Members;
use crate::waves::{self, Start};
use crate::work::{Context, Work};
use crate::{
    Action, Activity, End, Entry, Gather, Indices, Job, JobId, Message, NodeId, Plan, PlanId, Presence,
    Profile, Status, TaskId, Time, Topic,
};

/// Results wait so long for others to share their sync, unless the node runs dry. In a large
/// cluster they wait longer, since each flush is news for every node.
const FLUSH_INTERVAL: Duration = Duration::from_millis(250);
const FLUSH_PER_NODE: Duration = Duration::from_millis(25);

/// After any `handle_*` call, and when [`Peer::poll_timeout`] has come, call [`Peer::poll_action`]
/// until it gives no more. Time must not run backwards.
pub struct Peer {
    pub(crate) cx: Context,
    pub(crate) ledger: Ledger,
    pub(crate) gossip: Gossip,
    /// Every job that is not forgotten.
    pub(crate) jobs: BTreeMap<JobId, Work>,
    /// The workers that each running task takes, also of jobs that were forgotten meanwhile.
    running: BTreeMap<TaskId, u32>,
    flush: Option<Time>,
}

impl Peer {
    pub fn new(me: NodeId, profile: Profile) -> Self {
        let (members, rng) = (Members::new(me, profile), Xoshiro256PlusPlus::seed_from_u64(me.0));
        let cx = Context { now: Time::ZERO, members, rng, actions: Default::default(), urgent: false };
        let (ledger, gossip, jobs, running) = Default::default();
        Self { cx, ledger, gossip, jobs, running, flush: None }
    }

    pub fn id(&self) -> NodeId {
        self.cx.members.me
    }

    pub fn profile(&self) -> &Profile {
        self.cx.members.own().profile()
    }

    /// The live nodes, this one among them.
    pub fn members(&self) -> impl Iterator<Item = (NodeId, &Profile)> {
        self.cx.members.live().map(|(node, record)| (node, record.profile()))
    }

    /// One that no other live machine has.
    pub fn name(&self, node: NodeId) -> String {
        self.cx.members.name(node)
    }

    /// Every job ever heard of. A later wave is none, until it is forgotten.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.ledger.entries().filter(|entry| entry.job.as_ref().is_none_or(|job| job.wave == 0))
    }

    pub fn entry(&self, job: JobId) -> Option<&Entry> {
        self.ledger.get(job)
    }

    /// Equal on nodes that agree on the ledger, on who lives, and on what each has said.
    pub fn view(&self) -> (u64, Vec<(NodeId, u64)>) {
        (self.ledger.fingerprint(), self.cx.members.live().map(|(node, it)| (node, it.version)).collect())
    }

    /// The ranges and stances in all records.
    pub fn size(&self) -> usize {
        self.cx.members.size()
    }

    /// How many things would be lost if this node went now, and some other node could still take.
    pub fn last_copies(&self) -> u32 {
        let has_heir = self.cx.members.others().any(|(_, record)| record.profile().takes_copies());
        let own = |work: &Work| work.last_copies() + u32::from(work.load.has_unsaved());
        if has_heir { self.jobs.values().map(own).sum() } else { 0 }
    }

    /// Whether no task runs here, and every result is on disk.
    pub fn is_at_rest(&self) -> bool {
        self.running.is_empty() && !self.jobs.values().any(|work| work.load.has_unsaved())
    }

    /// Where to get these results, this node first.
    pub fn gather(&mut self, job: JobId, plan: PlanId, tasks: Indices) -> Gather {
        let holders =
            self.jobs.get(&job).map(|work| work.holders(Topic::Results(plan), &tasks, &mut self.cx));
        Gather::new(tasks, holders.unwrap_or_default())
    }

    /// The plans that a new seal must differ from.
    pub fn void_plans(&self, job: JobId) -> Vec<PlanId> {
        self.jobs.get(&job).map_or_default(|work| work.stock.void())
    }

    pub fn change_profile(&mut self, change: impl FnOnce(&mut Profile)) {
        let mut profile = self.profile().clone();
        change(&mut profile);
        if profile != *self.profile() {
            if profile.presence == Presence::Gone {
                self.gossip.next_broadcast = Time::ZERO;
            }
            self.cx.members.own_mut().set_profile(profile);
            self.cx.urgent = true;
            self.jobs.values_mut().for_each(|work| work.dirty = true);
        }
    }

    /// A job's entry, as it was read from this node's disk.
    pub fn restore(&mut self, entry: Entry) {
        self.merge(entry);
    }

    /// Report the first plan and the inputs as stored before the next poll.
    pub fn submit(&mut self, id: JobId, job: Job) {
        self.announce(Entry { id, status: Status::Open, collected: false, job: Some(Arc::new(job)) });
    }

    /// Has no effect on a job whose status is as high already.
    pub fn raise(&mut self, id: JobId, status: Status) {
        self.announce(Entry { id, status, collected: false, job: None });
    }

    pub fn mark_collected(&mut self, id: JobId) {
        self.announce(Entry { id, status: Status::Open, collected: true, job: None });
    }

    /// Says why this node sits a job out.
    pub fn set_unable(&mut self, job: JobId, reason: Option<String>) {
        if self.jobs.get(&job).is_some_and(|work| work.unable != reason) {
            self.with(job, |work, _| work.unable = reason);
        }
    }

    /// Says how many of this node's workers a task of the job takes.
    pub fn set_weight(&mut self, job: JobId, workers: u32) {
        self.with(job, |work, _| work.weight = workers.max(1));
    }

    pub fn handle_message(&mut self, now: Time, from: NodeId, message: Message) {
        self.cx.now = now;
        match message {
            Message::Gossip { first, digests, ledger, deltas } => {
                self.apply(from, deltas);
                self.answer_gossip(from, first, &digests, ledger);
            }
            Message::Ledger(known) => {
                let entries = self.ledger.news_for(known);
                if !entries.is_empty() {
                    self.cx.send(from, Message::News { entries, deltas: Vec::new() });
                }
            }
            Message::News { entries, deltas } => {
                entries.into_iter().for_each(|entry| _ = self.merge(entry));
                self.apply(from, deltas);
            }
            Message::Steal { job, plan, inputs, tried } => {
                let free = self.free_workers();
                let given = self.jobs.get_mut(&job).map(|work| work.give(plan, (&inputs, &tried), free, now));
                let (tasks, epoch) = given.unwrap_or_default();
                self.cx.send(from, Message::Give { job, plan, tasks, epoch });
            }
            Message::Give { job, plan, tasks, epoch } => {
                self.with(job, |work, cx| work.receive(from, plan, &tasks, epoch, cx));
            }
            Message::Keep(keep) if self.profile().takes_copies() => {
                self.merge(Entry { id: keep.id, status: Status::Open, collected: false, job: keep.job });
                self.with(keep.id, |work, cx| {
                    work.replicas.credit(from, keep.topic, &keep.indices, now);
                    work.keep(from, keep.topic, &keep.indices, keep.version);
                    cx.send(from, Message::Keeping { job: keep.id, topic: keep.topic });
                });
            }
            Message::Keep(_) => {}
            Message::Keeping { job, topic } => self.with(job, |work, _| work.replicas.answered(from, topic)),
        }
    }

    /// These are on this node's disk, and synced. For a plan or a manifest, use [`Peer::handle_plan`].
    pub fn handle_stored(&mut self, job: JobId, topic: Topic, indices: &Indices) {
        self.with(job, |work, cx| {
            cx.urgent |= match topic {
                Topic::Results(plan) => work.load.saved(plan, indices) && work.is_dry(),
                // Others may fetch it from here now, and spare the submitter's link.
                Topic::Inputs => work.is_active(),
                _ => false,
            };
            work.list(topic, indices, cx);
        });
    }

    /// This plan is on this node's disk, and synced. The first plan stands for the job's manifest.
    pub fn handle_plan(&mut self, job: JobId, plan: Arc<Plan>) {
        self.with(job, |work, cx| {
            let topic = if plan.stage == 0 { Topic::Manifest } else { Topic::Plan(plan.head()) };
            cx.urgent |= !work.stock.is_listed(topic);
            work.plans.insert(plan.head().id, plan);
            work.list(topic, &Indices::one(0), cx);
        });
    }

    /// These turned out to be damaged or gone.
    pub fn handle_lost(&mut self, job: JobId, topic: Topic, indices: &Indices) {
        self.with(job, |work, cx| {
            if let Topic::Results(plan) = topic {
                work.load.saved(plan, indices);
                work.unlist(Topic::Failed(plan), indices, cx);
            }
            work.unlist(topic, indices, cx);
            cx.urgent = true;
        });
    }

    /// A transfer has ended, well or not.
    pub fn handle_fetched(&mut self, now: Time, job: JobId, topic: Topic, indices: &Indices) {
        self.cx.now = now;
        self.with(job, |work, cx| work.fetched(topic, indices, cx));
    }

    /// A result that `plan` names can be had no more, so the stage before it is to be sealed anew.
    pub fn handle_void(&mut self, job: JobId, plan: PlanId) {
        self.with(job, |work, cx| work.list(Topic::Void(plan), &Indices::one(0), cx));
        self.cx.urgent = true;
    }

    pub fn handle_end(&mut self, now: Time, task: TaskId, end: End) {
        self.cx.now = now;
        self.running.remove(&task);
        self.with(task.job, |work, cx| work.end(task, end, cx));
        if matches!(end, End::Finished | End::Reported) {
            self.flush.get_or_insert(now + FLUSH_INTERVAL.max(FLUSH_PER_NODE * self.cx.members.count()));
        }
    }

    pub fn poll_timeout(&self) -> Time {
        let broadcast = self.cx.urgent.then_some(self.gossip.next_broadcast);
        let wakes = self.jobs.values().filter_map(|work| work.wake).chain(self.flush).chain(broadcast);
        wakes.fold(self.gossip.next_round, Time::min)
    }

    pub fn poll_action(&mut self, now: Time) -> Option<Action> {
        if self.cx.actions.is_empty() {
            self.cx.now = now;
            self.gossip();
            self.advance();
            self.broadcast();
        }
        self.cx.actions.pop_front()
    }

    fn advance(&mut self) {
        let now = self.cx.now;
        let (mut changed, mut is_behind) = (false, false);
        let (mut finished, mut hopeless) = (Vec::new(), Vec::new());
        for work in self.jobs.values_mut() {
            is_behind &= work.job.wave > 0;
            work.dirty |= std::mem::replace(&mut work.replicas.is_behind, is_behind) != is_behind;
            if work.dirty || work.wake.is_some_and(|wake| wake <= now) {
                changed = true;
                work.advance(&mut self.cx);
                if work.status == Status::Open && work.open_stage().is_none() {
                    finished.push(work.first_wave());
                } else if work.status == Status::Open && work.is_hopeless(&self.cx) {
                    hopeless.push(work.first_wave());
                }
            }
            is_behind |= work.replicas.has_sole_inputs;
        }
        finished.dedup();
        for id in finished {
            self.ending(id).into_iter().for_each(|status| self.raise_quietly(id, status));
        }
        hopeless.into_iter().for_each(|id| self.raise(id, Status::Failed));
        if changed {
            self.start_tasks();
        }
        let is_awaited = |work: &Work| work.load.has_unsaved() && work.is_dry();
        if self.flush.take_if(|due| *due <= now || self.jobs.values().any(is_awaited)).is_some() {
            self.cx.actions.push_back(Action::Flush);
        }
        let has_lease = self.jobs.values().any(|work| work.lease.is_some());
        let is_working =
            !self.running.is_empty() || (has_lease && self.profile().activity == Activity::Working);
        let activity = if is_working { Activity::Working } else { Activity::Idle };
        if activity != self.profile().activity {
            let profile = Profile { activity, ..self.profile().clone() };
            self.cx.members.own_mut().set_profile(profile);
        }
    }

    fn free_workers(&self) -> u32 {
        self.profile().workers.saturating_sub(self.running.values().sum())
    }

    /// Free workers go to the job that has had the least time, and wait for more if it needs more.
    fn start_tasks(&mut self) {
        let (mut free, cx) = (self.free_workers(), &mut self.cx);
        let mut works: Vec<_> = self.jobs.values_mut().filter(|work| work.is_active()).collect();
        let mut jobs: Vec<_> = works.chunk_by_mut(|a, b| a.first_wave() == b.first_wave()).collect();
        'next: while free > 0 {
            jobs.sort_by_cached_key(|works| {
                let running: u32 = works.iter().map(|work| work.load.running()).sum();
                (waves::served(works.iter().map(|work| &**work), cx.now), running)
            });
            for works in &mut jobs {
                match waves::start_one(works, free, cx) {
                    Start::Task(task, weight) => {
                        self.running.insert(task, weight);
                        free -= weight;
                        continue 'next;
                    }
                    Start::TooHeavy => return,
                    Start::Nothing => {}
                }
            }
            return;
        }
    }

    /// Every node sees for itself that a job is done, so none needs to be told.
    fn raise_quietly(&mut self, id: JobId, status: Status) {
        self.merge(Entry { id, status, collected: false, job: None });
    }

    fn announce(&mut self, entry: Entry) {
        if let Some(entry) = self.merge(entry) {
            self.gossip.entries.push(entry);
            self.cx.urgent = true;
        }
    }

    fn merge(&mut self, entry: Entry) -> Option<Entry> {
        let entry = self.ledger.merge(entry)?;
        match &entry.job {
            Some(job) if !self.jobs.contains_key(&entry.id) => {
                let mut work = Work::new(entry.id, job.clone(), entry.status, &self.cx.members);
                // A new job starts level with the others, or it would shut them out until it caught up.
                let rivals = self.jobs.values().filter(|rival| rival.lease.is_some() && job.wave == 0);
                let served = rivals.map(|rival| waves::served(self.works(rival.first_wave()), self.cx.now));
                work.load.served = served.min().unwrap_or_default();
                self.jobs.insert(entry.id, work);
            }
            Some(_) => {}
            None => {
                if let Some(mut work) = self.jobs.remove(&entry.id) {
                    work.status = Status::Forgotten;
                    work.abort_useless(&mut self.cx);
                }
                self.cx.members.forget(entry.id);
            }
        }
        self.cx.actions.push_back(Action::Save(entry.clone()));

        let first = self.first_wave(entry.id);
        let status = self.entry(first).map_or(Status::Open, |first| first.status);
        let mut forgotten = Vec::new();
        for work in self.jobs.range_mut(first..).map(|it| it.1).filter(|work| work.first_wave() == first) {
            (work.status, work.dirty) = (status, true);
            forgotten.extend((status == Status::Forgotten).then_some(work.id));
        }
        forgotten.into_iter().for_each(|wave| self.raise_quietly(wave, status));
        Some(entry)
    }

    /// Changes a job. If it is forgotten, a worker may have come free for the others.
    pub(crate) fn with(&mut self, job: JobId, change: impl FnOnce(&mut Work, &mut Context)) {
        match self.jobs.get_mut(&job) {
            Some(work) => {
                change(work, &mut self.cx);
                work.dirty = true;
            }
            None => self.jobs.values_mut().for_each(|work| work.dirty |= work.lease.is_some()),
        }
    }
}
