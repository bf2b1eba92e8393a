//! The inside of a block that is left out of [`Tokens`], since its reader knows it already.

use std::cell::Cell;

use super::MAX_DEPTH;
use super::lexer::Kind;
use super::tokens::{Span, Tokens};

/// A gap is in no more brackets than this, and has no more tokens. So it hides no nesting past [`MAX_DEPTH`].
pub const MAX_OPEN: usize = MAX_DEPTH / 10;
const MAX_TOKENS: u32 = 2 * (MAX_DEPTH - MAX_OPEN) as u32;

const FACTOR: u64 = 1021;

#[derive(Clone, Copy)]
pub struct Gap {
    pub bytes: u32,
    pub lines: u32,
    /// Whether the `}` after it starts a line.
    pub ends_line: bool,
    kinds: Kinds,
}

/// A hash of some tokens' kinds, and their number.
#[derive(Clone, Copy, Default)]
pub struct Kinds {
    pub hash: u64,
    count: u32,
}

#[derive(Default)]
pub struct Gaps {
    /// Each with the index of its `{`.
    pub(super) all: Vec<(u32, Gap)>,
    missed: Cell<bool>,
}

impl Gap {
    /// For the block at `brace`, unless that is too long.
    pub fn of(tokens: &Tokens, brace: u32) -> Option<Self> {
        let end = Some(tokens.after(brace) - 1).filter(|end| end - brace <= MAX_TOKENS)?;
        let (open, close, kinds) = (tokens.get(brace), tokens.get(end), Kinds::of(tokens, brace + 1..end));
        let (bytes, lines) = (close.start - open.end, close.line - open.line);
        (kinds.count <= MAX_TOKENS).then_some(Self { bytes, lines, ends_line: close.starts_line, kinds })
    }
}

impl Kinds {
    /// With those in gaps, but without indentation.
    pub fn of(tokens: &Tokens, span: Span) -> Self {
        let (mut kinds, mut from) = (Self::default(), span.start);
        for (brace, gap) in tokens.gaps.within(&span) {
            kinds.add(tokens, std::mem::replace(&mut from, brace + 1)..brace + 1);
            kinds.hash =
                kinds.hash.wrapping_mul(FACTOR.wrapping_pow(gap.kinds.count)).wrapping_add(gap.kinds.hash);
            kinds.count += gap.kinds.count;
        }
        kinds.add(tokens, from..span.end);
        kinds
    }

    fn add(&mut self, tokens: &Tokens, span: Span) {
        for kind in span.map(|at| tokens.get(at).kind).filter(|kind| !kind.is_indentation()) {
            let code = if kind == Kind::JOINED_GREATER { b'>'.into() } else { u64::from(kind.0) };
            (self.hash, self.count) = (self.hash.wrapping_mul(FACTOR).wrapping_add(code + 1), self.count + 1);
        }
    }
}

impl Gaps {
    /// The number of the one after this `{`.
    pub fn at(&self, brace: u32) -> Option<usize> {
        self.all.binary_search_by_key(&brace, |gap| gap.0).ok()
    }

    /// Those with both their braces in `span`.
    fn within(&self, span: &Span) -> impl Iterator<Item = &(u32, Gap)> {
        let first = self.all.partition_point(|gap| gap.0 < span.start);
        self.all[first..].iter().take_while(|gap| gap.0 + 1 < span.end)
    }

    /// Notes that every token of `span` is needed.
    pub fn need(&self, span: &Span) {
        if self.within(span).next().is_some() {
            self.missed.set(true);
        }
    }

    pub fn were_missed(&self) -> bool {
        self.missed.get()
    }
}
