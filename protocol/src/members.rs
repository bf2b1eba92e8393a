//! Every node's latest record, and which nodes live.
//!
//! A node lives while its heartbeat is seen to rise. Only the local clock is read. Being wrong costs
//! repeated work and nothing else: a node that was taken for dead comes back with all it holds, and
//! is given more time from then on.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::ids::hash;
use crate::record::{Change, Delta, Record};
use crate::{JobId, NodeId, Presence, Profile, Time, encode};

/// So long a dead node's record is kept. It must outlast the last rumour that the node lives.
const REMEMBER: Duration = Duration::from_secs(300);

/// Each wrong suspicion doubles a node's time, up to so often.
const MAX_STRIKES: u32 = 3;

/// Heartbeats that a killed node may have left on their way.
const BEATS_IN_FLIGHT: u64 = 8;

/// The ranges and stances in one message, past which other records wait for the next.
const DELTA_BUDGET: usize = 20_000;

/// A node, its record's version and its heartbeat.
pub type Digests = Vec<(NodeId, u64, u64)>;

#[derive(Default)]
struct Member {
    record: Record,
    heartbeat: u64,
    heard: Time,
    live: bool,
    strikes: u32,
}

/// A node whose record came to count, or ceased to, or counts otherwise.
pub struct Turn(pub NodeId);

pub struct Members {
    pub me: NodeId,
    all: BTreeMap<NodeId, Member>,
    live: usize,
    pub turns: Vec<Turn>,
}

impl Members {
    pub fn new(me: NodeId, profile: Profile) -> Self {
        let mut member = Member { live: true, ..Member::default() };
        member.record.set_profile(profile);
        Self { me, all: BTreeMap::from([(me, member)]), live: 1, turns: Vec::new() }
    }

    pub fn own(&self) -> &Record {
        &self.all[&self.me].record
    }

    pub fn own_mut(&mut self) -> &mut Record {
        &mut self.all.entry(self.me).or_default().record
    }

    /// The record of a live node.
    pub fn get(&self, node: NodeId) -> Option<&Record> {
        self.all.get(&node).filter(|member| member.live).map(|member| &member.record)
    }

    pub fn version_of(&self, node: NodeId) -> u64 {
        self.all.get(&node).map_or(0, |member| member.record.version)
    }

    /// Also of a node that is gone.
    pub fn last_record(&self, node: NodeId) -> Option<&Record> {
        self.all.get(&node).map(|member| &member.record)
    }

    /// A node's name for users. If another machine has the same, it ends in a mark of the node's addresses.
    pub fn name(&self, node: NodeId) -> String {
        let Some(own) = self.last_record(node).map(Record::profile) else { return String::new() };
        // A node that has just started again may not know all its addresses yet.
        let has_more = |a: &Profile, b: &Profile| a.addresses.iter().any(|it| !b.addresses.contains(it));
        let is_twin =
            |other: &Profile| other.name == own.name && has_more(own, other) && has_more(other, own);
        match self.live().any(|(_, record)| is_twin(record.profile())) {
            true => format!("{}-{:04x}", own.name, hash(&encode(&own.addresses)) as u16),
            false => own.name.clone(),
        }
    }

    /// Whether `node`, dead or alive, may have listed anything for `job`.
    pub fn has_listed(&self, node: NodeId, job: JobId) -> bool {
        self.all.get(&node).is_none_or(|member| member.record.pages(job).next().is_some())
    }

    /// This node is among them.
    pub fn live(&self) -> impl Iterator<Item = (NodeId, &Record)> {
        self.all.iter().filter(|(_, member)| member.live).map(|(node, member)| (*node, &member.record))
    }

    pub fn others(&self) -> impl Iterator<Item = (NodeId, &Record)> {
        self.live().filter(|(node, _)| *node != self.me)
    }

    pub fn count(&self) -> u32 {
        self.live as u32
    }

    pub fn size(&self) -> usize {
        self.all.values().map(|member| 1 + member.record.size()).sum()
    }

    pub fn digests(&self) -> Digests {
        let live = self.all.iter().filter(|(_, member)| member.live);
        live.map(|(node, member)| (*node, member.record.version, member.heartbeat)).collect()
    }

    /// What a node that has `theirs` lacks.
    pub fn deltas(&self, theirs: &Digests, now: Time) -> Vec<Delta> {
        let versions: BTreeMap<_, _> = theirs.iter().map(|&(node, version, _)| (node, version)).collect();
        let mut budget = DELTA_BUDGET;
        let mut deltas = Vec::new();
        for (node, member) in &self.all {
            let since = versions.get(node).copied().unwrap_or(0);
            // Of a node that has left, only those who still count on it are told.
            let has_left = since > 0 && member.record.profile().presence == Presence::Gone;
            if (member.live || has_left) && member.record.version > since && (budget > 0 || *node == self.me)
            {
                let delta = self.delta(*node, since, now);
                let pages = delta.pages.iter().map(|(_, (_, page))| 1 + page.range_count());
                budget = budget.saturating_sub(delta.stances.len() + pages.sum::<usize>());
                deltas.push(delta);
            }
        }
        deltas
    }

    pub fn delta(&self, node: NodeId, since: u64, now: Time) -> Delta {
        let member = &self.all[&node];
        let silence = if node == self.me { 0 } else { now.saturating_sub(member.heard).as_millis() as u64 };
        Delta {
            pulse: (since == 0).then_some((member.heartbeat, silence)),
            ..member.record.delta(node, since)
        }
    }

    /// Returns the changes, if the node's record counted before and still does.
    pub fn apply(&mut self, delta: Delta, forgotten: impl Fn(JobId) -> bool, now: Time) -> Vec<Change> {
        let (node, pulse) = (delta.node, delta.pulse);
        let is_new = !self.all.contains_key(&node);
        if node == self.me || (is_new && (pulse.is_none() || delta.profile.is_none())) {
            return Vec::new();
        }
        let member = self.all.entry(node).or_default();
        let counted = |it: &Profile| (it.durable, it.is_full, it.presence, it.addresses.clone());
        let before = delta.profile.is_some().then(|| counted(member.record.profile()));
        let changes = member.record.apply(delta, forgotten);
        let was_live = member.live;
        if member.record.profile().presence == Presence::Gone {
            self.set_live(node, false);
            return Vec::new();
        }
        if was_live && before.is_some_and(|before| before != counted(member.record.profile())) {
            self.turns.push(Turn(node));
        }
        if let Some((heartbeat, silence)) = pulse {
            // The silence is handed on, or a dead node would live on among ever new arrivals.
            let heard = now.saturating_sub(Duration::from_millis(silence));
            if is_new {
                (member.heartbeat, member.heard) = (heartbeat, heard);
                self.set_live(node, true);
            } else {
                self.hear(node, heartbeat, heard);
            }
        }
        if was_live { changes } else { Vec::new() }
    }

    pub fn hear(&mut self, node: NodeId, heartbeat: u64, now: Time) {
        let Some(member) = self.all.get_mut(&node).filter(|_| node != self.me) else { return };
        if heartbeat > member.heartbeat && member.record.profile().presence != Presence::Gone {
            (member.heartbeat, member.heard) = (heartbeat, now.max(member.heard));
            member.strikes = (member.strikes + u32::from(!member.live)).min(MAX_STRIKES);
            self.set_live(node, true);
        }
    }

    /// Its port is closed. That is not believed of a node that came back before, as one behind a
    /// firewall does.
    pub fn refuse(&mut self, node: NodeId) {
        if let Some(member) =
            self.all.get_mut(&node).filter(|it| it.live && it.strikes == 0 && node != self.me)
        {
            member.heartbeat = member.heartbeat.saturating_add(BEATS_IN_FLIGHT);
            self.set_live(node, false);
        }
    }

    /// Beats once, and gives up on nodes not heard of for `patience`. This node itself did not run
    /// for the last `absence`, which counts against nobody.
    pub fn beat(&mut self, now: Time, absence: Duration, patience: Duration) {
        let mut silent = Vec::new();
        for (node, member) in &mut self.all {
            member.heard = (member.heard + absence).min(now);
            if *node == self.me {
                (member.heartbeat, member.heard) = (member.heartbeat + 1, now);
            } else if member.live && now - member.heard > patience * (1 << member.strikes) {
                silent.push(*node);
            }
        }
        silent.into_iter().for_each(|node| self.set_live(node, false));
        self.all.retain(|_, member| member.live || now - member.heard < REMEMBER);
    }

    pub fn forget(&mut self, job: JobId) {
        self.all.values_mut().for_each(|member| member.record.forget(job));
    }

    fn set_live(&mut self, node: NodeId, live: bool) {
        if let Some(member) = self.all.get_mut(&node).filter(|member| member.live != live) {
            member.live = live;
            self.live = if live { self.live + 1 } else { self.live - 1 };
            self.turns.push(Turn(node));
        }
    }
}
