//! Histograms of how long steps take, with buckets that grow by about a tenth.

use std::collections::BTreeMap;

use super::stamp::SECOND;

/// So many buckets make a doubling.
pub const DOUBLING: u16 = 8;

pub fn bucket(micros: i64) -> u16 {
    // A float's exponent and first bits are a logarithm that is the same on every machine.
    (((micros.max(0) as f32 + 1.0).to_bits() - 1.0_f32.to_bits()) >> 20) as u16
}

fn seconds(bucket: u16) -> f64 {
    let middle = f32::from_bits(1.0_f32.to_bits() + (u32::from(bucket) << 20) + (1 << 19));
    f64::from(middle - 1.0).floor() / SECOND as f64
}

/// Counts by bucket.
#[derive(Default)]
pub struct Durations(BTreeMap<u16, u64>);

impl Durations {
    pub fn add(&mut self, bucket: u16, count: u64) {
        *self.0.entry(bucket).or_default() += count;
    }

    pub fn count(&self) -> u64 {
        self.0.values().sum()
    }

    /// The bucket that this share of them do not pass.
    pub fn quantile(&self, share: f64) -> Option<u16> {
        let (wanted, mut sum) = (share * self.count() as f64, 0);
        self.0.iter().find_map(|(bucket, count)| {
            sum += count;
            (sum as f64 >= wanted).then_some(*bucket)
        })
    }

    pub fn seconds(&self, share: f64) -> Option<f64> {
        self.quantile(share).map(seconds)
    }

    /// Mann and Whitney's z: by how many standard deviations these are longer than the others.
    pub fn excess(&self, others: &Self) -> f64 {
        let below = |bucket: u16| {
            others
                .0
                .range(..=bucket)
                .map(|(at, count)| *count as f64 * if *at == bucket { 0.5 } else { 1.0 })
                .sum::<f64>()
        };
        let wins: f64 = self.0.iter().map(|(bucket, count)| *count as f64 * below(*bucket)).sum();
        let (ours, theirs) = (self.count() as f64, others.count() as f64);
        (wins - ours * theirs / 2.0) / (ours * theirs * (ours + theirs + 1.0) / 12.0).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bucket_stands_for_its_durations_within_seven_percent() {
        for micros in (0..60).map(|power| 1.5_f64.powi(power) as i64) {
            let ratio = seconds(bucket(micros)) * SECOND as f64 / micros as f64;
            assert!((0.93..1.07).contains(&ratio), "{micros}: {ratio}");
        }
        assert_eq!(seconds(bucket(0)), 0.0);
        assert_eq!(bucket(1_999_999) - bucket(999_999), DOUBLING);
    }
}
