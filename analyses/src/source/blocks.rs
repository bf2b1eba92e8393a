//! Remembers the statements of blocks, so that an edit in a long piece costs only the blocks around it.
//!
//! A block that was seen before is left out of the tokens, as a [`Gap`], and its statements are copied in. If the
//! builders want anything else of it, the piece is read again in full. So memory changes the time, never the result.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;
use std::rc::Rc;

use foldhash::HashMap;

use super::body::Body;
use crate::bytes::HASHER;
use crate::syntax::gap::Gap;
use crate::syntax::tokens::Tokens;
use crate::syntax::tree::Context;

/// In a shorter piece, remembering costs more than it saves. Tests have only short ones.
pub const MIN_PIECE_BYTES: usize = if cfg!(test) { 0 } else { 4 << 10 };

/// A block is found by so many bytes at its start. Shorter ones are not kept.
const KEY_BYTES: usize = if cfg!(test) { 4 } else { 128 };

/// Of the blocks that start alike, the last so many are kept.
const MAX_ALIKE: usize = 16;

/// Past so many bytes of their text, all blocks are forgotten.
const MAX_BYTES: usize = 2 << 20;

pub struct Block {
    /// What follows its `{`, with its `}`.
    text: Box<[u8]>,
    pub gap: Gap,
    context: Context,
    /// Its lines count from that of the `{`.
    statements: Body,
}

#[derive(Default)]
pub struct Blocks {
    known: HashMap<u64, Vec<Rc<Block>>>,
    bytes: usize,
}

fn key(text: &[u8]) -> Option<u64> {
    Some(HASHER.hash_one(text.get(..KEY_BYTES)?))
}

impl Blocks {
    /// The block whose inside is at the start of `rest`.
    pub fn find(&self, rest: &[u8]) -> Option<&Rc<Block>> {
        let alike = self.known.get(&(self.bytes > 0).then(|| key(rest))??)?;
        alike.iter().rev().find(|block| rest.starts_with(&block.text))
    }

    fn add(&mut self, key: u64, block: Block) {
        if self.bytes > MAX_BYTES {
            *self = Self::default();
        }
        let alike = self.known.entry(key).or_default();
        self.bytes += alike.push_mut(block.into()).text.len();
        if alike.len() > MAX_ALIKE {
            self.bytes -= alike.remove(0).text.len();
        }
    }
}

/// The use of [`Blocks`] for one piece.
pub struct Reuse<'a> {
    blocks: &'a RefCell<Blocks>,
    /// For each gap of the piece's tokens.
    left_out: Vec<Rc<Block>>,
    copied: Cell<usize>,
    /// Each with its key. They may lack what was left out, until the piece is known to be complete.
    new: RefCell<Vec<(u64, Block)>>,
}

impl<'a> Reuse<'a> {
    pub fn new(blocks: &'a RefCell<Blocks>) -> Self {
        Self { blocks, left_out: Vec::new(), copied: Cell::new(0), new: RefCell::default() }
    }

    pub fn leave_out(&mut self, rest: &[u8]) -> Option<Gap> {
        Some(self.left_out.push_mut(self.blocks.borrow().find(rest)?.clone()).gap)
    }

    /// The statements of the block at `brace`, if that was left out. It is asked once at most for each.
    pub fn take(&self, tokens: &Tokens, brace: u32, context: Context) -> Option<&Body> {
        let block = Some(&self.left_out[tokens.gaps.at(brace)?]).filter(|block| block.context == context)?;
        self.copied.update(|count| count + 1);
        Some(&block.statements)
    }

    /// Keeps the block at `brace`, if it is worth that.
    pub fn remember(&self, tokens: &Tokens, brace: u32, context: Context, statements: impl FnOnce() -> Body) {
        let [open, close] = [brace, tokens.after(brace) - 1].map(|at| tokens.get(at).end as usize);
        let text = &tokens.text[open..close];
        let Some((key, gap)) = key(text).and_then(|key| Some((key, Gap::of(tokens, brace)?))) else { return };
        let statements = statements();
        // Around an error, the lexer may go by what is outside the block.
        if statements.first_broken().is_none() && tokens.gaps.at(brace).is_none() {
            self.new.borrow_mut().push((key, Block { text: text.into(), gap, context, statements }));
        }
    }

    /// Returns whether all that was left out has been made up for.
    pub fn finish(self, tokens: &Tokens) -> bool {
        let is_complete = self.copied.get() == self.left_out.len() && !tokens.gaps.were_missed();
        let new = self.new.into_inner().into_iter().filter(|_| is_complete);
        new.for_each(|(key, block)| self.blocks.borrow_mut().add(key, block));
        is_complete
    }
}

#[cfg(test)]
mod tests {
    use super::super::piece::Reader;
    use crate::LanguageId;

    #[test]
    fn a_known_block_gives_the_same_members_wherever_it_stands() {
        let block = "{ /* a */ if (a) { run(() => { go(1); }); }\n stop(); // b\n }";
        let places = [
            "function f() §",
            "function f() { each(function() §); }",
            "function f() { if (each(function() §)) { a(); } }",
            "function f() { for (let a = function() §; ;) { /* c */ a(); } }",
            "function f(a = function() §) {}",
            "function f() { each(function() §) + ; }",
            "describe('a', function() §);",
            "extend({ a: function() §, b: 1 });",
        ];
        // Within another block, a wrong reading would be remembered too.
        let texts = places.map(|place| [place.into(), format!("\nfunction g() {{ {place} }}")]);
        let texts: Vec<_> = texts.iter().flatten().map(|text: &String| text.replace('§', block)).collect();
        let new = || Reader::new(LanguageId::of_path(b".js").unwrap().language(), false);
        let members = |reader: &Reader, text: &str| {
            format!("{:?}", reader.parse(text.as_bytes(), &mut reader.file().setting))
        };
        let (warm, fresh) = (new(), new());
        for first in &texts {
            warm.blocks.take();
            members(&warm, first);
            for text in texts.iter().flat_map(|text| [text, text]) {
                fresh.blocks.take();
                assert_eq!(members(&warm, text), members(&fresh, text), "{text} after {first}");
            }
            assert!(warm.blocks.borrow().find(&block.as_bytes()[1..]).is_some());
        }
    }
}
