//! Gives tokens their tree, with as little help from tree-sitter as can be.
//!
//! Code repeats itself: with names and literals blanked and braces emptied, most statements have a
//! *shape* that was seen before. Each shape goes to tree-sitter once, and a tree is put together
//! from remembered shapes. What is remembered changes how long that takes, never the result.

use std::ops::ControlFlow;
use std::rc::Rc;

use foldhash::HashMap;

use super::cut::ends_item;
use super::language::{Language, Part, Role};
use super::lexer::{Kind, Lexicon};
use super::tokens::{Span, Tokens};
use super::tree::{Context, Entry, Nodes, Tree};
use super::{Cause, MAX_DEPTH, SyntaxError};

/// The memory for shapes, in bytes; when it is full they are all forgotten.
const SHAPE_BYTES: usize = 24 << 20;

/// Parser steps allowed for each byte. Sound code needs about one; hopeless code needs thousands.
const STEPS_PER_BYTE: usize = 50;

/// A tree over the tokens of a shape, or the token at which it fails.
type Shape = Result<Rc<[Entry]>, (u32, Cause)>;

pub struct Parser {
    language: &'static Language,
    parser: tree_sitter::Parser,
    /// By tree-sitter's id of a node kind.
    kinds: Vec<(Role, Part, Option<Context>)>,
    /// By tree-sitter's id of a field.
    fields: Vec<Option<Part>>,
    /// A key is a context and then token kinds.
    shapes: HashMap<Box<[Kind]>, Shape>,
    shape_bytes: usize,
    key: Vec<Kind>,
    /// For the shapes being put together, innermost last: where each token is in the real text.
    positions: Vec<u32>,
}

impl Parser {
    pub fn new(language: &'static Language) -> Self {
        let grammar = (language.grammar)();
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&grammar).expect("the grammar was built with this tree-sitter");
        let part =
            |name: Option<&str>| language.parts.iter().find(|part| Some(part.0) == name).map(|part| part.1);
        let kinds = (0..grammar.node_kind_count() as u16)
            .map(|id| grammar.node_kind_for_id(id))
            .map(|name| {
                let role = language.roles.iter().find(|role| Some(role.0) == name);
                let braces = language.braces.iter().position(|braces| Some(braces.kind) == name);
                (
                    role.map_or(Role::Opaque, |role| role.1),
                    part(name).unwrap_or(Part::None),
                    braces.map(|index| Context(index as u8)),
                )
            })
            .collect();
        let fields = (0..=grammar.field_count() as u16).map(|id| part(grammar.field_name_for_id(id)));
        Self {
            language,
            parser,
            kinds,
            fields: fields.collect(),
            shapes: HashMap::default(),
            shape_bytes: 0,
            key: Vec::new(),
            positions: Vec::new(),
        }
    }

    /// The tree of a whole file, from its real text: the slow, plain way.
    pub fn parse_whole(&mut self, tokens: &Tokens) -> Result<Tree, SyntaxError> {
        let starts: Vec<u32> = tokens.code.iter().map(|token| token.start).collect();
        // The grammar knows these names only as keywords.
        let mut text = tokens.text.to_vec();
        for token in tokens.code.iter().filter(|token| token.kind == Kind::NAME) {
            if self.language.lexis.macro_names.split(' ').any(|name| name.as_bytes() == tokens.bytes(*token))
            {
                text[token.start as usize] = b'x';
            }
        }
        let tree = self.parse_text(&text, &starts, None);
        tree.map_err(|(index, cause)| tokens.error(index, cause))
    }

    /// The tree of `tokens`, which stand inside `context`, put together from shapes.
    pub fn parse(&mut self, tokens: &Tokens, context: Context) -> Result<Tree, SyntaxError> {
        let mut tree = Tree::with_capacity(tokens.code.len() / 2);
        self.positions.clear();
        self.parse_items(tokens, tokens.all(), context, 0, &mut tree)?;
        Ok(tree)
    }

    fn parse_items(
        &mut self,
        tokens: &Tokens,
        span: Span,
        context: Context,
        depth: usize,
        tree: &mut Tree,
    ) -> Result<(), SyntaxError> {
        let braces = self.language.braces.get(usize::from(context.0));
        let may_cut = braces.is_none_or(|braces| braces.items);
        let mut at = span.start;
        while at < span.end {
            let (start, base) = (at, self.positions.len());
            self.key.clear();
            self.key.push(Kind(context.0.into()));
            let mut brackets_end = 0;
            loop {
                let kind = tokens.get(at).kind;
                self.key.push(kind);
                self.positions.push(at);
                let partner = || tokens.partners[at as usize];
                at = match kind.as_mark() {
                    b'{' => partner(),
                    b'(' | b'[' => {
                        brackets_end = brackets_end.max(partner());
                        at + 1
                    }
                    _ => at + 1,
                };
                let outside = may_cut && at > brackets_end;
                if at == span.end || outside && ends_item(tokens.lexicon, kind, tokens.get(at).kind) {
                    break;
                }
            }
            let shape = self.shape(tokens.lexicon, context).map_err(|(index, cause)| {
                let position = self.positions[base..].get(index as usize);
                tokens.error(position.copied().unwrap_or(start), cause)
            })?;
            self.fill(tokens, Nodes(&shape), base, depth, tree)?;
            self.positions.truncate(base);
        }
        Ok(())
    }

    /// Copies a shape's nodes into `tree`, and parses what is inside their braces.
    fn fill(
        &mut self,
        tokens: &Tokens,
        nodes: Nodes,
        base: usize,
        depth: usize,
        tree: &mut Tree,
    ) -> Result<(), SyntaxError> {
        for node in nodes {
            let start = self.positions[base + node.start as usize];
            let last = self.positions[base + node.end as usize - 1];
            if depth > 3 * MAX_DEPTH {
                return Err(tokens.error(start, Cause::TooDeep));
            }
            let index = tree.len();
            tree.push(Entry { start, end: last + 1, ..*node });
            self.fill(tokens, node.children(), base, depth + 1, tree)?;
            if let Some(context) = node.braces.filter(|_| tokens.mark(last) == b'}') {
                let inside = tokens.partners[last as usize] + 1..last;
                self.parse_items(tokens, inside, context, depth + 1, tree)?;
            }
            tree[index].descendants = (tree.len() - index - 1) as u32;
        }
        Ok(())
    }

    /// The shape of `self.key`.
    fn shape(&mut self, lexicon: &Lexicon, context: Context) -> Shape {
        if let Some(shape) = self.shapes.get(self.key.as_slice()) {
            return shape.clone();
        }
        let braces = self.language.braces.get(usize::from(context.0));
        let mut text = braces.map_or_else(String::new, |braces| format!("{}{{", braces.before));
        let brace = text.len().checked_sub(1);
        let mut starts = Vec::with_capacity(self.key.len());
        for &kind in &self.key[1..] {
            starts.push(text.len() as u32);
            text.push_str(&lexicon.traits(kind).sample);
        }
        if let Some(braces) = braces {
            text.extend(["}", braces.after]);
        }
        let shape: Shape = self.parse_text(text.as_bytes(), &starts, brace).map(Rc::from);
        let entries = shape.as_ref().map_or(0, |entries| size_of_val(&**entries));
        self.shape_bytes += 96 + size_of_val(self.key.as_slice()) + entries;
        if self.shape_bytes > SHAPE_BYTES {
            self.shapes.clear();
            self.shape_bytes = 0;
        }
        self.shapes.insert(self.key.as_slice().into(), shape.clone());
        shape
    }

    /// Runs tree-sitter on a text whose tokens are at `starts`, and keeps the nodes that follow the
    /// `{` at byte `brace`, or all nodes.
    fn parse_text(
        &mut self,
        text: &[u8],
        starts: &[u32],
        brace: Option<usize>,
    ) -> Result<Tree, (u32, Cause)> {
        let token_at = |byte: usize| starts.partition_point(|&start| (start as usize) < byte) as u32;
        // tree-sitter reports progress every 100 steps.
        let mut reports_left = (text.len() + 2_000) * STEPS_PER_BYTE / 100;
        let mut progress = |_: &tree_sitter::ParseState| {
            reports_left = reports_left.saturating_sub(1);
            if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = tree_sitter::ParseOptions::new().progress_callback(&mut progress);
        let mut read = |at: usize, _| text.get(at..).unwrap_or_default();
        let Some(parsed) = self.parser.parse_with_options(&mut read, None, Some(options)) else {
            self.parser.reset();
            return Err((0, Cause::TooManySteps));
        };
        let mut cursor = parsed.walk();
        if cursor.node().has_error() {
            while !cursor.node().is_error() && cursor.goto_first_child() {
                while !cursor.node().has_error() && cursor.goto_next_sibling() {}
            }
            let last = starts.len().saturating_sub(1) as u32;
            return Err((token_at(cursor.node().start_byte()).min(last), Cause::Grammar));
        }
        match brace {
            Some(brace) => while cursor.goto_first_child_for_byte(brace).is_some() {},
            None => _ = cursor.goto_first_child(),
        }
        if cursor.depth() == 0 {
            return Ok(Tree::new());
        }

        let mut tree = Tree::new();
        // For each ancestor: its entry if it was kept, and whether its children are.
        let mut ancestors: Vec<(Option<usize>, bool)> = Vec::new();
        let mut kept_depth = 0;
        loop {
            let node = cursor.node();
            if node.is_named() && !node.is_extra() {
                let (role, part, braces) = self.kinds[usize::from(node.kind_id())];
                let in_open = ancestors.last().is_none_or(|&(_, open)| open);
                let (start, end) = (node.start_byte(), node.end_byte());
                let span = (in_open || braces.is_some()).then(|| token_at(start)..token_at(end));
                let index = span.filter(|span| !span.is_empty()).map(|Span { start, end }| {
                    let field = cursor.field_id().and_then(|id| self.fields[usize::from(id.get())]);
                    let part = if in_open { field.unwrap_or(part) } else { Part::None };
                    tree.push(Entry { role, part, braces, start, end, descendants: 0 });
                    tree.len() - 1
                });
                let open = index.is_some() && role.is_open();
                let holds_braces = || memchr::memchr(b'{', &text[start..end]).is_some();
                if (open || holds_braces()) && cursor.goto_first_child() {
                    ancestors.push((index, open));
                    kept_depth += usize::from(index.is_some());
                    if kept_depth > 3 * MAX_DEPTH {
                        return Err((token_at(start), Cause::TooDeep));
                    }
                    continue;
                }
            }
            while !cursor.goto_next_sibling() {
                let Some((index, _)) = ancestors.pop() else { return Ok(tree) };
                cursor.goto_parent();
                if let Some(index) = index {
                    tree[index].descendants = (tree.len() - index - 1) as u32;
                    kept_depth -= 1;
                }
            }
        }
    }
}
