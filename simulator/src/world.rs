//! The clock, the queue of events, and the course of one run.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use gleaner_protocol::{End, JobId, Message, NodeId, PlanId, Status, TaskId, Transfer};
use rand::{RngExt, SeedableRng};

use crate::collector::Errand;
use crate::machine::{Item, Machine};
use crate::scenario::Fate;
use crate::workload::{Outcome, job_id};
use crate::{Random, Scenario};

/// Users and faults act this often.
const TICK: Duration = Duration::from_millis(20);

/// More events at one instant mean that the rules go round in a circle.
const MOST_EVENTS_AT_ONCE: u32 = 1_000_000;

/// With no fault in the way, nothing but the tasks themselves should take so long.
const PATIENCE: Duration = Duration::from_secs(600);

/// Something that reaches one run of one node.
pub enum Event {
    Wake,
    Message(NodeId, Message),
    Contact(NodeId),
    Refusal(NodeId),
    Void(JobId, PlanId),
    Stored(Vec<Item>),
    Fetched(Transfer, Vec<Item>),
    Ended(TaskId, u64, End, Option<Item>),
    /// With whether they were read ahead of their turn.
    Read(JobId, Vec<(u32, Outcome)>, bool),
}

#[derive(Debug, PartialEq)]
pub struct Report {
    /// From each job's submission until it was collected.
    pub job_seconds: Vec<f64>,
    /// What the tasks take if each runs once, and what workers spent, both at speed 1.
    pub needed_seconds: f64,
    pub busy_seconds: f64,
    /// Control messages sent while jobs ran, by the mean node and by the busiest.
    pub mean_bytes_per_second: f64,
    pub most_bytes_per_second: f64,
    /// The ranges and stances that the node with the most had in memory.
    pub largest_state: usize,
}

pub struct World {
    pub scenario: Scenario,
    pub random: Random,
    pub now: Duration,
    /// When the cluster had formed. The scenario's times count from then.
    pub start: Duration,
    pub machines: Vec<Machine>,
    /// Every node that ever ran, and its machine.
    pub homes: BTreeMap<NodeId, usize>,
    /// The links that carry nothing, each from one machine to another.
    pub cuts: BTreeSet<(usize, usize)>,
    pub errands: Vec<Errand>,
    pub runs: u64,
    pub busy: f64,
    pub has_wiped: bool,
    events: BTreeMap<(Duration, u64), (NodeId, Event)>,
    scheduled: u64,
    violation: Option<String>,
}

/// Fails with the first property that the run breaks.
pub fn simulate(scenario: &Scenario, seed: u64) -> Result<Report, String> {
    let mut world = World::new(scenario.clone(), seed);
    (0..world.machines.len()).for_each(|machine| world.befall(machine, Fate::Start));
    world.run_until(PATIENCE, "the cluster did not form", World::has_converged)?;
    world.start = world.now;
    world.machines.iter_mut().for_each(|machine| machine.bytes_sent = 0);

    let slowest = scenario.machines.iter().map(|kind| kind.speed).fold(1.0, f64::min);
    let last_event = scenario.events.iter().map(|event| event.at).chain(
        scenario
            .jobs
            .iter()
            .map(|job| job.at + f64::from(job.inputs) * (job.packing_seconds + job.collecting_seconds)),
    );
    let limit = last_event.fold(scenario.storm.seconds, f64::max) + 4.0 * world.needed_seconds() / slowest;
    let are_settled = |world: &World| world.errands.iter().all(|errand| errand.settled);
    world.run_until(PATIENCE + Duration::from_secs_f64(limit), "a job did not end", are_settled)?;
    let report = world.report();

    let is_settled = |world: &World| world.has_converged() && world.inputs_are_safe();
    world.run_until(PATIENCE, "views did not converge, or copies were not made", is_settled)?;
    // What the first machine would have on its disk, had it been switched off from now on.
    let absent = (world.scenario.storm.seconds > 0.0).then(|| world.machines[0].disk.clone());
    if let Some(machine) = world.usable_from(0) {
        (0..scenario.jobs.len())
            .for_each(|job| world.process(machine).peer.raise(job_id(job), Status::Forgotten));
        world.drive(machine);
    }
    world.run_until(PATIENCE, "forgotten jobs left state behind", World::is_clean)?;
    if let Some(disk) = absent.filter(|_| world.machines.len() > 1) {
        world.kill(0);
        world.machines[0].disk = disk;
        world.befall(0, Fate::Start);
        let is_clean = |world: &World| world.has_converged() && world.is_clean();
        world.run_until(PATIENCE, "a node that was away brought a forgotten job back", is_clean)?;
    }
    Ok(report)
}

impl World {
    fn new(scenario: Scenario, seed: u64) -> Self {
        let kinds = scenario.machines.iter().flat_map(|kind| std::iter::repeat_n(kind, kind.count));
        let machine = |kind: &crate::scenario::Machines| Machine {
            kind: kind.clone(),
            disk: Default::default(),
            process: None,
            link_free: Duration::ZERO,
            askers: BTreeMap::new(),
            bytes_sent: 0,
        };
        Self {
            machines: kinds.map(machine).collect(),
            errands: vec![Errand::default(); scenario.jobs.len()],
            scenario,
            random: Random::seed_from_u64(seed),
            now: Duration::ZERO,
            start: Duration::MAX / 2,
            homes: BTreeMap::new(),
            cuts: BTreeSet::new(),
            runs: 0,
            busy: 0.0,
            has_wiped: false,
            events: BTreeMap::new(),
            scheduled: 0,
            violation: None,
        }
    }

    /// The event is for the node that runs on `machine` now, and for no later one.
    pub fn schedule(&mut self, machine: usize, delay: Duration, event: Event) {
        if let Some(node) = self.machines[machine].id() {
            self.scheduled += 1;
            self.events.insert((self.now + delay, self.scheduled), (node, event));
        }
    }

    pub fn require(&mut self, holds: bool, otherwise: &str) {
        if !holds && self.violation.is_none() {
            self.violation = Some(format!("{otherwise} (at {:.3} s)", self.now.as_secs_f64()));
        }
    }

    fn run_until(
        &mut self,
        limit: Duration,
        otherwise: &str,
        goal: impl Fn(&Self) -> bool,
    ) -> Result<(), String> {
        let deadline = self.now + limit;
        while self.violation.is_none() && !goal(self) {
            self.tick();
            self.require(self.now < deadline, otherwise);
        }
        self.violation.clone().map_or(Ok(()), Err)
    }

    fn tick(&mut self) {
        let (end, was_stormy) = (self.now + TICK, self.is_stormy());
        let tick = self.now..end;
        let is_now = |at: f64| tick.contains(&(self.start + Duration::from_secs_f64(at)));
        for event in self.scenario.events.iter().filter(|event| is_now(event.at)).cloned().collect::<Vec<_>>()
        {
            event.machines.iter().for_each(|machine| self.befall(*machine, event.what));
        }
        if was_stormy
            && self.random.random_bool((self.scenario.storm.faults_per_second * TICK.as_secs_f64()).min(1.0))
        {
            self.strike_at_random();
        }
        self.attend();
        self.make_room();
        let mut at_once = 0;
        while let Some(entry) = self.events.first_entry().filter(|entry| entry.key().0 < end) {
            let ((time, _), (node, event)) = entry.remove_entry();
            at_once = if time > self.now { 0 } else { at_once + 1 };
            if at_once > MOST_EVENTS_AT_ONCE {
                return self.require(false, "time stands still");
            }
            self.now = time;
            let Some(machine) = self.find(node) else { continue };
            match &mut self.process(machine).frozen {
                Some(waiting) => waiting.push(event),
                None => {
                    self.handle(machine, event);
                    self.drive(machine);
                }
            }
        }
        self.now = end;
        if was_stormy && !self.is_stormy() {
            self.calm();
        }
    }

    fn needed_seconds(&self) -> f64 {
        let stages =
            self.scenario.jobs.iter().flat_map(|job| (0..job.stages.len()).map(move |stage| (job, stage)));
        let tasks = stages.flat_map(|(job, stage)| {
            let count = job.inputs * job.stages[stage].tasks;
            (0..count).map(move |index| job.seconds(stage as u32, index))
        });
        tasks.sum()
    }

    fn report(&self) -> Report {
        let seconds = |errand: &Errand| Some((errand.collected? - errand.submitted?).as_secs_f64());
        let elapsed = (self.now - self.start).max(TICK).as_secs_f64();
        let rates = || self.machines.iter().map(|machine| machine.bytes_sent as f64 / elapsed);
        let sizes =
            self.machines.iter().flat_map(|machine| &machine.process).map(|process| process.peer.size());
        Report {
            job_seconds: self.errands.iter().filter_map(seconds).collect(),
            needed_seconds: self.needed_seconds(),
            busy_seconds: self.busy,
            mean_bytes_per_second: rates().sum::<f64>() / self.machines.len() as f64,
            most_bytes_per_second: rates().fold(0.0, f64::max),
            largest_state: sizes.max().unwrap_or(0),
        }
    }
}
