//! Entries that name their fields: JSON Lines and logfmt.

use serde::Deserializer as _;
use serde::de::{MapAccess, Visitor};
use serde_json::value::RawValue;

use super::format::{COMPONENT, Entry, HOST, LEVEL, THREAD};
use super::stamp;

/// Takes a line's fields, and keeps those that have a usual name. With no message, the others stand in for one.
struct Sorter<'a> {
    entry: Entry<'a>,
    /// The message as it is written, and how much its name speaks for it.
    message: Option<(u8, &'a [u8])>,
    others: &'a mut Vec<u8>,
}

impl<'a> Sorter<'a> {
    fn new(others: &'a mut Vec<u8>) -> Self {
        others.clear();
        Self { entry: Entry::default(), message: None, others }
    }

    fn add(&mut self, name: &[u8], written: &'a [u8]) {
        let value = if let [b'"', inside @ .., b'"'] = written { inside } else { written };
        let mut lower = [0; 16];
        let letters = name.iter().filter(|byte| byte.is_ascii_alphanumeric());
        let length =
            lower.iter_mut().zip(letters).map(|(out, byte)| *out = byte.to_ascii_lowercase()).count();
        let mut offer = |rank| self.message = self.message.max(Some((rank, written)));
        let field = match &lower[..length] {
            b"msg" | b"message" => return offer(2),
            b"log" | b"text" | b"body" if written.starts_with(b"\"") => return offer(1),
            b"time" | b"ts" | b"timestamp" | b"t" | b"datetime" | b"date" | b"asctime"
                if self.entry.stamp.is_none() =>
            {
                self.entry.stamp = stamp::scan(value).map(|found| found.0);
                return;
            }
            b"level" | b"lvl" | b"severity" | b"levelname" | b"loglevel" => LEVEL,
            b"thread" | b"threadname" | b"threadid" | b"tid" => THREAD,
            b"host" | b"hostname" => HOST,
            b"logger" | b"loggername" | b"component" | b"module" | b"service" | b"target" => COMPONENT,
            _ if self.message.is_some() => return,
            _ => {
                return [name, if name.is_empty() { b"" } else { b"=" }, value, b" "]
                    .iter()
                    .for_each(|it| self.others.extend(*it));
            }
        };
        self.entry.fields[field] = value;
    }

    fn finish(self) -> Entry<'a> {
        let message = match self.message {
            Some((_, [b'"', inside @ .., b'"'])) if !inside.contains(&b'\\') => inside,
            Some((_, written)) => match serde_json::from_slice::<String>(written) {
                Ok(text) => {
                    *self.others = text.lines().next().unwrap_or_default().into();
                    self.others
                }
                Err(_) => written,
            },
            None => self.others.trim_ascii_end(),
        };
        Entry { message, ..self.entry }
    }
}

impl<'a> Visitor<'a> for &mut Sorter<'a> {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
            let (name, value) = (name.get().trim_matches('"'), value.get());
            // Rust's `tracing` has the message in there.
            if name != "fields"
                || serde_json::Deserializer::from_str(value).deserialize_map(&mut *self).is_err()
            {
                self.add(name.as_bytes(), value.as_bytes());
            }
        }
        Ok(())
    }
}

pub fn json<'a>(line: &'a [u8], buffer: &'a mut Vec<u8>) -> Option<Entry<'a>> {
    let mut sorter = Sorter::new(buffer);
    serde_json::Deserializer::from_str(str::from_utf8(line).ok()?).deserialize_map(&mut sorter).ok()?;
    Some(sorter.finish())
}

pub fn is_json(line: &[u8]) -> bool {
    json(line, &mut Vec::new()).is_some()
}

/// Names and values as they are written. A bare word has an empty name.
fn pairs(line: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut rest = line;
    std::iter::from_fn(move || {
        let equals = memchr::memchr2(b'=', b' ', rest).filter(|&at| rest[at] == b'=');
        let (name, value) = equals.map_or((&rest[..0], rest), |at| (&rest[..at], &rest[at + 1..]));
        let end = match value {
            [b'"', inside @ ..] => {
                let is_escaped =
                    |at: usize| inside[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
                memchr::memchr_iter(b'"', inside).find(|&at| !is_escaped(at)).map(|at| at + 2)
            }
            _ => memchr::memchr(b' ', value),
        };
        let (value, after) = value.split_at(end.unwrap_or(value.len()));
        (!std::mem::replace(&mut rest, after.trim_ascii_start()).is_empty()).then_some((name, value))
    })
}

pub fn logfmt<'a>(line: &'a [u8], buffer: &'a mut Vec<u8>) -> Option<Entry<'a>> {
    let (mut sorter, mut pairs) = (Sorter::new(buffer), pairs(line).peekable());
    pairs.peek().filter(|(name, _)| !name.is_empty())?;
    pairs.for_each(|(name, value)| sorter.add(name, value));
    Some(sorter.finish())
}

pub fn is_logfmt(line: &[u8]) -> bool {
    let is_name = |name: &[u8]| name.first().is_some_and(u8::is_ascii_alphabetic);
    pairs(line).take(2).filter(|(name, _)| is_name(name)).count() == 2
}
