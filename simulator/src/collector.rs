//! The users: they submit each job, collect it on some node, and in the end forget it.

use std::collections::BTreeMap;
use std::time::Duration;

use gleaner_protocol::{Cursor, Job, JobId, Shortfall, Step, Topic};

use crate::check::exactly_once;
use crate::machine::Item;
use crate::scenario::Workload;
use crate::workload::{Outcome, job_id, job_index};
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
    /// When its command began, and how many waves that has handed over.
    pub submitted: Option<Duration>,
    waves: usize,
    /// When it was first collected.
    pub collected: Option<Duration>,
    /// It has been collected since the storm.
    pub settled: bool,
}

impl World {
    /// Submits the jobs that are due, and starts a collection of each that lacks one.
    pub fn attend(&mut self) {
        for index in 0..self.errands.len() {
            let (workload, id) = (&self.scenario.jobs[index], job_id(index));
            let (errand, collector) = (self.errands[index], workload.collector);
            if self.now >= self.start + Duration::from_secs_f64(workload.at) {
                while self.submit(index).is_some() {}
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

    /// Hands over a job's next wave, if that is packed.
    fn submit(&mut self, index: usize) -> Option<()> {
        let workload = &self.scenario.jobs[index];
        let (machine, errand) = (self.usable_from(workload.submitter)?, &mut self.errands[index]);
        let (wave, started) = (errand.waves, *errand.submitted.get_or_insert(self.now));
        let packed: u32 = workload.waves().get(..=wave)?.iter().sum();
        (self.now >= started + Duration::from_secs_f64(workload.packing_seconds) * packed).then_some(())?;
        errand.waves += 1;
        let (id, inputs) = (job_id(index).wave(wave as u32), workload.waves()[wave]);
        let (stages, root) = (workload.stages.len() as u32, workload.root(inputs));
        let job = Job {
            analysis: "simulated".into(),
            title: format!("{inputs} inputs"),
            engine: "0".repeat(16),
            submitter: machine.to_string(),
            wave: wave as u32,
            later_waves: (workload.waves().len() - wave - 1) as u32,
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
        self.drive(machine);
        Some(())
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
            Step::NextWave => return self.step(machine, collector),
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
                let wave = collector.cursor.wave();
                let (gather, mut took) = (peer.gather(wave, plan, tasks), Duration::ZERO);
                let results = self.gather(machine, (wave, plan), gather, seal.as_deref(), &mut took);
                let Workload { stages, collecting_seconds, .. } = self.scenario.workload(job);
                if let (None, Ok(results), Some(last)) = (&seal, &results, stages.last()) {
                    took += Duration::from_secs_f64(
                        collecting_seconds * results.len() as f64 / f64::from(last.tasks.max(1)),
                    );
                }
                if let (Err(Shortfall::Changed), Some(seal)) = (&results, seal) {
                    self.schedule(machine, took, Event::Void(wave, seal.head().id));
                }
                collector.reading = true;
                let took = if results.is_ok() { took } else { took + RETRY };
                self.schedule(machine, took, Event::Read(job, results.unwrap_or_default(), is_early));
            }
            Step::Finished { whole } => {
                peer.close_cursor(&collector.cursor);
                peer.mark_collected(job);
                self.require(whole, "a collection ended with a part of the results");
                if let Err(fault) = exactly_once(job, self.scenario.workload(job), &collector.results) {
                    self.require(false, &format!("job {}: {fault}", job_index(job)));
                }
                let settled = !self.is_stormy();
                let errand = &mut self.errands[job_index(job)];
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
