//! Numbers in as few bytes as they need, for what is sent of every entry. `serde` takes several times as long.

/// Seven bits in each byte, the lowest first. The eighth says that more follow.
#[inline]
pub fn put(out: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8);
}

/// Takes a number off the start of `bytes`.
#[inline]
pub fn take(bytes: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// A series of numbers, each of which is written as its distance from the one before.
#[derive(Default)]
pub struct Series(i64);

impl Series {
    #[inline]
    pub fn put(&mut self, out: &mut Vec<u8>, number: i64) {
        let distance = number.wrapping_sub(std::mem::replace(&mut self.0, number));
        // With the sign in the lowest bit, a short step back is short too.
        put(out, (distance << 1 ^ distance >> 63) as u64);
    }

    #[inline]
    pub fn take(&mut self, bytes: &mut &[u8]) -> Option<i64> {
        let bits = take(bytes)?;
        self.0 = self.0.wrapping_add((bits >> 1) as i64 ^ -((bits & 1) as i64));
        Some(self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_series_comes_back_and_a_cut_number_does_not() {
        let numbers = [0, 63, 64, -1, i64::MAX, i64::MIN, 0, 1 << 40, (1 << 40) - 64];
        let (mut bytes, mut series) = (Vec::new(), Series::default());
        numbers.iter().for_each(|&number| series.put(&mut bytes, number));
        let (mut rest, mut series) = (&bytes[..], Series::default());
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| series.take(&mut rest))), numbers);
        assert_eq!(take(&mut &[0x80][..]), None);
    }
}
