//! How alike two texts are, from 0 to 1.

use std::hash::BuildHasher;

use crate::bytes::{common_prefix, common_suffix};
use crate::source::comments::words;

/// Code is taken for a version of other code from this Dice score on.
pub const ALIKE_CODE: f32 = 0.6;

/// A comment is taken for a version of another from this share of words on.
pub const ALIKE_WORDS: f32 = 0.4;

/// A name is taken for a version of another from this Levenshtein score on.
pub const ALIKE_NAMES: f32 = 0.65;

/// Levenshtein takes quadratic time, so it reads no further than this.
const LEVENSHTEIN_BYTES: usize = 256;

pub struct Bag {
    /// Sorted.
    features: Vec<u32>,
    /// A bit for the hash of each. Most bags that are unlike show that here already.
    sketch: [u64; 8],
}

impl Bag {
    fn new(features: Vec<u32>) -> Self {
        let mut sketch = [0; 8];
        for bit in features.iter().map(|feature| feature.wrapping_mul(0x9e37_79b1) >> 23) {
            sketch[bit as usize / 64] |= 1 << (bit % 64);
        }
        Self { features, sketch }
    }

    /// The set of neighbouring bytes. One byte alone is its own feature.
    pub fn bigrams(text: &[u8]) -> Self {
        if let [only] = text {
            return Self::new(vec![u32::from(*only)]);
        }
        // One bit for each bigram, and one for each word of those that is in use.
        let (mut seen, mut used) = ([0_u64; 1024], [0_u64; 16]);
        for pair in text.windows(2) {
            let bigram = usize::from(u16::from_le_bytes([pair[0], pair[1]]));
            seen[bigram / 64] |= 1 << (bigram % 64);
            used[bigram / 4096] |= 1 << (bigram / 64 % 64);
        }
        let mut features = Vec::with_capacity(text.len().min(1024));
        for (block, used) in (0..).zip(used) {
            for word in ones(used).map(|bit| block * 64 + bit) {
                features.extend(ones(seen[word as usize]).map(|bit| word * 64 + bit));
            }
        }
        Self::new(features)
    }

    /// With a semicolon at its end in every language, so that one edit has one score.
    pub fn statement(text: &[u8]) -> Self {
        if text.ends_with(b";") { Self::bigrams(text) } else { Self::bigrams(&[text, b";"].concat()) }
    }

    pub fn words(comment: &[u8]) -> Self {
        Self::of(words(comment))
    }

    /// The multiset of some texts.
    pub fn of<'a>(texts: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut features: Vec<_> = texts.map(feature).collect();
        features.sort_unstable();
        Self::new(features)
    }

    pub fn count(&self) -> usize {
        self.features.len()
    }

    pub fn dice(&self, other: &Self) -> f32 {
        ratio(2 * self.shared(other), self.count() + other.count())
    }

    /// The Dice score, if it reaches `threshold`.
    pub fn dice_from(&self, threshold: f32, other: &Self) -> Option<f32> {
        let at_most = |a: &Self, b: &Self| {
            a.count()
                - a.sketch.iter().zip(b.sketch).map(|(a, b)| (a & !b).count_ones() as usize).sum::<usize>()
        };
        let may_reach = |shared: usize| ratio(2 * shared, self.count() + other.count()) >= threshold;
        let is_possible = may_reach(self.count().min(other.count()))
            && may_reach(at_most(self, other))
            && may_reach(at_most(other, self));
        is_possible.then(|| at_least(threshold, self.dice(other))).flatten()
    }

    /// The share of the larger bag that both have.
    pub fn overlap(&self, other: &Self) -> f32 {
        ratio(self.shared(other), self.count().max(other.count()))
    }

    /// Whether one of the two has all that the other has.
    pub fn is_part_or_whole(&self, other: &Self) -> bool {
        self.shared(other) == self.count().min(other.count())
    }

    fn shared(&self, other: &Self) -> usize {
        let (mut ours, mut theirs, mut shared) = (0, 0, 0);
        while let (Some(a), Some(b)) = (self.features.get(ours), other.features.get(theirs)) {
            shared += usize::from(a == b);
            ours += usize::from(a <= b);
            theirs += usize::from(b <= a);
        }
        shared
    }
}

fn feature(text: &[u8]) -> u32 {
    crate::bytes::HASHER.hash_one(text) as u32
}

fn ones(mut word: u64) -> impl Iterator<Item = u32> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros())?;
        word &= word - 1;
        Some(bit)
    })
}

/// Two empty things are alike.
fn ratio(part: usize, whole: usize) -> f32 {
    if whole == 0 { 1.0 } else { part as f32 / whole as f32 }
}

/// The score, if it reaches `threshold`.
pub fn levenshtein(threshold: f32, a: &[u8], b: &[u8]) -> Option<f32> {
    let [a, b] = [a, b].map(|text| &text[..text.len().min(LEVENSHTEIN_BYTES)]);
    let (longer, mut surplus) = (a.len().max(b.len()), [0_i16; 256]);
    // Each byte that one has more often than the other takes an edit.
    a.iter().for_each(|&byte| surplus[usize::from(byte)] += 1);
    let kept = b
        .iter()
        .filter(|&&byte| (surplus[usize::from(byte)] -= 1, surplus[usize::from(byte)] >= 0).1)
        .count();
    at_least(threshold, ratio(kept, longer))?;
    let start = common_prefix(a, b);
    let end = common_suffix(&a[start..], &b[start..]);
    let [a, b] = [a, b].map(|text| text[start..text.len() - end].to_vec());
    at_least(threshold, ratio(longer - strsim::generic_levenshtein(&a, &b), longer))
}

pub fn at_least(threshold: f32, score: f32) -> Option<f32> {
    (score >= threshold).then_some(score)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_by_hand() {
        assert_eq!(Bag::bigrams(b"night").dice(&Bag::bigrams(b"nacht")), 0.25);
        assert_eq!(Bag::bigrams(b"aaaa").dice(&Bag::bigrams(b"aa")), 1.0);
        assert_eq!(Bag::bigrams(b"a").dice(&Bag::bigrams(b"b")), 0.0);
        assert_eq!(Bag::words(b"// a b b c").overlap(&Bag::words(b"/* b\n * b */")), 0.5);
        assert_eq!(levenshtein(0.75, b"cart", b"card"), Some(0.75));
    }

    proptest::proptest! {
        #[test]
        fn bounds_change_no_score(a in "[a-e]{0,12}", b in "[a-e]{0,12}", threshold in 0.0_f32..1.0) {
            let [ours, theirs] = [&a, &b].map(|text| Bag::bigrams(text.as_bytes()));
            assert_eq!(ours.dice_from(threshold, &theirs), at_least(threshold, ours.dice(&theirs)));
            let longer = a.len().max(b.len());
            let whole = at_least(threshold, ratio(longer - strsim::levenshtein(&a, &b), longer));
            assert_eq!(levenshtein(threshold, a.as_bytes(), b.as_bytes()), whole);
        }
    }
}
