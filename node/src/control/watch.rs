//! Tells a dashboard of the tasks that have ended since it last asked.

use gleaner_analyses::output::Output;
use gleaner_analyses::table::{Cell, PROBLEMS};
use gleaner_protocol::{Indices, JobId, PlanId};

use super::{Seen, Sighting};
use crate::cluster::Node;
use crate::cluster::reader::{Arrival, Reader};
use crate::outcome::View;

/// Of each stage, so many at a time.
const TASKS_AT_ONCE: u32 = 4096;

/// What cannot be reached now is left for the next time.
async fn read(node: &Node, from: (JobId, PlanId), tasks: Indices, view: View) -> Vec<Arrival> {
    let (mut reader, mut all) = (Reader::new(node, from, tasks, view, None).await, Vec::new());
    while let Ok(Some(arrivals)) = reader.next().await {
        all.extend(arrivals);
    }
    all
}

pub async fn look(node: &Node, job: JobId, seen: Seen, max_failures: usize) -> Sighting {
    let mut sighting = Sighting { seen, spans: Vec::new(), failures: Vec::new() };
    for (from, done) in node.ask(move |peer| peer.done(job)).await {
        let (seen, mut failed) = (sighting.seen.entry(from).or_default(), Indices::EMPTY);
        for Arrival { task, outcome, .. } in
            read(node, from, done.without(seen).slice(0..TASKS_AT_ONCE), View::Summary).await
        {
            seen.insert(task);
            sighting.spans.extend(outcome.span());
            outcome.failed.then(|| failed.insert(task));
        }
        let room = max_failures.saturating_sub(sighting.failures.len());
        for Arrival { outcome, .. } in read(node, from, failed.slice(0..room as u32), View::Rows).await {
            for batch in
                Output::decode(&outcome.rows).iter().flat_map(|output| output.batches(&PROBLEMS)).flatten()
            {
                _ = batch.for_each_row(|row| {
                    let cell = |name| {
                        PROBLEMS.position(name).map(|at| row[at]).and_then(Cell::text).unwrap_or_default()
                    };
                    sighting.failures.extend(
                        (cell("kind") == "failed").then(|| ["item", "reason"].map(|name| cell(name).into())),
                    );
                    if sighting.failures.len() < max_failures { Ok(()) } else { Err(()) }
                });
            }
        }
    }
    sighting.failures.truncate(max_failures);
    sighting
}
