//! Which tasks this node means to run.
//!
//! A task is done while a live node holds its result, leased while one lists it, and otherwise free.
//! Claims need no agreement: if two overlap, the higher (epoch, node id) keeps what has not started.
//! A node leases tasks of one stage only, the earliest that is open.

use std::sync::Arc;
use std::time::Duration;

use crate::record::Stance;
use crate::schedule::Reach;
use crate::steal::Thief;
use crate::work::{Context, Work};
use crate::{Indices, NodeId, Plan, Time, Topic};

/// How long each node's own share of a new stage is left to it.
const GRACE: Duration = Duration::from_millis(250);

/// Between the turns of two nodes, where there are fewer free tasks than nodes.
const STAGGER: Duration = Duration::from_millis(30);

pub struct Lease {
    pub plan: Arc<Plan>,
    /// The lease is on the seal, since every other task of the plan is done.
    pub sealing: bool,
    /// Leased, and not started.
    pub queue: Indices,
    /// Given to thieves. They stay listed for a while, so that no third node sees them free.
    pub given: Vec<(Time, Indices)>,
    pub thief: Thief,
    pub epoch: u32,
    opened: Time,
    saw_free: Option<Time>,
}

/// This node's place among those that can run a job.
pub struct Rank {
    pub place: u32,
    pub nodes: u32,
    workers_before: u64,
    own_workers: u64,
    all_workers: u64,
}

impl Rank {
    /// This node's positions, if `count` things are shared out by workers.
    fn share(&self, count: u32) -> std::ops::Range<u32> {
        let at = |workers: u64| (u64::from(count) * workers).div_ceil(self.all_workers.max(1)) as u32;
        at(self.workers_before)..at(self.workers_before + self.own_workers)
    }
}

impl Work {
    /// Keeps the lease on the open stage, and free of what is done or another node's.
    pub fn review_lease(&mut self, cx: &mut Context) {
        let can_work = self.is_active() && self.unable.is_none() && cx.members.own().profile().takes_work();
        let stage = self.open_stage().filter(|_| can_work);
        // All are asked for, even if the first is not there yet.
        let ready = stage.filter(|head| {
            self.obtain(Topic::Manifest, 0, cx)
                & (head.id == self.chain[0].id || self.obtain(Topic::Plan(*head), 0, cx))
                & self.job.common_input().is_none_or(|common| self.obtain(Topic::Inputs, common, cx))
        });
        let wanted =
            ready.and_then(|head| Some((self.plans.get(&head.id)?.clone(), self.stock.is_whole(head))));
        self.lease.take_if(|lease| {
            wanted
                .as_ref()
                .is_none_or(|(plan, sealing)| (plan.head(), *sealing) != (lease.plan.head(), lease.sealing))
        });
        if let (None, Some((plan, sealing))) = (&self.lease, wanted) {
            let (queue, given, thief) = Default::default();
            self.lease =
                Some(Lease { plan, sealing, queue, given, thief, epoch: 0, opened: cx.now, saw_free: None });
        }
        if let Some(mut lease) = self.lease.take() {
            lease.given.retain(|(until, _)| !self.is_due(*until, cx.now));
            lease.queue.subtract(self.stock.done(lease.plan.head().id));
            lease.queue.subtract(&lease.plan.needing(&self.lost_inputs()));
            if self.is_discouraged() && !lease.sealing {
                lease.queue = lease.queue.within(&self.stock.get(Topic::Tried(lease.plan.head().id)).any);
            }
            self.lease = Some(lease);
        }
        self.publish_lease(cx);
    }

    /// `node` has published a new stance.
    pub fn yield_to(&mut self, node: NodeId, cx: &Context) {
        self.dirty = true;
        let theirs = cx.members.get(node).and_then(|record| record.stance(self.id));
        if let (Some(lease), Some(theirs)) = (&mut self.lease, theirs)
            && theirs.plan == lease.plan.head().id
        {
            if (theirs.epoch, node) > (lease.epoch, cx.members.me) {
                lease.queue.subtract(&theirs.tasks);
            }
            lease.given.iter_mut().for_each(|(_, tasks)| tasks.subtract(&theirs.tasks));
        }
    }

    /// Looks for tasks, since a worker is free and the queue is empty.
    pub fn seek(&mut self, reach: Reach, cx: &mut Context) {
        let (open, rank) = (self.open_tasks(cx), self.rank(cx));
        let mut free = open.clone();
        self.rivals(cx).for_each(|(_, stance)| free.subtract(&stance.tasks));
        let Some(lease) = &mut self.lease else { return };
        if free.is_empty() {
            lease.saw_free = None;
            return if reach == Reach::Any {
                self.steal(&open, &rank, cx)
            };
        }
        // The order is the same in every stage, so a node tends to meet the inputs that it has.
        let home = if lease.sealing {
            free.slice(rank.share(1))
        } else {
            rank.share(lease.plan.head().tasks).into()
        };
        let home = home.within(&free);
        if !home.is_empty() || reach != Reach::Any {
            return self.claim(&home, cx);
        }
        // Each node starts at a place of its own, so that claims which overlap repeat little.
        let (count, share) = (free.len(), rank.share(free.len()));
        let turn = if share.is_empty() { STAGGER * rank.place.min(30) } else { Duration::ZERO };
        let due = (lease.opened + GRACE).max(*lease.saw_free.get_or_insert(cx.now)) + turn;
        if self.is_due(due, cx.now) {
            let start = share.start.min(count - 1);
            self.claim(&free.slice(start..share.end.max(start + count.div_ceil(2))), cx);
        }
    }

    pub fn claim(&mut self, tasks: &Indices, cx: &mut Context) {
        let highest = self.rivals(cx).map(|(_, stance)| stance.epoch).max().unwrap_or(0);
        let tasks = tasks.within(&self.open_tasks(cx));
        let Some(lease) = self.lease.as_mut().filter(|_| !tasks.is_empty()) else { return };
        lease.queue.add(&tasks);
        lease.epoch = highest.max(lease.epoch).saturating_add(1);
        // Under the new epoch they would be taken back from their thieves.
        lease.given.clear();
        lease.saw_free = None;
        lease.thief.found_work();
        self.publish_lease(cx);
        cx.urgent = true;
    }

    /// The other nodes' leases on the same plan.
    pub fn rivals<'a>(&self, cx: &'a Context) -> impl Iterator<Item = (NodeId, &'a Stance)> + use<'a> {
        let (job, plan) = (self.id, self.lease.as_ref().map(|lease| lease.plan.head().id));
        let stances = cx.members.others().filter_map(move |(node, record)| Some((node, record.stance(job)?)));
        stances.filter(move |(_, stance)| Some(stance.plan) == plan)
    }

    /// The nodes that can run the job, each with its number of workers.
    pub fn able<'a>(&self, cx: &'a Context) -> impl Iterator<Item = (NodeId, u32)> + use<'a> {
        let job = self.id;
        let able = cx.members.live().filter(move |(_, record)| {
            record.profile().takes_work() && record.stance(job).is_none_or(|stance| stance.unable.is_none())
        });
        able.map(|(node, record)| (node, record.profile().workers))
    }

    /// What this node could run, and has not taken already.
    fn open_tasks(&self, cx: &Context) -> Indices {
        let Some(lease) = &self.lease else { return Indices::EMPTY };
        let head = lease.plan.head();
        let mut open =
            Indices::from(0..head.tasks + u32::from(lease.sealing)).without(self.stock.done(head.id));
        open.subtract(&self.taken(lease));
        open.subtract(&lease.plan.needing(&self.lost_inputs()));
        let tried = Topic::Tried(head.id);
        if self.is_discouraged() && !lease.sealing {
            open = open.within(&self.stock.get(tried).any);
        }
        open.without(&self.untried_elsewhere(tried, &self.stock.get(tried).own.within(&open), cx))
    }

    fn taken(&self, lease: &Lease) -> Indices {
        let mut taken = self.load.started(lease.plan.head().id);
        taken.add(&lease.queue);
        lease.given.iter().for_each(|(_, tasks)| taken.add(tasks));
        taken
    }

    fn rank(&self, cx: &Context) -> Rank {
        let own = cx.members.me.rendezvous(self.id.0);
        let own_workers = cx.members.own().profile().workers.into();
        let mut rank = Rank { place: 0, nodes: 0, workers_before: 0, own_workers, all_workers: 0 };
        for (node, workers) in self.able(cx) {
            (rank.nodes, rank.all_workers) = (rank.nodes + 1, rank.all_workers + u64::from(workers));
            if node.rendezvous(self.id.0) < own {
                (rank.place, rank.workers_before) =
                    (rank.place + 1, rank.workers_before + u64::from(workers));
            }
        }
        rank
    }

    /// Tasks that are done may stay listed, so finishing one needs no new stance.
    pub fn publish_lease(&self, cx: &mut Context) {
        let mut stance =
            Stance { unable: self.unable.clone().filter(|_| self.is_active()), ..Stance::default() };
        if let Some(lease) = &self.lease {
            (stance.plan, stance.epoch) = (lease.plan.head().id, lease.epoch);
            stance.tasks = self.taken(lease);
        }
        let none = Stance::default();
        let old = cx.members.own().stance(self.id).unwrap_or(&none);
        let (before, after) = (
            old.tasks.without(self.stock.done(old.plan)),
            stance.tasks.without(self.stock.done(stance.plan)),
        );
        let same =
            before == after && (after.is_empty() || (old.plan, old.epoch) == (stance.plan, stance.epoch));
        if !same || old.unable != stance.unable {
            // Others wait for tasks that are given up, but not for those that they have taken.
            let mut released = if old.plan == stance.plan { before.without(&after) } else { before };
            self.rivals(cx).for_each(|(_, theirs)| released.subtract(&theirs.tasks));
            cx.urgent |= !released.is_empty() || old.unable != stance.unable;
            cx.members.own_mut().set_stance(self.id, stance);
        }
    }
}
