//! A header of fields in a fixed order, with a timestamp among them.

mod infer;

use std::num::NonZero;

use serde::{Deserialize, Serialize};
use wide::u8x16;

use super::format::{COMPONENT, Entry, LEVEL, MAX_FIELDS, THREAD, is_continuation};
use super::stamp::{Follower, Stamp};

/// A timestamp is looked for among so many fields.
const TIME_FIELDS: usize = 7;

/// A tag, such as syslog's `name[pid]:`, has up to so many words.
const TAG_WORDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Shape {
    Any,
    /// A line may lack one of these.
    Bracket,
    Number,
    Tag,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Column {
    shape: Shape,
    /// Its place in an [`Entry`], if it is below [`MAX_FIELDS`].
    field: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Columns {
    /// Those before the timestamp, if there is one.
    before: Option<Vec<Column>>,
    after: Vec<Column>,
    /// It parts fields, as space does.
    separator: u8,
    /// Level and message are on a line of their own, as `java.util.logging` writes them.
    has_headings: bool,
}

/// The rest of a line, from the start of a field.
#[derive(Clone, Copy)]
struct Fields<'a> {
    rest: &'a [u8],
    separator: u8,
}

impl<'a> Fields<'a> {
    fn new(line: &'a [u8], separator: u8) -> Self {
        let mut fields = Self { rest: line, separator };
        fields.pass(0);
        fields
    }

    #[inline]
    fn is_gap(&self, byte: u8) -> bool {
        byte <= b' ' || byte == self.separator
    }

    /// Gives so many bytes, and moves on to the next field.
    #[inline]
    fn pass(&mut self, length: usize) -> &'a [u8] {
        let field;
        (field, self.rest) = self.rest.split_at(length);
        while let [first, rest @ ..] = self.rest
            && self.is_gap(*first)
        {
            self.rest = rest;
        }
        field
    }

    /// A word, or a bracket with all in it.
    #[inline(always)]
    fn take(&mut self) -> &'a [u8] {
        let (rest, separator) = (self.rest, self.separator);
        let is_gap = |block: u8x16| {
            block.min(u8x16::splat(b' ')).simd_eq(block) | block.simd_eq(u8x16::splat(separator))
        };
        let length = bracket(rest).map(|length| length + usize::from(rest.get(length) == Some(&b':')));
        self.pass(length.or_else(|| find(rest, is_gap)).unwrap_or(rest.len()))
    }

    #[inline]
    fn take_stamp(&mut self, stamps: &mut Follower) -> Option<Stamp> {
        let inside = self.rest.strip_prefix(b"[").map_or(self.rest, <[u8]>::trim_ascii_start);
        // Syslog's priority may be glued to it.
        let inside = inside
            .strip_prefix(b"<")
            .and_then(|it| it.splitn(2, |byte| *byte == b'>').nth(1))
            .unwrap_or(inside);
        let (stamp, length) = stamps.scan(inside)?;
        let marks = inside[length..].iter().take_while(|byte| matches!(byte, b']' | b':' | b',')).count();
        self.pass(self.rest.len() - inside.len() + length + marks);
        Some(stamp)
    }

    /// The first among the next fields.
    fn seek_stamp(&mut self, stamps: &mut Follower) -> Option<Stamp> {
        for _ in 0..TIME_FIELDS {
            if let Some(stamp) = self.take_stamp(stamps) {
                return Some(stamp);
            }
            self.take();
        }
        None
    }

    /// Up to the first word that ends with a colon, if there is one soon.
    fn take_tag(&mut self) -> Option<&'a [u8]> {
        let mut ahead = *self;
        let end = (0..TAG_WORDS).find_map(|_| {
            let start = self.rest.len() - ahead.rest.len();
            Some(ahead.take()).filter(|word| word.ends_with(b":")).map(|word| start + word.len())
        });
        Some(self.pass(end?))
    }

    #[inline(always)]
    fn read(&mut self, columns: &[Column], entry: &mut Entry<'a>) {
        for &Column { shape, field } in columns {
            let text = match (shape, self.rest.first()) {
                (Shape::Any, _) | (Shape::Bracket, Some(b'[')) | (Shape::Number, Some(b'0'..=b'9')) => {
                    self.take()
                }
                (Shape::Tag, _) => self.take_tag().unwrap_or_default(),
                _ => continue,
            };
            if field < MAX_FIELDS {
                entry.fields[field] = bare(text);
            }
        }
    }
}

/// The first byte that `marks`. Fields are so short that a call to `memchr` would cost more than the search.
#[inline]
fn find(text: &[u8], marks: impl Fn(u8x16) -> u8x16) -> Option<usize> {
    let first = |block| {
        NonZero::new(marks(u8x16::from_array(block)).to_bitmask()).map(|bits| bits.trailing_zeros() as usize)
    };
    let (blocks, tail) = text.as_chunks();
    let in_tail =
        || Some(16 * blocks.len() + first(std::array::from_fn(|at| tail.get(at).copied().unwrap_or(b'a')))?);
    blocks.iter().enumerate().find_map(|(at, block)| Some(16 * at + first(*block)?)).or_else(in_tail)
}

/// The length of the bracket that `text` starts with, if it does and that ends.
#[inline]
fn bracket(text: &[u8]) -> Option<usize> {
    let (mut at, mut depth) = (1, text.starts_with(b"[").then_some(1)?);
    while depth > 0 {
        at +=
            find(&text[at..], |block| block.simd_eq(u8x16::splat(b'[')) | block.simd_eq(u8x16::splat(b']')))?
                + 1;
        depth += if text[at - 1] == b'[' { 1 } else { -1 };
    }
    Some(at)
}

/// The level and the message of the line after a heading.
fn after_heading(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (level, rest) = line.split_at(line.iter().take_while(|byte| byte.is_ascii_uppercase()).count());
    Some((level, rest.strip_prefix(b": ").filter(|_| level.len() > 3)?))
}

/// Without the marks around it.
#[inline]
fn bare(field: &[u8]) -> &[u8] {
    match field.trim_suffix(b":") {
        [b'[', inside @ .., b']'] => inside.trim_ascii(),
        [inside @ .., b']'] if !inside.contains(&b'[') => inside,
        b"-" => b"",
        field => field,
    }
}

impl Columns {
    /// Whether the line starts an entry, which it then puts into the empty `entry`.
    #[inline]
    pub fn fill<'a>(&self, line: &'a [u8], stamps: &mut Follower, entry: &mut Entry<'a>) -> bool {
        let start = Fields::new(line, self.separator);
        let mut fields = start;
        if let Some(before) = &self.before {
            fields.read(before, entry);
            // glog's level is the first letter of its timestamp.
            if let [b'I' | b'W' | b'E' | b'F', b'0'..=b'9', ..] = fields.rest {
                entry.fields[LEVEL] = &fields.rest[..1];
            }
            entry.stamp = fields.take_stamp(stamps);
            if self.has_headings {
                entry.is_heading = entry.stamp.is_some();
                let parts = if entry.is_heading { None } else { after_heading(line) };
                if let Some((level, message)) = parts {
                    *entry = Entry { message, ..Entry::default() };
                    entry.fields[LEVEL] = level;
                }
                return entry.is_heading || parts.is_some();
            } else if entry.stamp.is_none() && !is_continuation(line) {
                fields = start;
                entry.stamp = fields.seek_stamp(stamps);
            }
            if entry.stamp.is_none() {
                return false;
            }
        } else if is_continuation(line) {
            return false;
        }
        let after_time = fields.rest;
        fields.read(&self.after, entry);
        entry.message = if fields.rest.is_empty() { after_time } else { fields.rest };
        if let [name @ .., b']'] = entry.fields[COMPONENT]
            && let Some(open) = memchr::memrchr(b'[', name).filter(|_| entry.fields[THREAD].is_empty())
        {
            (entry.fields[COMPONENT], entry.fields[THREAD]) = (&name[..open], &name[open + 1..]);
        }
        true
    }
}
