//! A header that the user spells out, such as `<time> [<thread>] <level> <message>`.

use jiff::fmt::strtime::BrokenDownTime;
use serde::{Deserialize, Serialize};

use super::format::{Entry, MAX_FIELDS, ROLES};
use super::stamp::{self, Date, SECOND, Stamp};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Piece {
    /// A space stands for any amount of it.
    Text(String),
    /// With a format for `strptime`, or in a usual spelling.
    Time(Option<String>),
    /// It runs up to the text after it.
    Field(usize),
}

/// The message is what follows the pieces.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    pieces: Vec<Piece>,
    names: Vec<String>,
}

impl std::str::FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (mut pieces, mut names) = (Vec::new(), Vec::from(ROLES.map(String::from)));
        let field = regex::Regex::new(r"<(\w+)(?::([^>]+))?>").expect("the pattern is valid");
        let mut done = 0;
        for found in field.captures_iter(text) {
            let (range, name) = (found.get_match().range(), found[1].to_ascii_lowercase());
            if done < range.start {
                pieces.push(Piece::Text(text[done..range.start].into()));
            } else if matches!(pieces.last(), Some(Piece::Field(_))) {
                return Err(format!("nothing tells where <{name}> starts: put what the log has before it"));
            }
            done = range.end;
            match name.as_str() {
                "message" | "content" if text[done..].trim().is_empty() => return Ok(Self { pieces, names }),
                "time" => pieces.push(Piece::Time(found.get(2).map(|format| format.as_str().into()))),
                _ => {
                    names.extend((!names.contains(&name)).then(|| name.clone()));
                    let place = names.iter().position(|it| *it == name).filter(|place| *place < MAX_FIELDS);
                    pieces.push(Piece::Field(place.ok_or(format!("it has more than {MAX_FIELDS} fields"))?));
                }
            }
        }
        Err("it must end with <message>, as in '<time> [<thread>] <level> <message>'".into())
    }
}

/// What follows `expected` at the start of `rest`.
fn strip<'a>(mut rest: &'a [u8], expected: &str) -> Option<&'a [u8]> {
    for (at, word) in expected.split(' ').enumerate() {
        rest = if at > 0 { rest.trim_ascii_start() } else { rest }.strip_prefix(word.as_bytes())?;
    }
    Some(rest)
}

fn strptime(format: &str, text: &[u8]) -> Option<(Stamp, usize)> {
    let (time, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let day = time.to_date().ok().map(|date| (date.month(), date.day())).or(time.month().zip(time.day()));
    let date = day.map_or(Date::Absent, |(month, day)| Date::Known(time.year(), month, day));
    let clock = time.to_time().ok()?.duration_since(jiff::civil::Time::midnight()).as_micros() as i64;
    let offset = time.offset().map_or(0, |offset| i64::from(offset.seconds()) * SECOND);
    Some((Stamp { date, micros: clock - offset }, length))
}

impl Pattern {
    pub fn name(&self, field: usize) -> Option<&str> {
        self.names.get(field).map(String::as_str)
    }

    pub fn parse<'a>(&self, line: &'a [u8]) -> Option<Entry<'a>> {
        let (mut rest, mut entry) = (line, Entry::default());
        for (at, piece) in self.pieces.iter().enumerate() {
            rest = match (piece, self.pieces.get(at + 1)) {
                (Piece::Text(text), _) => strip(rest, text)?,
                (Piece::Time(format), _) => {
                    let (stamp, length) =
                        format.as_ref().map_or_else(|| stamp::scan(rest), |it| strptime(it, rest))?;
                    entry.stamp = Some(stamp);
                    &rest[length..]
                }
                (Piece::Field(field), Some(Piece::Text(next))) => {
                    let mut ends = memchr::memchr_iter(next.as_bytes()[0], rest);
                    let end = ends.find(|&end| strip(&rest[end..], next).is_some())?;
                    *entry.fields.get_mut(*field)? = rest[..end].trim_ascii();
                    &rest[end..]
                }
                _ => return None,
            };
        }
        Some(Entry { message: rest, ..entry })
    }
}
