//! Which node ran tasks when, and where it got them.

use anyhow::Result;
use gleaner_analyses::folder::{Origin, Span};

use crate::chart::{self, Bar};
use crate::page::Page;
use crate::text::count;

const CATEGORIES: [&str; 4] = ["own share", "stolen", "taken over from a lost node", "node lost"];

pub fn add(title: &str, spans: &[Span], page: &mut Page) -> Result<()> {
    let Some(zero) = spans.iter().map(|span| span.start).min() else { return Ok(()) };
    let (mut bars, mut counts) = (Vec::<Bar>::new(), [0; 3]);
    let mut losses = std::collections::BTreeMap::new();
    for Span { node, stage, start, end, tasks, origin } in spans {
        let (kind, from) = match origin {
            Origin::Own => (0, String::new()),
            Origin::Stolen(victim) => (1, format!(" from {victim}")),
            Origin::Lost(lost) => {
                losses.entry(lost).and_modify(|when: &mut u64| *when = *start.min(when)).or_insert(*start);
                (2, format!(" of {lost}"))
            }
        };
        counts[kind] += tasks;
        let seconds = [*start, *end.max(&(start + 1))].map(|millis| (millis - zero) as f64 / 1e3);
        bars.push(Bar {
            row: node.clone(),
            category: CATEGORIES[kind],
            name: format!("stage {stage}: {}{from}", count(*tasks, "task")),
            seconds,
        });
    }
    let mark = |(node, when): (&&String, &u64)| Bar {
        row: node.to_string(),
        category: CATEGORIES[3],
        name: "lost".into(),
        seconds: [(when - zero) as f64 / 1e3; 2],
    };
    bars.extend(losses.iter().map(mark));
    bars.sort_by(|a, b| a.row.cmp(&b.row));
    let ([_, stolen, taken], all) = (counts, count(counts.iter().sum::<u64>(), "task"));
    let lost = if losses.is_empty() {
        String::new()
    } else {
        format!(", and {taken} taken over from {}", count(losses.len(), "lost node"))
    };
    let caption = format!(
        "Of {all}, {stolen} were stolen by nodes that had run dry{lost}. Times are by each node's own clock."
    );
    page.chart(title, &caption, chart::timeline(&bars, &CATEGORIES)?);
    Ok(())
}
