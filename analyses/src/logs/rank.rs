//! Finds the rare steps after templates that nearly always go on in a usual way.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::catalogue::Catalogue;
use super::durations::{DOUBLING, Durations};
use super::steps::{self, Counted, Example, Step, Tally, keep_earliest};
use super::{Note, Options, Part, compare, misplaced, quote};
use crate::Result;
use crate::output::{Problem, Sink};
use crate::table::{Cell, Table, Type};
use crate::task::Context;

/// A step with at least this share of what follows a template is usual. Usual steps must have so much together.
const USUAL_SHARE: f64 = 0.04;
const DOMINANT_SHARE: f64 = 0.8;

/// The score says by how many standard deviations a step is rarer than this.
const RARE_SHARE: f64 = 0.02;
const STRONG_SCORE: f64 = 3.0;

/// A sequence has stopped if the log goes on for twice as long as this share of the steps from there take.
const PATIENCE: f64 = 0.999;

/// Past so many kinds of step, each with its bucket, no more are counted.
const MAX_STEPS: usize = 2_000_000;

const SHOWN_ANOMALIES: usize = 3;

pub static ANOMALIES: Table = Table {
    name: "anomalies",
    columns: &[
        ("rank", Type::Integer),
        ("score", Type::Float),
        ("strong", Type::Boolean),
        ("kind", Type::Name),
        ("after", Type::Integer),
        ("expected", Type::Integer),
        ("observed", Type::Integer),
        ("count", Type::Integer),
        ("expected_count", Type::Integer),
        ("total", Type::Integer),
        ("baseline_count", Type::Integer),
        ("project", Type::Name),
        ("path", Type::Name),
        ("line", Type::Integer),
        ("after_text", Type::Name),
        ("expected_text", Type::Name),
        ("observed_text", Type::Name),
    ],
    tally: "kind",
};

pub static TRANSITIONS: Table = Table {
    name: "transitions",
    columns: &[
        ("after", Type::Integer),
        ("observed", Type::Integer),
        ("count", Type::Integer),
        ("share", Type::Float),
        ("median_seconds", Type::Float),
        ("p95_seconds", Type::Float),
    ],
    tally: "",
};

/// In the place of a template's id: the start or end of a sequence.
const EDGE: u32 = 0;

#[derive(Default)]
pub struct Transition {
    pub count: u64,
    /// Of those whose entries have times.
    pub durations: Durations,
    examples: Vec<Example>,
}

/// By the template before and the one after.
pub type Graph = BTreeMap<u32, BTreeMap<u32, Transition>>;

struct Anomaly<'a> {
    score: f64,
    is_strong: bool,
    /// After, expected and observed.
    templates: [u32; 3],
    /// Of the observed step, the expected one, and all from there.
    counts: [u64; 3],
    in_baseline: Option<u64>,
    examples: &'a [Example],
}

pub fn id(template: u32) -> Cell<'static> {
    (template != EDGE).then_some(i64::from(template)).into()
}

pub fn run(options: &Options, context: &Context, sink: &mut Sink) -> Result<()> {
    let mut parts = context.parts();
    // Without a catalogue, its task has failed and is reported.
    let Some(Part::Catalogue(catalogue)) = parts.next().transpose()? else { return Ok(()) };
    let (mut steps, mut uncounted) = (Tally::default(), 0);
    for part in parts {
        let Part::Steps(more) = part? else { return Err(misplaced()) };
        for (step, count, examples) in more {
            let id = |identity| catalogue.index.ids.get(&identity).map_or(EDGE, |id| *id).into();
            let step = Step { after: id(step.after), next: id(step.next), ..step };
            if steps.has_room_for(&step, MAX_STEPS) {
                steps.merge((step, count, examples));
            } else {
                uncounted += count;
            }
        }
    }
    if uncounted > 0 {
        sink.problem(Problem::skipped(format!(
            "there are too many kinds of step, so {uncounted} steps are not counted"
        )));
    }
    let (of_baseline, of_input): (Vec<_>, Vec<_>) =
        steps.finish().into_iter().partition(|it| it.0.is_baseline);
    let (graph, baseline) = (graph(of_input), (!options.baseline.is_empty()).then(|| graph(of_baseline)));
    write_transitions(&graph, sink);
    write_anomalies(&anomalies(&graph, baseline.as_ref()), &catalogue, sink);
    if let Some(baseline) = &baseline {
        compare::write(&catalogue, &graph, baseline, sink);
    }
    Ok(())
}

/// Edges so near the log's own that the sequence may have gone on past them are left out.
fn graph(steps: Vec<Counted>) -> Graph {
    let is_edge = |step: &Step| step.after == steps::EDGE || step.next == steps::EDGE;
    // By template, whether the steps lead to it, and whether they have times.
    let mut waits = HashMap::<(u64, bool, bool), Durations>::default();
    for (step, count, _) in steps.iter().filter(|it| !is_edge(&it.0)) {
        for side in [(step.after, false, step.has_times), (step.next, true, step.has_times)] {
            waits.entry(side).or_default().add(step.bucket, *count);
        }
    }
    let mut graph = Graph::new();
    for (step, count, examples) in steps {
        let wait = || {
            waits
                .get(&(step.after | step.next, step.after == steps::EDGE, step.has_times))?
                .quantile(PATIENCE)
        };
        if is_edge(&step) && wait().is_some_and(|wait| step.bucket <= wait + DOUBLING) {
            continue;
        }
        let transition = graph.entry(step.after as u32).or_default().entry(step.next as u32).or_default();
        transition.count += count;
        if step.has_times && !is_edge(&step) {
            transition.durations.add(step.bucket, count);
        }
        examples.into_iter().for_each(|example| keep_earliest(&mut transition.examples, example));
    }
    graph
}

fn total(successors: &BTreeMap<u32, Transition>) -> u64 {
    successors.values().map(|it| it.count).sum()
}

fn commonest(successors: &BTreeMap<u32, Transition>) -> Option<(u32, u64)> {
    successors.iter().rev().map(|(next, it)| (*next, it.count)).max_by_key(|it| it.1)
}

fn anomalies<'a>(graph: &'a Graph, baseline: Option<&Graph>) -> Vec<Anomaly<'a>> {
    let (first, mut all) = (graph.get(&EDGE).and_then(commonest).map(|it| it.0), Vec::new());
    for (&after, successors) in graph {
        let (total, Some((expected, expected_count))) = (total(successors), commonest(successors)) else {
            continue;
        };
        let is_usual = |it: &Transition| it.count as f64 >= USUAL_SHARE * total as f64;
        let usual: u64 = successors.values().filter(|it| is_usual(it)).map(|it| it.count).sum();
        let rare =
            successors.iter().filter(|it| !is_usual(it.1) && usual as f64 >= DOMINANT_SHARE * total as f64);
        for (&observed, Transition { count, examples, .. }) in rare {
            // A thread may end where it would start its next round, and a rare kind of request has its own start.
            let is_rare_start =
                || after == EDGE && graph.get(&observed).is_none_or(|it| 2 * count > self::total(it));
            if observed == EDGE && Some(expected) == first || is_rare_start() {
                continue;
            }
            let mean = RARE_SHARE * total as f64;
            let score = (mean - *count as f64) / (mean * (1.0 - RARE_SHARE)).sqrt();
            let before = baseline.map(|baseline| {
                baseline
                    .get(&after)
                    .map_or((0, 0), |it| (it.get(&observed).map_or(0, |it| it.count), self::total(it)))
            });
            // What the good run does half as often is no news.
            let is_known = before.is_some_and(|(own, all)| {
                own > 0 && 2.0 * own as f64 / all as f64 >= *count as f64 / total as f64
            });
            all.push(Anomaly {
                score,
                is_strong: score >= STRONG_SCORE && !is_known,
                templates: [after, expected, observed],
                counts: [*count, expected_count, total],
                in_baseline: before.map(|it| it.0),
                examples,
            });
        }
    }
    all.sort_by(|a, b| b.is_strong.cmp(&a.is_strong).then(b.score.total_cmp(&a.score)));
    all
}

fn write_anomalies(anomalies: &[Anomaly], catalogue: &Catalogue, sink: &mut Sink) {
    for (rank, anomaly) in (1..).zip(anomalies) {
        let Anomaly { score, is_strong, templates, counts, in_baseline, examples } = anomaly;
        let kind = match templates {
            [EDGE, ..] => "odd start",
            [.., EDGE] => "early end",
            _ => "rare step",
        };
        let place = catalogue.index.cells(examples.first().map(|it| it.2));
        let cells: [&[Cell]; 6] = [
            &[Cell::Number(rank), (*score).into(), (*is_strong).into(), kind.into()],
            &templates.map(id),
            &counts.map(|count| Cell::Number(count as i64)),
            &[in_baseline.map(|count| count as i64).into()],
            &place,
            &templates.map(|template| catalogue.text(template).into()),
        ];
        sink.row(&ANOMALIES, &cells.concat());
        if *is_strong && rank <= SHOWN_ANOMALIES as i64 && sink.keeps(&ANOMALIES) {
            let name = |at: usize, edge: &str| {
                catalogue.text(templates[at]).map_or(edge.into(), |text| format!("\"{text:.60}\""))
            };
            let (after, expected, observed) = (name(0, "the start"), name(1, "the end"), name(2, "nothing"));
            let (path, line) = (place[1].text().unwrap_or_default(), place[2].number().unwrap_or_default());
            let [count, _, total] = counts;
            sink.note(&Note::Remark(format!(
                "{rank}. {path}:{line}: after {after} came {observed}, not {expected} ({count} of {total})"
            )));
        }
    }
    quote::ask(anomalies.iter().map(|it| it.examples), &catalogue.index, sink);
}

fn write_transitions(graph: &Graph, sink: &mut Sink) {
    for (&after, successors) in graph {
        let total = total(successors) as f64;
        for (&next, Transition { count, durations, .. }) in successors {
            let [median, slow] = [0.5, 0.95].map(|share| durations.seconds(share).into());
            sink.row(
                &TRANSITIONS,
                &[
                    id(after),
                    id(next),
                    Cell::Number(*count as i64),
                    (*count as f64 / total).into(),
                    median,
                    slow,
                ],
            );
        }
    }
}
