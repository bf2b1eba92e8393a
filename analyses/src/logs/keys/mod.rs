//! The identifiers that link entries into sequences, and how one is found in a line.

mod choose;

use std::hash::BuildHasher;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

pub use self::choose::choose;
use super::format::Entry;
use super::sample::Log;
use crate::bytes::HASHER;

/// How to find a value. Those that hold in more kinds of entry come first.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Label {
    /// It follows this word, as in `session=7`.
    Name(String),
    /// It starts so, as `req-7` does.
    Prefix(String),
    /// It is this field of the header.
    Field(String),
    /// It is so many hex digits and dashes.
    Length(usize),
    /// All entries have the same.
    Whole,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Key {
    /// The first that an entry has gives its value.
    labels: Vec<Label>,
    /// Equal values in different logs have nothing to do with each other, as with the names of threads.
    is_local: bool,
}

/// By a table, since a branch between letters and digits is mispredicted all along a random id.
fn is_in_id(byte: u8) -> bool {
    static TABLE: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
            byte += 1;
        }
        table
    };
    TABLE[usize::from(byte)]
}

/// The identifier at the start of `text`.
fn id(text: &[u8]) -> &[u8] {
    let id = &text[..text.iter().position(|&byte| !is_in_id(byte)).unwrap_or(text.len())];
    id.trim_suffix(b".")
}

fn has_digit(id: &[u8]) -> bool {
    id.iter().any(u8::is_ascii_digit)
}

fn is_hex(id: &[u8]) -> bool {
    id.iter().all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

/// The value in what follows a name. With only space between them, a word is no value.
fn value_after_name(rest: &[u8]) -> Option<&[u8]> {
    let marks = rest
        .iter()
        .take(5)
        .take_while(|byte| {
            matches!(byte, b'=' | b':' | b' ' | b'"' | b'\'' | b'#' | b'[' | b'(' | b'<' | b'\\')
        })
        .count();
    let (marks, value) = (&rest[..marks], id(&rest[marks..]));
    let is_assigned = || marks.ends_with(b"=") || marks.ends_with(b"\"");
    (!marks.is_empty()
        && !matches!(value, b"" | b"-")
        && (is_assigned() || has_digit(value) || value.len() > 3 && is_hex(value)))
    .then_some(value)
}

/// A [`Label`], made ready for one log.
enum Probe<'a> {
    Name(Finder<'a>),
    Prefix(Finder<'a>),
    Field(Option<usize>),
    Length(usize),
    Whole,
}

impl<'a> Probe<'a> {
    fn new(label: &'a Label, log: &Log) -> Self {
        match label {
            Label::Name(name) => Self::Name(Finder::new(name)),
            Label::Prefix(prefix) => Self::Prefix(Finder::new(prefix)),
            Label::Field(name) => Self::Field(log.format.field(name)),
            Label::Length(length) => Self::Length(*length),
            Label::Whole => Self::Whole,
        }
    }

    fn find<'l>(&self, line: &'l [u8], entry: &Entry<'l>) -> Option<&'l [u8]> {
        let starts_word = |&at: &usize| at == 0 || !is_in_id(line[at - 1]);
        match self {
            Self::Name(name) => name
                .find_iter(line)
                .filter(starts_word)
                .find_map(|at| value_after_name(&line[at + name.needle().len()..])),
            Self::Prefix(prefix) => {
                prefix.find_iter(line).filter(starts_word).map(|at| id(&line[at..])).find(|id| has_digit(id))
            }
            Self::Field(field) => Some(entry.fields[(*field)?]).filter(|value| !value.is_empty()),
            Self::Length(length) => {
                line.split(|&byte| !is_in_id(byte)).map(id).find(|id| id.len() == *length && is_hex(id))
            }
            Self::Whole => Some(b""),
        }
    }
}

/// Gives the entries of one log their keys. Each probe comes with a salt.
pub struct Linker<'a>(Vec<(Probe<'a>, u64)>);

impl<'a> Linker<'a> {
    pub fn new(keys: &'a [Key], log: &Log, is_baseline: bool) -> Self {
        let probes = keys.iter().enumerate().flat_map(|(number, key)| {
            // Without times, nothing says how the entries of two logs interleave.
            let scope = (key.is_local || log.calendar.is_none()).then_some(log.number);
            key.labels
                .iter()
                .map(move |label| (Probe::new(label, log), HASHER.hash_one((number, scope, is_baseline))))
        });
        Self(probes.collect())
    }

    /// A hash of the entry's first key.
    pub fn key(&self, line: &[u8], entry: &Entry) -> Option<u64> {
        self.0.iter().find_map(|(probe, salt)| {
            Some(xxhash_rust::xxh3::xxh3_64_with_seed(probe.find(line, entry)?, *salt))
        })
    }
}
