//! The users: they submit each job, collect it on some node, and in the end forget it.

use std::collections::BTreeMap;
use std::time::Duration;

use gleaner_protocol::{Cursor, Job, JobId, Shortfall, Step, Topic};

use crate::check::exactly_once;
use crate::machine::Item;
use crate::workload::Outcome;
use crate::world::{Event, World};

const RETRY: Duration = Duration::from_millis(200);

pub struct Collector {
    pub cursor: Cursor,
    results: Vec<Outcome>,
    aside: BTreeMap<u32, Outcome>,
    reading: bool,
}

/// How a job stands with its user.
#[derive(Clone, Copy, Default)]
pub struct Errand {
    pub submitted: Option<Duration>,
    /// When it was first collected.
    pub collected: Option<Duration>,
    /// It has been collected since the storm.
    pub settled: bool,
}

impl World {
    /// Submits the jobs that are due, and starts a collection of each that lacks one.
    pub fn attend(&mut self) {
        for index in 0..self.errands.len() {
            let (workload, id) = (&self.scenario.jobs[index], JobId(index as u64));
            let (errand, collector) = (self.errands[index], workload.collector);
            if errand.submitted.is_none() && self.now >= self.start + Duration::from_secs_f64(workload.at) {
                self.submit(id);
            }
            let mut collectors =
                self.machines.iter().flat_map(|it| &it.process).flat_map(|it| &it.collectors);
            let is_wanted = !errand.settled && (errand.collected.is_none() || !self.is_stormy());
            if is_wanted && !collectors.any(|collector| collector.cursor.job == id) {
                let knows = |machine: &usize| self.machines[*machine].disk.entries.contains_key(&id);
                if let Some(machine) = self.usable_from(collector).filter(knows) {
                    let process = self.process(machine);
                    let cursor = process.peer.open_cursor(id, false);
                    let (results, aside) = Default::default();
                    process.collectors.push(Collector { cursor, results, aside, reading: false });
                    self.drive(machine);
                }
            }
        }
    }

    /// The first machine from `first` on, in a circle, whose node takes commands.
    pub fn usable_from(&self, first: usize) -> Option<usize> {
        let circle = (0..self.machines.len()).map(|step| (first + step) % self.machines.len());
        circle.into_iter().find(|&machine| {
            let machine = &self.machines[machine];
            machine.is_awake() && machine.process.iter().all(|process| process.peer.profile().stays())
        })
    }

    fn submit(&mut self, id: JobId) {
        let workload = &self.scenario.jobs[id.0 as usize];
        let Some(machine) = self.usable_from(workload.submitter) else { return };
        let (inputs, stages, root) = (workload.inputs, workload.stages.len() as u32, workload.root());
        let job = Job {
            analysis: "simulated".into(),
            title: format!("{inputs} inputs"),
            engine: "0".repeat(16),
            submitter: machine.to_string(),
            inputs,
            tasks: root.head().tasks,
            stages,
            tries: 2,
            ..Job::default()
        };
        self.process(machine).peer.submit(id, job);
        let inputs = (0..inputs).map(|input| Item::Plain(id, Topic::Inputs, input));
        self.machines[machine]
            .store(inputs.chain([Item::Plan(id, root.into()), Item::Plain(id, Topic::Anchor, 0)]).collect());
        self.errands[id.0 as usize].submitted = Some(self.now);
        self.drive(machine);
    }

    /// Moves the machine's collections on. Returns whether one ended.
    pub fn collect(&mut self, machine: usize) -> bool {
        let mut collectors = std::mem::take(&mut self.process(machine).collectors);
        let before = collectors.len();
        collectors.retain_mut(|collector| collector.reading || self.step(machine, collector));
        let has_ended = collectors.len() < before;
        self.process(machine).collectors = collectors;
        has_ended
    }

    /// Returns whether the collection goes on.
    fn step(&mut self, machine: usize, collector: &mut Collector) -> bool {
        let (job, peer) = (collector.cursor.job, &mut self.process(machine).peer);
        match peer.poll_cursor(&mut collector.cursor) {
            Step::Wait => {}
            Step::Restart => {
                collector.results.clear();
                collector.aside.clear();
                return self.step(machine, collector);
            }
            Step::Recall(tasks) => {
                collector.results.extend(tasks.iter().filter_map(|task| collector.aside.remove(&task)));
                return self.step(machine, collector);
            }
            step @ (Step::Read { .. } | Step::ReadAhead { .. }) => {
                let (plan, tasks, seal, is_early) = match step {
                    Step::Read { plan, tasks, seal } => (plan, tasks, seal, false),
                    Step::ReadAhead { plan, tasks } => (plan, tasks, None, true),
                    _ => unreachable!(),
                };
                let (gather, mut took) = (peer.gather(job, plan, tasks), Duration::ZERO);
                let results = self.gather(machine, (job, plan), gather, seal.as_deref(), &mut took);
                if let (Err(Shortfall::Changed), Some(seal)) = (&results, seal) {
                    self.schedule(machine, took, Event::Void(job, seal.head().id));
                }
                collector.reading = true;
                let took = if results.is_ok() { took } else { took + RETRY };
                self.schedule(machine, took, Event::Read(job, results.unwrap_or_default(), is_early));
            }
            Step::Finished { whole } => {
                peer.close_cursor(&collector.cursor);
                peer.mark_collected(job);
                self.require(whole, "a collection ended with a part of the results");
                if let Err(fault) = exactly_once(&self.scenario.jobs[job.0 as usize], &collector.results) {
                    self.require(false, &format!("job {}: {fault}", job.0));
                }
                let settled = !self.is_stormy();
                let errand = &mut self.errands[job.0 as usize];
                *errand = Errand { collected: errand.collected.or(Some(self.now)), settled, ..*errand };
                return false;
            }
            Step::Cancelled | Step::Forgotten => self.require(false, "a job ended that nobody stopped"),
        }
        true
    }

    pub fn take_read(&mut self, machine: usize, job: JobId, results: Vec<(u32, Outcome)>, are_early: bool) {
        let collectors = &mut self.process(machine).collectors;
        let Some(collector) = collectors.iter_mut().find(|collector| collector.cursor.job == job) else {
            return;
        };
        collector.reading = false;
        for (index, outcome) in results {
            if are_early {
                collector.cursor.put_aside(index);
                collector.aside.insert(index, outcome);
            } else {
                collector.cursor.pass(index);
                collector.results.push(outcome);
            }
        }
    }
}
