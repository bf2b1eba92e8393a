//! Spreads records and the ledger.
//!
//! In each round a node swaps digests with one other, and each sends what the other lacks. That
//! alone makes all views converge. What others may be waiting for is also broadcast at once.

use std::time::Duration;

use rand::RngExt;
use rand::seq::IteratorRandom;

use crate::members::{Digests, Turn};
use crate::record::{Change, Delta};
use crate::{Action, Entry, Message, NodeId, Peer, Rule, Time};

const IDLE_ROUND: Duration = Duration::from_secs(1);
const BUSY_ROUND: Duration = Duration::from_millis(250);

/// Digests grow with the cluster, so rounds are spaced to keep a node's traffic level.
const ROUND_PER_NODE: Duration = Duration::from_millis(10);

/// A heartbeat needs about log2(nodes) rounds to reach all. So many more mean death.
const SPARE_ROUNDS: u32 = 6;

const SEARCH_INTERVAL: Duration = Duration::from_secs(15);

/// Up to so many nodes, broadcasts are not spaced.
const SMALL_CLUSTER: u32 = 16;

#[derive(Default)]
pub(crate) struct Gossip {
    pub next_round: Time,
    next_search: Time,
    pub next_broadcast: Time,
    /// The version of the own record that was last broadcast.
    broadcast: u64,
    /// Jobs whose entries this node has changed since then.
    pub entries: Vec<Entry>,
}

impl Peer {
    /// A connection to `node` has opened.
    pub fn handle_contact(&mut self, now: Time, node: NodeId) {
        self.cx.now = now;
        if self.cx.members.get(node).is_none() {
            self.send_digests(node, true, Vec::new());
        }
    }

    /// The connection to `node` broke, and its port is closed.
    pub fn handle_refusal(&mut self, now: Time, node: NodeId) {
        self.cx.now = now;
        self.cx.members.refuse(node);
        self.take_turns();
    }

    pub(crate) fn gossip(&mut self) {
        let (now, nodes) = (self.cx.now, self.cx.members.count());
        if now >= self.gossip.next_round {
            let idle_round = IDLE_ROUND.max(ROUND_PER_NODE * nodes);
            let patience = idle_round * (SPARE_ROUNDS + nodes.ilog2());
            self.cx.members.beat(now, now - self.gossip.next_round, patience);
            self.take_turns();
            if let Some((node, _)) = self.cx.members.others().choose(&mut self.cx.rng) {
                self.send_digests(node, true, Vec::new());
            }
            if now >= self.gossip.next_search || self.cx.members.count() == 1 {
                self.gossip.next_search = now + SEARCH_INTERVAL;
                self.cx.actions.push_back(Action::Search);
            }
            let is_busy = self.jobs.values().any(|work| work.lease.is_some() || work.collectors > 0);
            let round = if is_busy { BUSY_ROUND.max(ROUND_PER_NODE * nodes) } else { idle_round };
            self.gossip.next_round = now + round.mul_f64(self.cx.rng.random_range(0.9..1.1));
        }
    }

    pub(crate) fn broadcast(&mut self) {
        let (cx, gossip) = (&mut self.cx, &mut self.gossip);
        if cx.urgent && cx.now >= gossip.next_broadcast {
            let deltas = vec![cx.members.delta(cx.members.me, gossip.broadcast, cx.now)];
            let entries = std::mem::take(&mut gossip.entries);
            if cx.members.count() > 1 {
                cx.actions.push_back(Action::Broadcast(Message::News { entries, deltas }));
            }
            (cx.urgent, gossip.broadcast) = (false, cx.members.own().version);
            gossip.next_broadcast =
                cx.now + ROUND_PER_NODE * cx.members.count().saturating_sub(SMALL_CLUSTER);
        }
    }

    pub(crate) fn answer_gossip(&mut self, from: NodeId, first: bool, digests: &Digests, ledger: u64) {
        digests.iter().for_each(|&(node, _, heartbeat)| self.cx.members.hear(node, heartbeat, self.cx.now));
        self.take_turns();
        let deltas = self.cx.members.deltas(digests, self.cx.now);
        if first {
            self.send_digests(from, false, deltas);
        } else if !deltas.is_empty() {
            self.cx.send(from, Message::News { entries: Vec::new(), deltas });
        }
        if ledger != self.ledger.fingerprint() {
            self.cx.send(from, Message::Ledger(self.ledger.fingerprints()));
        }
    }

    pub(crate) fn apply(&mut self, from: NodeId, deltas: Vec<Delta>) {
        for delta in deltas {
            let node = delta.node;
            if node == from && delta.versions.0 > self.cx.members.version_of(node) {
                // Something before it was missed, and it may be what this node is waiting for.
                self.send_digests(node, true, Vec::new());
            }
            let changes = self.cx.members.apply(delta, |job| self.ledger.is_forgotten(job), self.cx.now);
            for change in changes {
                match change {
                    Change::Profile => self.jobs.values_mut().for_each(|work| work.dirty |= work.is_active()),
                    Change::Stance(job) => self.with(job, |work, cx| work.yield_to(node, cx)),
                    Change::Unlisted(job) => self.with(job, |work, cx| work.recount(&cx.members)),
                    Change::Listed(job, topic, indices) => {
                        self.with(job, |work, cx| work.stock.add(&cx.members, node, topic, &indices));
                    }
                }
            }
        }
        self.take_turns();
    }

    fn send_digests(&mut self, node: NodeId, first: bool, deltas: Vec<Delta>) {
        let (digests, ledger) = (self.cx.members.digests(), self.ledger.fingerprint());
        self.cx.send(node, Message::Gossip { first, digests, ledger, deltas });
    }

    /// Follows up on nodes that came or went.
    fn take_turns(&mut self) {
        let turns = std::mem::take(&mut self.cx.members.turns);
        if turns.is_empty() {
            return;
        }
        for &Turn(node) in &turns {
            self.cx.actions.push_back(match self.cx.members.get(node) {
                Some(record) => Action::Meet(node, record.profile().clone()),
                None => Action::Lose(node),
            });
        }
        for work in self.jobs.values_mut() {
            let counts =
                |turn: &&Turn| self.cx.members.get(turn.0).is_some() || !Rule::DeathLosesResults.is_broken();
            if turns.iter().filter(counts).any(|turn| self.cx.members.has_listed(turn.0, work.id)) {
                work.recount(&self.cx.members);
            }
            turns
                .iter()
                .filter(|turn| self.cx.members.get(turn.0).is_none())
                .for_each(|turn| work.note_loss(turn.0, &self.cx));
            turns.iter().for_each(|turn| work.yield_to(turn.0, &self.cx));
        }
    }
}
