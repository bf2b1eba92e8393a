//! How a node that has run dry gets tasks that others have leased.
//!
//! It asks first, since only the holder knows what has started. It takes without asking from a node
//! that does not answer, and, after a long wait, runs a backup of a task that has started.

use std::collections::BTreeMap;
use std::time::Duration;

use rand::seq::IndexedRandom;

use crate::lease::Rank;
use crate::work::{Context, Work};
use crate::{Indices, Message, NodeId, PlanId, Time, Topic};

const ANSWER_TIME: Duration = Duration::from_millis(1500);

/// By then the thief's own claim has come round, or it never got the tasks.
const HAND_OVER_TIME: Duration = Duration::from_secs(5);

/// The least wait before a backup, and the wait of a node that knows no task's length.
const BACKUP_WAIT: Duration = Duration::from_secs(2);
const BLIND_BACKUP_WAIT: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Thief {
    asked: Option<(NodeId, Time)>,
    /// Nodes that had nothing to give, each with the epoch of its lease at the time.
    refused: BTreeMap<NodeId, u32>,
    idle_since: Option<Time>,
}

impl Thief {
    pub fn is_asking(&self) -> bool {
        self.asked.is_some()
    }

    pub fn found_work(&mut self) {
        self.idle_since = None;
    }
}

impl Work {
    /// All of `open` is leased by others.
    pub fn steal(&mut self, open: &Indices, rank: &Rank, cx: &mut Context) {
        if let Some((_, due)) = self.lease.as_ref().and_then(|lease| lease.thief.asked)
            && !self.is_due(due, cx.now)
        {
            return;
        }
        let held = self.rivals(cx).map(|(node, stance)| (node, stance.epoch, stance.tasks.within(open)));
        let held: Vec<_> = held.filter(|(.., tasks)| !tasks.is_empty()).collect();
        let Some(lease) = &mut self.lease else { return };
        let silent = lease.thief.asked.take().map(|(node, _)| node);
        if let Some((node, _, tasks)) = held.iter().find(|(node, ..)| Some(*node) == silent) {
            return self.take_unasked((*node, true), tasks, &held, cx);
        }

        let inputs = self.stock.get(Topic::Inputs).own.clone();
        let near = lease.plan.needing(&inputs);
        let workers = |node| cx.members.get(node).map_or(0, |record| record.profile().workers);
        let victims = held
            .iter()
            .filter(|(node, epoch, _)| !lease.sealing && lease.thief.refused.get(node) < Some(epoch));
        let weigh = |(node, _, tasks): &(NodeId, u32, Indices)| {
            let spare = tasks.len().saturating_sub(workers(*node));
            (*node, 1 + 16 * u64::from(spare) + 64 * u64::from(spare.min(tasks.within(&near).len())))
        };
        let victims: Vec<_> = victims.map(weigh).collect();
        if let Ok(&(victim, _)) = victims.choose_weighted(&mut cx.rng, |victim| victim.1) {
            let due = cx.now + ANSWER_TIME;
            lease.thief.asked = Some((victim, due));
            let head = lease.plan.head();
            let undone = Indices::from(0..head.tasks).without(self.stock.done(head.id));
            let tried = undone.within(&self.stock.get(Topic::Tried(head.id)).own);
            cx.send(victim, Message::Steal { job: self.id, plan: head.id, inputs, tried });
            self.is_due(due, cx.now);
            return;
        }

        if held.is_empty() {
            return lease.thief.found_work();
        }
        let wait = self.load.longest.map_or(BLIND_BACKUP_WAIT, |longest| BACKUP_WAIT.max(longest * 2));
        let due =
            *lease.thief.idle_since.get_or_insert(cx.now) + wait + wait * rank.place / rank.nodes.max(1);
        if self.is_due(due, cx.now)
            && let Some((node, _, tasks)) = held.choose(&mut cx.rng)
        {
            self.take_unasked((*node, false), tasks, &held, cx);
        }
    }

    /// Claims half of those `tasks` that have no backup yet. Their holder comes with whether it is silent.
    fn take_unasked(
        &mut self,
        from: (NodeId, bool),
        tasks: &Indices,
        held: &[(NodeId, u32, Indices)],
        cx: &mut Context,
    ) {
        let (mut once, mut twice) = (Indices::EMPTY, Indices::EMPTY);
        for (.., listed) in held {
            twice.add(&listed.within(&once));
            once.add(listed);
        }
        let single = tasks.without(&twice);
        let taken = single.last(single.len().div_ceil(2));
        if let Some(lease) = &mut self.lease {
            lease.thief.found_work();
            self.origins.add(lease.plan.head().id, taken.clone(), from, cx);
        }
        self.claim(&taken, cx);
        // If there were none, the wait starts again.
        self.is_due(cx.now + BACKUP_WAIT, cx.now);
    }

    /// Gives the far half of the queue, and of that first what needs one of the thief's `inputs`.
    pub fn give(
        &mut self,
        plan: PlanId,
        (inputs, tried): (&Indices, &Indices),
        free_workers: u32,
        now: Time,
    ) -> (Indices, u32) {
        let Some(lease) = self.lease.as_mut().filter(|lease| lease.plan.head().id == plan) else {
            return (Indices::EMPTY, 0);
        };
        let half = lease.queue.len().div_ceil(2);
        let offered = lease.queue.without(tried);
        let mut tasks = offered.within(&lease.plan.needing(inputs)).last(half);
        if tasks.is_empty() {
            // Or two nodes that both wait for an input would pass its last task to and fro.
            tasks = offered.last(half.min(lease.queue.len().saturating_sub(free_workers)));
        }
        if !tasks.is_empty() {
            lease.queue.subtract(&tasks);
            lease.given.push((now + HAND_OVER_TIME, tasks.clone()));
            self.dirty = true;
        }
        (tasks, lease.epoch)
    }

    /// The victim's lease has this `epoch`, which its record may not show yet.
    pub fn receive(&mut self, victim: NodeId, plan: PlanId, tasks: &Indices, epoch: u32, cx: &mut Context) {
        let shown = self.rivals(cx).find(|(node, _)| *node == victim).map(|(_, stance)| stance.epoch);
        let Some(lease) = self.lease.as_mut().filter(|lease| lease.plan.head().id == plan) else { return };
        lease.thief.asked.take_if(|(node, _)| *node == victim);
        if tasks.is_empty() {
            lease.thief.refused.insert(victim, epoch.max(shown.unwrap_or(0)));
        } else {
            lease.epoch = lease.epoch.max(epoch);
        }
        self.origins.add(plan, tasks.clone(), (victim, false), cx);
        self.claim(tasks, cx);
        self.dirty = true;
    }
}
