//! Finds the prints that several segments have, and brings the code of those to whoever verifies them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::code::mix;
use super::prints::{Anchor, NOTHING};
use super::segment::Segment;
use super::{CloneKind, Options, Part, SegmentId, misplaced, partners};
use crate::Result;
use crate::output::Sink;
use crate::task::Context;

#[derive(Default, Serialize, Deserialize)]
pub struct Candidates {
    /// Each is some units at which a clone of this kind may start.
    pub starts: Vec<(CloneKind, Vec<(SegmentId, u32)>)>,
    /// Functions that may be similar.
    pub pairs: Vec<[SegmentId; 2]>,
}

pub fn find(options: &Options, context: &Context, sink: &mut Sink) -> Result<()> {
    let (mut anchors, mut functions, mut bands, mut count) = (Vec::new(), Vec::new(), Vec::new(), 1);
    for part in context.parts() {
        match part? {
            Part::Prints { partitions, group, prints } => {
                anchors.extend(prints.anchors().map(|anchor| (anchor, group)));
                bands.extend(prints.bands().map(|(hash, at)| (hash, functions.len() as u32 + at)));
                functions.extend(prints.functions.iter().map(|&function| (function, group)));
                count = partitions;
            }
            kept @ Part::Kept { number, .. } => sink.send_dense(number, &kept),
            _ => return Err(misplaced()),
        }
    }
    // A segment mostly meets the same others, so all that start with it go to one partition, which gets it once.
    let mut all = BTreeMap::<u32, Candidates>::new();
    let partition = |(group, segment): SegmentId| (mix(group.into(), segment) >> 32) as u32 % count;
    common_starts(options, anchors, |kind, starts| {
        all.entry(partition(starts[0].0)).or_default().starts.push((kind, starts));
    });
    for pair in partners::pairs(options.similarity, &functions, bands) {
        all.entry(partition(pair[0])).or_default().pairs.push(pair);
    }

    let mut wanted = BTreeMap::<u32, Vec<_>>::new();
    for (number, candidates) in all {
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

/// Calls `found` with each sorted set of units that start alike, unless the units before them are all alike too.
/// Each anchor comes with its group.
fn common_starts(
    options: &Options,
    mut anchors: Vec<(Anchor, u32)>,
    mut found: impl FnMut(CloneKind, Vec<(SegmentId, u32)>),
) {
    anchors.sort_unstable_by_key(|(anchor, _)| (anchor.renamed, anchor.exact));
    let mut offer = |kind, alike: &[(Anchor, u32)], before: fn(&Anchor) -> u32| {
        let first = before(&alike[0].0);
        if alike.len() > 1
            && options.wants(kind)
            && (first == NOTHING || alike.iter().any(|it| before(&it.0) != first))
        {
            let mut starts: Vec<_> =
                alike.iter().map(|(anchor, group)| ((*group, anchor.segment), anchor.unit)).collect();
            starts.sort_unstable();
            found(kind, starts);
        }
    };
    for alike in anchors.chunk_by(|a, b| a.0.renamed == b.0.renamed) {
        offer(CloneKind::Renamed, alike, |anchor| anchor.before_renamed);
        for same in alike.chunk_by(|a, b| a.0.exact == b.0.exact) {
            offer(CloneKind::Exact, same, |anchor| anchor.before_exact);
        }
    }
}

pub fn fetch(context: &Context, sink: &mut Sink) -> Result<()> {
    let (mut wanted, mut kept) = (Vec::new(), None);
    for part in context.parts() {
        match part? {
            Part::Wanted(more) => wanted.extend(more),
            Part::Kept { group, segments, .. } => kept = Some((group, segments)),
            candidates @ Part::Candidates(number, _) => sink.send(number, &candidates),
            _ => return Err(misplaced()),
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
