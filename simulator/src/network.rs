//! Carries messages and data between machines, unless a fault is in the way.

use std::time::Duration;

use gleaner_protocol::{Gather, JobId, Message, NodeId, Plan, PlanId, Shortfall, TaskId, encode};
use rand::RngExt;

use crate::workload::Outcome;
use crate::world::{Event, World};

/// What TCP, Noise, yamux and the choice of a protocol add to a message and its receipt.
const FRAMING_BYTES: u64 = 300;

/// gossipsub hands each node a broadcast from about this many neighbours, in frames this large.
const MESH: u64 = 4;
const MESH_FRAMING_BYTES: u64 = 130;

/// How long a request to a silent node is waited for.
const TIMEOUT: Duration = Duration::from_secs(5);

impl World {
    pub fn latency(&self) -> Duration {
        Duration::from_secs_f64(self.scenario.links.latency_seconds)
    }

    /// The machine on which this node still runs.
    pub fn find(&self, node: NodeId) -> Option<usize> {
        self.homes.get(&node).copied().filter(|&home| self.machines[home].id() == Some(node))
    }

    pub fn send(&mut self, from: usize, to: NodeId, message: &Message) {
        let bytes = encode(message);
        self.machines[from].bytes_sent += bytes.len() as u64 + FRAMING_BYTES;
        if let Some(to) = self.find(to) {
            self.carry(from, to, message, self.latency());
        }
    }

    pub fn broadcast(&mut self, from: usize, message: &Message) {
        let cost =
            (encode(message).len() as u64 + MESH_FRAMING_BYTES) * MESH.min(self.machines.len() as u64 - 1);
        let hops = 1 + self.machines.len().ilog(MESH as usize);
        for to in 0..self.machines.len() {
            self.machines[to].bytes_sent += cost;
            if to != from {
                self.carry(from, to, message, self.latency() * hops);
            }
        }
    }

    fn carry(&mut self, from: usize, to: usize, message: &Message, latency: Duration) {
        let Some(sender) = self.machines[from].id().filter(|_| !self.cuts.contains(&(from, to))) else {
            return;
        };
        let (mut copies, mut most_delay) = (1, 0.0);
        if self.is_stormy() {
            let storm = &self.scenario.storm;
            copies = u32::from(!self.random.random_bool(storm.loss))
                + u32::from(self.random.random_bool(storm.repeats));
            most_delay = storm.delay_seconds;
        }
        for _ in 0..copies {
            let delay = Duration::from_secs_f64(most_delay * self.random.random::<f64>().powi(4));
            self.schedule(to, latency + delay, Event::Message(sender, message.clone()));
        }
    }

    /// Asks `node` for something, and adds the time that takes. Gives its machine if it answers.
    pub fn call(&mut self, from: usize, node: NodeId, took: &mut Duration) -> Option<usize> {
        let to = self.find(node);
        if to != Some(from) {
            *took += 2 * self.latency();
        }
        let to = to?;
        let is_cut = self.cuts.contains(&(from, to)) || self.cuts.contains(&(to, from));
        if is_cut || !self.machines[to].is_awake() {
            *took += TIMEOUT;
            return None;
        }
        Some(to)
    }

    /// Gives the time that it takes. The machine that last asked the holder passes it on, as it arrives there.
    pub fn send_input(&mut self, holder: usize, to: usize, input: (JobId, u32)) -> Duration {
        let megabytes = self.scenario.workload(input.0).input_megabytes;
        let sending = Duration::from_secs_f64(megabytes / self.scenario.links.megabytes_per_second);
        let last = self.machines[holder].askers.get(&input).copied();
        let (sender, has_it) =
            last.filter(|last| self.machines[last.0].is_awake()).unwrap_or((holder, self.now));
        let link = &mut self.machines[sender].link_free;
        *link = (*link).max(self.now) + sending;
        let arrival = has_it.max(*link);
        self.machines[holder].askers.insert(input, (to, arrival));
        arrival - self.now
    }

    /// Reads results as a node does: those that `seal` names, or else any.
    pub fn gather(
        &mut self,
        from: usize,
        (job, plan): (JobId, PlanId),
        mut gather: Gather,
        seal: Option<&Plan>,
        took: &mut Duration,
    ) -> Result<Vec<(u32, Outcome)>, Shortfall> {
        let mut results = Vec::new();
        while let Some((node, wanted)) = gather.poll_request()? {
            let disk = self.call(from, node, took).map(|holder| &self.machines[holder].disk);
            let read = |index| Some((index, disk?.results.get(&TaskId { job, plan, index })?));
            let mut answer = wanted.iter().filter_map(read).peekable();
            if answer.peek().is_none() {
                gather.handle_failure(node);
            }
            for (index, outcome) in answer {
                let is_wanted = seal.is_none_or(|seal| seal.digest(index) == Some(outcome.digest));
                gather.handle_result(node, index, is_wanted);
                results.extend(is_wanted.then(|| (index, outcome.clone())));
            }
        }
        results.sort_by_key(|(index, _)| *index);
        Ok(results)
    }
}
