//! JSX. Each word and mark of an element is a token, so that its layout is no change.

use super::Kind;
use super::scanner::{Found, Scanner};

/// How far `<T>(` looks for a `</T`, to tell an element from the parameters of a generic function.
const CLOSING_TAG_BYTES: usize = 2 << 10;

#[derive(Clone, Copy)]
pub(super) enum Mode {
    /// With the number of open type arguments.
    Tag(u32),
    ClosingTag,
    Children,
    /// With the number of open braces.
    Hole(u32),
}

impl Scanner<'_> {
    /// Starts an element, if the `<` at `start` does.
    pub(super) fn opens_element(&mut self, start: usize) -> bool {
        let name = &self.text[start + 1..self.word_end(start + 1)];
        let rest = self.text[start + 1 + name.len()..].trim_ascii_start();
        let opens = match rest {
            _ if name.is_empty() => rest.starts_with(b">"),
            [b',' | b'=', ..] | [b':', b' ', ..] => false,
            [b'>', b'(', ..] => {
                memchr::memmem::find(&rest[..rest.len().min(CLOSING_TAG_BYTES)], &[b"</", name].concat())
                    .is_some()
            }
            _ => !rest.starts_with(b"extends "),
        };
        self.modes.extend(opens.then_some(Mode::Tag(0)));
        opens
    }

    pub(super) fn in_element(&mut self, first: u8, start: usize) -> Found {
        use Mode::*;
        let (mode, second) = (self.modes.pop()?, self.byte(start + 1));
        let mut next = |modes: &[Mode], kind, length| {
            self.modes.extend(modes);
            Some((kind, start + length))
        };
        match (mode, first) {
            (Hole(0), b'}') => next(&[], Kind::HOLE_END, 1),
            (Hole(open), _) => {
                self.modes.push(Hole(open + u32::from(first == b'{') - u32::from(first == b'}')));
                self.token(first, start)
            }
            (_, b'{') => next(&[mode, Hole(0)], Kind::HOLE, 1),
            (Children, b'<') if second == b'/' => next(&[ClosingTag], Kind::MARKUP, 2),
            (Children, b'<') => next(&[Children, Tag(0)], Kind::MARKUP, 1),
            (Children, _) => {
                let word = self.text[start..].iter().take_while(|byte| !b"<{ \t\r\n".contains(byte));
                next(&[Children], Kind::MARKUP, word.count())
            }
            (Tag(0), b'>') => next(&[Children], Kind::MARKUP, 1),
            (Tag(open), b'>') => next(&[Tag(open - 1)], Kind::MARKUP, 1),
            (Tag(open), b'<') => next(&[Tag(open + 1)], Kind::MARKUP, 1),
            (_, b'/') if second == b'>' => self.end_element(start + 2),
            (ClosingTag, b'>') => self.end_element(start + 1),
            // No tag has these, so the error ends here.
            (ClosingTag | Tag(0), b';' | b'(' | b')' | b'}') => {
                self.modes
                    .truncate(self.modes.iter().rposition(|it| matches!(it, Hole(_))).map_or(0, |at| at + 1));
                Some((Kind::STRAY, start + 1))
            }
            _ => {
                self.modes.push(mode);
                match first {
                    b'/' if b"/*".contains(&second) => self.token(first, start),
                    b'"' | b'\'' => {
                        Some((Kind::MARKUP, start + 2 + memchr::memchr(first, &self.text[start + 1..])?))
                    }
                    _ => Some((Kind::MARKUP, self.word_end(start).max(start + 1))),
                }
            }
        }
    }

    fn end_element(&self, end: usize) -> Found {
        let is_inner = matches!(self.modes.last(), Some(Mode::Children));
        Some((if is_inner { Kind::MARKUP } else { Kind::ELEMENT_END }, end))
    }
}
