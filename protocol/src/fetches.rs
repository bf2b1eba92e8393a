//! Brings to this node what it needs, and what others have asked it to keep.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;

use crate::schedule::SETBACK;
use crate::work::{Context, Work};
use crate::{Action, Indices, Message, NodeId, Time, Topic, Transfer};

/// So many inputs of a job may be on their way before one that is only to be kept waits.
const KEPT_INPUTS_AT_ONCE: u32 = 2;

#[derive(Default)]
pub struct Fetches {
    active: BTreeMap<Topic, Indices>,
    /// What each node has asked for, and the version of this node's record that it had.
    asked: BTreeMap<(Topic, NodeId), (Indices, u64)>,
    retry: BTreeMap<Topic, Time>,
}

impl Work {
    /// Whether the thing is here. If not, it is sent for.
    pub fn obtain(&mut self, topic: Topic, index: u32, cx: &mut Context) -> bool {
        let is_here = self.stock.get(topic).own.contains(index);
        if !is_here {
            self.fetch(topic, &Indices::one(index).within(&self.stock.get(topic).any), None, cx);
        }
        is_here
    }

    pub fn keep(&mut self, asker: NodeId, topic: Topic, indices: &Indices, version: u64) {
        let asked = self.fetches.asked.entry((topic, asker)).or_default();
        asked.0.add(indices);
        asked.1 = version;
        self.dirty = true;
    }

    pub fn fetch_kept(&mut self, cx: &mut Context) {
        for ((topic, asker), (asked, version)) in std::mem::take(&mut self.fetches.asked) {
            let mut rest = asked.without(&self.stock.get(topic).own);
            if rest != asked {
                // The asker need not wait for gossip to learn that its copy is made.
                let deltas = vec![cx.members.delta(cx.members.me, version, cx.now)];
                cx.send(asker, Message::News { entries: Vec::new(), deltas });
            }
            if rest.is_empty() {
                continue;
            }
            self.fetches.asked.insert((topic, asker), (rest.clone(), version));
            if topic == Topic::Inputs {
                let active = self.fetches.active.entry(topic).or_default();
                rest = rest.without(active).slice(0..KEPT_INPUTS_AT_ONCE.saturating_sub(active.len()));
                rest.iter().for_each(|input| self.fetch(topic, &Indices::one(input), Some(asker), cx));
            } else {
                self.fetch(topic, &rest, Some(asker), cx);
            }
        }
    }

    /// An `asker` holds them, even if its record does not say so yet.
    fn fetch(&mut self, topic: Topic, indices: &Indices, asker: Option<NodeId>, cx: &mut Context) {
        if self.fetches.retry.get(&topic).copied().is_some_and(|time| !self.is_due(time, cx.now)) {
            return;
        }
        let active = self.fetches.active.entry(topic).or_default();
        let indices = indices.without(active);
        if !indices.is_empty() {
            active.add(&indices);
            // Results are new when they are asked for, so no other node is worth looking up.
            let is_sole = asker.is_some() && matches!(topic, Topic::Results(_));
            let mut holders = if is_sole { Vec::new() } else { self.holders(topic, &indices, cx) };
            holders.retain(|holder| Some(holder.0) != asker);
            holders.extend(asker.map(|asker| (asker, indices.clone())));
            cx.actions.push_back(Action::Fetch(Transfer {
                job: self.id,
                topic,
                indices,
                holders,
                is_asked: asker.is_some(),
            }));
        }
    }

    pub fn fetched(&mut self, topic: Topic, indices: &Indices, cx: &Context) {
        self.fetches.active.entry(topic).or_default().subtract(indices);
        self.dirty = true;
        let failed = indices.without(&self.stock.get(topic).own);
        if failed.is_empty() {
            return;
        }
        // Those who still want it kept will ask again.
        self.fetches.asked.retain(|key, _| key.0 != topic);
        self.fetches.retry.insert(topic, cx.now + SETBACK);
        if let Some(lease) = self.lease.as_mut().filter(|_| topic == Topic::Inputs)
            && !lease.queue.within(&lease.plan.needing(&failed)).is_empty()
        {
            self.rest(cx);
        }
    }

    /// Who lists which of `wanted`: this node first, and the others in random order.
    pub fn holders(&self, topic: Topic, wanted: &Indices, cx: &mut Context) -> Vec<(NodeId, Indices)> {
        let listed = cx.members.live().map(|(node, record)| (node, record.listed(self.id, topic, wanted)));
        let mut holders: Vec<_> = listed.filter(|(_, held)| !held.is_empty()).collect();
        holders.shuffle(&mut cx.rng);
        holders.sort_by_key(|(node, _)| *node != cx.members.me);
        holders
    }
}
