//! A stage's tasks, and the seal on the stage before it.
//!
//! A plan names one result, by its digest, for each task of its parent. Nodes that seal the same
//! results make the same plan, with the same id.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::ids::hash;
use crate::{Digest, Indices, PlanId, encode};

/// What a node can know of a plan without holding it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Head {
    pub id: PlanId,
    pub parent: PlanId,
    pub tasks: u32,
}

/// The parts of a stage's results that have one route make up one task of the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Route {
    /// The input that the task needs.
    pub input: u32,
    pub number: u32,
}

/// What sealing needs to know of a result.
pub struct Summary {
    pub digest: Digest,
    pub routes: Vec<Route>,
}

/// Tasks in a row that differ only in their number.
#[derive(Debug, Serialize, Deserialize)]
struct Run {
    tasks: Range<u32>,
    first: Route,
    sources: Indices,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Plan {
    head: Head,
    pub stage: u32,
    /// For each task of the parent.
    digests: Vec<Digest>,
    runs: Vec<Run>,
}

impl Plan {
    /// The first stage: a task for each input.
    pub fn root(inputs: u32) -> Self {
        let run = |input| Run {
            tasks: input..input + 1,
            first: Route { input, number: 0 },
            sources: Indices::EMPTY,
        };
        let head = Head { id: PlanId::default(), parent: PlanId::default(), tasks: inputs };
        Self { head, stage: 0, digests: Vec::new(), runs: (0..inputs).map(run).collect() }
    }

    /// The plan that follows this one, given the summary of each of its tasks in turn. It differs
    /// from all that are `void`, even if their results have come back.
    pub fn seal(&self, summaries: impl IntoIterator<Item = Summary>, void: &[PlanId]) -> Self {
        let mut digests = Vec::new();
        let mut sources = BTreeMap::<Route, Indices>::new();
        for (task, summary) in (0..).zip(summaries) {
            digests.push(summary.digest);
            summary.routes.into_iter().for_each(|route| sources.entry(route).or_default().insert(task));
        }
        let tasks = sources.len() as u32;
        let mut runs = Vec::<Run>::new();
        for (task, (route, sources)) in (0..).zip(sources) {
            match runs.last_mut() {
                Some(run) if run.route(task) == route && run.sources == sources => run.tasks.end += 1,
                _ => runs.push(Run { tasks: task..task + 1, first: route, sources }),
            }
        }
        let id = PlanId(hash(&encode(&(self.head.id, &digests, &runs, void))));
        Self { head: Head { id, parent: self.head.id, tasks }, stage: self.stage + 1, digests, runs }
    }

    pub fn head(&self) -> Head {
        self.head
    }

    /// The result that this plan names for a task of its parent.
    pub fn digest(&self, source: u32) -> Option<Digest> {
        self.digests.get(source as usize).copied()
    }

    /// A task's route, and the parent's tasks that have parts for it.
    pub fn task(&self, index: u32) -> Option<(Route, &Indices)> {
        self.run(index).map(|run| (run.route(index), &run.sources))
    }

    /// The one result that this task is made from, if its neighbours are too.
    pub(crate) fn shared_source(&self, index: u32) -> Option<u32> {
        self.run(index).filter(|run| run.tasks.len() > 1 && run.sources.len() == 1)?.sources.first()
    }

    fn run(&self, index: u32) -> Option<&Run> {
        let run = self.runs.get(self.runs.partition_point(|run| run.tasks.end <= index));
        run.filter(|run| run.tasks.contains(&index))
    }

    /// The tasks that need one of `inputs`.
    pub fn needing(&self, inputs: &Indices) -> Indices {
        let start = |input| {
            let run = self.runs.get(self.runs.partition_point(|run| run.first.input < input));
            run.map_or(self.head.tasks, |run| run.tasks.start)
        };
        inputs.ranges().map(|inputs| start(inputs.start)..start(inputs.end)).collect()
    }
}

impl Run {
    fn route(&self, task: u32) -> Route {
        Route { number: self.first.number.wrapping_add(task - self.tasks.start), ..self.first }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(digest: u64, routes: &[(u32, u32)]) -> Summary {
        let routes = routes.iter().map(|&(input, number)| Route { input, number }).collect();
        Summary { digest: Digest(digest), routes }
    }

    #[test]
    fn parts_with_one_route_make_one_task() {
        let summaries =
            [summary(7, &[(0, 0), (0, 1), (0, 2), (2, 5)]), summary(8, &[]), summary(9, &[(2, 5)])];
        let plan = Plan::root(3).seal(summaries, &[]);
        assert_eq!((plan.head().tasks, plan.runs.len(), plan.digest(1)), (4, 2, Some(Digest(8))));
        assert_eq!(plan.task(2), Some((Route { input: 0, number: 2 }, &Indices::one(0))));
        assert_eq!(plan.task(3), Some((Route { input: 2, number: 5 }, &Indices::from_iter([0, 2]))));
        assert_eq!(plan.task(4), None);
        assert_eq!(plan.needing(&Indices::from(1..3)), Indices::one(3));
        assert_eq!(plan.needing(&Indices::one(1)), Indices::EMPTY);
    }

    #[test]
    fn the_id_follows_the_results_and_avoids_void_plans() {
        let seal = |digest, void: &[PlanId]| Plan::root(1).seal([summary(digest, &[(0, 0)])], void).head().id;
        assert_eq!(seal(1, &[]), seal(1, &[]));
        assert_ne!(seal(1, &[]), seal(2, &[]));
        assert_ne!(seal(1, &[]), seal(1, &[seal(1, &[])]));
    }
}
