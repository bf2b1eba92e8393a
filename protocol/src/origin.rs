//! Remembers which tasks were other nodes' first. It decides nothing: users see it in a job's timeline.

use crate::work::{Context, Work};
use crate::{Indices, NodeId, PlanId, Topic};

/// Of so many handovers, the latest.
const REMEMBERED: usize = 64;

#[derive(Clone, Debug)]
pub struct Handover {
    /// The other node's name.
    pub from: String,
    /// It left, died or fell silent. Otherwise the tasks were stolen from it.
    pub is_loss: bool,
}

#[derive(Default)]
pub struct Origins(Vec<(PlanId, Indices, Handover)>);

impl Origins {
    pub fn add(&mut self, plan: PlanId, tasks: Indices, (node, is_loss): (NodeId, bool), cx: &Context) {
        if !tasks.is_empty() {
            self.0.push((plan, tasks, Handover { from: cx.members.name(node), is_loss }));
            self.0.drain(..self.0.len().saturating_sub(REMEMBERED));
        }
    }

    /// A loss says more than the steals that spread its tasks.
    pub fn of(&self, plan: PlanId, task: u32) -> Option<Handover> {
        let own = self.0.iter().filter(|it| it.0 == plan && it.1.contains(task));
        own.map(|it| &it.2).max_by_key(|handover| handover.is_loss).cloned()
    }
}

impl Work {
    /// What a node that is gone had leased or held is now for the others.
    pub fn note_loss(&mut self, node: NodeId, cx: &Context) {
        let Some(record) = cx.members.last_record(node).filter(|_| self.is_active()) else { return };
        for head in &self.chain {
            let mut tasks = record.listed(self.id, Topic::Results(head.id), &(0..head.tasks).into());
            record.stance(self.id).iter().filter(|it| it.plan == head.id).for_each(|it| tasks.add(&it.tasks));
            self.origins.add(head.id, tasks, (node, true), cx);
        }
    }
}
