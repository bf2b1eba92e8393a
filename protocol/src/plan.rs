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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Route {
    /// The input that the task needs.
    pub input: Option<u32>,
    /// It also needs the input that its number names.
    pub paired: bool,
    pub number: u32,
}

impl Route {
    pub fn to(input: u32, number: u32) -> Self {
        Self { input: Some(input), paired: false, number }
    }

    pub fn inputs(self) -> impl Iterator<Item = u32> {
        self.input.into_iter().chain(self.paired.then_some(self.number))
    }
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
    has_pairs: bool,
    runs: Vec<Run>,
}

/// Takes the summary of each task of a stage, in turn.
#[derive(Default)]
pub struct Sealer {
    digests: Vec<Digest>,
    sources: BTreeMap<Route, Indices>,
}

impl Extend<Summary> for Sealer {
    fn extend<I: IntoIterator<Item = Summary>>(&mut self, summaries: I) {
        for Summary { digest, routes } in summaries {
            let task = self.digests.len() as u32;
            self.digests.push(digest);
            routes.into_iter().for_each(|route| self.sources.entry(route).or_default().insert(task));
        }
    }
}

impl Plan {
    /// The first stage. Each route comes with a count of tasks, whose numbers rise from its own. The
    /// routes must be in the order of their inputs.
    pub fn root(routes: impl IntoIterator<Item = (Route, u32)>) -> Self {
        let mut head = Head { id: PlanId::default(), parent: PlanId::default(), tasks: 0 };
        let run = |(first, count): (Route, u32)| {
            let start = head.tasks;
            head.tasks = start.saturating_add(count);
            Run { tasks: start..head.tasks, first, sources: Indices::EMPTY }
        };
        let runs: Vec<_> = routes.into_iter().filter(|(_, count)| *count > 0).map(run).collect();
        Self { head, stage: 0, digests: Vec::new(), has_pairs: runs.iter().any(|run| run.first.paired), runs }
    }

    /// The plan that follows this one. It differs from all that are `void`, even if their results have
    /// come back.
    pub fn seal(&self, Sealer { digests, sources }: Sealer, void: &[PlanId]) -> Self {
        let tasks = sources.len() as u32;
        let mut runs = Vec::<Run>::new();
        for (task, (route, sources)) in (0..).zip(sources) {
            match runs.last_mut() {
                Some(run) if run.route(task) == route && run.sources == sources => run.tasks.end += 1,
                _ => runs.push(Run { tasks: task..task + 1, first: route, sources }),
            }
        }
        let id = PlanId(hash(&encode(&(self.head.id, &digests, &runs, void))));
        let has_pairs = runs.iter().any(|run| run.first.paired);
        Self {
            head: Head { id, parent: self.head.id, tasks },
            stage: self.stage + 1,
            digests,
            has_pairs,
            runs,
        }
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
            let run = self.runs.get(self.runs.partition_point(|run| run.first.input < Some(input)));
            run.map_or(self.head.tasks, |run| run.tasks.start)
        };
        let mut tasks: Indices =
            inputs.ranges().map(|inputs| start(inputs.start)..start(inputs.end)).collect();
        for run in self.runs.iter().take_while(|_| self.has_pairs).filter(|run| run.first.paired) {
            let first = run.first.number;
            let numbers = Indices::from(first..first.saturating_add(run.tasks.len() as u32)).within(inputs);
            let task = |number| run.tasks.start + (number - first);
            tasks.add(&numbers.ranges().map(|numbers| task(numbers.start)..task(numbers.end)).collect());
        }
        tasks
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

    fn seal(summaries: &[(u64, &[(u32, u32)])], void: &[PlanId]) -> Plan {
        let mut sealer = Sealer::default();
        sealer.extend(summaries.iter().map(|(digest, routes)| Summary {
            digest: Digest(*digest),
            routes: routes.iter().map(|&(input, number)| Route::to(input, number)).collect(),
        }));
        Plan::root([(Route::default(), summaries.len() as u32)]).seal(sealer, void)
    }

    #[test]
    fn parts_with_one_route_make_one_task() {
        let plan = seal(&[(7, &[(0, 0), (0, 1), (0, 2), (2, 5)]), (8, &[]), (9, &[(2, 5)])], &[]);
        assert_eq!((plan.head().tasks, plan.runs.len(), plan.digest(1)), (4, 2, Some(Digest(8))));
        assert_eq!(plan.task(2), Some((Route::to(0, 2), &Indices::one(0))));
        assert_eq!(plan.task(3), Some((Route::to(2, 5), &Indices::from_iter([0, 2]))));
        assert_eq!(plan.task(4), None);
        assert_eq!(plan.needing(&Indices::from(1..3)), Indices::one(3));
        assert_eq!(plan.needing(&Indices::one(1)), Indices::EMPTY);
    }

    #[test]
    fn a_pair_needs_both_of_its_inputs() {
        let plan =
            Plan::root((0..4).map(|first| (Route { paired: true, ..Route::to(first, first) }, 4 - first)));
        for input in 0..4 {
            let needs = |task: &u32| plan.task(*task).unwrap().0.inputs().any(|it| it == input);
            assert_eq!(plan.needing(&Indices::one(input)), (0..10).filter(needs).collect());
            assert_eq!(plan.needing(&Indices::one(input)).len(), 4);
        }
    }

    #[test]
    fn the_id_follows_the_results_and_avoids_void_plans() {
        let id = |digest, void: &[PlanId]| seal(&[(digest, &[(0, 0)])], void).head().id;
        assert_eq!(id(1, &[]), id(1, &[]));
        assert_ne!(id(1, &[]), id(2, &[]));
        assert_ne!(id(1, &[]), id(1, &[id(1, &[])]));
    }
}
