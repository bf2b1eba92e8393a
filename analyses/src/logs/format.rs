//! How a log writes its entries, and the parser that splits a line accordingly.

use serde::{Deserialize, Serialize};

use super::columns::Columns;
use super::pattern::Pattern;
use super::stamp::{Follower, Stamp};
use super::structured;

/// Every format has these fields, in these places, though they may be empty.
pub const ROLES: [&str; 4] = ["level", "thread", "host", "component"];
pub const LEVEL: usize = 0;
pub const THREAD: usize = 1;
pub const HOST: usize = 2;
pub const COMPONENT: usize = 3;

/// Those and the rest of a header.
pub const MAX_FIELDS: usize = 12;

#[derive(Clone, Serialize, Deserialize)]
pub enum Format {
    Columns(Columns),
    Json,
    Logfmt,
    Pattern(Pattern),
}

#[derive(Default)]
pub struct Entry<'a> {
    pub stamp: Option<Stamp>,
    pub fields: [&'a [u8]; MAX_FIELDS],
    pub message: &'a [u8],
    /// It has only the time of the entry on the next line.
    pub is_heading: bool,
}

/// What a parser keeps from line to line.
#[derive(Default)]
pub struct Workspace {
    /// For a message that is not in the line as it is.
    message: Vec<u8>,
    stamps: Follower,
}

impl Format {
    /// From lines that are [`clean`].
    pub fn infer(lines: &[&[u8]]) -> Self {
        let fits = |is_one: fn(&[u8]) -> bool| {
            let starts = lines.iter().filter(|line| !is_continuation(line));
            2 * starts.clone().filter(|line| is_one(line)).count() > starts.count()
        };
        match () {
            () if fits(structured::is_json) => Self::Json,
            () if fits(structured::is_logfmt) => Self::Logfmt,
            () => Self::Columns(Columns::infer(lines)),
        }
    }

    /// The place of the field with this name in an [`Entry`].
    pub fn field(&self, name: &str) -> Option<usize> {
        (0..MAX_FIELDS).find(|&at| self.name(at) == name)
    }

    pub fn name(&self, field: usize) -> String {
        let own = if let Self::Pattern(pattern) = self { pattern.name(field) } else { None };
        own.or(ROLES.get(field).copied())
            .map_or_else(|| format!("field{}", field + 1 - ROLES.len()), String::from)
    }

    /// Gives nothing for a line that belongs to the entry before it.
    pub fn parse<'a>(&self, line: &'a [u8], workspace: &'a mut Workspace) -> Option<Entry<'a>> {
        let mut entry = Entry::default();
        self.fill(line, workspace, &mut entry).then_some(entry)
    }

    /// As [`Self::parse`], into an empty `entry`, which is too large to be moved for every line.
    #[inline]
    pub fn fill<'a>(&self, line: &'a [u8], workspace: &'a mut Workspace, entry: &mut Entry<'a>) -> bool {
        let plain = || (!is_continuation(line)).then(|| Entry { message: line, ..Entry::default() });
        let parsed = match self {
            Self::Columns(columns) => return columns.fill(line, &mut workspace.stamps, entry),
            Self::Pattern(pattern) => pattern.parse(line),
            Self::Json => structured::json(line, &mut workspace.message).or_else(plain),
            Self::Logfmt => structured::logfmt(line, &mut workspace.message).or_else(plain),
        };
        parsed.map(|parsed| *entry = parsed).is_some()
    }

    /// As [`clean`], and fit for this format's parser.
    pub fn clean<'a>(&self, line: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
        if matches!(self, Self::Json) && str::from_utf8(line).is_err() {
            *buffer = crate::bytes::text(clean(line, &mut Vec::new())).into_owned().into();
            return buffer;
        }
        clean(line, buffer)
    }
}

/// Whether it looks like part of a stack trace, which decides where no timestamp does.
pub fn is_continuation(line: &[u8]) -> bool {
    let is_exception = || {
        let name = line.split(|byte| *byte == b':').next().unwrap_or_default();
        (name.ends_with(b"Exception") || name.ends_with(b"Error") && name.len() > 5) && !name.contains(&b' ')
    };
    line.first().is_none_or(u8::is_ascii_whitespace)
        || line.starts_with(b"Caused by:")
        || line.starts_with(b"Traceback (")
        || is_exception()
}

/// A line without its end, a byte order mark, NUL bytes and colour codes.
pub fn clean<'a>(line: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    const ESCAPE: u8 = 0x1b;
    let mut rest = line;
    if memchr::memchr2(0, ESCAPE, line).is_some() {
        buffer.clear();
        while let Some(at) = memchr::memchr2(0, ESCAPE, rest) {
            buffer.extend(&rest[..at]);
            rest = match &rest[at..] {
                [ESCAPE, b'[', code @ ..] => {
                    &code[code.iter().position(|byte| *byte >= b'@').map_or(code.len(), |end| end + 1)..]
                }
                other => &other[1..],
            };
        }
        buffer.extend(rest);
        rest = buffer;
    }
    rest.trim_prefix("\u{feff}".as_bytes()).trim_ascii_end()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::calendar::Calendar;
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_lines_give_times_that_can_be_printed_and_messages_from_those_lines(
            lines in prop::collection::vec(
                r#"(\[|<7>)?([0-9]{1,20}[-/.: T]|Mar |9999-12-31 |23:59:59|[]|,=\[{}"é\x00\x1b]|INFO |a){0,12}"#,
                1..20,
            )
        ) {
            let lines: Vec<_> = lines.iter().map(|line| clean(line.as_bytes(), &mut Vec::new()).to_vec()).collect();
            let (format, mut stamps) = (Format::infer(&lines.iter().map(Vec::as_slice).collect::<Vec<_>>()), Vec::new());
            for line in &lines {
                let mut workspace = Workspace::default();
                let Some(entry) = format.parse(line, &mut workspace) else { continue };
                prop_assert!(!matches!(format, Format::Columns(_)) || line.ends_with(entry.message));
                stamps.extend(entry.stamp);
            }
            let calendar = Calendar::infer(&stamps, 1 << 50, None);
            for time in stamps.into_iter().filter_map(|stamp| calendar.time(stamp)) {
                prop_assert!(jiff::Timestamp::from_microsecond(time).is_ok());
            }
        }
    }
}
