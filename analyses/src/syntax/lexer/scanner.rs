//! Finds the tokens that are written in a text.

use memchr::{memchr, memchr_iter, memchr2};

use super::markup::Mode;
use super::{Kind, Lexicon, Token};
use crate::syntax::gap::Gap;
use crate::syntax::language::among;
use crate::syntax::lexis::{Comments, Lines};
use crate::syntax::{Cause, SyntaxError};

/// A token's kind and end, or nothing if it never ends.
pub(super) type Found = Option<(Kind, usize)>;

/// How much of the preprocessor a scanner knows. Looking ahead from a directive takes a lesser one.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Directives {
    None,
    Lines,
    Branches,
}

#[derive(Clone)]
pub struct Scanner<'a> {
    pub(super) lexicon: &'a Lexicon,
    pub(super) text: &'a [u8],
    pub(super) at: usize,
    line: u32,
    starts_line: bool,
    /// The last token of code, or a name if that was a `!` after an operand.
    last: Kind,
    pub(super) directives: Directives,
    /// How many strings have holes around it.
    pub(super) holes: u8,
    pub(super) modes: Vec<Mode>,
    /// A `Result` for each token would not stay in registers.
    pub(super) error: Option<SyntaxError>,
}

impl Iterator for Scanner<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let first = loop {
            match *self.text.get(self.at)? {
                b' ' | b'\t' | 0x0b | 0x0c => {}
                b'\r' => self.starts_line = true,
                b'\n' => (self.line, self.starts_line) = (self.line + 1, true),
                b'\\' if self.skip_joined_line_end() => continue,
                byte => break byte,
            }
            self.at += 1;
        };
        let (start, line, starts_line) = (self.at, self.line, self.starts_line);
        let found =
            if self.modes.is_empty() { self.token(first, start) } else { self.in_element(first, start) };
        let Some((kind, end)) = found else {
            self.text = &self.text[..start];
            self.error = Some(SyntaxError { line, cause: Cause::Unterminated });
            return None;
        };
        if (Kind::STRING.0..=Kind::DIRECTIVE.0).contains(&kind.0) {
            self.line += count_lines(&self.text[start..end]);
        }
        if !kind.is_aside() {
            let is_postfix = kind == Kind::mark(b'!') && !starts_line && self.is_after_operand();
            (self.last, self.starts_line) = (if is_postfix { Kind::NAME } else { kind }, false);
        }
        self.at = end;
        Some(Token { kind, starts_line, start: start as u32, end: end as u32, line })
    }
}

pub fn count_lines(text: &[u8]) -> u32 {
    memchr_iter(b'\n', text).count() as u32
}

impl<'a> Scanner<'a> {
    pub fn new(lexicon: &'a Lexicon, text: &'a [u8]) -> Self {
        let directives = if lexicon.lexis.directives { Directives::Branches } else { Directives::None };
        let last = Kind::mark(b';');
        Self {
            lexicon,
            text,
            at: 0,
            line: 0,
            starts_line: false,
            last,
            directives,
            holes: 0,
            modes: Vec::new(),
            error: None,
        }
    }

    /// Once it gives no more tokens, whether that is for the end of the text.
    pub fn outcome(&self) -> Result<(), SyntaxError> {
        self.error.map_or(Ok(()), Err)
    }

    /// Passes over tokens that can be no bracket, and hide none, for a reader that only matches brackets. Lines are
    /// no longer counted.
    #[inline]
    pub(super) fn skip_plain(&mut self) {
        if !self.modes.is_empty() {
            return;
        }
        let rest = &self.text[self.at..];
        let plain = &rest
            [..rest.iter().position(|&byte| self.lexicon.stops[usize::from(byte)]).unwrap_or(rest.len())];
        if rest.get(plain.len()).is_none_or(|next| b"([{)]}".contains(next)) {
            self.at += plain.len();
            return;
        }
        // What comes may depend on the token before it, or on the start of its line.
        let is_space = |byte: &u8| byte.is_ascii_whitespace();
        let before = plain
            .iter()
            .rposition(|byte| !is_space(byte))
            .and_then(|last| plain[..last].iter().rposition(is_space));
        if let Some(space) = before {
            (self.at, self.last, self.starts_line) = (self.at + space + 1, Kind::mark(b';'), false);
        }
    }

    pub(super) fn skip(&mut self, gap: &Gap) {
        (self.at, self.line, self.starts_line) =
            (self.at + gap.bytes as usize, self.line + gap.lines, gap.ends_line);
    }

    /// Another scanner of the same text, to look ahead with.
    pub(super) fn from(&self, at: usize, directives: Directives) -> Self {
        Self { at, directives, holes: self.holes, ..Self::new(self.lexicon, self.text) }
    }

    pub(super) fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    pub(super) fn is_letter(&self, byte: u8) -> bool {
        self.lexicon.letters[usize::from(byte)]
    }

    fn skip_joined_line_end(&mut self) -> bool {
        let rest = &self.text[self.at + 1..];
        let Some(end) = ["\n", "\r\n", "\r"].into_iter().find(|end| rest.starts_with(end.as_bytes())) else {
            return false;
        };
        self.at += 1 + end.len();
        self.line += u32::from(end != "\r");
        true
    }

    fn is_after_operand(&self) -> bool {
        // A brace at the end of a line closed a block.
        self.lexicon.traits(self.last).ends_operand && !(self.starts_line && self.last == Kind::mark(b'}'))
    }

    #[inline]
    pub(super) fn token(&mut self, first: u8, start: usize) -> Found {
        let lexis = self.lexicon.lexis;
        let slashes = lexis.comments != Comments::Hash;
        Some(match first {
            b'(' | b')' | b'{' | b'}' | b'[' | b']' | b';' | b',' => (Kind::mark(first), start + 1),
            b'0'..=b'9' => (Kind::NUMBER, self.number_end(start)),
            b'#' if !slashes || start == 0 && self.byte(1) == b'!' && self.byte(2) != b'[' => {
                self.line_comment(start)
            }
            b'#' if self.directives > Directives::None && (self.starts_line || start == 0) => {
                (Kind::DIRECTIVE, self.directive_end(start))
            }
            _ if self.is_letter(first) => return self.word(first, start),
            b'\'' if lexis.lifetimes && self.is_lifetime(start) => (Kind::LIFETIME, self.word_end(start + 1)),
            b'"' | b'\'' | b'`' => {
                return self.literal(start, start).unwrap_or(Some((Kind::STRAY, start + 1)));
            }
            _ => match (first, self.byte(start + 1)) {
                (b'/', b'/') if slashes => self.line_comment(start),
                (b'/', b'*') if slashes => (Kind::BLOCK_COMMENT, self.block_comment_end(start)?),
                (b'/', _) if !lexis.prefix_words.is_empty() && !self.is_after_operand() => self.regex(start),
                (b'<', _) if lexis.markup && !self.is_after_operand() && self.opens_element(start) => {
                    (Kind::ELEMENT, start + 1)
                }
                (b'.', b'0'..=b'9') if !lexis.lifetimes => (Kind::NUMBER, self.number_end(start + 1)),
                // `a?.5:1` is a choice.
                (b'?', b'.') if self.byte(start + 2).is_ascii_digit() => (Kind::mark(first), start + 1),
                (b'>', b'>' | b'=') => (Kind::JOINED_GREATER, start + 1),
                _ if first.is_ascii_control() => (Kind::STRAY, start + 1),
                _ => self.listed(first, start, start + 1).unwrap_or((Kind::mark(first), start + 1)),
            },
        })
    }

    /// The longest keyword or operator at `start` that reaches `end`.
    #[inline]
    fn listed(&self, first: u8, start: usize, end: usize) -> Found {
        let mut entries = self.lexicon.listed[usize::from(first)].iter();
        entries.find_map(|(text, kind)| {
            let stop = start + text.len();
            let fits = stop >= end
                && text.iter().zip(start..).skip(1).all(|(&byte, at)| byte == self.byte(at))
                && !(self.is_letter(text[text.len() - 1]) && self.is_letter(self.byte(stop)));
            fits.then_some((*kind, stop))
        })
    }

    #[inline]
    pub(super) fn word_end(&self, start: usize) -> usize {
        let length = self.text[start..].iter().position(|&byte| !self.is_letter(byte));
        length.map_or(self.text.len(), |length| start + length)
    }

    #[inline]
    fn word(&self, first: u8, start: usize) -> Found {
        let (end, lexis) = (self.word_end(start), self.lexicon.lexis);
        let (word, next) = (&self.text[start..end], self.byte(end));
        if next == b'!' && self.byte(end + 1) != b'=' && among(lexis.macro_names, word) {
            return Some((Kind::NAME, end));
        }
        if word.len() <= 4
            && matches!(next, b'"' | b'\'' | b'#')
            && let Some(literal) = self.literal(start, end)
        {
            return literal;
        }
        let may_be_keyword =
            word.len() < 32 && self.lexicon.word_lengths[usize::from(first)] >> word.len() & 1 == 1;
        // Where a line may end an item, `a.new` must be known to be complete.
        let is_property = lexis.lines == Lines::MayEnd && self.last == Kind::mark(b'.');
        let keyword = may_be_keyword.then(|| self.listed(first, start, end)).flatten();
        let keyword = keyword.filter(|&(kind, _)| !is_property || self.lexicon.traits(kind).ends_line);
        let is_macro =
            || word.starts_with(b"__") || word.len() > 1 && !word.iter().any(u8::is_ascii_lowercase);
        keyword.or_else(|| Some((if lexis.macros && is_macro() { Kind::MACRO } else { Kind::NAME }, end)))
    }

    fn is_lifetime(&self, start: usize) -> bool {
        let end = self.word_end(start + 1);
        end > start + 1 && self.byte(end) != b'\''
    }

    fn number_end(&self, start: usize) -> usize {
        let hex = matches!(self.byte(start + 1), b'x' | b'X');
        let (exponent, lexis) = (if hex { b'p' } else { b'e' }, self.lexicon.lexis);
        // In `pair.0.1` the digits name fields, and in `0..n` and `1.max(n)` the dot is not theirs.
        let after_dot = self.text[..start].ends_with(b".") && !self.text[..start].ends_with(b"..");
        let (mut at, mut dotted) = (self.word_end(start), after_dot);
        loop {
            let (byte, next) = (self.byte(at), self.byte(at + 1));
            let goes_on = match byte {
                b'.' if lexis.number_members => {
                    !dotted && (next.is_ascii_digit() || !(next == b'.' || self.is_letter(next)))
                }
                b'.' => !dotted,
                b'+' | b'-' => {
                    next.is_ascii_digit()
                        && self.text[at - 1].to_ascii_lowercase() == exponent
                        && !self.text[..at - 1].ends_with(b"z")
                }
                b'\'' => lexis.macros && next.is_ascii_hexdigit(),
                _ => false,
            };
            if !goes_on {
                return at;
            }
            dotted |= byte != b'\'';
            at = self.word_end(at + 1);
        }
    }

    pub(super) fn line_end(&self, start: usize) -> usize {
        memchr2(b'\n', b'\r', &self.text[start..]).map_or(self.text.len(), |length| start + length)
    }

    fn line_comment(&self, start: usize) -> (Kind, usize) {
        (Kind::LINE_COMMENT, self.line_end(start))
    }

    fn block_comment_end(&self, start: usize) -> Option<usize> {
        let (mut at, mut depth) = (start + 2, 1);
        let mut unread = at;
        loop {
            at += memchr(b'/', &self.text[at..])?;
            if at > unread && self.text[at - 1] == b'*' {
                depth -= 1;
                if depth == 0 {
                    return Some(at + 1);
                }
            } else if self.lexicon.lexis.comments == Comments::NestedSlashes && self.byte(at + 1) == b'*' {
                depth += 1;
                at += 1;
            }
            at += 1;
            unread = at;
        }
    }
}
