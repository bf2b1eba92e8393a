//! A set of task or input numbers. Its cost grows with its ranges, not with their lengths.

use std::ops::Range;

use rangemap::RangeSet;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Indices(RangeSet<u32>);

impl Indices {
    pub const EMPTY: Self = Self(RangeSet::new());

    pub fn one(index: u32) -> Self {
        Self::from(index..index + 1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn len(&self) -> u32 {
        self.ranges().map(|range| range.end - range.start).sum()
    }

    pub fn first(&self) -> Option<u32> {
        self.0.first().map(|range| range.start)
    }

    pub fn contains(&self, index: u32) -> bool {
        self.0.contains(&index)
    }

    /// The longest range of members around `index`.
    pub fn run_at(&self, index: u32) -> Option<Range<u32>> {
        self.0.get(&index).cloned()
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.0.iter().cloned()
    }

    pub fn range_count(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.ranges().flatten()
    }

    pub fn insert(&mut self, index: u32) {
        self.0.insert(index..index + 1);
    }

    pub fn remove(&mut self, index: u32) {
        self.0.remove(index..index + 1);
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend(other.ranges());
    }

    pub fn subtract(&mut self, other: &Self) {
        if other.range_count() > self.range_count() {
            *self = self.without(other);
        } else {
            other.ranges().for_each(|range| self.0.remove(range));
        }
    }

    pub fn without(&self, other: &Self) -> Self {
        self.0.iter().flat_map(|range| other.0.gaps(range)).collect()
    }

    pub fn within(&self, other: &Self) -> Self {
        let (few, many) =
            if self.range_count() < other.range_count() { (self, other) } else { (other, self) };
        let cut = |a: Range<u32>| {
            many.0.overlapping(a.clone()).map(move |b| a.start.max(b.start)..a.end.min(b.end))
        };
        few.ranges().flat_map(cut).collect()
    }

    /// The members at these `positions`, counted from the smallest.
    pub fn slice(&self, positions: Range<u32>) -> Self {
        let mut passed = 0;
        let cut = |range: Range<u32>| {
            let length = range.end - range.start;
            let at = |position: u32| range.start + position.saturating_sub(passed).min(length);
            let part = at(positions.start)..at(positions.end);
            passed += length;
            part
        };
        self.ranges().map(cut).collect()
    }

    /// The `count` largest members.
    pub fn last(&self, count: u32) -> Self {
        self.slice(self.len().saturating_sub(count)..u32::MAX)
    }
}

impl From<Range<u32>> for Indices {
    fn from(range: Range<u32>) -> Self {
        Self::from_iter([range])
    }
}

impl FromIterator<Range<u32>> for Indices {
    fn from_iter<I: IntoIterator<Item = Range<u32>>>(ranges: I) -> Self {
        Self(ranges.into_iter().filter(|range| !range.is_empty()).collect())
    }
}

impl FromIterator<u32> for Indices {
    fn from_iter<I: IntoIterator<Item = u32>>(indices: I) -> Self {
        indices.into_iter().map(|index| index..index + 1).collect()
    }
}

/// Gaps and lengths in turn: small numbers, which MessagePack writes short.
impl Serialize for Indices {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut last = 0;
        let ends = self.ranges().flat_map(|range| [range.start, range.end]);
        ends.map(|end| end - std::mem::replace(&mut last, end)).collect::<Vec<_>>().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Indices {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut ends = Vec::<u32>::deserialize(deserializer)?;
        for at in 1..ends.len() {
            ends[at] = ends[at].checked_add(ends[at - 1]).ok_or(D::Error::custom("an index is too large"))?;
        }
        match ends.as_chunks() {
            (pairs, []) => Ok(pairs.iter().map(|&[start, end]| start..end).collect()),
            _ => Err(D::Error::custom("a range has no end")),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::{decode, encode};

    fn plain(indices: &Indices) -> BTreeSet<u32> {
        indices.iter().collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn behaves_as_a_plain_set(
            a in prop::collection::btree_set(0..60u32, 0..50),
            b in prop::collection::btree_set(0..60u32, 0..50),
            (skip, take) in (0..40u32, 0..40u32),
        ) {
            let (x, y) = (Indices::from_iter(a.iter().copied()), Indices::from_iter(b.iter().copied()));
            prop_assert_eq!(x.len() as usize, a.len());
            prop_assert_eq!(plain(&x.without(&y)), &a - &b);
            prop_assert_eq!(plain(&x.within(&y)), &a & &b);
            let part = a.iter().copied().skip(skip as usize).take(take as usize).collect();
            prop_assert_eq!(plain(&x.slice(skip..skip + take)), part);
            prop_assert_eq!(plain(&x.last(take)), a.iter().rev().copied().take(take as usize).collect());
            prop_assert_eq!(&decode::<Indices>(&encode(&x)).unwrap(), &x);
            let mut rest = x;
            rest.subtract(&y);
            prop_assert_eq!(plain(&rest), &a - &b);
        }
    }

    #[test]
    fn refuses_ranges_that_overflow_or_do_not_end() {
        assert!(decode::<Indices>(&encode(&[u32::MAX, 1])).is_err());
        assert!(decode::<Indices>(&encode(&[1, 2, 3])).is_err());
    }
}
