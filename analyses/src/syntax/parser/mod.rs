//! Gives tokens their tree, with as little help from tree-sitter as can be.
//!
//! Code repeats itself: with names and literals blanked and brackets emptied, most statements have a
//! *shape* that was seen before. Each shape goes to tree-sitter once, and a tree is put together
//! from remembered shapes. What is remembered changes how long that takes, never the result.
//!
//! An item that does not parse becomes one node, and costs no other.

mod grammar;
mod macros;

use std::rc::Rc;

use foldhash::HashMap;
use grammar::Grammar;
pub use grammar::parse_within_limit;
use macros::Reading;

use super::cut::Cutter;
use super::language::{Inside, Language, Part, Role};
use super::lexer::{Kind, Lexicon};
use super::lexis::Lines;
use super::tokens::{Span, Tokens};
use super::tree::{Context, Entry, Nodes, Tree};
use super::{Cause, MAX_DEPTH, SyntaxError};

/// The memory for shapes, in bytes; when it is full they are all forgotten.
const SHAPE_BYTES: usize = 24 << 20;

/// A tree over the kinds of a key, if they parse.
type Shape = Option<Rc<[Entry]>>;

/// Which brackets a key leaves empty.
#[derive(Clone, Copy, PartialEq)]
enum Emptied {
    None,
    Braces,
    /// And all others that hold no braces.
    All,
}

pub struct Parser {
    language: &'static Language,
    grammar: Grammar,
    /// A key is a context and then token kinds.
    shapes: HashMap<Box<[Kind]>, Shape>,
    shape_bytes: usize,
    key: Vec<Kind>,
    /// For the shapes being put together, innermost last: the real tokens that each kind stands for.
    spans: Vec<Span>,
    tree: Tree,
}

impl Parser {
    pub fn new(language: &'static Language) -> Self {
        let (grammar, shapes) = (Grammar::new(language), HashMap::default());
        Self {
            language,
            grammar,
            shapes,
            shape_bytes: 0,
            key: Vec::new(),
            spans: Vec::new(),
            tree: Tree::new(),
        }
    }

    /// The tree of a whole file from one run of tree-sitter: the slow, plain way. It would misread macros.
    pub fn parse_whole(&mut self, tokens: &Tokens) -> Option<Tree> {
        if tokens.code.iter().any(|token| token.kind == Kind::MACRO) {
            return None;
        }
        self.spans.clear();
        self.make_key(tokens, tokens.all(), Context::FILE, &Reading::default(), Emptied::None);
        let mut tree = self.grammar.parse(tokens.lexicon, &self.key[1..], Context::FILE)?;
        tree.iter_mut().for_each(|entry| *entry = self.placed(entry, 0));
        Some(tree)
    }

    /// The tree of `tokens`, which stand inside `context`, put together from shapes.
    pub fn parse(&mut self, tokens: &Tokens, context: Context) -> Result<&[Entry], SyntaxError> {
        self.tree.clear();
        self.spans.clear();
        self.items(tokens, tokens.all(), context, 0)?;
        Ok(&self.tree)
    }

    fn items(
        &mut self,
        tokens: &Tokens,
        span: Span,
        context: Context,
        depth: usize,
    ) -> Result<(), SyntaxError> {
        let inside = context.inside(self.language);
        let mut at = span.start;
        while at < span.end {
            let (start, mut cutter) = (at, Cutter::new(inside));
            at = cutter.item_end(tokens, at..span.end, inside);
            if cutter.ends_section(tokens.lexicon) {
                self.leaf(Role::Section, start..at);
            } else if inside != Inside::Values || tokens.next_block(start..at) < at {
                self.item(tokens, start..at, context, depth)?;
            }
        }
        Ok(())
    }

    fn item(
        &mut self,
        tokens: &Tokens,
        mut item: Span,
        context: Context,
        depth: usize,
    ) -> Result<(), SyntaxError> {
        let inside = context.inside(self.language);
        let (has_macros, among_members) =
            (tokens.lexicon.lexis.macros, matches!(inside, Inside::Members | Inside::Fields));
        let mut reading = Reading::default();
        loop {
            if has_macros && among_members {
                if macros::is_use(tokens, &item) {
                    return self.unknown(tokens, Role::Macro, item, depth);
                }
                reading = macros::first_reading(tokens, &item);
            }
            if self.attempt(tokens, &item, context, &reading, depth)? {
                return Ok(());
            }
            let Some(rest) =
                has_macros.then(|| macros::after_leading(tokens, &item, among_members)).flatten()
            else {
                break;
            };
            self.leaf(Role::Macro, item.start..rest);
            item.start = rest;
        }
        let is_stray = || item.clone().any(|at| tokens.get(at).kind == Kind::STRAY);
        let may_be_macro = has_macros && !is_stray();
        if may_be_macro && inside != Inside::Statements {
            for reading in macros::other_readings(tokens, &item) {
                if self.attempt(tokens, &item, context, &reading, depth)? {
                    return Ok(());
                }
            }
        }
        let is_macro = may_be_macro && macros::may_be_sound(tokens, &item, among_members);
        self.unknown(tokens, if is_macro { Role::Macro } else { Role::Unparsed }, item, depth)
    }

    /// Adds the nodes of an item, if it parses when it is read this way.
    fn attempt(
        &mut self,
        tokens: &Tokens,
        item: &Span,
        context: Context,
        reading: &Reading,
        depth: usize,
    ) -> Result<bool, SyntaxError> {
        let (base, first) = (self.spans.len(), self.tree.len());
        for emptied in [Emptied::All, Emptied::Braces] {
            self.make_key(tokens, item.clone(), context, reading, emptied);
            let shape = self.shape(tokens.lexicon, context);
            shape.iter().try_for_each(|shape| self.fill(tokens, Nodes(shape), base, depth))?;
            self.spans.truncate(base);
            if shape.is_some() {
                // A hidden token at the start belongs to the first node.
                let hides_start = reading.hidden.iter().any(|span| span.start == item.start);
                self.tree
                    .get_mut(first)
                    .into_iter()
                    .filter(|_| hides_start)
                    .for_each(|it| it.start = item.start);
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds a node that the grammar does not know, with the blocks in it.
    fn unknown(&mut self, tokens: &Tokens, role: Role, item: Span, depth: usize) -> Result<(), SyntaxError> {
        let entry = self.leaf(role, item.clone());
        for at in
            tokens.outside_brackets(item.clone()).filter(|&at| at > item.start && tokens.opens_block(at))
        {
            if role == Role::Macro && macros::follows_head(tokens, &item, at) {
                let block = self.leaf(Role::List, at..tokens.after(at));
                self.tree[block].braces = Some(Context::BLOCK);
                self.inside(tokens, block, depth)?;
            }
        }
        self.tree[entry].descendants = (self.tree.len() - entry - 1) as u32;
        Ok(())
    }

    fn leaf(&mut self, role: Role, Span { start, end }: Span) -> usize {
        self.tree.push(Entry { role, part: Part::None, braces: None, start, end, descendants: 0 });
        self.tree.len() - 1
    }

    fn make_key(
        &mut self,
        tokens: &Tokens,
        item: Span,
        context: Context,
        reading: &Reading,
        emptied: Emptied,
    ) {
        self.key.clear();
        self.key.push(Kind(context.0.into()));
        let (lexicon, mut at, mut next_block) = (tokens.lexicon, item.start, 0);
        let mut push = |kind, span| {
            self.key.push(kind);
            self.spans.push(span);
        };
        // In a declaration, square brackets may hold type parameters.
        let (mut last, mut in_value) = (Kind::LINE_END, context.inside(self.language) != Inside::Members);
        while at < item.end {
            let token = tokens.get(at);
            if let Some(hidden) = reading.hidden.iter().find(|span| span.start == at) {
                at = hidden.end;
                continue;
            }
            let line_matters = || match lexicon.lexis.lines {
                Lines::Nothing => false,
                Lines::Indent => last != Kind::LINE_END,
                Lines::End | Lines::MayEnd => {
                    let ends = lexicon.traits(last).ends_line
                        || lexicon.traits(last).keyword
                        || b">!".contains(&last.as_mark());
                    ends && (lexicon.lexis.lines == Lines::End || !b".)]}".contains(&token.kind.as_mark()))
                }
            };
            if token.kind != Kind::MARKUP {
                if token.starts_line && line_matters() {
                    push(Kind::LINE_END, at..at);
                }
                last = if reading.name == Some(at) { Kind::NAME } else { token.kind };
                push(last, at..at + 1);
            }
            let inside = at + 1..tokens.partners[at as usize];
            at += 1;
            match token.kind.as_mark() {
                b'=' => in_value = true,
                _ if inside.is_empty() || emptied == Emptied::None => {}
                b'{' => at = inside.end,
                mark @ (b'(' | b'[') if emptied == Emptied::All && (in_value || mark == b'(') => {
                    if next_block < at {
                        next_block = tokens.next_block(at..item.end);
                    }
                    if next_block > inside.end {
                        at = inside.end;
                        push(Kind::ELIDED, inside);
                    }
                }
                _ => {}
            }
        }
    }

    /// A node of the shape whose spans start at `base`, over real tokens.
    fn placed(&self, entry: &Entry, base: usize) -> Entry {
        let [first, last] = [entry.start, entry.end - 1].map(|at| &self.spans[base + at as usize]);
        Entry { start: first.start, end: last.end, ..*entry }
    }

    /// Copies a shape's nodes into the tree, and parses what is inside their braces.
    fn fill(&mut self, tokens: &Tokens, nodes: Nodes, base: usize, depth: usize) -> Result<(), SyntaxError> {
        for node in nodes {
            let index = self.tree.len();
            self.tree.push(self.placed(&node, base));
            self.fill(tokens, node.children(), base, depth + 1)?;
            self.inside(tokens, index, depth)?;
        }
        Ok(())
    }

    /// Completes the last node that is open, by parsing the inside of its braces.
    fn inside(&mut self, tokens: &Tokens, index: usize, depth: usize) -> Result<(), SyntaxError> {
        let Entry { braces, start, end, .. } = self.tree[index];
        if depth > 3 * MAX_DEPTH {
            return Err(tokens.error(start, Cause::TooDeep));
        }
        if depth > MAX_DEPTH {
            tokens.gaps.need(&(start..end));
        }
        if let Some(context) = braces.filter(|_| tokens.mark(end - 1) == b'}') {
            self.items(tokens, tokens.partners[end as usize - 1] + 1..end - 1, context, depth + 1)?;
        }
        self.tree[index].descendants = (self.tree.len() - index - 1) as u32;
        Ok(())
    }

    /// The shape of `self.key`. It has none if the builders would look inside what the key leaves out.
    fn shape(&mut self, lexicon: &Lexicon, context: Context) -> Shape {
        if let Some(shape) = self.shapes.get(self.key.as_slice()) {
            return shape.clone();
        }
        let kinds = &self.key[1..];
        let is_hollow =
            |entry: &Entry| kinds[entry.start as usize] == Kind::ELIDED && entry.part != Part::Condition;
        let tree = self.grammar.parse(lexicon, kinds, context).filter(|tree| !tree.iter().any(is_hollow));
        let shape: Shape = tree.map(Rc::from);
        self.shape_bytes += 96 + size_of_val(kinds) + shape.as_deref().map_or(0, size_of_val);
        if self.shape_bytes > SHAPE_BYTES {
            self.shapes.clear();
            self.shape_bytes = 0;
        }
        self.shapes.insert(self.key.as_slice().into(), shape.clone());
        shape
    }
}
