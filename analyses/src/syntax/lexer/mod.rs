//! Cuts bytes into tokens, as a language's [`Lexis`](super::lexis::Lexis) says.
//!
//! It may start at any place where a member or statement does.

mod blocks;
mod directives;
mod kind;
mod lexicon;
mod literals;
mod markup;
mod scanner;
#[cfg(test)]
mod tests;

use blocks::Blocks;
pub use blocks::indentation;
pub use directives::directive_tokens;
pub use kind::{Kind, Token};
pub use lexicon::Lexicon;
pub use scanner::{Scanner, count_lines};

use super::SyntaxError;
use super::gap::Gap;
use super::lexis::Lines;

/// Yields the tokens of a text, with its comments and the braces of its indented blocks.
pub struct Lexer<'a> {
    scanner: Scanner<'a>,
    blocks: Option<Blocks>,
}

impl<'a> Lexer<'a> {
    /// For a text that starts inside an indented block, `head` is the column of that block's head.
    pub fn new(lexicon: &'a Lexicon, text: &'a [u8], head: Option<u32>) -> Self {
        let blocks = (lexicon.lexis.lines == Lines::Indent).then(|| Blocks::new(head));
        Self { scanner: Scanner::new(lexicon, text), blocks }
    }

    /// Inside brackets, it may pass over tokens up to the next one.
    pub fn skip_plain(&mut self) {
        if self.blocks.is_none() {
            self.scanner.skip_plain();
        }
    }

    /// Right after a `{`, passes over the inside of its block, if `known` finds that at the start of the rest.
    pub fn skip_block(&mut self, known: impl FnOnce(&[u8]) -> Option<Gap>) -> Option<Gap> {
        let scanner = &mut self.scanner;
        let is_plain = self.blocks.is_none() && scanner.modes.is_empty();
        is_plain.then(|| known(&scanner.text[scanner.at..]))?.inspect(|gap| scanner.skip(gap))
    }

    /// As [`Scanner::outcome`].
    pub fn outcome(&self) -> Result<(), SyntaxError> {
        self.scanner.outcome()
    }

    /// How far the text has been read.
    pub fn position(&self) -> usize {
        self.scanner.at
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.blocks {
            None => self.scanner.next(),
            Some(blocks) => blocks.next(&mut self.scanner),
        }
    }
}
