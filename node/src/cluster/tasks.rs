//! Carries out an assignment: brings a task's parts together and has a worker run it, or seals a stage.

use std::sync::Arc;

use gleaner_protocol::{Assignment, End, Indices, Route, Shortfall};
use tokio::sync::OwnedSemaphorePermit;

use super::reader::Reader;
use super::{Node, UNSAVED_BYTES};
use crate::outcome::{Outcome, View};
use crate::workers::{Order, pool};

pub enum Ending {
    /// A result, and its share of the memory for results that wait for the disk.
    With(Outcome, OwnedSemaphorePermit),
    Without(End),
}

/// Why a task could not be run here. None of it counts against the task.
enum Setback {
    Shortfall,
    /// It completes "this node".
    Trouble(String),
}

impl From<Shortfall> for Setback {
    fn from(_: Shortfall) -> Self {
        Self::Shortfall
    }
}

pub async fn run(node: Node, assignment: Assignment) -> Ending {
    let ending = match assignment.plan.task(assignment.task.index) {
        Some((route, sources)) => compute(&node, &assignment, route, sources).await,
        None => seal(&node, &assignment).await,
    };
    ending.unwrap_or_else(|setback| {
        if let Setback::Trouble(reason) = setback {
            node.sit_out(assignment.task.job, reason);
        }
        Ending::Without(End::Dropped)
    })
}

async fn seal(node: &Node, Assignment { task, plan, .. }: &Assignment) -> Result<Ending, Setback> {
    let (job, plan) = (task.job, plan.clone());
    let mut reader = Reader::new(node, (job, task.plan), (0..task.index).into(), View::Summary, None).await;
    let mut summaries = Vec::new();
    while let Some(results) = reader.next().await? {
        summaries.extend(results.iter().map(|(_, outcome)| outcome.summary()));
    }
    let void = node.ask(move |peer| peer.void_plans(job)).await;
    let kept = node
        .keep(job, move |store, permit| store.save_plan(permit, job, Arc::new(plan.seal(summaries, &void))));
    Ok(Ending::Without(if kept.await { End::Finished } else { End::Dropped }))
}

async fn compute(
    node: &Node,
    assignment: &Assignment,
    route: Route,
    sources: &Indices,
) -> Result<Ending, Setback> {
    let Assignment { task, plan, last_try } = assignment;
    let (from, view) = ((task.job, plan.head().parent), View::Part(route.number));
    let mut reader = Reader::new(node, from, sources.clone(), view, Some(plan.clone())).await;
    let mut parts = Vec::new();
    while let Some(results) = reader.next().await? {
        parts.extend(results.into_iter().flat_map(|(_, outcome)| outcome.parts).map(|(_, bytes)| bytes));
    }
    let manifest = node.store.manifest(task.job).ok_or(Setback::Shortfall)?;
    let input = node.store.input(task.job, route.input).ok_or(Setback::Shortfall)?;
    let task = manifest.spec().and_then(|spec| Ok(spec.task(plan.stage, route.input, parts)?));
    let task = task.map_err(|error| Setback::Trouble(format!("cannot read the job: {error}")))?;

    let key = manifest.cache.then(|| task.cache_key());
    let cached = match key {
        Some(key) => node.read(move |node, _| node.cache.get(key)).await,
        None => None,
    };
    let outcome = match cached {
        Some(outcome) => Outcome { cached: true, ..outcome },
        None => {
            let order = Order { task, input: input.to_path_buf(), trace: false, blamed: Default::default() };
            let finished = pool::run(&node.pool, order).await;
            let finished =
                finished.map_err(|error| Setback::Trouble(format!("cannot start a worker: {error}")))?;
            match key.filter(|_| finished.cacheable) {
                Some(key) => {
                    let put = node.read(move |node, _| {
                        node.cache.put(key, &finished.outcome);
                        finished.outcome
                    });
                    put.await
                }
                None => finished.outcome,
            }
        }
    };
    if outcome.failed && !last_try {
        return Ok(Ending::Without(End::Failed));
    }
    let room = node.unsaved.clone().acquire_many_owned(outcome.size().min(UNSAVED_BYTES) as u32).await;
    let outcome = Outcome { input: route.input, node: node.name.clone(), ..outcome };
    Ok(Ending::With(outcome, room.expect("it is never closed")))
}
