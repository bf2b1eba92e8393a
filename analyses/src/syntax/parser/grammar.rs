//! Runs tree-sitter on a text made of tokens' samples, and keeps what the builders look at.

use std::ops::ControlFlow;

use foldhash::HashMap;
use tree_sitter::{ParseOptions, ParseState, TreeCursor};

use crate::syntax::MAX_DEPTH;
use crate::syntax::language::{Language, Part, Role, Rules};
use crate::syntax::lexer::{Kind, Lexicon};
use crate::syntax::lexis::Lines;
use crate::syntax::tree::{Context, Entry, Tree};

/// Parser steps allowed for each byte. Sound code needs about one; hopeless code needs thousands.
const STEPS_PER_BYTE: usize = 50;

/// Stands for any parent.
const ANY: u16 = 0;

/// Sets the ids of fields apart from those of node kinds.
const FIELD: u16 = 1 << 15;

/// [`Rules`] by tree-sitter's ids of a parent and of a kind or field.
struct Lookup<T>(HashMap<(u16, u16), T>);

impl<T: Copy> Lookup<T> {
    fn new<'a>(
        grammar: &tree_sitter::Language,
        rules: impl Iterator<Item = (&'a str, T)>,
        fields: bool,
    ) -> Self {
        let kind = |name| Some(grammar.id_for_node_kind(name, true)).filter(|&id| id != 0);
        let mut table = HashMap::default();
        for (names, value) in rules {
            for rule in names.split_ascii_whitespace() {
                let (parent, name) = rule.split_once('>').map_or((Some(ANY), rule), |it| (kind(it.0), it.1));
                let field = grammar.field_id_for_name(name).filter(|_| fields).map(|id| FIELD | id.get());
                let key = parent.zip(field.or(kind(name)));
                table.insert(key.unwrap_or_else(|| panic!("the grammar has no {rule}")), value);
            }
        }
        Self(table)
    }

    fn get(&self, parent: u16, field: Option<u16>, kind: u16) -> Option<T> {
        let field = field.unwrap_or(kind);
        [(parent, kind), (parent, field), (ANY, field), (ANY, kind)]
            .iter()
            .find_map(|key| self.0.get(key))
            .copied()
    }
}

fn flat<T: Copy>(rules: Rules<T>) -> impl Iterator<Item = (&'static str, T)> {
    rules.iter().flat_map(|rules| rules.iter().copied())
}

/// Gives nothing if that takes too many steps, or if it `must_be_sound` and an error is noticed on the way.
pub fn parse_within_limit(
    parser: &mut tree_sitter::Parser,
    text: &[u8],
    must_be_sound: bool,
) -> Option<tree_sitter::Tree> {
    // tree-sitter reports progress every 100 steps.
    let mut reports_left = (text.len() + 2_000) * STEPS_PER_BYTE / 100;
    let mut progress = |state: &ParseState| {
        reports_left = reports_left.saturating_sub(1);
        if reports_left == 0 || must_be_sound && state.has_error() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut progress);
    let tree = parser.parse_with_options(
        &mut |at: usize, _| text.get(at..).unwrap_or_default(),
        None,
        Some(options),
    );
    parser.reset();
    tree
}

pub struct Grammar {
    language: &'static Language,
    parser: tree_sitter::Parser,
    roles: Lookup<Role>,
    parts: Lookup<Part>,
    braces: Lookup<Context>,
}

/// A text for the parser, and where each token starts in it.
struct Sample<'a> {
    kinds: &'a [Kind],
    text: String,
    starts: Vec<u32>,
}

/// A node that is being walked.
struct Ancestor {
    kind: u16,
    entry: Option<usize>,
    is_open: bool,
}

impl Grammar {
    pub fn new(language: &'static Language) -> Self {
        let grammar = (language.grammar)();
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&grammar).expect("the grammar was built with this tree-sitter");
        let braces = language.braces.iter().zip(0..).map(|(braces, index)| (braces.kinds, Context(index)));
        Self {
            language,
            parser,
            roles: Lookup::new(&grammar, flat(language.roles), false),
            parts: Lookup::new(&grammar, flat(language.parts), true),
            braces: Lookup::new(&grammar, braces, false),
        }
    }

    /// The tree over `kinds`, which stand inside `context`, unless they have an error.
    pub fn parse(&mut self, lexicon: &Lexicon, kinds: &[Kind], context: Context) -> Option<Tree> {
        // Text in another language fails item after item, and tree-sitter is slow to give up.
        let touch =
            |pair: &[Kind]| pair.iter().all(|kind| matches!(*kind, Kind::NAME | Kind::STRING | Kind::NUMBER));
        if lexicon.lexis.lines == Lines::MayEnd && kinds.windows(2).any(touch) {
            return None;
        }
        let frame = self.language.braces.get(usize::from(context.0)).map_or("…", |braces| braces.frame);
        let sample = Sample::new(lexicon, kinds, frame);
        let parsed = parse_within_limit(&mut self.parser, sample.text.as_bytes(), true)?;
        if parsed.root_node().has_error() { None } else { self.walk(parsed.walk(), &sample) }
    }

    /// Nodes that start in the frame are gone through, but not kept.
    fn walk(&self, mut cursor: TreeCursor, sample: &Sample) -> Option<Tree> {
        let first = sample.starts.first().map_or(0, |&start| start as usize);
        let (mut tree, mut ancestors) = (Tree::new(), Vec::<Ancestor>::new());
        let (mut kept_depth, mut last_end) = (0, 0);
        loop {
            let node = cursor.node();
            let (kind, bytes) = (node.kind_id(), node.byte_range());
            if node.is_named() && !node.is_extra() && bytes.end >= first {
                let (parent, in_open) = ancestors.last().map_or((ANY, true), |it| (it.kind, it.is_open));
                let braces = self.braces.get(parent, None, kind);
                let is_block = braces.is_some() && self.language.lexis.lines == Lines::Indent;
                let from = if is_block { last_end } else { bytes.start };
                let in_frame = from < first || ancestors.is_empty();
                let span = || {
                    let start = sample.token_at(from);
                    start..sample.token_at(bytes.end).max(start + u32::from(is_block))
                };
                let span =
                    (!in_frame && (in_open || braces.is_some())).then(span).filter(|it| !it.is_empty());
                let entry = span.map(|span| {
                    let field = cursor.field_id().map(|id| FIELD | id.get());
                    let part = self.parts.get(parent, field, kind).filter(|_| in_open).unwrap_or(Part::None);
                    let role = self.roles.get(parent, None, kind).unwrap_or(Role::Opaque);
                    let end = sample.with_dedents(span.clone());
                    tree.push(Entry { role, part, braces, start: span.start, end, descendants: 0 });
                    tree.len() - 1
                });
                let is_open = in_frame || entry.is_some_and(|entry| tree[entry].role.is_open());
                if (is_open || sample.text[bytes.clone()].contains('{')) && cursor.goto_first_child() {
                    ancestors.push(Ancestor { kind, entry, is_open });
                    kept_depth += usize::from(entry.is_some());
                    if kept_depth > 3 * MAX_DEPTH {
                        return None;
                    }
                    continue;
                }
            }
            last_end = bytes.end;
            while !cursor.goto_next_sibling() {
                let Some(Ancestor { entry, .. }) = ancestors.pop() else { return Some(tree) };
                cursor.goto_parent();
                if let Some(entry) = entry {
                    tree[entry].descendants = (tree.len() - entry - 1) as u32;
                    kept_depth -= 1;
                }
            }
        }
    }
}

impl<'a> Sample<'a> {
    fn new(lexicon: &Lexicon, kinds: &'a [Kind], frame: &str) -> Self {
        let (before, after) = frame.split_once('…').expect("a frame has a place for its inside");
        let (mut text, mut starts) = (String::from(before), Vec::with_capacity(kinds.len()));
        let mut depth = before.len() - before.trim_end_matches(' ').len();
        for &kind in kinds {
            starts.push(text.len() as u32);
            text.push_str(&lexicon.traits(kind).sample);
            match kind {
                Kind::INDENT => depth += 1,
                Kind::DEDENT => depth -= 1,
                Kind::LINE_END => text.extend(std::iter::repeat_n(' ', depth)),
                _ => {}
            }
        }
        text.extend([after, "\n"]);
        Self { kinds, text, starts }
    }

    fn token_at(&self, byte: usize) -> u32 {
        self.starts.partition_point(|&start| (start as usize) < byte) as u32
    }

    /// Where a node ends, given that the grammar does not see the braces of indented blocks.
    fn with_dedents(&self, span: std::ops::Range<u32>) -> u32 {
        let kind = |at: u32| self.kinds.get(at as usize).copied().unwrap_or(Kind::NAME);
        let is_layout = |at: u32| kind(at).is_indentation() || kind(at) == Kind::LINE_END;
        let mut end = span.end;
        while end > span.start + 1 && is_layout(end - 1) {
            end -= 1;
        }
        if !kind(end).is_indentation() {
            return end;
        }
        // An empty block follows its colon.
        end += u32::from(kind(end) == Kind::INDENT && kind(end + 1) == Kind::DEDENT);
        let step = |at| i32::from(kind(at) == Kind::INDENT) - i32::from(kind(at) == Kind::DEDENT);
        end + (span.start..end).map(step).sum::<i32>().max(0) as u32
    }
}
