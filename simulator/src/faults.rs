//! What happens to machines and links.

use std::time::Duration;

use gleaner_protocol::{Indices, NodeId, PlanId, Presence, TaskId, Topic};
use rand::seq::{IndexedRandom, IteratorRandom};
use rand::{Rng, RngExt};

use crate::machine::Disk;
use crate::scenario::Fate;
use crate::world::{Event, World};

impl World {
    pub fn is_stormy(&self) -> bool {
        (self.start..self.start + Duration::from_secs_f64(self.scenario.storm.seconds)).contains(&self.now)
    }

    pub fn strike_at_random(&mut self) {
        let count = self.machines.len();
        let machine = self.random.random_range(0..count);
        let fates = [
            Fate::Kill,
            Fate::Wipe,
            Fate::Leave,
            Fate::Fill,
            Fate::Fill,
            Fate::Clear,
            Fate::Freeze,
            Fate::Thaw,
            Fate::Thaw,
            Fate::Start,
            Fate::Start,
            Fate::Start,
        ];
        match self.random.random_range(0..16) {
            0 => self.cuts.clear(),
            1 => _ = self.cuts.insert((machine, self.random.random_range(0..count))),
            2 => {
                let sides: Vec<bool> = (0..count).map(|_| self.random.random()).collect();
                let one_way = self.random.random_bool(0.3);
                let pairs = (0..count).flat_map(|from| (0..count).map(move |to| (from, to)));
                self.cuts = pairs
                    .filter(|&(from, to)| sides[from] != sides[to] && (sides[from] || !one_way))
                    .collect();
            }
            3 => self.damage_a_result(machine),
            4 if self.random.random_bool(0.2) => (0..count).for_each(|machine| self.kill(machine)),
            _ => match fates.choose(&mut self.random) {
                // No rule can bring back the last copy of an input.
                Some(Fate::Wipe) if self.holds_a_last_input(machine) => {}
                fate => fate.into_iter().for_each(|fate| self.befall(machine, *fate)),
            },
        }
        self.cuts.retain(|(from, to)| from != to);
    }

    pub fn calm(&mut self) {
        self.cuts.clear();
        for machine in 0..self.machines.len() {
            self.befall(machine, Fate::Thaw);
            self.befall(machine, Fate::Clear);
            if self.machines[machine].process.iter().any(|process| !process.peer.profile().stays()) {
                self.kill(machine);
            }
            self.befall(machine, Fate::Start);
        }
    }

    pub fn befall(&mut self, machine: usize, fate: Fate) {
        let is_awake = self.machines[machine].is_awake();
        match (fate, &mut self.machines[machine].process) {
            (Fate::Kill, _) => self.kill(machine),
            (Fate::Wipe, _) => {
                self.kill(machine);
                (self.machines[machine].disk, self.has_wiped) = (Disk::default(), true);
            }
            (Fate::Start, None) => {
                let id = NodeId(self.random.next_u64());
                self.homes.insert(id, machine);
                self.machines[machine].start(id, format!("machine-{machine}"), self.now);
                // An invite names a few members.
                let members =
                    (0..self.machines.len()).filter(|other| self.machines[*other].process.is_some());
                members
                    .sample(&mut self.random, 4)
                    .into_iter()
                    .for_each(|other| self.connect(machine, other));
                self.drive(machine);
            }
            (Fate::Leave, Some(process)) if is_awake => {
                process.peer.change_profile(|profile| profile.presence = Presence::Leaving);
                self.drive(machine);
            }
            (Fate::Fill | Fate::Clear, Some(process)) if is_awake => {
                process.peer.change_profile(|profile| profile.is_full = fate == Fate::Fill);
                self.drive(machine);
            }
            (Fate::Freeze, Some(process)) => _ = process.frozen.get_or_insert_default(),
            (Fate::Thaw, Some(process)) => {
                let waiting = process.frozen.take().unwrap_or_default();
                waiting.into_iter().for_each(|event| self.schedule(machine, Duration::ZERO, event));
            }
            _ => {}
        }
    }

    /// The kernel closes its connections, which those who can be reached soon notice.
    pub fn kill(&mut self, machine: usize) {
        let Some(process) = self.machines[machine].process.take() else { return };
        let unfinished = process.running.values().map(|(_, since)| (self.now - *since).as_secs_f64());
        self.busy += unfinished.sum::<f64>() * self.machines[machine].kind.speed;
        for other in 0..self.machines.len() {
            let is_told = !self.is_stormy() || self.random.random_bool(0.5);
            if is_told && !self.cuts.contains(&(machine, other)) {
                self.schedule(other, 3 * self.latency(), Event::Refusal(process.peer.id()));
            }
        }
    }

    /// Each full node drops all that the rules let it.
    pub fn make_room(&mut self) {
        for machine in 0..self.machines.len() {
            if !self.machines[machine].is_awake() || !self.process(machine).peer.profile().is_full {
                continue;
            }
            for (job, topic, indices) in self.process(machine).peer.spare() {
                // A node cannot know at once that the copy which it counts on has been wiped.
                if topic == Topic::Inputs && self.has_wiped {
                    continue;
                }
                let disk = &mut self.machines[machine].disk;
                for index in indices.iter() {
                    match topic {
                        Topic::Results(plan) => _ = disk.results.remove(&TaskId { job, plan, index }),
                        _ => _ = disk.plain.remove(&(job, topic, index)),
                    }
                }
                self.process(machine).peer.handle_lost(job, topic, &indices);
            }
            self.drive(machine);
        }
    }

    fn damage_a_result(&mut self, machine: usize) {
        let is_awake = self.machines[machine].is_awake();
        let results = &mut self.machines[machine].disk.results;
        if let Some(task) = results.keys().copied().choose(&mut self.random).filter(|_| is_awake) {
            results.remove(&task);
            self.process(machine).peer.handle_lost(
                task.job,
                Topic::Results(task.plan),
                &Indices::one(task.index),
            );
            self.drive(machine);
        }
    }

    fn holds_a_last_input(&self, machine: usize) -> bool {
        let manifests = |key| self.machines.iter().filter(|other| other.disk.plans.contains_key(key)).count();
        let copies = |key| self.machines.iter().filter(|other| other.disk.plain.contains(key)).count();
        self.machines[machine].disk.plain.iter().any(|key| key.1 == Topic::Inputs && copies(key) == 1)
            || self.machines[machine]
                .disk
                .plans
                .keys()
                .any(|key| key.1 == PlanId::default() && manifests(key) == 1)
    }
}
