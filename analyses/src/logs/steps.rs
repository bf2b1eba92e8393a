//! Counts which template follows which in a sequence, and after how long.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Place;
use super::durations::bucket;

/// For each kind of step, so many of the earliest are kept as examples.
const EXAMPLES: usize = 3;

/// In the place of a template's identity: the start or end of a sequence.
pub const EDGE: u64 = 0;

/// The lines of a task that are of one log.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stretch {
    pub first_line: u32,
    /// When the log starts and ends.
    pub span: [i64; 2],
    pub has_times: bool,
}

/// What the entries of one task have in common.
#[derive(Clone, Serialize, Deserialize)]
pub struct Origin {
    pub task: u32,
    pub is_baseline: bool,
    pub stretches: Vec<Stretch>,
    /// Of its templates.
    pub identities: Vec<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Step {
    pub after: u64,
    pub next: u64,
    /// Of its duration. At an edge, that is the time to the log's own.
    pub bucket: u16,
    pub is_baseline: bool,
    pub has_times: bool,
}

/// When it was, and the entries before and after it. At an edge the two are the same.
pub type Example = (i64, Place, Place);

pub type Counted = (Step, u64, Vec<Example>);

pub fn keep_earliest(examples: &mut Vec<Example>, example: Example) {
    if examples.get(EXAMPLES - 1).is_none_or(|last| example < *last) {
        examples.insert(examples.partition_point(|it| *it < example), example);
        examples.truncate(EXAMPLES);
    }
}

/// An entry of a sequence. Those of one key sort by time, and then as they are in the logs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record {
    pub key: u64,
    pub time: i64,
    /// An index, as `template` is one among that origin's identities.
    pub origin: u32,
    pub line: u32,
    pub template: u32,
    /// The steps from it to the next record have been counted already.
    pub leaps: bool,
}

#[derive(Default)]
pub struct Tally(HashMap<Step, (u64, Vec<Example>)>);

impl Origin {
    fn stretch(&self, line: u32) -> Stretch {
        self.stretches[self.stretches.partition_point(|it| it.first_line <= line) - 1]
    }
}

impl Tally {
    /// Where one is absent, the step is an edge.
    fn add(&mut self, origins: &[Origin], before: Option<&Record>, next: Option<&Record>) {
        let Some((first, last)) = before.or(next).zip(next.or(before)) else { return };
        let origin = |record: &Record| &origins[record.origin as usize];
        let identity =
            |record: Option<&Record>| record.map_or(EDGE, |it| origin(it).identities[it.template as usize]);
        let Stretch { span, has_times, .. } = origin(last).stretch(last.line);
        let took = next.map_or(span[1], |it| it.time) - before.map_or(span[0], |it| it.time);
        let is_baseline = origin(last).is_baseline;
        let step = Step {
            after: identity(before),
            next: identity(next),
            bucket: bucket(took),
            is_baseline,
            has_times,
        };
        let (count, examples) = self.0.entry(step).or_default();
        *count += 1;
        keep_earliest(
            examples,
            (last.time, (origin(first).task, first.line), (origin(last).task, last.line)),
        );
    }

    pub fn add_sequence(&mut self, origins: &[Origin], sequence: &[Record]) {
        self.add(origins, None, sequence.first());
        self.add_inner(origins, sequence);
        self.add(origins, sequence.last(), None);
    }

    /// All steps of a sequence but its edges.
    pub fn add_inner(&mut self, origins: &[Origin], sequence: &[Record]) {
        sequence
            .windows(2)
            .filter(|pair| !pair[0].leaps)
            .for_each(|pair| self.add(origins, pair.first(), pair.last()));
    }

    pub fn merge(&mut self, (step, count, examples): Counted) {
        let own = self.0.entry(step).or_default();
        own.0 += count;
        examples.into_iter().for_each(|example| keep_earliest(&mut own.1, example));
    }

    /// Whether the step is of a known kind, or there are fewer than `most` kinds.
    pub fn has_room_for(&self, step: &Step, most: usize) -> bool {
        self.0.len() < most || self.0.contains_key(step)
    }

    pub fn finish(self) -> Vec<Counted> {
        let mut all: Vec<_> =
            self.0.into_iter().map(|(step, (count, examples))| (step, count, examples)).collect();
        all.sort_unstable_by_key(|it| it.0);
        all
    }
}
