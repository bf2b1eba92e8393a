//! Fingerprints, by which segments that may be clones meet. They are only candidates.
//!
//! An [`Anchor`] stands for the first tokens from a unit on, and a [`Band`] for some of a function's runs of tokens.

use super::code::{Code, Vocabulary, mix};
use super::{CloneKind, Extra, Options};

/// Functions meet if all least hashes of one band agree. Of those that share half their runs, 96% do.
const BANDS: usize = 24;
const BAND_HASHES: usize = 3;
const RUN_TOKENS: usize = 4;

/// Of what is before a unit that nothing may come before.
pub const NOTHING: u32 = 0;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Anchor {
    /// Under renaming, and as they are.
    pub renamed: [u32; 2],
    pub exact: u32,
    pub segment: u32,
    pub unit: u32,
    /// The same of the unit before. Where all agree, a longer clone starts earlier.
    pub before_renamed: u32,
    pub before_exact: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Band {
    pub hash: [u32; 2],
    /// The function's length.
    pub tokens: u32,
    pub segment: u32,
}

fn words<const N: usize>(bytes: &[u8]) -> impl Iterator<Item = [u32; N]> {
    bytes.as_chunks::<4>().0.as_chunks::<N>().0.iter().map(|words| words.map(u32::from_le_bytes))
}

pub fn anchors(bytes: &[u8]) -> impl Iterator<Item = Anchor> {
    words(bytes).map(|[a, b, exact, segment, unit, before_renamed, before_exact]| Anchor {
        renamed: [a, b],
        exact,
        segment,
        unit,
        before_renamed,
        before_exact,
    })
}

pub fn bands(bytes: &[u8]) -> impl Iterator<Item = Band> {
    words(bytes).map(|[a, b, tokens, segment]| Band { hash: [a, b], tokens, segment })
}

/// Whether a clone may start at a unit.
pub fn may_start(options: &Options, code: &Code, unit: usize) -> bool {
    options.keeps(Extra::Repeats) || !code.repeats(unit)
}

/// For each partition, its anchors and its bands.
pub struct Prints(Vec<[Vec<u8>; 2]>);

impl Prints {
    pub fn new(partitions: u32) -> Self {
        Self(vec![Default::default(); partitions as usize])
    }

    pub fn finish(self) -> Vec<[Vec<u8>; 2]> {
        self.0
    }

    fn push(&mut self, list: usize, hash: u64, rest: &[u32]) {
        let (high, partitions) = ((hash >> 32) as u32, self.0.len());
        let out = &mut self.0[high as usize % partitions][list];
        [high, hash as u32].iter().chain(rest).for_each(|word| out.extend(word.to_le_bytes()));
    }

    pub fn add(&mut self, options: &Options, segment: u32, code: &Code, vocabulary: &Vocabulary) {
        let hashes: Vec<u32> = code.ids.iter().map(|&id| vocabulary.hash(id)).collect();
        if options.wants(CloneKind::Exact) || options.wants(CloneKind::Renamed) {
            self.add_anchors(options, segment, code, &hashes);
        }
        if options.wants(CloneKind::Gapped)
            && code.segment.is_function
            && (options.keeps(Extra::Repeats) || super::repeats::is_varied(options, code, 0..hashes.len()))
        {
            self.add_bands(segment, &hashes);
        }
    }

    fn add_anchors(&mut self, options: &Options, segment: u32, code: &Code, hashes: &[u32]) {
        // For each name, how far on it is next. A unit that agrees in that too can be put before any clone.
        let mut ahead = vec![0; hashes.len()];
        (0..hashes.len())
            .filter_map(|at| Some((at, code.back(at)?)))
            .for_each(|(at, back)| ahead[at - back] = back as u32);
        let hash = |tokens: std::ops::Range<usize>, value: &dyn Fn(usize) -> u32| {
            (tokens.fold(1, |hash, at| mix(hash, value(at))) >> 32) as u32 | 1
        };
        let mut follows_start = false;
        for unit in 0..code.units() {
            let (start, may_start) = (code.tokens(unit..unit).start, may_start(options, code, unit));
            let window = start..start + options.min_tokens as usize;
            if may_start && window.end <= hashes.len() {
                let (renamed, exact) = window.fold((1, 1), |(renamed, exact), at| {
                    (mix(renamed, code.shape(start, at)), mix(exact, hashes[at]))
                });
                let [before_renamed, before_exact] = if follows_start {
                    let before = code.tokens(unit - 1..unit);
                    [
                        hash(before.clone(), &|at| code.shape(at, at) ^ ahead[at]),
                        hash(before, &|at| hashes[at]),
                    ]
                } else {
                    [NOTHING; 2]
                };
                self.push(
                    0,
                    renamed,
                    &[(exact >> 32) as u32, segment, unit as u32, before_renamed, before_exact],
                );
            }
            follows_start = may_start;
        }
    }

    fn add_bands(&mut self, segment: u32, hashes: &[u32]) {
        for (band, least) in (1..).zip(least_hashes::<{ BANDS * BAND_HASHES }>(hashes).chunks(BAND_HASHES)) {
            self.push(
                1,
                least.iter().fold(band, |hash, &least| mix(hash, least as u32)),
                &[hashes.len() as u32, segment],
            );
        }
    }
}

/// For each of `N` hash functions, the least that any run of tokens has.
fn least_hashes<const N: usize>(hashes: &[u32]) -> [i32; N] {
    let factors: [u32; N] = std::array::from_fn(|at| (mix(mix(1, at as u32), 0) >> 32) as u32 | 1);
    let mut least = [i32::MAX; N];
    for run in hashes.windows(RUN_TOKENS) {
        let run = (run.iter().fold(1, |hash, &token| mix(hash, token)) >> 32) as u32;
        least
            .iter_mut()
            .zip(factors)
            .for_each(|(least, factor)| *least = (run.wrapping_mul(factor) as i32).min(*least));
    }
    least
}

/// Two functions agree in about that share of it which they have of their runs in common.
pub type Sketch = [u8; 32];

pub fn sketch(code: &Code, vocabulary: &Vocabulary) -> Sketch {
    least_hashes(&code.ids.iter().map(|&id| vocabulary.hash(id)).collect::<Vec<_>>())
        .map(|least| (least >> 4) as u8)
}
