//! Fingerprints, by which segments that may be clones meet. They are only candidates.
//!
//! An [`Anchor`] stands for the first tokens from a unit on, and a band for some of a [`Function`]'s runs of tokens.

use serde::{Deserialize, Serialize};

use super::code::{Code, Vocabulary, mix};
use super::sketch::{Minima, Sketch};
use super::{CloneKind, Extra, Options};

/// In the place of the hash of the unit before, where no clone may start at that.
pub const NOTHING: u32 = 0;

#[derive(Clone, Copy)]
pub struct Anchor {
    /// Hashes of the tokens: under renaming, and as they are.
    pub renamed: [u32; 2],
    pub exact: u32,
    pub segment: u32,
    pub unit: u32,
    /// The same of the unit before. Where all agree, a longer clone starts earlier.
    pub before_renamed: u32,
    pub before_exact: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Function {
    pub segment: u32,
    pub tokens: u32,
    pub sketch: Sketch,
    /// So many of its bands are in this partition.
    pub bands: u8,
}

/// What one group has for one partition. Hashes are kept as bytes, which cost nothing to encode.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Prints {
    #[serde(with = "serde_bytes")]
    anchors: Vec<u8>,
    pub functions: Vec<Function>,
    /// Those of one function after another.
    #[serde(with = "serde_bytes")]
    bands: Vec<u8>,
}

fn words<const N: usize>(bytes: &[u8]) -> impl Iterator<Item = [u32; N]> {
    bytes.as_chunks::<4>().0.as_chunks::<N>().0.iter().map(|words| words.map(u32::from_le_bytes))
}

impl Prints {
    pub fn anchors(&self) -> impl Iterator<Item = Anchor> {
        words(&self.anchors).map(|[a, b, exact, segment, unit, before_renamed, before_exact]| Anchor {
            renamed: [a, b],
            exact,
            segment,
            unit,
            before_renamed,
            before_exact,
        })
    }

    /// The hash of each, and the index of its function.
    pub fn bands(&self) -> impl Iterator<Item = (u32, u32)> {
        let owners =
            self.functions.iter().zip(0..).flat_map(|(it, at)| std::iter::repeat_n(at, it.bands.into()));
        words(&self.bands).map(|[hash]| hash).zip(owners)
    }
}

/// Whether a clone may start at a unit.
pub fn may_start(options: &Options, code: &Code, unit: usize) -> bool {
    options.keeps(Extra::Repeats) || !code.repeats(unit)
}

/// Makes the prints of a group, for each partition.
pub struct Printer(pub Vec<Prints>);

impl Printer {
    pub fn new(partitions: u32) -> Self {
        Self(vec![Prints::default(); partitions as usize])
    }

    fn partition(&mut self, hash: u64) -> &mut Prints {
        let at = (hash >> 32) as usize % self.0.len();
        &mut self.0[at]
    }

    pub fn add(&mut self, options: &Options, segment: u32, code: &Code, vocabulary: &Vocabulary) {
        let hashes = vocabulary.hashes(code);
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
                let [high, low, exact] = [renamed >> 32, renamed, exact >> 32].map(|it| it as u32);
                let anchor = [high, low, exact, segment, unit as u32, before_renamed, before_exact];
                self.partition(renamed).anchors.extend(anchor.map(u32::to_le_bytes).as_flattened());
            }
            follows_start = may_start;
        }
    }

    fn add_bands(&mut self, segment: u32, hashes: &[u32]) {
        let minima = Minima::new(hashes);
        let function = Function { segment, tokens: hashes.len() as u32, sketch: minima.sketch(), bands: 1 };
        for hash in minima.bands() {
            let prints = self.partition(hash);
            match prints.functions.last_mut() {
                Some(last) if last.segment == segment => last.bands += 1,
                _ => prints.functions.push(function),
            }
            prints.bands.extend((hash as u32).to_le_bytes());
        }
    }
}
