//! Which node ran tasks when, joined into few enough spans to draw.

use serde::{Deserialize, Serialize};

/// Spans are joined across ever longer gaps until there are at most so many, or no gaps.
const MAX_SPANS: usize = 400;

/// How a node came by a task. The names are of other nodes.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    #[default]
    Own,
    Stolen(String),
    Lost(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Span {
    pub node: String,
    /// From 1.
    pub stage: u32,
    pub origin: Origin,
    /// Milliseconds since 1970, by that node's clock.
    pub start: u64,
    pub end: u64,
    pub tasks: u64,
}

#[derive(Default)]
pub struct Spans {
    all: Vec<Span>,
    /// How many there were after they were last joined.
    joined: usize,
    /// The longest gap that was bridged then, in milliseconds.
    gap: u64,
}

impl Spans {
    pub fn add(&mut self, span: Span) {
        self.all.push(span);
        if self.all.len() > 4 * self.joined.max(MAX_SPANS) {
            (self.all, self.gap) = self.join();
            self.joined = self.all.len();
        }
    }

    pub fn few(&self) -> Vec<Span> {
        self.join().0
    }

    fn join(&self) -> (Vec<Span>, u64) {
        let (mut all, mut gap) = (self.all.clone(), (self.gap / 2).max(1));
        all.sort();
        while all.len() > MAX_SPANS && gap < u64::from(u32::MAX) {
            gap *= 2;
            all.dedup_by(|next, last| {
                let joins = (&next.node, next.stage, &next.origin) == (&last.node, last.stage, &last.origin)
                    && next.start <= last.end.saturating_add(gap);
                if joins {
                    last.end = last.end.max(next.end);
                    last.tasks += next.tasks;
                }
                joins
            });
        }
        (all, gap)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_tasks_make_few_spans_and_a_long_gap_stays() {
        let mut spans = Spans::default();
        for start in (0..20_000).map(|task| 100 * task + task / 10_000 * 60_000) {
            spans.add(Span {
                node: "a".into(),
                stage: 1,
                origin: Origin::Own,
                start,
                end: start + 10,
                tasks: 1,
            });
        }
        assert_eq!(spans.few().iter().map(|span| span.tasks).collect::<Vec<_>>(), [10_000; 2]);
    }
}
