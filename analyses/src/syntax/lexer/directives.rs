//! Where a preprocessor's directive ends.
//!
//! The branches of an `#if` are read one after the other, so that a change in any is seen. A later branch
//! that would not parse after the first, and one under `#if 0`, is made part of its directive instead.

use super::scanner::{Directives, Scanner};
use super::{Kind, Lexicon, Token};

impl Scanner<'_> {
    pub(super) fn directive_end(&self, start: usize) -> usize {
        let end = self.last_token_end(start + 1);
        if self.directives < Directives::Branches {
            return end;
        }
        let (word, rest) = split(&self.text[start..end]);
        let is_dead = word == b"if" && rest.trim_ascii() == b"0";
        if is_dead || word.starts_with(b"el") { self.branch_end(end, is_dead).unwrap_or(end) } else { end }
    }

    /// On the line that `from` is in, with those that are joined to it.
    fn last_token_end(&self, from: usize) -> usize {
        let line = &self.text[from..self.line_end(from)];
        // With no literal, comment or backslash, nothing can reach past the line's end.
        if !line.iter().any(|byte| b"\"'`/\\\x0b".contains(byte)) {
            return from + line.trim_ascii_end().len();
        }
        let line = self.from(from, Directives::None);
        let words = line.take_while(|token| !token.starts_line).filter(|token| !token.kind.is_aside());
        words.last().map_or(from, |last| last.end as usize)
    }

    /// The end of the branch that starts at `start`, if it is to be part of its directive.
    fn branch_end(&self, start: usize, is_dead: bool) -> Option<usize> {
        let (mut end, mut last) = (start, b';');
        let (mut open, mut is_balanced) = (0_i32, true);
        // For each `#if` inside, whether its first branch has ended.
        let mut inner: Vec<bool> = Vec::new();
        for token in self.from(start, Directives::Lines) {
            match (token.kind, split(token.bytes(self.text)).0) {
                (Kind::DIRECTIVE, [b'i', b'f', ..]) => inner.push(false),
                (Kind::DIRECTIVE, b"else") if inner.is_empty() && is_dead => return Some(token.end as usize),
                (Kind::DIRECTIVE, [b'e', b'l', ..] | b"endif") if inner.is_empty() => break,
                (Kind::DIRECTIVE, [b'e', b'l', ..]) => *inner.last_mut()? = true,
                (Kind::DIRECTIVE, b"endif") => _ = inner.pop(),
                (kind, _) if kind.is_aside() => continue,
                (kind, _) if !inner.contains(&true) => {
                    last = kind.as_mark();
                    open += i32::from(b"([{".contains(&last)) - i32::from(b")]}".contains(&last));
                    is_balanced &= open >= 0;
                }
                _ => {}
            }
            end = token.end as usize;
        }
        (is_dead || !is_balanced || open != 0 || !b";},".contains(&last)).then_some(end)
    }
}

/// The word of a directive, and what follows it.
fn split(directive: &[u8]) -> (&[u8], &[u8]) {
    let text = directive.get(1..).unwrap_or_default().trim_ascii_start();
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_lowercase()).count())
}

/// The tokens of a directive, without its comments.
pub fn directive_tokens<'a>(lexicon: &'a Lexicon, directive: &'a [u8]) -> impl Iterator<Item = Token> {
    Scanner::new(lexicon, directive).from(0, Directives::None).filter(|token| !token.kind.is_aside())
}
