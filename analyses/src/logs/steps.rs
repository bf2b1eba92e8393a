//! Brings the entries with one key together, and counts which template follows which.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::durations::bucket;
use super::{CENTRE, Part, Place, misplaced};
use crate::Result;
use crate::output::Sink;
use crate::task::Context;

/// For each kind of step, so many of the earliest are kept as examples.
pub const EXAMPLES: usize = 3;

/// Where a task has this many times an even share for one partition, it counts long sequences itself, and sends only
/// their ends. So a few threads in a huge log fill no partition's memory.
const SKEW: usize = 4;
const LONG_SEQUENCE: usize = 256;

/// In the place of a template's identity: the start or end of a sequence.
pub const EDGE: u64 = 0;

/// An entry that has a key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Link {
    pub key: u64,
    pub time: i64,
    pub line: u32,
    pub template: u32,
}

/// The lines of a task that are of one log.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Stretch {
    pub first_line: u32,
    /// When the log starts and ends.
    pub span: [i64; 2],
    pub has_times: bool,
}

/// What the links of one task have in common.
#[derive(Clone, Serialize, Deserialize)]
struct Origin {
    task: u32,
    is_baseline: bool,
    stretches: Vec<Stretch>,
    identities: Vec<u64>,
}

/// From one task to one partition.
#[derive(Serialize, Deserialize)]
pub struct Links {
    origin: Origin,
    /// Time and line count from the link before, which makes them short.
    links: Vec<Link>,
    /// The lines from which the next link of their key is reached by steps that are `counted`.
    leaps: Vec<u32>,
    counted: Vec<Counted>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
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

/// A link, with the index of its origin.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Record {
    key: u64,
    time: i64,
    origin: u32,
    line: u32,
    template: u32,
    leaps: bool,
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

    /// All steps of a sequence but its edges.
    fn add_inner(&mut self, origins: &[Origin], sequence: &[Record]) {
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

/// The links of one task, by partition. Their templates are the miner's tickets.
pub struct Sender(Vec<Vec<Link>>);

impl Sender {
    pub fn new(partitions: u32) -> Self {
        Self(vec![Vec::new(); partitions as usize])
    }

    pub fn add(&mut self, link: Link) {
        let partition = ((link.key & 0xffff_ffff) * self.0.len() as u64) >> 32;
        self.0[partition as usize].push(link);
    }

    /// `indices` has the place of each ticket among the `identities`.
    pub fn finish(
        self,
        (task, is_baseline): (u32, bool),
        stretches: Vec<Stretch>,
        (identities, indices): (&[u64], &[u32]),
        sink: &mut Sink,
    ) {
        let origin = Origin { task, is_baseline, stretches, identities: identities.into() };
        let even_share = self.0.iter().map(Vec::len).sum::<usize>() / self.0.len();
        for (number, mut links) in (CENTRE + 1..).zip(self.0).filter(|it| !it.1.is_empty()) {
            links.iter_mut().for_each(|link| link.template = indices[link.template as usize]);
            let mut part = Links { origin: origin.clone(), links, leaps: Vec::new(), counted: Vec::new() };
            if part.links.len() > SKEW * even_share {
                part.shorten();
            }
            let mut last = (0, 0);
            for Link { time, line, .. } in &mut part.links {
                (*time, *line, last) = (time.wrapping_sub(last.0), line.wrapping_sub(last.1), (*time, *line));
            }
            sink.send_dense(number, &Part::Links(part));
        }
    }
}

impl Links {
    fn shorten(&mut self) {
        let (mut all, mut tally) = (std::mem::take(&mut self.links), Tally::default());
        all.sort_unstable();
        for sequence in all.chunk_by(|a, b| a.key == b.key) {
            if sequence.len() < LONG_SEQUENCE {
                self.links.extend(sequence);
                continue;
            }
            let record = |&Link { key, time, line, template }| Record {
                key,
                time,
                origin: 0,
                line,
                template,
                leaps: false,
            };
            tally.add_inner(
                std::slice::from_ref(&self.origin),
                &sequence.iter().map(record).collect::<Vec<_>>(),
            );
            self.links.extend([sequence[0], sequence[sequence.len() - 1]]);
            self.leaps.push(sequence[0].line);
        }
        self.leaps.sort_unstable();
        self.counted = tally.finish();
    }
}

pub fn run(context: &Context, sink: &mut Sink) -> Result<()> {
    let (mut origins, mut records, mut tally) = (Vec::new(), Vec::new(), Tally::default());
    for part in context.parts() {
        let Part::Links(Links { origin, links, leaps, counted }) = part? else { return Err(misplaced()) };
        let (mut time, mut line) = (0_i64, 0_u32);
        records.extend(links.into_iter().map(|link| {
            (time, line) = (time.wrapping_add(link.time), line.wrapping_add(link.line));
            let (origin, leaps) = (origins.len() as u32, leaps.binary_search(&line).is_ok());
            Record { key: link.key, time, origin, line, template: link.template, leaps }
        }));
        origins.push(origin);
        counted.into_iter().for_each(|it| tally.merge(it));
    }
    records.sort_unstable_by_key(|record| record.key);
    for sequence in records.chunk_by_mut(|a, b| a.key == b.key) {
        sequence.sort_unstable();
        tally.add(&origins, None, sequence.first());
        tally.add_inner(&origins, sequence);
        tally.add(&origins, sequence.last(), None);
    }
    sink.send(CENTRE, &Part::Steps(tally.finish()));
    Ok(())
}
