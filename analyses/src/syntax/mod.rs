//! From bytes to syntax trees, for every language in one table.
//!
//! [`lexer`] cuts text into tokens, and [`parser`] gives them a [`tree::Tree`], through tree-sitter.
//! Nothing here names a language: what differs between them is data in [`languages`].

pub mod cut;
pub mod gap;
pub mod label;
pub mod language;
pub mod languages;
pub mod lexer;
pub mod lexis;
pub mod mend;
pub mod parser;
pub mod tokens;
pub mod tree;

/// Why a text has no syntax tree. Lines count from 0, from the start of that text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub line: u32,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("syntax error")]
    Grammar,
    #[error("syntax error: a string or comment never ends")]
    Unterminated,
    #[error("syntax error: a bracket has no partner")]
    Unbalanced,
    #[error("nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
}

/// The deepest nesting of brackets or statements. Each `else if` is a level, hence the height.
pub const MAX_DEPTH: usize = 2_000;

impl SyntaxError {
    /// The same error, in a text that starts `lines` earlier.
    pub fn after(self, lines: u32) -> Self {
        Self { line: self.line + lines, ..self }
    }
}
