//! Brings the entries with one key together in a partition, which has their [`steps`](super::steps) counted.

use serde::{Deserialize, Serialize};

use super::steps::{Counted, Origin, Record, Tally};
use super::varint::{self, Series};
use super::{CENTRE, Part, misplaced};
use crate::Result;
use crate::output::Sink;
use crate::task::Context;

/// Where a task has this many times an even share for one partition, it counts long sequences itself, and sends only
/// their ends. So a few threads in a huge log fill no partition's memory.
const SKEW: usize = 4;
const LONG_SEQUENCE: usize = 256;

/// The key, and a byte for each other field.
const MIN_LINK_BYTES: usize = 11;

/// An entry that has a key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Link {
    pub key: u64,
    pub time: i64,
    pub line: u32,
    pub template: u32,
}

/// From one task to one partition.
#[derive(Serialize, Deserialize)]
pub struct Links {
    origin: Origin,
    #[serde(with = "serde_bytes")]
    links: Vec<u8>,
    /// The lines from which the next link of their key is reached by steps that are `counted`. Sorted.
    leaps: Vec<u32>,
    counted: Vec<Counted>,
}

impl Link {
    fn record(self, origin: u32, leaps: bool) -> Record {
        Record { key: self.key, time: self.time, origin, line: self.line, template: self.template, leaps }
    }
}

fn encode(links: &[Link]) -> Vec<u8> {
    let (mut bytes, mut times, mut lines) =
        (Vec::with_capacity(16 * links.len()), Series::default(), Series::default());
    for link in links {
        bytes.extend_from_slice(&link.key.to_le_bytes());
        times.put(&mut bytes, link.time);
        lines.put(&mut bytes, link.line.into());
        varint::put(&mut bytes, link.template.into());
    }
    bytes
}

fn decode(mut bytes: &[u8]) -> impl Iterator<Item = Link> {
    let (mut times, mut lines) = (Series::default(), Series::default());
    std::iter::from_fn(move || {
        let key;
        (key, bytes) = bytes.split_first_chunk()?;
        Some(Link {
            key: u64::from_le_bytes(*key),
            time: times.take(&mut bytes)?,
            line: lines.take(&mut bytes)? as u32,
            template: varint::take(&mut bytes)? as u32,
        })
    })
}

/// The links of one task, by partition. Their templates are the miner's tickets.
pub struct Sender(Vec<Vec<Link>>);

impl Sender {
    /// It has room for about so many `links`.
    pub fn new(partitions: u32, links: usize) -> Self {
        Self((0..partitions).map(|_| Vec::with_capacity(links / partitions as usize)).collect())
    }

    pub fn add(&mut self, link: Link) {
        let partition = ((link.key & 0xffff_ffff) * self.0.len() as u64) >> 32;
        self.0[partition as usize].push(link);
    }

    /// Each with the number of its task. `indices` has the place of each ticket among the origin's identities.
    pub fn finish(self, origin: &Origin, indices: &[u32]) -> impl Iterator<Item = (u32, Links)> {
        let even_share = self.0.iter().map(Vec::len).sum::<usize>() / self.0.len();
        (CENTRE + 1..).zip(self.0).filter(|it| !it.1.is_empty()).map(move |(number, mut links)| {
            links.iter_mut().for_each(|link| link.template = indices[link.template as usize]);
            let is_skewed = links.len() > SKEW * even_share;
            let (leaps, counted) = if is_skewed { shorten(origin, &mut links) } else { Default::default() };
            (number, Links { origin: origin.clone(), links: encode(&links), leaps, counted })
        })
    }
}

/// Leaves only the ends of long sequences. Gives the lines of their starts, and the steps between their ends.
fn shorten(origin: &Origin, links: &mut Vec<Link>) -> (Vec<u32>, Vec<Counted>) {
    let (mut all, mut leaps, mut tally) = (std::mem::take(links), Vec::new(), Tally::default());
    all.sort_unstable();
    for sequence in all.chunk_by(|a, b| a.key == b.key) {
        if sequence.len() < LONG_SEQUENCE {
            links.extend(sequence);
        } else {
            let records: Vec<_> = sequence.iter().map(|link| link.record(0, false)).collect();
            tally.add_inner(std::slice::from_ref(origin), &records);
            links.extend([sequence[0], sequence[sequence.len() - 1]]);
            leaps.push(sequence[0].line);
        }
    }
    leaps.sort_unstable();
    (leaps, tally.finish())
}

/// The steps of all sequences in one partition.
fn count_steps(parts: Vec<Links>) -> Vec<Counted> {
    let (mut origins, mut tally) = (Vec::new(), Tally::default());
    let mut records = Vec::with_capacity(parts.iter().map(|part| part.links.len() / MIN_LINK_BYTES).sum());
    for Links { origin, links, leaps, counted } in parts {
        let index = origins.len() as u32;
        records
            .extend(decode(&links).map(|link| link.record(index, leaps.binary_search(&link.line).is_ok())));
        origins.push(origin);
        counted.into_iter().for_each(|it| tally.merge(it));
    }
    records.sort_unstable_by_key(|record| record.key);
    for sequence in records.chunk_by_mut(|a, b| a.key == b.key) {
        sequence.sort_unstable();
        tally.add_sequence(&origins, sequence);
    }
    tally.finish()
}

pub fn run(context: &Context, sink: &mut Sink) -> Result<()> {
    let links =
        |part: Result<Part>| if let Part::Links(links) = part? { Ok(links) } else { Err(misplaced()) };
    let parts = context.parts().map(links).collect::<Result<_>>()?;
    sink.send(CENTRE, &Part::Steps(count_steps(parts)));
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::super::steps::Stretch;
    use super::*;

    /// The steps of three tasks in a row, in which two keys have most entries, and how many links were sent.
    fn count(partitions: u32) -> (Vec<Counted>, usize) {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let (mut all, mut sent) = (BTreeMap::<u32, Vec<_>>::new(), 0);
        for task in 0..3 {
            let mut sender = Sender::new(partitions, 0);
            for line in 0..2_000 {
                let key =
                    if line % 10 == 0 { random.random_range(0..40) * 0x0666_6666 } else { 1 + line % 2 };
                let time = i64::from(task) * 1_000_000 + i64::from(line) * 100 + random.random_range(0..500);
                sender.add(Link { key: key.into(), time, line, template: random.random_range(0..4) });
            }
            let stretches = vec![Stretch { first_line: 0, span: [0, 3_000_000], has_times: true }];
            let origin = Origin { task, is_baseline: false, stretches, identities: vec![7, 8, 9] };
            for (number, links) in sender.finish(&origin, &[2, 0, 1, task]) {
                sent += decode(&links.links).count();
                all.entry(number).or_default().push(links);
            }
        }
        let mut tally = Tally::default();
        all.into_values().flat_map(count_steps).for_each(|counted| tally.merge(counted));
        (tally.finish(), sent)
    }

    #[test]
    fn long_sequences_give_the_same_steps_when_only_their_ends_are_sent() {
        let ((whole, all), (shortened, few)) = (count(1), count(8));
        assert_eq!((all, few), (3 * 2_000, 3 * (200 + 2 * 2)));
        assert_eq!(whole.iter().map(|it| it.1).sum::<u64>(), 3 * 2_000 + 42);
        assert_eq!(shortened, whole);
    }
}
