//! Where a run of members or statements may be cut.
//!
//! A missed cut costs only time. A wrong cut leaves a piece that does not parse, and the whole file
//! is parsed instead.

use super::language::Inside;
use super::lexer::{Kind, Lexicon, Token};
use super::lexis::Lines;
use super::tokens::{Span, Tokens};

/// Follows one item. It sees the tokens that are outside all brackets, and those brackets.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cutter {
    among_members: bool,
    among_fields: bool,
    last: Kind,
    /// The token before the last one, or before the last brackets.
    before: Kind,
    /// A `}` ends nothing in a value, nor in a type that a declarator may follow.
    in_value: bool,
    in_aggregate: bool,
    /// A `;` ends nothing between the parameters of an old-style function and its body.
    in_old_head: bool,
    /// The line starts with a decorator.
    decorates: bool,
}

impl Cutter {
    pub fn new(inside: Inside) -> Self {
        Self {
            among_members: inside != Inside::Statements,
            among_fields: inside == Inside::Fields,
            last: Kind::LINE_END,
            ..Self::default()
        }
    }

    #[inline]
    pub fn feed(&mut self, lexicon: &Lexicon, token: Token) {
        let (traits, mark) = (lexicon.traits(token.kind), token.kind.as_mark());
        if (token.starts_line || self.last == Kind::LINE_END) && !b")]}".contains(&mark) {
            self.decorates = mark == b'@';
        }
        // `operator=` starts no value.
        self.in_value |= traits.starts_value && !(self.among_members && lexicon.traits(self.last).keyword);
        self.in_aggregate =
            traits.aggregate_word || self.in_aggregate && !(mark == b'(' && self.last == Kind::NAME);
        if lexicon.lexis.old_style && self.among_members && !self.in_value {
            let declares = token.kind == Kind::NAME || traits.keyword && !traits.sample.starts_with('_');
            let follows_list = self.last == Kind::mark(b')') && self.before == Kind::NAME;
            self.in_old_head = mark != b'{' && (self.in_old_head || declares && follows_list);
        }
        if !b")]}".contains(&mark) {
            self.before = self.last;
        }
        self.last = token.kind;
    }

    /// Whether the item ends here, when `next` follows.
    #[inline]
    pub fn ends_before(&self, lexicon: &Lexicon, next: Token) -> bool {
        let (last, traits) = (self.last.as_mark(), lexicon.traits(next.kind));
        let line_ends = || next.starts_line && lexicon.traits(self.last).ends_line && !self.decorates;
        let is_after_head = || last == b')' && lexicon.traits(self.before).head_word;
        match (lexicon.lexis.lines, last) {
            _ if self.last == Kind::LINE_END => false,
            (Lines::Indent, _) => next.starts_line && !traits.continuation && !self.decorates,
            (Lines::End, _) => line_ends(),
            (_, b';') => !traits.continuation && !self.in_old_head,
            // No type goes on with a bracket, a literal or a keyword.
            (Lines::MayEnd, _) if self.among_fields => {
                let starts =
                    next.kind.is_operand() || traits.keyword || b"([<".contains(&next.kind.as_mark());
                starts && line_ends() && !traits.sample.starts_with("extends")
            }
            // With macros, a `=` may be that of a template, and no name follows a value's braces.
            (_, b'}') if (!self.in_value || lexicon.lexis.macros) && !self.in_aggregate => traits.starts_item,
            (Lines::MayEnd, _) => line_ends() && traits.starts_item && !is_after_head(),
            _ => self.ends_section(lexicon),
        }
    }

    /// Follows the first item of `span`, which is not empty, and gives the index after it.
    pub fn item_end(&mut self, tokens: &Tokens, span: Span, inside: Inside) -> u32 {
        let mut at = span.start;
        loop {
            let (token, next) = (tokens.get(at), tokens.after(at));
            self.feed(tokens.lexicon, token);
            if next > at + 1 {
                self.feed(tokens.lexicon, tokens.get(next - 1));
            }
            at = next;
            if at == span.end
                || inside.has_items() && self.ends_before(tokens.lexicon, tokens.get(at))
                || inside == Inside::Values && token.kind == Kind::mark(b',')
            {
                return at;
            }
        }
    }

    /// Whether no declarator can follow a `}` here.
    pub fn is_whole(&self) -> bool {
        !self.in_aggregate
    }

    /// Whether the last tokens are such as `public:`.
    pub fn ends_section(&self, lexicon: &Lexicon) -> bool {
        self.last == Kind::mark(b':') && self.among_members && lexicon.traits(self.before).section_word
    }
}
