//! This node's view of one job or wave, and its part in it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rand::rngs::Xoshiro256PlusPlus;

use crate::fetches::Fetches;
use crate::lease::Lease;
use crate::members::Members;
use crate::origin::Origins;
use crate::replicas::Replicas;
use crate::schedule::Load;
use crate::stock::Stock;
use crate::{Action, Head, Indices, Job, JobId, Message, NodeId, Plan, PlanId, Status, Time, Topic};

/// What all jobs of a node share.
pub struct Context {
    pub now: Time,
    pub members: Members,
    pub rng: Xoshiro256PlusPlus,
    pub actions: std::collections::VecDeque<Action>,
    /// The node's record has changed in a way that others may be waiting for.
    pub urgent: bool,
}

impl Context {
    pub fn send(&mut self, node: NodeId, message: Message) {
        self.actions.push_back(Action::Send(node, message));
    }
}

pub struct Work {
    pub id: JobId,
    pub job: Arc<Job>,
    /// That of its first wave.
    pub status: Status,
    pub stock: Stock,
    /// The plans that count, from the first stage on. It is never empty.
    pub chain: Vec<Head>,
    /// The plans that this node holds. The first comes with the manifest.
    pub plans: BTreeMap<PlanId, Arc<Plan>>,
    /// Present while the job has a stage that this node could work on.
    pub lease: Option<Lease>,
    pub load: Load,
    pub fetches: Fetches,
    pub replicas: Replicas,
    pub origins: Origins,
    /// The cursors on this node, and those of them that wait for the whole.
    pub collectors: u32,
    pub wanted: u32,
    pub unable: Option<String>,
    /// How many of this node's workers one task takes.
    pub weight: u32,
    /// Some task is known to have had no failure.
    pub has_succeeded: bool,
    /// Something has changed since the rules were last applied.
    pub dirty: bool,
    /// When to apply them again, even if nothing changes.
    pub wake: Option<Time>,
}

impl Work {
    pub fn new(id: JobId, job: Arc<Job>, status: Status, members: &Members) -> Self {
        let root = Head { id: PlanId::default(), parent: PlanId::default(), tasks: job.tasks };
        let stock = Stock::of(id, members);
        Self {
            id,
            status,
            chain: stock.chain(root, job.stages),
            stock,
            job,
            plans: BTreeMap::new(),
            lease: None,
            load: Load::default(),
            fetches: Fetches::default(),
            replicas: Replicas::default(),
            origins: Origins::default(),
            collectors: 0,
            wanted: 0,
            unable: None,
            weight: 1,
            has_succeeded: false,
            dirty: true,
            wake: None,
        }
    }

    /// Applies every rule but the starting of tasks, which weighs jobs against each other.
    pub fn advance(&mut self, cx: &mut Context) {
        (self.dirty, self.wake) = (false, None);
        self.chain = self.stock.chain(self.chain[0], self.job.stages);
        self.note_success();
        self.review_lease(cx);
        self.abort_useless(cx);
        if self.collectors > 0 {
            self.obtain(Topic::Manifest, 0, cx);
            for stage in 1..self.chain.len() {
                self.obtain(Topic::Plan(self.chain[stage]), 0, cx);
            }
        }
        self.fetch_kept(cx);
        self.replicate(cx);
    }

    /// Whether `time` has come. If not, the rules will be applied again when it has.
    pub fn is_due(&mut self, time: Time, now: Time) -> bool {
        if time > now {
            self.wake = Some(self.wake.map_or(time, |wake| wake.min(time)));
        }
        time <= now
    }

    /// The earliest stage with a task to do, be it only the seal.
    pub fn open_stage(&self) -> Option<Head> {
        let unsealed = self.chain.last().filter(|_| self.chain.len() < self.job.stages as usize);
        self.chain.iter().find(|head| !self.stock.is_whole(**head)).or(unsealed).copied()
    }

    /// A finished job makes up for lost results only while someone collects it.
    pub fn is_active(&self) -> bool {
        match self.status {
            Status::Open => true,
            Status::Done { .. } => self.stock.is_listed(Topic::Wanted),
            _ => false,
        }
    }

    /// The inputs that no live node holds.
    pub fn lost_inputs(&self) -> Indices {
        Indices::from(0..self.job.inputs).without(&self.stock.get(Topic::Inputs).any)
    }

    pub fn list(&mut self, topic: Topic, indices: &Indices, cx: &mut Context) {
        let new = indices.without(&self.stock.get(topic).own);
        if !new.is_empty() {
            cx.members.own_mut().list(self.id, topic, &new);
            self.stock.add(&cx.members, cx.members.me, topic, &new);
        }
        self.dirty = true;
    }

    pub fn unlist(&mut self, topic: Topic, indices: &Indices, cx: &mut Context) {
        cx.members.own_mut().unlist(self.id, topic, indices);
        self.recount(&cx.members);
    }

    pub fn recount(&mut self, members: &Members) {
        self.stock = Stock::of(self.id, members);
        self.dirty = true;
    }
}
