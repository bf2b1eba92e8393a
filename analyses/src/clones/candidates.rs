//! Finds the prints that several segments have, and brings the code of those to whoever verifies them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::prints::{self, Anchor, NOTHING};
use super::segment::Segment;
use super::{CloneKind, Options, Part, SegmentId};
use crate::output::Sink;
use crate::task::Context;
use crate::{Error, Result};

/// Of the functions that share a band, each is compared with so many of the next shorter ones, and not with all.
const NEIGHBOURS: usize = 3;

#[derive(Default, Serialize, Deserialize)]
pub struct Candidates {
    /// Each is some units at which a clone of this kind may start.
    pub starts: Vec<(CloneKind, Vec<(SegmentId, u32)>)>,
    pub pairs: Vec<[SegmentId; 2]>,
}

pub fn find(options: &Options, context: &Context, sink: &mut Sink) -> Result<()> {
    let (mut anchors, mut bands, mut count) = (Vec::new(), Vec::new(), 1);
    for part in context.parts() {
        match part? {
            Part::Prints { partitions, group, anchors: own, bands: more } => {
                anchors.extend(prints::anchors(&own).map(|anchor| (anchor, group)));
                bands.extend(prints::bands(&more).map(|band| (band, group)));
                count = partitions;
            }
            kept @ Part::Kept { number, .. } => sink.send_dense(number, &kept),
            _ => return Err(Error::damaged("a part is of another stage")),
        }
    }
    // A segment mostly meets the same others, so all that start with it go to one partition, which gets it once.
    let mut all = BTreeMap::<u32, Candidates>::new();
    let partition =
        |(group, segment): SegmentId| (super::code::mix(group.into(), segment) >> 32) as u32 % count;
    anchors.sort_unstable_by_key(|(anchor, group)| {
        (anchor.renamed, anchor.exact, *group, anchor.segment, anchor.unit)
    });
    let mut offer = |kind, alike: &[(Anchor, u32)], before: fn(&Anchor) -> u32| {
        let first = before(&alike[0].0);
        if alike.len() > 1
            && options.wants(kind)
            && (first == NOTHING || alike.iter().any(|it| before(&it.0) != first))
        {
            let mut starts: Vec<_> =
                alike.iter().map(|(anchor, group)| ((*group, anchor.segment), anchor.unit)).collect();
            starts.sort_unstable();
            all.entry(partition(starts[0].0)).or_default().starts.push((kind, starts));
        }
    };
    for alike in anchors.chunk_by(|a, b| a.0.renamed == b.0.renamed) {
        offer(CloneKind::Renamed, alike, |anchor| anchor.before_renamed);
        alike
            .chunk_by(|a, b| a.0.exact == b.0.exact)
            .for_each(|same| offer(CloneKind::Exact, same, |anchor| anchor.before_exact));
    }
    bands.sort_unstable_by_key(|(band, group)| (band.hash, band.tokens, *group, band.segment));
    for alike in bands.chunk_by(|a, b| a.0.hash == b.0.hash) {
        for (at, (long, group)) in alike.iter().enumerate() {
            let may_pass = |(short, _): &&(prints::Band, u32)| {
                2.0 * short.tokens as f32 >= options.similarity * (short.tokens + long.tokens) as f32
            };
            for (short, other) in alike[at.saturating_sub(NEIGHBOURS)..at].iter().filter(may_pass) {
                let pair = [(*other, short.segment), (*group, long.segment)];
                all.entry(partition(pair[0])).or_default().pairs.push(pair);
            }
        }
    }

    let mut wanted = BTreeMap::<u32, Vec<_>>::new();
    for (number, mut candidates) in all {
        candidates.pairs.sort_unstable();
        candidates.pairs.dedup();
        let starts = candidates.starts.iter().flat_map(|it| &it.1).map(|start| &start.0);
        for &(group, segment) in starts.chain(candidates.pairs.as_flattened()) {
            wanted.entry(group).or_default().push((number, segment));
        }
        sink.send(number, &Part::Candidates(number, candidates));
    }
    for (group, mut segments) in wanted {
        segments.sort_unstable();
        segments.dedup();
        sink.send(count + group, &Part::Wanted(segments));
    }
    Ok(())
}

pub fn fetch(context: &Context, sink: &mut Sink) -> Result<()> {
    let (mut wanted, mut kept) = (Vec::new(), None);
    for part in context.parts() {
        match part? {
            Part::Wanted(more) => wanted.extend(more),
            Part::Kept { group, segments, .. } => kept = Some((group, segments)),
            candidates @ Part::Candidates(number, _) => sink.send(number, &candidates),
            _ => return Err(Error::damaged("a part is of another stage")),
        }
    }
    let Some((group, segments)) = kept.filter(|_| !wanted.is_empty()) else { return Ok(()) };
    let segments: Vec<Segment> = segments.read()?;
    wanted.sort_unstable();
    wanted.dedup();
    for wanted in wanted.chunk_by(|a, b| a.0 == b.0) {
        let own = wanted
            .iter()
            .filter_map(|&(_, index)| Some(((group, index), segments.get(index as usize)?.clone())));
        sink.send(wanted[0].0, &Part::Segments(own.collect()));
    }
    Ok(())
}
