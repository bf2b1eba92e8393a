//! Sorts lines into code, comment and blank, by tokei's table of languages. Its own counter is too slow
//! for every version of every file.
//!
//! A line is code if it has anything outside comments, and blank if it has only space outside a string.

use tokei::LanguageType;

use super::Size;
use crate::bytes::is_binary;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    LineComment,
    Comment { nests: bool },
    String { escapes: bool },
}

#[derive(Clone, Copy)]
struct Delimited {
    open: &'static [u8],
    close: &'static [u8],
    kind: Kind,
}

pub struct Syntax {
    /// The longest opening first.
    forms: Vec<Delimited>,
    /// Whether a byte ends a line or may open a form.
    stops: [bool; 256],
    is_prose: bool,
}

/// The lines so far, and what the current one has.
#[derive(Default)]
struct Tally {
    size: Size,
    has_code: bool,
    has_comment: bool,
}

impl Tally {
    fn end_line(&mut self) {
        let [_, code, comment, blank] = &mut self.size;
        match (self.has_code, self.has_comment) {
            (true, _) => *code += 1,
            (false, true) => *comment += 1,
            (false, false) => *blank += 1,
        }
        (self.has_code, self.has_comment) = (false, false);
    }
}

impl Syntax {
    pub fn new(language: LanguageType) -> Self {
        let pairs = |pairs: &'static [(&str, &str)], kind| {
            pairs.iter().map(move |(open, close)| Delimited {
                open: open.as_bytes(),
                close: close.as_bytes(),
                kind,
            })
        };
        let line =
            |open: &&'static str| Delimited { open: open.as_bytes(), close: b"\n", kind: Kind::LineComment };
        let mut forms: Vec<_> = (language.line_comments().iter().map(line))
            .chain(pairs(language.nested_comments(), Kind::Comment { nests: true }))
            .chain(pairs(language.multi_line_comments(), Kind::Comment { nests: language.allows_nested() }))
            .chain(pairs(language.verbatim_quotes(), Kind::String { escapes: false }))
            .chain(pairs(language.doc_quotes(), Kind::String { escapes: true }))
            .chain(pairs(language.quotes(), Kind::String { escapes: true }))
            .filter(|form| !form.open.is_empty() && !form.close.is_empty())
            .collect();
        forms.sort_by_key(|form| std::cmp::Reverse(form.open.len()));
        let stops = std::array::from_fn(|byte| {
            byte == usize::from(b'\n') || forms.iter().any(|form| usize::from(form.open[0]) == byte)
        });
        Self { forms, stops, is_prose: language.is_literate() }
    }

    pub fn count(&self, text: &[u8]) -> Size {
        let (mut tally, mut rest) = (Tally { size: [1, 0, 0, 0], ..Tally::default() }, text);
        if is_binary(text) {
            return tally.size;
        }
        loop {
            let (plain, next) = rest
                .split_at(rest.iter().position(|&byte| self.stops[usize::from(byte)]).unwrap_or(rest.len()));
            tally.has_code = tally.has_code || !plain.trim_ascii_end().is_empty();
            // A character literal may be a quote.
            let is_character = plain.ends_with(b"'") && next.starts_with(b"\"'") || plain.ends_with(b"'\\");
            rest = match (next.first(), self.forms.iter().find(|form| next.starts_with(form.open))) {
                (None, _) => break,
                (Some(b'\n'), _) => {
                    tally.end_line();
                    &next[1..]
                }
                (_, Some(form)) if !is_character && !self.is_prose => {
                    skip(form, &next[form.open.len()..], &mut tally)
                }
                (Some(byte), _) => {
                    tally.has_code |= !byte.is_ascii_whitespace();
                    &next[1..]
                }
            };
        }
        if !text.is_empty() && !text.ends_with(b"\n") {
            tally.end_line();
        }
        let [files, code, comment, blank] = tally.size;
        if self.is_prose { [files, 0, code, blank] } else { [files, code, comment, blank] }
    }
}

/// Counts the lines that end inside a form, and gives what follows it.
fn skip<'a>(form: &Delimited, mut rest: &'a [u8], tally: &mut Tally) -> &'a [u8] {
    let (mut depth, is_string) = (1, matches!(form.kind, Kind::String { .. }));
    let special = match form.kind {
        Kind::LineComment => {
            tally.has_comment = true;
            return &rest[memchr::memchr(b'\n', rest).unwrap_or(rest.len())..];
        }
        Kind::Comment { nests: true } => form.open[0],
        Kind::String { escapes: true } => b'\\',
        _ => b'\n',
    };
    let mark =
        |tally: &mut Tally| *(if is_string { &mut tally.has_code } else { &mut tally.has_comment }) = true;
    mark(tally);
    while depth > 0 && !rest.is_empty() {
        let (inside, next) =
            rest.split_at(memchr::memchr3(form.close[0], special, b'\n', rest).unwrap_or(rest.len()));
        if is_string || !inside.trim_ascii_end().is_empty() || !next.starts_with(b"\n") {
            mark(tally);
        }
        rest = match next {
            [] => next,
            _ if next.starts_with(form.close) => {
                depth -= 1;
                &next[form.close.len()..]
            }
            [b'\n', after @ ..] => {
                tally.end_line();
                after
            }
            [b'\\', escaped, after @ ..] if special == b'\\' && *escaped != b'\n' => after,
            _ if form.kind == (Kind::Comment { nests: true }) && next.starts_with(form.open) => {
                depth += 1;
                &next[form.open.len()..]
            }
            [_, after @ ..] => after,
        };
    }
    rest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_by_hand() {
        let count = |language, text: &str| Syntax::new(language).count(text.as_bytes());
        assert_eq!(
            count(LanguageType::Java, "a('\"'); // x\r\n\r\n/* \"\n\n */\n\"/*\";\n// y"),
            [1, 2, 3, 2]
        );
        assert_eq!(count(LanguageType::Rust, "/* /* */\n*/ a\n\"\n\n\"\n"), [1, 4, 1, 0]);
        assert_eq!(count(LanguageType::Python, "'''\n# a\n'''\n  # b\n"), [1, 3, 1, 0]);
        assert_eq!(count(LanguageType::Markdown, "a\n\nb\n"), [1, 0, 2, 1]);
        assert_eq!(count(LanguageType::C, ""), [1, 0, 0, 0]);
    }
}
