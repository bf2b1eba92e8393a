//! Stand-ins for tasks: they take time, and give results that tell what they were made from.

use std::hash::{DefaultHasher, Hash, Hasher};

use gleaner_protocol::{Digest, JobId, Plan, Route, Summary};
use rand::Rng;

use crate::Random;
use crate::scenario::{Scenario, Workload};

#[derive(Clone, Debug)]
pub struct Outcome {
    pub wave: JobId,
    pub stage: u32,
    pub route: Route,
    /// The results that its parts came from.
    pub sources: Vec<Digest>,
    pub digest: Digest,
    /// It has a part for each number below this.
    pub parts: u32,
    pub failed: bool,
}

impl Outcome {
    pub fn summary(&self) -> Summary {
        let routes = (0..self.parts).map(|number| Route { number, ..self.route }).collect();
        Summary { digest: self.digest, routes }
    }
}

/// The id of a scenario's job. It leaves room for those of its waves.
pub fn job_id(index: usize) -> JobId {
    JobId((index as u64) << 32)
}

pub fn job_index(wave: JobId) -> usize {
    (wave.0 >> 32) as usize
}

impl Scenario {
    pub fn workload(&self, wave: JobId) -> &Workload {
        &self.jobs[job_index(wave)]
    }
}

impl Workload {
    pub fn waves(&self) -> &[u32] {
        if self.waves.is_empty() { std::slice::from_ref(&self.inputs) } else { &self.waves }
    }

    /// Of a wave with so many inputs.
    pub fn root(&self, inputs: u32) -> Plan {
        Plan::root((0..inputs).map(|input| (Route::to(input, 0), self.stages[0].tasks)))
    }

    pub fn seconds(&self, stage: u32, index: u32) -> f64 {
        let times = &self.stages[stage as usize].seconds;
        times.get(index as usize % times.len().max(1)).copied().unwrap_or_default()
    }

    pub fn run(
        &self,
        (wave, stage): (JobId, u32),
        route: Route,
        sources: Vec<Digest>,
        random: &mut Random,
    ) -> Outcome {
        let whim = if self.erratic { random.next_u64() } else { 0 };
        let failed = (hash((stage, route.input, route.number)) as f64) < self.poison * u64::MAX as f64;
        let parts = self.stages.get(stage as usize + 1).filter(|_| !failed).map_or(0, |next| next.tasks);
        let digest = Digest(hash((stage, route.input, route.number, &sources, whim)));
        Outcome { wave, stage, route, sources, digest, parts: parts.saturating_sub(whim as u32 % 2), failed }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
