//! Gives indented blocks their braces, as tokens without text.
//!
//! A block opens at the colon of its head, also where it goes on in that line. It closes before the first
//! line that is indented no deeper than the head, and keeps the comments that are.

use std::collections::VecDeque;

use super::scanner::Scanner;
use super::{Kind, Token};

#[derive(Clone, Default)]
pub struct Blocks {
    /// The column of each open block's head.
    heads: Vec<u32>,
    /// The column at which the current logical line starts.
    column: Option<u32>,
    /// Whether the line's next colon outside brackets opens a block.
    in_head: bool,
    brackets: u32,
    last: Option<Token>,
    ready: VecDeque<Token>,
    ended: bool,
}

/// How deeply the line is indented that has the byte at `at`.
pub fn indentation(text: &[u8], at: u32) -> u32 {
    let line = memchr::memrchr2(b'\n', b'\r', &text[..at as usize]).map_or(0, |end| end + 1);
    let blanks = text[line..].iter().take_while(|byte| b" \t".contains(byte));
    blanks.fold(0, |column, &byte| if byte == b'\t' { column / 8 * 8 + 8 } else { column + 1 })
}

impl Blocks {
    /// `head` is the column of the head of the block in which the text starts.
    pub fn new(head: Option<u32>) -> Self {
        Self { heads: head.into_iter().collect(), ..Self::default() }
    }

    pub fn next(&mut self, scanner: &mut Scanner) -> Option<Token> {
        if self.ready.is_empty() && !self.ended {
            self.read(scanner);
        }
        self.ready.pop_front()
    }

    /// Makes the next token of code ready, with the comments and braces before it.
    fn read(&mut self, scanner: &mut Scanner) {
        let mut next = scanner.next();
        while let Some(comment) = next.filter(|token| token.kind.is_aside()) {
            self.ready.push_back(comment);
            next = scanner.next();
        }
        if scanner.error.is_some() {
            self.ended = true;
            return self.ready.clear();
        }
        let after_colon = self.brackets == 0 && self.last.is_some_and(|last| last.kind == Kind::mark(b':'));
        let starts_line = self.brackets == 0 && next.is_none_or(|it| it.starts_line || self.column.is_none());
        let opens = after_colon && (starts_line || self.in_head);
        if opens {
            self.heads.extend(self.column);
            self.insert(0, Kind::INDENT);
        }
        if starts_line {
            self.column = next.map(|token| indentation(scanner.text, token.start));
            self.close(scanner.text, usize::from(opens));
        }
        let Some(token) = next else {
            self.ended = true;
            return;
        };
        if starts_line || opens {
            self.in_head = starts_line && scanner.lexicon.traits(token.kind).head_word;
        }
        match token.kind.as_mark() {
            b'(' | b'[' | b'{' => self.brackets += 1,
            b')' | b']' | b'}' => self.brackets = self.brackets.saturating_sub(1),
            _ => {}
        }
        self.last = Some(token);
        self.ready.push_back(Token { starts_line: starts_line || opens, ..token });
    }

    /// Closes the blocks that the new line is outside of, among the comments from `at` on.
    fn close(&mut self, text: &[u8], mut at: usize) {
        while let Some(head) = self.heads.pop_if(|head| self.column.is_none_or(|column| column <= *head)) {
            let stays = |comment: &&Token| !comment.starts_line || indentation(text, comment.start) > head;
            at += self.ready.range(at..).take_while(stays).count();
            self.insert(at, Kind::DEDENT);
            at += 1;
        }
    }

    /// Puts a brace right after the token before the place `at`.
    fn insert(&mut self, at: usize, kind: Kind) {
        let before = at.checked_sub(1).map(|before| self.ready[before]).or(self.last);
        let (end, line) = before.map_or((0, 0), |token| (token.end, token.line));
        self.ready.insert(at, Token { kind, starts_line: false, start: end, end, line });
    }
}
