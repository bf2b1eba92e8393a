//! What a node that is short of room may drop. Results that nobody has collected are never among it.

use crate::work::{Context, Work};
use crate::{Indices, JobId, NodeId, Peer, PlanId, Topic};

impl Peer {
    /// This node keeps the job's inputs whatever happens, so that others may drop theirs.
    pub fn anchor(&mut self, job: JobId) {
        self.with(job, |work, cx| work.list(Topic::Anchor, &Indices::one(0), cx));
    }

    /// Results and inputs that can be done without. Report what is dropped with [`Peer::handle_lost`].
    pub fn spare(&self) -> Vec<(JobId, Topic, Indices)> {
        let mut spare = Vec::new();
        for work in self.jobs.values() {
            let is_over = !work.is_active()
                && work.collectors == 0
                && self.entry(work.first_wave()).is_some_and(|it| it.collected);
            for (topic, copies) in work.stock.topics() {
                let indices = match topic {
                    Topic::Results(_) if is_over => copies.own.clone(),
                    Topic::Results(plan) => copies.own.within(&work.stock.get(Topic::Taken(plan)).any),
                    Topic::Inputs => work.spare_inputs(&self.cx),
                    _ => continue,
                };
                spare.extend((!indices.is_empty()).then_some((work.id, topic, indices)));
            }
        }
        spare
    }
}

impl Work {
    /// Those that a node holds which would drop them later than this one. So no two drop the last two.
    fn spare_inputs(&self, cx: &Context) -> Indices {
        let (own, mut spare) = (&self.stock.get(Topic::Inputs).own, Indices::EMPTY);
        let rank =
            |node: NodeId| (cx.members.get(node).is_some_and(|it| it.lists(self.id, Topic::Anchor, 0)), node);
        for (node, record) in cx.members.others().filter(|(_, record)| record.profile().stays()) {
            if rank(node) > rank(cx.members.me) && !self.stock.holds(Topic::Anchor) {
                spare.add(&record.listed(self.id, Topic::Inputs, own));
            }
        }
        if let Some(common) = self.job.common_input().filter(|_| self.is_active()) {
            spare.remove(common);
        }
        if let Some(lease) = &self.lease {
            let mut soon =
                self.load.started(lease.plan.head().id).without(&self.load.unsaved(lease.plan.head().id));
            soon.add(&lease.queue.slice(0..2 * cx.members.own().profile().workers + 1));
            let routes = soon.iter().filter_map(|task| lease.plan.task(task));
            routes.flat_map(|(route, _)| route.inputs()).for_each(|input| spare.remove(input));
        }
        spare
    }

    pub fn list_taken(&mut self, plan: PlanId, taken: &Indices, cx: &mut Context) {
        if !taken.without(&self.stock.get(Topic::Taken(plan)).own).is_empty() {
            self.list(Topic::Taken(plan), taken, cx);
            cx.urgent = true;
        }
    }

    pub fn release_taken(&mut self, cx: &mut Context) {
        let taken = self
            .stock
            .topics()
            .filter(|(topic, copies)| matches!(topic, Topic::Taken(_)) && !copies.own.is_empty());
        for (topic, own) in taken.map(|(topic, copies)| (topic, copies.own.clone())).collect::<Vec<_>>() {
            self.unlist(topic, &own, cx);
        }
    }
}
