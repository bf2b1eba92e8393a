//! The quick first step: a message with its plainly variable parts cut out is its *form*.
//!
//! A message is *atoms* with marks and space between them. An atom is plainly variable if it has a digit or a slash.

use std::ops::Range;

use wide::u8x16;

use crate::bytes::append;

/// Stands for a variable atom.
pub const HOLE: u8 = 1;

/// Only so much of a message counts.
pub const MAX_BYTES: usize = 4 << 10;

/// A word with up to so many digits may be a constant, as `IPv6` is.
const WORD_DIGITS: usize = 2;

pub fn is_seed(byte: u8) -> bool {
    byte.is_ascii_digit() || b"/\\".contains(&byte)
}

/// Of several dots in a row, only the first is.
pub fn is_in_atom(before: u8, byte: u8) -> bool {
    byte.is_ascii_alphabetic()
        || is_seed(byte)
        || b"_-".contains(&byte)
        || !byte.is_ascii()
        || byte == b'.' && before != b'.'
}

/// A bit for each byte that [`is_in_atom`] or is a dot, for each that [`is_seed`], and for each dot.
fn classify(bytes: [u8; 16]) -> [u64; 3] {
    let bytes = u8x16::from_array(bytes);
    let within = |bytes: u8x16, first: u8, last: u8| {
        let above = bytes - u8x16::splat(first);
        above.min(u8x16::splat(last - first)).simd_eq(above)
    };
    let is = |byte| bytes.simd_eq(u8x16::splat(byte));
    let (seeds, dots) = (within(bytes, b'/', b'9') | is(b'\\'), is(b'.'));
    let atoms = within(bytes | u8x16::splat(0x20), b'a', b'z') | seeds | dots | is(b'-') | is(b'_') | bytes;
    [atoms, seeds, dots].map(|mask| mask.to_bitmask().into())
}

#[derive(Default)]
pub struct Cutter {
    pub form: Vec<u8>,
    /// Where the variable atoms are in the message.
    holes: Vec<Range<usize>>,
}

impl Cutter {
    pub fn cut(&mut self, message: &[u8]) {
        self.form.clear();
        self.holes.clear();
        // Where the last atom started, whether it is variable so far, and the last bit of the block before.
        let (mut start, mut is_open, mut last_dot) = (0, false, 0);
        for base in (0..=message.len()).step_by(64) {
            let (mut atoms, mut seeds, mut dots) = (0, 0, 0);
            for (shift, bytes) in (0..64).step_by(16).zip(message[base..].chunks(16)) {
                let [more_atoms, more_seeds, more_dots] = match (bytes.try_into(), message.last_chunk()) {
                    (Ok(whole), _) => classify(whole),
                    (_, Some(last)) => classify(*last).map(|mask| mask >> (16 - bytes.len())),
                    _ => classify(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))),
                };
                atoms |= more_atoms << shift;
                seeds |= more_seeds << shift;
                dots |= more_dots << shift;
            }
            let gaps = !atoms | dots & (dots << 1 | std::mem::replace(&mut last_dot, dots >> 63));
            let start_before = |bits: u64, earlier| match gaps & bits {
                0 => earlier,
                before => base + before.bit_width() as usize,
            };
            // A carry runs from each seed to the end of its atom.
            let (sum, overflows) = (!gaps).carrying_add(seeds, is_open);
            let mut ends = sum & gaps;
            while ends != 0 {
                let end = ends.trailing_zeros();
                self.holes.push(start_before((1 << end) - 1, start)..base + end as usize);
                ends &= ends - 1;
            }
            (start, is_open) = (start_before(u64::MAX, start), overflows);
        }
        let mut done = 0;
        for hole in &self.holes {
            append::<32>(&mut self.form, message, std::mem::replace(&mut done, hole.end)..hole.start);
            self.form.push(HOLE);
        }
        self.form.extend_from_slice(&message[done..]);
    }
}

/// Of a form, the holes that look like words, and have held the same in every message so far.
pub struct Constants(Vec<(usize, Box<[u8]>)>);

impl Constants {
    pub fn new(cutter: &Cutter, message: &[u8]) -> Self {
        let is_word = |(_, atom): &(usize, &[u8])| {
            atom[0].is_ascii_alphabetic() && atom.iter().filter(|&&byte| is_seed(byte)).count() <= WORD_DIGITS
        };
        let atoms = cutter.holes.iter().map(|hole| &message[hole.clone()]).enumerate();
        Self(atoms.filter(is_word).map(|(number, atom)| (number, atom.into())).collect())
    }

    pub fn check(&mut self, cutter: &Cutter, message: &[u8]) {
        self.0.retain(|(number, atom)| {
            cutter.holes.get(*number).is_some_and(|hole| message[hole.clone()] == **atom)
        });
    }

    pub fn put_back(&self, form: &[u8]) -> Vec<u8> {
        let mut text = Vec::new();
        for (number, piece) in form.split_inclusive(|&byte| byte == HOLE).enumerate() {
            text.extend(piece);
            if let Some((_, atom)) = self.0.iter().find(|it| it.0 == number) {
                text.pop();
                text.extend(atom);
            }
        }
        text
    }
}
