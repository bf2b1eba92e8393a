//! How the logs differ from those of a good run.

use super::catalogue::Catalogue;
use super::rank::{Graph, id};
use crate::output::Sink;
use crate::table::{Cell, Table, Type};

/// A template is far more frequent at so many times its share, and a step slower at so many times its duration.
const FREQUENCY_RATIO: f64 = 3.0;
const DURATION_RATIO: f64 = 1.5;

/// Either must also be so many standard deviations from chance.
const MIN_SCORE: f64 = 4.0;

pub static DIFFERENCES: Table = Table {
    name: "differences",
    columns: &[
        ("kind", Type::Name),
        ("template", Type::Integer),
        ("after", Type::Integer),
        ("baseline", Type::Float),
        ("value", Type::Float),
        ("ratio", Type::Float),
        ("score", Type::Float),
        ("text", Type::Name),
        ("after_text", Type::Name),
    ],
    tally: "kind",
};

struct Difference {
    kind: &'static str,
    /// It, and for a step the one before.
    templates: [u32; 2],
    /// In the baseline and now: counts, or median seconds.
    values: [f64; 2],
    ratio: f64,
    score: f64,
}

pub fn write(catalogue: &Catalogue, graph: &Graph, baseline: &Graph, sink: &mut Sink) {
    let mut all: Vec<_> = counts(catalogue).chain(durations(graph, baseline)).collect();
    all.sort_by(|a, b| b.score.total_cmp(&a.score));
    for Difference { kind, templates, values, ratio, score } in all {
        let figures =
            [values[0], values[1], ratio, score].map(|it| Some(it).filter(|it| it.is_finite()).into());
        let cells: [&[Cell]; 4] =
            [&[kind.into()], &templates.map(id), &figures, &templates.map(|it| catalogue.text(it).into())];
        sink.row(&DIFFERENCES, &cells.concat());
    }
}

fn counts(catalogue: &Catalogue) -> impl Iterator<Item = Difference> {
    let [all, all_before] =
        [0, 1].map(|side| catalogue.templates.iter().map(|it| it.1[side]).sum::<u64>() as f64);
    (1..).zip(&catalogue.templates).filter_map(move |(template, (_, counts))| {
        let [count, before] = counts.map(|count| count as f64);
        // By chance, its entries would fall on the two sides as all entries do.
        let (share, both) = (all / (all + all_before), count + before);
        let (score, ratio) = (
            (count - share * both) / (both * share * (1.0 - share)).sqrt(),
            count / all / (before / all_before),
        );
        let kind = match counts {
            [_, 0] => "new",
            [0, _] => "gone",
            _ if ratio >= FREQUENCY_RATIO && score >= MIN_SCORE => "more frequent",
            _ => return None,
        };
        Some(Difference {
            kind,
            templates: [template, 0],
            values: [before, count],
            ratio,
            score: score.abs(),
        })
    })
}

fn durations<'a>(graph: &'a Graph, baseline: &'a Graph) -> impl Iterator<Item = Difference> {
    let steps = graph
        .iter()
        .flat_map(|(after, successors)| successors.iter().map(move |(next, it)| (after, next, it)));
    steps.filter_map(|(after, next, now)| {
        let (now, before) = (&now.durations, &baseline.get(after)?.get(next)?.durations);
        let values = [before.seconds(0.5)?, now.seconds(0.5)?];
        let (ratio, score) = (values[1] / values[0], now.excess(before));
        (ratio >= DURATION_RATIO && score >= MIN_SCORE).then_some(Difference {
            kind: "slower",
            templates: [*next, *after],
            values,
            ratio,
            score,
        })
    })
}
