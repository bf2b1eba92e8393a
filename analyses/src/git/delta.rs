//! Undoes one of git's deltas, as `gitformat-pack` describes them.

/// Gives nothing if the delta is damaged, or if its result is larger than `limit`.
pub fn apply(base: &[u8], mut delta: &[u8], limit: usize) -> Option<Vec<u8>> {
    let (base_size, size) = (varint(&mut delta)?, varint(&mut delta)?);
    let mut result = (base_size == base.len() && size <= limit).then(|| Vec::with_capacity(size))?;
    while let Some(&command) = delta.split_off_first() {
        let bytes = match command {
            0 => return None,
            1..0x80 => delta.split_off(..usize::from(command))?,
            _ => {
                // Its bits say which of four bytes of an offset, and of three of a length, follow.
                let mut both = 0_u64;
                for bit in (0..7).filter(|bit| command >> bit & 1 == 1) {
                    both |= u64::from(*delta.split_off_first()?) << (8 * bit);
                }
                let length = Some((both >> 32) as usize).filter(|&it| it > 0).unwrap_or(0x1_0000);
                base.get(both as u32 as usize..)?.get(..length)?
            }
        };
        (result.len() + bytes.len() <= size).then(|| result.extend_from_slice(bytes))?;
    }
    (result.len() == size).then_some(result)
}

fn varint(bytes: &mut &[u8]) -> Option<usize> {
    let own = bytes.split_off(..=bytes.iter().position(|byte| byte & 0x80 == 0)?)?;
    own.iter().rev().try_fold(0_usize, |high, byte| Some(high.checked_mul(0x80)? | usize::from(byte & 0x7f)))
}

#[cfg(test)]
mod tests {
    use super::apply;

    #[test]
    fn copies_and_inserts() {
        let delta = b"\x06\x05\x91\x03\x02\x02xy\x90\x01";
        assert_eq!(apply(b"abcdef", delta, 5).as_deref(), Some(&b"dexya"[..]));
        assert_eq!([apply(b"abcdef", delta, 4), apply(b"abcde", delta, 5)], [None, None]);
        assert!((0..delta.len()).all(|end| apply(b"abcdef", &delta[..end], 5).is_none()));
    }

    #[test]
    fn no_length_means_64_kib() {
        let base = vec![7; 0x1_0001];
        assert_eq!(apply(&base, b"\x81\x80\x04\x80\x80\x04\x81\x01", 1 << 20).as_deref(), Some(&base[1..]));
    }
}
