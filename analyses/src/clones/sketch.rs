//! MinHash: a few bytes that tell how many of their runs of tokens two functions share, without their code.

use serde::{Deserialize, Serialize};

use super::code::mix;

const RUN_TOKENS: usize = 4;

/// Functions meet if all least hashes of one band agree. Of those that share half their runs, 96% do.
const BANDS: usize = 24;
const BAND_HASHES: usize = 3;

const SKETCH_HASHES: usize = 64;

/// For each of some hash functions, the least that any run of a function's tokens has.
pub struct Minima([i32; BANDS * BAND_HASHES]);

/// Four bits of each of the first [`Minima`].
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sketch(#[serde(with = "serde_bytes")] pub [u8; SKETCH_HASHES / 2]);

impl Minima {
    /// From the hash of each token.
    pub fn new(hashes: &[u32]) -> Self {
        let mut minima = [i32::MAX; BANDS * BAND_HASHES];
        let factors: [u32; BANDS * BAND_HASHES] =
            std::array::from_fn(|at| (mix(mix(1, at as u32), 0) >> 32) as u32 | 1);
        for run in hashes.windows(RUN_TOKENS) {
            let run = (run.iter().fold(1, |hash, &token| mix(hash, token)) >> 32) as u32;
            for (least, factor) in minima.iter_mut().zip(factors) {
                *least = (run.wrapping_mul(factor) as i32).min(*least);
            }
        }
        Self(minima)
    }

    /// A hash of each band.
    pub fn bands(&self) -> [u64; BANDS] {
        let bands = self.0.as_chunks::<BAND_HASHES>().0;
        std::array::from_fn(|at| bands[at].iter().fold(at as u64 + 1, |hash, &least| mix(hash, least as u32)))
    }

    pub fn sketch(&self) -> Sketch {
        // The high bits of a minimum are mostly the same.
        let bits = |at: usize| (self.0[at] >> 8) as u8 & 0xf;
        Sketch(std::array::from_fn(|at| bits(2 * at) << 4 | bits(2 * at + 1)))
    }
}

impl Sketch {
    /// Estimates the share of the runs of either function that both have, to within about 0.06.
    pub fn overlap(&self, other: &Self) -> f32 {
        let equal_halves = |(a, b): (&u8, &u8)| u8::from((a ^ b) & 0xf == 0) + u8::from((a ^ b) & 0xf0 == 0);
        let equal: u8 = self.0.iter().zip(&other.0).map(equal_halves).sum();
        let by_chance = SKETCH_HASHES as f32 / 16.0;
        (f32::from(equal) - by_chance) / (SKETCH_HASHES as f32 - by_chance)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sketches_tell_the_share_of_common_runs() {
        let sketch = |start: u32| {
            let hashes: Vec<_> = (start..start + 303).map(|at| (mix(mix(1, at), 0) >> 32) as u32).collect();
            Minima::new(&hashes).sketch()
        };
        for (shift, share) in [(0, 1.0), (100, 0.5), (200, 0.2), (300, 0.0)] {
            let starts = (0..100).map(|at| at * 1_000);
            let mean = starts.map(|at| sketch(at).overlap(&sketch(at + shift))).sum::<f32>() / 100.0;
            assert!((mean - share).abs() < 0.02, "{mean} for {share}");
        }
    }
}
