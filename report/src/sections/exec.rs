//! `exec`: failures by cause, and run times.

use anyhow::Result;

use super::TOP;
use crate::page::{Page, code, shown, table};
use crate::tally::{ByName, Group, Top};
use crate::{Results, Value, chart};

/// The bars of run times start at these seconds.
const BOUNDS: [f64; 19] = [
    0.0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 60.0, 120.0, 300.0,
    1200.0, 3600.0,
];

pub fn add(results: &Results, page: &mut Page) -> Result<()> {
    if !results.has("runs") {
        return Ok(());
    }
    // The example of a cause is an item and its message.
    let (mut causes, mut slowest) = (ByName::<Group<[String; 2]>>::default(), Top::new(TOP));
    let (mut counts, mut all_seconds) = ([[0.0; BOUNDS.len()]; 2], 0.0);
    results.each(
        "runs",
        ["item", "seconds", "cause", "message", "node"],
        |[item, seconds, cause, message, node]| {
            let (seconds, has_failed) = (seconds.number(), cause != Value::Null);
            counts[usize::from(has_failed)][BOUNDS[1..].partition_point(|bound| *bound <= seconds)] += 1.0;
            all_seconds += seconds;
            if has_failed {
                causes.of(cause.text()).add(|| [item, message].map(|it| it.to_string()));
            }
            slowest.offer(seconds, || [seconds.into(), code(item), node.text().into(), cause.text().into()]);
        },
    )?;
    page.headline(results.count("runs") as f64, "runs");
    page.headline(counts[1].iter().sum::<f64>(), "failed");
    page.headline(all_seconds, "seconds in all");
    let commonest = causes.top(TOP, |it| it.count);
    if !commonest.is_empty() {
        let (labels, values) = commonest.iter().map(|(cause, it)| (cause.to_string(), it.count)).unzip();
        let figure =
            crate::page::figure("Failures by cause", &chart::bars(&(labels, vec![("runs".into(), values)]))?);
        let rows = commonest.iter().map(|(cause, Group { count, first: [item, message] })| {
            [(*count).into(), (*cause).into(), code(item), code(message)]
        });
        let body = maud::html! { (figure) (table(["Runs", "Cause", "First item", "Its message"], rows)) };
        page.section("Failures by cause", &shown(TOP, causes.0.len(), "commonest"), body);
    }
    let mut used = (0..BOUNDS.len()).filter(|&at| counts[0][at] + counts[1][at] > 0.0);
    let used = used.clone().next().unwrap_or(0)..used.next_back().map_or(0, |last| last + 1);
    let labels: Vec<_> = BOUNDS[used.clone()].iter().map(|bound| format!("{bound} s")).collect();
    let series = [0, 1].map(|at| (["ok", "failed"][at].to_owned(), counts[at][used.clone()].to_vec()));
    page.chart(
        "Run times",
        "How many runs took at least so long, and less than the next.",
        chart::columns(&labels, &series)?,
    );
    page.section("Slowest runs", "", table(["Seconds", "Item", "Node", "Failure"], slowest.finish()));
    Ok(())
}
