//! What the live nodes list for one job, summed up, and the chain of plans that follows from it.
//!
//! This is a cache of their records: it grows with them, and is made anew when anything is lost.

use std::collections::BTreeMap;

use crate::members::Members;
use crate::{Head, Indices, JobId, NodeId, PlanId, Topic};

/// Who lists the indices of one topic.
#[derive(Default)]
pub struct Copies {
    pub own: Indices,
    /// Any live node, this one included.
    pub any: Indices,
    /// One, two, and a durable one of the other nodes that stay.
    pub once: Indices,
    pub twice: Indices,
    pub durable: Indices,
}

static NONE: Copies = Copies {
    own: Indices::EMPTY,
    any: Indices::EMPTY,
    once: Indices::EMPTY,
    twice: Indices::EMPTY,
    durable: Indices::EMPTY,
};

#[derive(Default)]
pub struct Stock(BTreeMap<Topic, Copies>);

impl Stock {
    pub fn of(job: JobId, members: &Members) -> Self {
        let mut stock = Self::default();
        for (node, record) in members.live() {
            record.pages(job).for_each(|(topic, indices)| stock.add(members, node, topic, indices));
        }
        stock
    }

    /// `node` must not have listed any of them before.
    pub fn add(&mut self, members: &Members, node: NodeId, topic: Topic, indices: &Indices) {
        let Some(profile) = members.get(node).map(|record| record.profile()) else { return };
        if let Topic::Taken(plan) = topic {
            self.0.entry(Topic::Results(plan)).or_default().any.add(indices);
        }
        let copies = self.0.entry(topic).or_default();
        copies.any.add(indices);
        if node == members.me {
            copies.own.add(indices);
        } else if profile.stays() {
            copies.twice.add(&indices.within(&copies.once));
            copies.once.add(indices);
            if profile.durable {
                copies.durable.add(indices);
            }
        }
    }

    pub fn get(&self, topic: Topic) -> &Copies {
        self.0.get(&topic).unwrap_or(&NONE)
    }

    pub fn topics(&self) -> impl Iterator<Item = (Topic, &Copies)> {
        self.0.iter().map(|(topic, copies)| (*topic, copies)).filter(|(_, copies)| !copies.any.is_empty())
    }

    pub fn is_listed(&self, topic: Topic) -> bool {
        !self.get(topic).any.is_empty()
    }

    pub fn holds(&self, topic: Topic) -> bool {
        !self.get(topic).own.is_empty()
    }

    pub fn done(&self, plan: PlanId) -> &Indices {
        &self.get(Topic::Results(plan)).any
    }

    pub fn is_whole(&self, head: Head) -> bool {
        head.tasks == 0 || self.done(head.id).run_at(0).is_some_and(|run| run.end >= head.tasks)
    }

    pub fn void(&self) -> Vec<PlanId> {
        self.topics()
            .filter_map(|(topic, _)| if let Topic::Void(id) = topic { Some(id) } else { None })
            .collect()
    }

    /// From `root` on, each plan's lowest child that a live node holds and none calls void.
    pub fn chain(&self, root: Head, stages: u32) -> Vec<Head> {
        let child = |parent: &Head| {
            self.topics().find_map(|(topic, _)| match topic {
                Topic::Plan(head) if head.parent == parent.id && !self.is_listed(Topic::Void(head.id)) => {
                    Some(head)
                }
                _ => None,
            })
        };
        std::iter::successors(Some(root), child).take(stages.max(1) as usize).collect()
    }
}
