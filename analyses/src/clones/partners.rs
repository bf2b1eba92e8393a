//! Of the functions that share a band, chooses the pairs whose tokens are compared.
//!
//! The more functions there are, the more share a band by chance, through runs of tokens that are common. Each such
//! pair would cost a comparison, and bring its code to a further task. So their sketches are compared first, and
//! the number of doubtful pairs follows that of the functions.

use super::SegmentId;
use super::prints::Function;

/// In each band, a function looks at so many of the next shorter ones, and is paired with so many of those.
const NEIGHBOURS: usize = 16;
const PARTNERS: usize = 2;

/// A pair that shares less of its runs is doubtful, though at the default threshold a few such are similar.
const LIKELY_OVERLAP: f32 = 1.0 / 3.0;

/// One doubtful pair is compared for so many bands, which is one for two functions. A small input has room for more.
const BANDS_PER_DOUBTFUL_PAIR: usize = 48;
const MIN_DOUBTFUL_PAIRS: usize = 5_000;

/// The shorter comes first.
type Pair = [SegmentId; 2];

/// Keeps the pairs with the greatest overlap.
struct Best {
    room: usize,
    pairs: Vec<(f32, Pair)>,
    /// No pair with less would be kept.
    floor: f32,
}

impl Best {
    fn offer(&mut self, overlap: f32, pair: Pair) {
        if overlap >= self.floor {
            self.pairs.push((overlap, pair));
        }
        if self.pairs.len() > 2 * self.room {
            self.trim();
        }
    }

    fn trim(&mut self) {
        self.pairs.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        self.pairs.dedup();
        self.pairs.truncate(self.room);
        self.floor = self.pairs.get(self.room - 1).map_or(self.floor, |last| last.0);
    }
}

/// Sorted. Each function comes with its group, and each band is a hash and the index of its function.
pub fn pairs(similarity: f32, functions: &[(Function, u32)], mut bands: Vec<(u32, u32)>) -> Vec<Pair> {
    // At a lower threshold, pairs are wanted that have few runs left in common.
    let likely = LIKELY_OVERLAP.min(similarity * similarity * similarity);
    let id = |&(function, group): &(Function, u32)| (group, function.segment);
    let room = (bands.len() / BANDS_PER_DOUBTFUL_PAIR).max(MIN_DOUBTFUL_PAIRS);
    let (mut pairs, mut doubtful) = (Vec::new(), Best { room, pairs: Vec::new(), floor: f32::MIN });
    let (mut alike, mut partners) = (Vec::new(), Vec::new());
    bands.sort_unstable_by_key(|band| band.0);
    for bands in bands.chunk_by(|a, b| a.0 == b.0).filter(|bands| bands.len() > 1) {
        alike.clear();
        alike.extend(bands.iter().map(|band| functions[band.1 as usize]));
        alike.sort_unstable_by_key(|it| (it.0.tokens, id(it)));
        alike.dedup_by_key(|it| id(it));
        for (at, long) in alike.iter().enumerate() {
            let is_long_enough = |(short, _): &&(Function, u32)| {
                2.0 * short.tokens as f32 >= similarity * (short.tokens + long.0.tokens) as f32
            };
            let shorter = alike[..at].iter().rev().take(NEIGHBOURS).take_while(is_long_enough);
            partners.clear();
            partners.extend(shorter.map(|short| (short.0.sketch.overlap(&long.0.sketch), id(short))));
            partners.sort_by(|a, b| b.0.total_cmp(&a.0));
            for &(overlap, short) in partners.iter().take(PARTNERS) {
                if overlap >= likely {
                    pairs.push([short, id(long)]);
                } else {
                    doubtful.offer(overlap, [short, id(long)]);
                }
            }
        }
    }
    doubtful.trim();
    pairs.extend(doubtful.pairs.iter().map(|it| it.1));
    pairs.sort_unstable();
    pairs.dedup();
    pairs
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::super::sketch::Sketch;
    use super::*;

    #[test]
    fn among_functions_that_meet_by_chance_the_like_ones_are_paired_and_few_others() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let (mut functions, mut bands) = (Vec::new(), Vec::new());
        for segment in 0..10_000 {
            let function = Function { segment, tokens: 100, sketch: Sketch(random.random()), bands: 4 };
            functions.push((function, 0));
            bands.extend((0..4).map(|_| (random.random_range(1..1_000), segment)));
        }
        // In one band, each of ten is like one that is ten places on: half of them closely, and half faintly.
        bands.extend((0..20).map(|at| (0, at)));
        for at in 0..10 {
            let (common, sketch) = (if at < 5 { 24 } else { 8 }, functions[at].0.sketch);
            functions[at + 10].0.sketch.0[..common].copy_from_slice(&sketch.0[..common]);
        }
        let found = pairs(0.7, &functions, bands);
        assert!((0..10).all(|at| found.contains(&[(0, at), (0, at + 10)])));
        assert!((MIN_DOUBTFUL_PAIRS..MIN_DOUBTFUL_PAIRS + 20).contains(&found.len()), "{}", found.len());
    }
}
