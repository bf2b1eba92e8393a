//! A segment's tokens as numbers, in the two ways in which they are compared.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::HashMap;

use super::CloneKind;
use super::segment::Segment;
use crate::bytes::HASHER;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// A keyword, an operator or a mark.
    Fixed = 1,
    Name,
    Literal,
}

/// The ids below this are marks, as their own bytes.
const FIRST_WORD: u32 = 128;

/// In the place of a token's length: it follows in four bytes.
const LONG: u8 = 255;

/// How many units back a repetition is looked for, and for how many it must go on.
const MAX_PERIOD: usize = 8;
const REPEATED_UNITS: usize = 4;

/// A mark is its own byte. Any other token is its class, its length and its text.
pub fn encode(class: Class, text: &[u8], out: &mut Vec<u8>) {
    match text {
        [mark] if class == Class::Fixed && mark.is_ascii_punctuation() => out.push(*mark),
        _ if class == Class::Literal && text.contains(&b'\r') => {
            encode(class, &text.iter().copied().filter(|&byte| byte != b'\r').collect::<Vec<_>>(), out);
        }
        _ => {
            let length = u8::try_from(text.len()).unwrap_or(LONG);
            out.extend([class as u8, length]);
            if length == LONG {
                out.extend((text.len() as u32).to_le_bytes());
            }
            out.extend(text);
        }
    }
}

/// Gives equal tokens equal ids.
#[derive(Default)]
pub struct Vocabulary<'a> {
    ids: HashMap<&'a [u8], u32>,
    /// By id from [`FIRST_WORD`] on: a hash of the text, and what `read` was when it last occurred.
    words: Vec<(u32, usize)>,
    /// How many tokens, in all segments.
    read: usize,
}

pub struct Code<'a> {
    pub segment: &'a Segment,
    pub ids: Vec<u32>,
    /// What is left of each token under renaming: a hash of a fixed one, [`Code::LITERAL`], or for a name how far
    /// back it last was, with [`Code::NAME`] set.
    shapes: Vec<u32>,
    /// For each unit, a hash of its tokens with all names and literals alike.
    pub outlines: Vec<u32>,
}

impl<'a> Vocabulary<'a> {
    /// A hash of each token, which is the same in every task.
    pub fn hashes(&self, code: &Code) -> Vec<u32> {
        let hash = |&id: &u32| id.checked_sub(FIRST_WORD).map_or(id, |word| self.words[word as usize].0);
        code.ids.iter().map(hash).collect()
    }

    pub fn read(&mut self, segment: &'a Segment) -> Code<'a> {
        let count = segment.units.last().map_or(0, |last| last.end as usize);
        let mut code = Code {
            segment,
            ids: Vec::with_capacity(count),
            shapes: Vec::with_capacity(count),
            outlines: Vec::new(),
        };
        let mut rest = &segment.tokens[..];
        while let Some(&first) = rest.first() {
            self.read += 1;
            let length = match rest {
                _ if first > Class::Literal as u8 => 1,
                [_, LONG, a, b, c, d, ..] => 6 + u32::from_le_bytes([*a, *b, *c, *d]) as usize,
                _ => 2 + usize::from(rest[1]),
            };
            let (token, (mut id, mut shape)) = (&rest[..length], (first.into(), first.into()));
            if length > 1 {
                id = *self.ids.entry(token).or_insert_with(|| {
                    self.words.push((HASHER.hash_one(token) as u32, 0));
                    FIRST_WORD + self.words.len() as u32 - 1
                });
                let (hash, last) = &mut self.words[(id - FIRST_WORD) as usize];
                let back = self.read - std::mem::replace(last, self.read);
                shape = match first {
                    _ if first == Class::Name as u8 => {
                        Code::NAME | if back <= code.ids.len() { back as u32 } else { 0 }
                    }
                    _ if first == Class::Literal as u8 => Code::LITERAL,
                    _ => *hash >> 1 | FIRST_WORD,
                };
            }
            code.ids.push(id);
            code.shapes.push(shape);
            rest = &rest[length..];
        }
        code.outlines =
            (0..segment.units.len()).map(|unit| code.outline(code.tokens(unit..unit + 1))).collect();
        code
    }
}

pub fn mix(hash: u64, value: u32) -> u64 {
    (hash.rotate_left(23) ^ u64::from(value)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Code<'_> {
    const NAME: u32 = 1 << 31;
    const LITERAL: u32 = 1;

    pub fn units(&self) -> usize {
        self.segment.units.len()
    }

    pub fn tokens(&self, units: Range<usize>) -> Range<usize> {
        let end_of =
            |count: usize| count.checked_sub(1).map_or(0, |last| self.segment.units[last].end as usize);
        end_of(units.start)..end_of(units.end)
    }

    /// How far back the name at `at` last was, or 0, if a name is there.
    pub fn back(&self, at: usize) -> Option<usize> {
        (self.shapes[at] & Self::NAME != 0).then_some((self.shapes[at] ^ Self::NAME) as usize)
    }

    pub fn is_fixed(&self, at: usize) -> bool {
        self.back(at).is_none() && self.shapes[at] != Self::LITERAL
    }

    /// The token at `at`, under renaming, in a fragment that starts at `start`.
    pub fn shape(&self, start: usize, at: usize) -> u32 {
        if self.back(at).is_some_and(|back| back > at - start) { Self::NAME } else { self.shapes[at] }
    }

    /// What a clone of this kind must have in common at `at`. It is no hash, so it holds only within a task.
    pub fn value(&self, kind: CloneKind, start: usize, at: usize) -> u32 {
        match kind {
            CloneKind::Renamed if self.is_fixed(at) => self.ids[at] + Self::LITERAL + 1,
            CloneKind::Renamed => self.shape(start, at),
            _ => self.ids[at],
        }
    }

    /// Whether two ranges have equal values under renaming, in fragments that start `offset` tokens before them.
    /// It has no branches, so that it is vectorised.
    pub fn is_renaming(&self, ours: Range<usize>, other: &Self, theirs: Range<usize>, offset: usize) -> bool {
        let is_as_long = ours.len() == theirs.len();
        let shapes = self.shapes[ours.clone()].iter().zip(&other.shapes[theirs.clone()]);
        let pairs = shapes.zip(self.ids[ours].iter().zip(&other.ids[theirs])).enumerate();
        is_as_long
            && pairs.fold(true, |all, (at, ((&a, &b), (our_id, their_id)))| {
                let within =
                    |shape| if shape > Self::NAME + (offset + at) as u32 { Self::NAME } else { shape };
                all & (within(a) == within(b))
                    & ((a >= Self::NAME) | (a == Self::LITERAL) | (our_id == their_id))
            })
    }

    fn outline(&self, tokens: Range<usize>) -> u32 {
        (self.shapes[tokens].iter().fold(0, |hash, &shape| mix(hash, shape.min(Self::NAME))) >> 32) as u32
    }

    /// Whether a unit, and those after it, only repeat the ones before.
    pub fn repeats(&self, unit: usize) -> bool {
        let ahead = self.outlines.get(unit..unit + REPEATED_UNITS);
        (1..=MAX_PERIOD.min(unit)).any(|period| {
            ahead.is_some_and(|ahead| self.outlines[unit - period..].iter().zip(ahead).all(|(a, b)| a == b))
        })
    }

    /// How many of some tokens are in the first statement or list item of their form.
    pub fn variety(&self, tokens: Range<usize>) -> usize {
        let (mut seen, mut start, mut count) = (foldhash::HashSet::default(), tokens.start, 0);
        let ends =
            |at: usize| at + 1 == tokens.end || b";{}".iter().any(|&mark| self.ids[at] == u32::from(mark));
        let unit_ends = &mut self.segment.units
            [self.segment.units.partition_point(|unit| unit.end as usize <= tokens.start)..]
            .iter()
            .peekable();
        for at in tokens.clone() {
            if unit_ends.next_if(|unit| unit.end as usize == at + 1).is_some() || ends(at) {
                count += usize::from(seen.insert(self.outline(start..at + 1))) * (at + 1 - start);
                start = at + 1;
            }
        }
        count
    }
}
