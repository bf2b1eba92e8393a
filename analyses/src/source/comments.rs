//! Comments: which belong together, and what they say.

use super::member::Detail;
use super::preprocessor;
use crate::syntax::label::Label;
use crate::syntax::lexer::{Kind, Token};
use crate::syntax::lexis::Lines;
use crate::syntax::tokens::Tokens;

/// What a comment documents.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Nothing,
    Next,
    Enclosing,
}

/// A comment, or a directive for the preprocessor.
pub struct Comment {
    /// Its first token.
    pub token: Token,
    pub subject: Subject,
    pub detail: Detail,
    /// The index of the token that follows it.
    pub before: u32,
}

/// Hands out the comments of a text, each once and in order.
pub struct Comments<'a> {
    tokens: &'a Tokens<'a>,
    rest: &'a [Token],
    /// The furthest token that has been asked about.
    pub reached: u32,
}

impl<'a> Comments<'a> {
    pub fn new(tokens: &'a Tokens<'a>) -> Self {
        Self { tokens, rest: &tokens.comments, reached: 0 }
    }

    /// The next comment, if it stands before the token at `index`. A run of line comments is one.
    pub fn next_before(&mut self, index: u32) -> Option<Comment> {
        self.reached = self.reached.max(index);
        let start_of = |index| self.tokens.code.get(index as usize).map_or(u32::MAX, |it| it.start);
        let first = *self.rest.first().filter(|comment| comment.start < start_of(index))?;
        let before = self.tokens.code.partition_point(|token| token.start < first.start) as u32;
        let subject = self.subject(first);
        let joins = |next: &&Token| {
            first.kind == Kind::LINE_COMMENT
                && next.kind == first.kind
                && next.start < start_of(before)
                && self.subject(**next) == subject
        };
        let (run, rest) = self.rest.split_at(1 + self.rest[1..].iter().take_while(joins).count());
        let mut text = self.tokens.bytes(first).to_vec();
        for &line in &run[1..] {
            text.push(b'\n');
            text.extend_from_slice(self.tokens.bytes(line));
        }
        if memchr::memchr(b'\r', &text).is_some() {
            text.retain(|&byte| byte != b'\r');
        }
        self.rest = rest;
        let (label, text) = match first.kind {
            Kind::LINE_COMMENT => (Label::LineComment, text),
            Kind::BLOCK_COMMENT => (Label::BlockComment, text),
            _ => (Label::Directive, preprocessor::printed(self.tokens, first)),
        };
        Some(Comment { token: first, subject, detail: Detail { label, text, line: first.line }, before })
    }

    fn subject(&self, comment: Token) -> Subject {
        let (text, lexis) = (self.tokens.bytes(comment), self.tokens.lexicon.lexis);
        // `////` draws a line, `/**/` is empty, and `/**<` speaks of what is before it.
        let starts = |marks: &[&str]| {
            let mut rests = marks.iter().filter_map(|mark| text.strip_prefix(mark.as_bytes()));
            rests.any(|rest| !rest.starts_with(b"/") && !rest.starts_with(b"<"))
        };
        // Where any comment may document, one at the end of a line is about that line.
        if starts(lexis.docs) && (comment.starts_line || lexis.lines != Lines::End) {
            Subject::Next
        } else if starts(lexis.inner_docs) {
            Subject::Enclosing
        } else {
            Subject::Nothing
        }
    }
}

/// The words of a comment, without its marks, so that wrapping it anew changes nothing.
pub fn words(comment: &[u8]) -> impl Iterator<Item = &[u8]> {
    let comment = comment.strip_suffix(b"*/").unwrap_or_else(|| unquoted(comment));
    comment.split(|&byte| byte == b'\n').flat_map(|line| {
        let line = line.trim_ascii_start();
        let marks = line.iter().take_while(|byte| b"/*#".contains(byte)).count();
        let marks = marks + usize::from(marks > 1 && line.get(marks) == Some(&b'!'));
        line[marks..].split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
    })
}

/// A docstring without its quotes.
fn unquoted(comment: &[u8]) -> &[u8] {
    let is_quote = |byte: &&u8| b"\"'".contains(byte);
    let prefix = comment.iter().take_while(|byte| byte.is_ascii_alphabetic()).count();
    let open = comment[prefix..].iter().take_while(is_quote).count();
    let inside = &comment[prefix + open..];
    if open == 0 {
        comment
    } else {
        &inside[..inside.len() - inside.iter().rev().take_while(is_quote).count()]
    }
}

/// Whether two comments have the same words.
pub fn same_words(a: &[u8], b: &[u8]) -> bool {
    // Equal lines at the start have equal words, and comments mostly change in a few lines.
    let common = if a.starts_with(b"/") { crate::bytes::common_prefix(a, b) } else { 0 };
    let start = memchr::memrchr(b'\n', &a[..common]).unwrap_or(0);
    words(&a[start..]).eq(words(&b[start..]))
}
