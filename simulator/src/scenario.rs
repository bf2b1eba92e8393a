//! What to simulate: machines, links, jobs and mishaps. Times are in seconds.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use serde::Deserialize;

use crate::Random;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    pub machines: Vec<Machines>,
    pub links: Links,
    pub jobs: Vec<Workload>,
    pub events: Vec<Mishap>,
    pub storm: Storm,
}

/// Some machines that are alike. All are numbered from 0, in the order of the file.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Machines {
    pub count: usize,
    pub workers: u32,
    /// At 2, a task takes half its time.
    pub speed: f64,
    pub durable: bool,
    /// Seconds on its clock for each true second.
    pub clock_rate: f64,
    pub sync_seconds: f64,
}

impl Default for Machines {
    fn default() -> Self {
        Self { count: 1, workers: 1, speed: 1.0, durable: false, clock_rate: 1.0, sync_seconds: 0.005 }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Links {
    /// One way.
    pub latency_seconds: f64,
    pub megabytes_per_second: f64,
}

impl Default for Links {
    fn default() -> Self {
        Self { latency_seconds: 0.0005, megabytes_per_second: 100.0 }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Workload {
    pub at: f64,
    pub submitter: usize,
    /// If that machine goes, another takes over.
    pub collector: usize,
    pub inputs: u32,
    /// How many of them each wave has. If none is given, there is one.
    pub waves: Vec<u32>,
    pub input_megabytes: f64,
    /// What the command takes for each input, beside its machine's workers: to pack it, and to write its results.
    pub packing_seconds: f64,
    pub collecting_seconds: f64,
    pub stages: Vec<Stage>,
    /// Each run of a task gives another result, and maybe another number of parts.
    pub erratic: bool,
    /// The share of tasks that fail wherever they run.
    pub poison: f64,
}

impl Default for Workload {
    fn default() -> Self {
        let stages = vec![Stage::default()];
        Self {
            at: 0.0,
            submitter: 0,
            collector: 0,
            inputs: 1,
            waves: Vec::new(),
            input_megabytes: 0.0,
            packing_seconds: 0.0,
            collecting_seconds: 0.0,
            stages,
            erratic: false,
            poison: 0.0,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Stage {
    /// For each input.
    pub tasks: u32,
    /// The tasks' times, in order. A shorter list is repeated.
    pub seconds: Vec<f64>,
}

impl Default for Stage {
    fn default() -> Self {
        Self { tasks: 1, seconds: vec![0.0] }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Mishap {
    pub at: f64,
    pub what: Fate,
    pub machines: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Kill,
    /// Killed, and its disk is emptied.
    Wipe,
    Leave,
    Start,
    Freeze,
    Thaw,
    /// Its disk is short of room, and then is not.
    Fill,
    Clear,
}

/// Random faults. When it is over, every machine is up and every link is sound.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Storm {
    pub seconds: f64,
    pub faults_per_second: f64,
    /// The shares of messages that are lost, and that come twice.
    pub loss: f64,
    pub repeats: f64,
    /// The most that a message is held up, which also reorders them.
    pub delay_seconds: f64,
}

impl Scenario {
    /// Says what a file has that cannot be simulated.
    pub fn check(&self) -> Result<(), &'static str> {
        let count: usize = self.machines.iter().map(|kind| kind.count).sum();
        let named = self.events.iter().flat_map(|event| event.machines.iter().copied());
        let mut named = named.chain(self.jobs.iter().flat_map(|job| [job.submitter, job.collector]));
        let rates = self.machines.iter().flat_map(|kind| [kind.speed, kind.clock_rate]);
        let mut rates = rates.chain([self.links.megabytes_per_second]);
        let tasks =
            self.jobs.iter().flat_map(|job| &job.stages).flat_map(|stage| stage.seconds.iter().copied());
        let mut amounts =
            tasks
                .chain(self.jobs.iter().flat_map(|job| {
                    [job.at, job.input_megabytes, job.packing_seconds, job.collecting_seconds]
                }))
                .chain(self.events.iter().map(|event| event.at))
                .chain(self.machines.iter().map(|kind| kind.sync_seconds))
                .chain([
                    self.links.latency_seconds,
                    self.storm.seconds,
                    self.storm.delay_seconds,
                    self.storm.faults_per_second,
                ]);
        let rules = [
            (self.machines.iter().any(|kind| kind.count > 0 && kind.workers > 0), "no machine has workers"),
            (named.all(|machine| machine < count), "a machine's number is too high: they count from 0"),
            (
                self.jobs.iter().all(|job| job.inputs > 0 && !job.stages.is_empty()),
                "a job has no input or no stage",
            ),
            (
                self.jobs
                    .iter()
                    .all(|job| job.waves().iter().map(|&it| u64::from(it)).sum::<u64>() == job.inputs.into()),
                "a job's waves do not add up to its inputs",
            ),
            (rates.all(|rate| (1e-3..1e9).contains(&rate)), "a speed or rate is not between 0.001 and 1e9"),
            (amounts.all(|amount| (0.0..1e9).contains(&amount)), "a time or size is not between 0 and 1e9"),
            (
                [self.storm.loss, self.storm.repeats].iter().all(|it| (0.0..=1.0).contains(it)),
                "a share is not between 0 and 1",
            ),
        ];
        rules.iter().find(|rule| !rule.0).map_or(Ok(()), |rule| Err(rule.1))
    }

    /// A small cluster with a hard life.
    pub fn draw(seed: u64) -> Self {
        let random = &mut Random::seed_from_u64(!seed);
        let pick = |random: &mut Random, values: &[f64]| values.choose(random).copied().unwrap_or_default();
        let count = random.random_range(1..=7);
        let machine = |index| Machines {
            count: 1,
            workers: random.random_range(u32::from(index == 0)..=3),
            speed: pick(random, &[0.2, 1.0, 1.0, 3.0]),
            durable: random.random_bool(0.15),
            clock_rate: pick(random, &[0.7, 1.0, 1.0, 1.001, 1.4]),
            sync_seconds: pick(random, &[0.0, 0.01, 0.3]),
        };
        let machines = (0..count).map(machine).collect();
        let storm = Storm {
            seconds: pick(random, &[0.0, 5.0, 20.0, 20.0, 60.0]),
            faults_per_second: pick(random, &[0.1, 0.5, 2.0]),
            loss: pick(random, &[0.0, 0.02, 0.3]),
            repeats: pick(random, &[0.0, 0.1]),
            delay_seconds: pick(random, &[0.0, 0.05, 3.0]),
        };
        let jobs = (0..random.random_range(1..=3)).map(|_| {
            let stages = (0..random.random_range(1..=4)).map(|_| Stage {
                tasks: random.random_range(1..=9),
                seconds: (0..5).map(|_| pick(random, &[0.0, 0.05, 0.2, 0.5, 3.0])).collect(),
            });
            let stages = stages.collect();
            Workload {
                stages,
                at: random.random_range(0.0..=storm.seconds / 2.0),
                submitter: random.random_range(0..count),
                collector: random.random_range(0..count),
                inputs: random.random_range(1..=4),
                input_megabytes: pick(random, &[0.0, 10.0, 500.0]),
                erratic: random.random_bool(0.4),
                poison: pick(random, &[0.0, 0.0, 0.2]),
                ..Workload::default()
            }
        });
        let mut jobs: Vec<_> = jobs.collect();
        for job in jobs.iter_mut().filter(|_| seed % 4 == 1) {
            job.waves = (0..random.random_range(2..=5)).map(|_| random.random_range(1..=2)).collect();
            job.inputs = job.waves.iter().sum();
            (job.packing_seconds, job.collecting_seconds) =
                (pick(random, &[0.0, 1.0]), pick(random, &[0.0, 0.5]));
        }
        Self { machines, jobs, storm, ..Self::default() }
    }
}
