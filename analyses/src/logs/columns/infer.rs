//! Works out a header from some lines: where the timestamp is, and which fields after it nearly every line has.

use super::{Column, Columns, Fields, Shape, TAG_WORDS, TIME_FIELDS, after_heading, bare};
use crate::logs::format::{COMPONENT, HOST, LEVEL, MAX_FIELDS, ROLES, THREAD, is_continuation};
use crate::logs::stamp::{Date, Follower};

const LEVELS: &str = "trace debug info information notice warn warning error err severe fatal crit critical alert \
                      emerg panic fine finer finest config verbose log detail hint statement dbg inf wrn v d i w e f";

/// Of the lines that look like no stack trace, at least so many have a timestamp in a log that has any.
const TIMED_SHARE: f32 = 0.3;

/// What so many lines have, the header has.
const NEARLY_ALL: f32 = 0.9;
const MOST: f32 = 0.7;

/// A level is looked for among so many fields after the timestamp, and the header's end among so many.
const LEVEL_FIELDS: usize = 6;
const HEADER_FIELDS: usize = 10;

#[derive(Clone, Copy, Default)]
struct Field<'a> {
    text: &'a [u8],
    /// More than one space follows it, as in a table.
    is_set_off: bool,
}

/// The first fields of each line.
struct Grid<'a>(Vec<Vec<Field<'a>>>);

fn is_level(field: Field) -> bool {
    // Apache has the module before it.
    let word = bare(field.text).rsplit(|byte| *byte == b':').next().unwrap_or_default();
    let word = word.strip_circumfix(b"<", b">").unwrap_or(word);
    LEVELS.split(' ').any(|level| word.eq_ignore_ascii_case(level.as_bytes()))
}

fn is_bracket(field: Field) -> bool {
    field.text.starts_with(b"[")
}

fn is_number(field: Field) -> bool {
    field.text.first().is_some_and(u8::is_ascii_digit)
        && bare(field.text).iter().all(|byte| byte.is_ascii_digit() || *byte == b'#')
}

fn is_marks(field: Field) -> bool {
    !field.text.is_empty() && field.text.iter().all(u8::is_ascii_punctuation)
}

fn is_tag(field: Field) -> bool {
    field.text.ends_with(b":")
}

/// The name of a class, module or source file.
fn is_logger(Field { text, .. }: Field) -> bool {
    let is_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-$:]".contains(byte);
    text.first().is_some_and(u8::is_ascii_alphabetic)
        && text.iter().all(is_name)
        && (text.ends_with(b"]") || text[..text.len() - 1].iter().any(|byte| b".:".contains(byte)))
}

fn has_digit(field: Field) -> bool {
    field.text.iter().any(u8::is_ascii_digit)
}

impl<'a> Grid<'a> {
    fn new(lines: impl Iterator<Item = Fields<'a>>, width: usize) -> Self {
        let row = |mut fields: Fields<'a>| {
            let field = |_| {
                let start = fields.rest;
                let text = fields.take();
                let gap = &start[text.len()..start.len() - fields.rest.len()];
                Field { text, is_set_off: !matches!(gap, b"" | b" ") }
            };
            (0..width).map(field).collect()
        };
        Self(lines.map(row).collect())
    }

    /// Of the lines, those in which one of these columns fits.
    fn share_within(&self, columns: std::ops::Range<usize>, fits: fn(Field) -> bool) -> f32 {
        let fitting =
            self.0.iter().filter(|row| columns.clone().filter_map(|at| row.get(at)).any(|it| fits(*it)));
        fitting.count() as f32 / self.0.len().max(1) as f32
    }

    fn all(&self, column: usize, fits: fn(Field) -> bool) -> bool {
        self.share_within(column..column + 1, fits) >= NEARLY_ALL
    }

    fn has_tag(&self, at: usize) -> bool {
        self.share_within(at..at + 1, is_tag) >= MOST
            && self.share_within(at..at + TAG_WORDS, is_tag) >= NEARLY_ALL
    }

    /// How many of the columns are header.
    fn header_length(&self, level_fields: usize) -> usize {
        let level = (0..level_fields).find(|&at| self.all(at, is_level));
        for at in level.map_or(0, |at| at + 1)..HEADER_FIELDS {
            let kinds: [fn(Field) -> bool; 5] =
                [is_bracket, is_number, is_marks, is_logger, |it| it.is_set_off];
            if at > 0 && self.all(at - 1, is_tag) && !self.all(at - 1, is_number) && !self.all(at, is_bracket)
            {
                return at;
            } else if self.has_tag(at) && !self.all(at, is_number) {
                return at + 1;
            }
            // A plain word is a host before a tag, or a component before a dash.
            let is_named = self.all(at + 1, is_marks) || at == 0 && self.has_tag(1);
            if !is_named && !kinds.into_iter().any(|kind| self.all(at, kind)) {
                return at;
            }
        }
        HEADER_FIELDS
    }

    /// The first `length` columns. `taken` has the places in an entry that others have.
    fn columns(&self, length: usize, taken: &mut [bool; MAX_FIELDS]) -> Vec<Column> {
        let column = |at| {
            let has_pair = self.share_within(at..at + 1, |it| it.text.contains(&b'=')) > MOST;
            let (shape, role) = match () {
                () if self.all(at, is_level) => (Shape::Any, Some(LEVEL)),
                () if self.all(at, is_marks) => return Column { shape: Shape::Any, field: MAX_FIELDS },
                () if self.all(at, is_bracket) => (Shape::Bracket, (!has_pair).then_some(THREAD)),
                () if self.all(at, is_number) => {
                    let is_time = self.all(at, |it| it.text.len() >= 10);
                    (Shape::Number, (!is_time && !self.all(at + 1, is_number)).then_some(THREAD))
                }
                () if at + 1 == length && self.has_tag(at) => (Shape::Tag, Some(COMPONENT)),
                () if has_pair => (Shape::Any, None),
                () if at == 0 && length == 2 && self.has_tag(1) => (Shape::Any, Some(HOST)),
                () if self.all(at, is_logger) && !self.all(at, has_digit) => (Shape::Any, Some(COMPONENT)),
                () if self.all(at, |it| it.text.ends_with(b"]")) => (Shape::Any, Some(COMPONENT)),
                () if self.all(at, has_digit) => (Shape::Any, (at == 0).then_some(HOST)),
                () => (Shape::Any, Some(COMPONENT)),
            };
            let free = role.into_iter().chain(ROLES.len()..MAX_FIELDS).find(|&field| !taken[field]);
            if let Some(field) = free {
                taken[field] = true;
            }
            Column { shape, field: free.unwrap_or(MAX_FIELDS) }
        };
        (0..length).map(column).collect()
    }
}

impl Columns {
    pub fn infer(lines: &[&[u8]]) -> Self {
        let lines: Vec<_> = lines.iter().filter(|line| !is_continuation(line)).collect();
        let starts = |separator| lines.iter().map(move |line| Fields::new(line, separator));
        let after_time = |before: usize, separator| {
            starts(separator).filter_map(move |mut fields| {
                (0..before).for_each(|_| _ = fields.take());
                Some((fields.take_stamp(&mut Follower::default())?, fields))
            })
        };
        // A written date goes before a number that may be a time, and an early one before one in the message.
        let weight = |before, separator| -> f32 {
            let worth =
                after_time(before, separator).map(|it| if it.0.date == Date::Epoch { 0.5 } else { 1.0 });
            worth.sum::<f32>() * (1.0 - 0.05 * before as f32)
        };
        let place = (0..TIME_FIELDS).map(|at| (weight(at, b'|'), at)).max_by(|a, b| a.0.total_cmp(&b.0));
        let place = place
            .map(|it| it.1)
            .filter(|&at| after_time(at, b'|').count() as f32 > TIMED_SHARE * lines.len() as f32);
        let mut taken = [false; MAX_FIELDS];
        let Some(before) = place else {
            let grid = Grid::new(starts(b'|'), HEADER_FIELDS + TAG_WORDS);
            // With neither time nor level, what looks like a tag is more likely the message's first word.
            let length = if (0..3).any(|at| grid.all(at, is_level)) { grid.header_length(3) } else { 0 };
            return Self {
                before: None,
                after: grid.columns(length, &mut taken),
                separator: b'|',
                has_headings: false,
            };
        };
        let parts = |separator: &u8| {
            let grid = Grid::new(after_time(before, *separator).map(|it| it.1), LEVEL_FIELDS);
            (0..LEVEL_FIELDS).any(|at| grid.all(at, is_level))
        };
        let separator = b"|,;".iter().copied().find(parts).unwrap_or(b'|');
        let grid = Grid::new(after_time(before, separator).map(|it| it.1), HEADER_FIELDS + TAG_WORDS);
        let after = grid.columns(grid.header_length(LEVEL_FIELDS), &mut taken);
        Self {
            before: Some(Grid::new(starts(separator), before).columns(before, &mut taken)),
            after,
            separator,
            has_headings: lines.iter().filter(|line| after_heading(line).is_some()).count() as f32
                > MOST * grid.0.len() as f32,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::logs::format::Format;

    #[test]
    fn the_headers_of_common_loggers_are_found() {
        // Each gives the level, thread, host and component.
        for (header, expected) in [
            ("2024-03-17 14:05:09,050 INFO [pool 1] org.shop.Cart: ", "INFO|pool 1||org.shop.Cart"),
            ("14:05:09.050 [main] WARN  org.shop.Cart - ", "WARN|main||org.shop.Cart"),
            ("2024-03-17T14:05:09.050Z  INFO 71 --- [exec-1] o.s.Cart   : ", "INFO|71||o.s.Cart"),
            ("2024-03-17 14:05:09,050 - cart - ERROR - ", "ERROR|||cart"),
            ("Mar  7 14:05:09 lab4 cron[812]: ", "|812|lab4|cron"),
            ("<13>Mar  7 14:05:09 lab kernel: ", "||lab|kernel"),
            ("[2024-03-17T14:05:09Z DEBUG shop::cart] ", "DEBUG|||shop::cart"),
            ("E0317 14:05:09.050000    4242 cart.go:12] ", "E|4242||cart.go:12"),
            ("2024-03-17 14:05:09.050 UTC [93] LOG:  ", "LOG|93||"),
            ("2024/03/17 14:05:09 [notice] 7#7: ", "notice|7#7||"),
            ("2024-03-17 14:05:09|INFO|cart|", "INFO|||cart"),
            ("2024-03-17 14:05:09,INFO,cart,", "INFO|||cart"),
            ("[ 1234.567890] ", "|||"),
            ("[1.611s][info][gc] ", "info|gc||"),
            ("[WARN] ", "WARN|||"),
        ] {
            let messages = ["Opened the door", "7 items were added", "error: it is shut", "bye"];
            let lines = messages.map(|message| format!("{header}{message}").into_bytes());
            let format = Format::Columns(Columns::infer(&lines.each_ref().map(Vec::as_slice)));
            let mut workspace = Default::default();
            for (line, message) in lines.iter().zip(messages) {
                let entry = format.parse(line, &mut workspace).expect(header);
                let found = [entry.fields[..ROLES.len()].join(&b'|'), entry.message.into()];
                assert_eq!(found.map(|it| String::from_utf8(it).unwrap()), [expected, message], "{header}");
            }
            assert!(format.parse(b"\tat org.shop.Cart.add(Cart.java:12)", &mut workspace).is_none());
        }
    }
}
