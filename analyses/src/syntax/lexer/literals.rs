//! Where strings, characters and regular expressions end. Each is one token, holes and all.

use memchr::{memchr3, memmem};

use super::Kind;
use super::scanner::{Directives, Found, Scanner};
use crate::syntax::lexis::{Form, Quote};

const MAX_NESTED_STRINGS: u8 = 16;

/// A hole in a string of one line is given up after so much, or each such line would read the whole file.
const MAX_HOLE_BYTES: usize = 4 << 10;

/// As in C++.
const MAX_TAG_BYTES: usize = 16;

impl Scanner<'_> {
    /// The literal whose prefix is `start..open`, if the language has such a one.
    pub(super) fn literal(&self, start: usize, open: usize) -> Option<Found> {
        let (prefix, rest) = (&self.text[start..open], &self.text[open..]);
        let fits = |(known, quote): &&(&[u8], &Quote)| {
            known.eq_ignore_ascii_case(prefix) && rest.starts_with(quote.open.as_bytes())
        };
        let quote = self.lexicon.quotes.iter().find(fits)?.1;
        let run = |byte| rest.iter().take_while(|&&it| it == byte).count();
        let through =
            |from: usize, close: &[u8]| Some(open + from + memmem::find(&rest[from..], close)? + close.len());
        let end = match quote.form {
            Form::Raw => through(1, &rest[..1]),
            Form::Counted => through(run(b'"'), &rest[..run(b'"')]),
            // `r#type` is a name.
            Form::Fenced if rest.get(run(b'#')) != Some(&b'"') => {
                return Some(Some((Kind::NAME, self.word_end(open + run(b'#')))));
            }
            Form::Fenced => through(run(b'#') + 1, &[b"\"", &rest[..run(b'#')]].concat()),
            Form::Tagged => {
                let tag = rest.iter().take(MAX_TAG_BYTES + 2).position(|&byte| byte == b'(')?;
                through(tag, &[b")", &rest[1..tag], b"\""].concat())
            }
            Form::Character | Form::Line | Form::Lines | Form::Doubled => self.quoted_end(open, quote),
        };
        let kind = match quote.form {
            Form::Character => Kind::CHARACTER,
            Form::Lines if quote.open == "`" => Kind::TEMPLATE,
            _ => Kind::STRING,
        };
        let stray = || is_one_line(quote).then(|| (Kind::STRAY, self.line_end(open)));
        Some(end.map(|end| (kind, end)).or_else(stray))
    }

    fn quoted_end(&self, open: usize, quote: &Quote) -> Option<usize> {
        let (close, hole) = (quote.open.as_bytes(), quote.hole.as_bytes());
        let mut at = open + close.len();
        loop {
            let rest = self.text.get(at..)?;
            at += match hole.first() {
                None => memchr3(close[0], b'\\', b'\n', rest),
                Some(&first) => rest.iter().position(|byte| [close[0], b'\\', b'\n', first].contains(byte)),
            }?;
            let rest = &self.text[at..];
            at += match rest {
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', b'{', ..] if hole == b"{" => 1,
                [b'\\', ..] if quote.form != Form::Doubled => 2,
                [b'\n', ..] if is_one_line(quote) => return None,
                [b'"', b'"', ..] if quote.form == Form::Doubled => 2,
                [b'{', b'{', ..] => 2,
                _ if rest.starts_with(close) => return Some(at + close.len()),
                _ if !hole.is_empty() && rest.starts_with(hole) => {
                    self.hole_end(at + hole.len(), quote)? - at
                }
                _ => 1,
            };
        }
    }

    fn hole_end(&self, start: usize, quote: &Quote) -> Option<usize> {
        let mut code = self.from(start, Directives::None);
        code.holes = Some(self.holes + 1).filter(|&holes| holes <= MAX_NESTED_STRINGS)?;
        if is_one_line(quote) {
            code.text = &code.text[..code.text.len().min(start + MAX_HOLE_BYTES)];
        }
        let (text, mut depth) = (code.text, 0_u32);
        loop {
            let token = code.next().filter(|token| token.kind != Kind::STRAY)?;
            match token.kind.as_mark() {
                b'}' if depth == 0 => return Some(token.end as usize),
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.checked_sub(1)?,
                // A format follows, which is no code, but may have holes of its own.
                _ if depth == 0 && quote.hole == "{" && token.bytes(text)[0] == b':' => {
                    let mut open = 1;
                    let length = text[token.end as usize..].iter().position(|&byte| {
                        open += i32::from(byte == b'{') - i32::from(byte == b'}');
                        open == 0
                    });
                    return Some(token.end as usize + length? + 1);
                }
                _ => {}
            }
        }
    }

    pub(super) fn regex(&self, start: usize) -> (Kind, usize) {
        let (mut at, mut in_class) = (start + 1, false);
        loop {
            match self.text.get(at) {
                None | Some(b'\n' | b'\r') => return (Kind::STRAY, at.min(self.text.len())),
                Some(b'/') if !in_class => return (Kind::REGEX, self.word_end(at + 1)),
                Some(b'\\') => at += 1,
                Some(&byte @ (b'[' | b']')) => in_class = byte == b'[',
                Some(_) => {}
            }
            at += 1;
        }
    }
}

fn is_one_line(quote: &Quote) -> bool {
    matches!(quote.form, Form::Character | Form::Line)
}
