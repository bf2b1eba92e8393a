//! How large and how branched a member is, and what it calls. Only its own tokens are looked at.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::member::{Member, Sort};
use crate::syntax::language::{Inside, Language, Part, Role};
use crate::syntax::lexer::Kind;
use crate::syntax::lexis::Lines;
use crate::syntax::tokens::{Span, Text, Tokens};
use crate::syntax::tree::Node;

/// So many names of `a.b.c()` are kept.
const MAX_CHAIN: u32 = 8;

named_enum! {
    pub enum Relation {
        Calls = "calls",
        Instantiates = "instantiates",
        Extends = "extends",
        Implements = "implements",
        Imports = "imports",
    }
}

#[derive(Debug, Default)]
pub struct Measures {
    pub last_line: u32,
    /// McCabe's, for a function with a body.
    pub complexity: Option<u32>,
    pub uses: BTreeSet<(Relation, Text)>,
}

struct Measurer<'a> {
    language: &'a Language,
    tokens: &'a Tokens<'a>,
    /// The functions inside, whose branches are their own, and where their names are.
    inner: Vec<Span>,
    declared: Vec<u32>,
    /// The `{` of each value that names its type, as in `Point { x: 1 }`.
    literals: Vec<u32>,
    /// Of parameters and local variables.
    types: HashMap<&'a [u8], &'a [u8]>,
}

pub fn of<'a>(language: &'a Language, tokens: &'a Tokens<'a>, node: Node, member: &'a Member) -> Measures {
    let mut measures = Measures { last_line: tokens.get(node.end - 1).line, ..Measures::default() };
    if member.sort == Sort::Type || member.sort == Sort::Extension {
        return measures;
    }
    let types =
        member.parameters.iter().filter_map(|it| Some((&it.name[..], plain_type(&it.type_name)?))).collect();
    let mut measurer =
        Measurer { language, tokens, inner: Vec::new(), declared: Vec::new(), literals: Vec::new(), types };
    let own = node.children().last().filter(|last| last.role == Role::Lambda).unwrap_or(node);
    own.children().for_each(|child| measurer.survey(own, child));
    if member.sort == Sort::Function && member.body.is_some() {
        measures.complexity = Some(1 + measurer.branches(node.span()));
    }
    let body = own.part(Part::Body).filter(|_| member.sort == Sort::Function).map(|body| body.start);
    let value = || tokens.outside_brackets(node.span()).find(|&at| tokens.mark(at) == b'=');
    let start = body.or_else(value).unwrap_or(if member.body.is_some() { node.start + 1 } else { node.end });
    measures.uses = (start..node.end).filter_map(|at| measurer.use_at(at, node.end)).collect();
    measures
}

/// `List` of `&mut java.util.List<T>`.
fn plain_type(text: &[u8]) -> Option<&[u8]> {
    let head = text.split(|byte| b"<[(".contains(byte)).next()?;
    head.rsplit(|byte| b" .:*&?".contains(byte)).find(|word| !word.is_empty())
}

impl<'a> Measurer<'a> {
    fn survey(&mut self, parent: Node, node: Node) {
        let inside = node.braces.map(|braces| braces.inside(self.language));
        let is_function_value = inside == Some(Inside::Statements)
            && matches!(self.language.lexis.lines, Lines::End | Lines::MayEnd)
            && !parent.role.is_open();
        if matches!(node.role, Role::Function(_) | Role::Lambda) || is_function_value {
            self.inner.push(node.span());
        }
        self.declared.extend(
            node.part(Part::Name).filter(|_| matches!(node.role, Role::Function(_))).map(|it| it.start),
        );
        self.literals
            .extend((inside == Some(Inside::Values)).then(|| self.tokens.partners[node.end as usize - 1]));
        node.children().for_each(|child| self.survey(node, child));
    }

    fn branches(&self, span: Span) -> u32 {
        let tokens = self.tokens;
        let (mut inner, mut at, mut count) = (self.inner.iter().peekable(), span.start, 0);
        while at < span.end {
            if let Some(function) = inner.next_if(|function| function.start <= at) {
                at = at.max(function.end);
                continue;
            }
            // A question mark may also be part of a type.
            let is_in_type = tokens.mark(at) == b'?'
                && (b"<,".contains(&tokens.mark(at - 1))
                    || at + 1 < span.end
                        && matches!(tokens.word(at + 1), b":" | b">" | b"=" | b"extends" | b"super"));
            count += u32::from(tokens.lexicon.traits(tokens.get(at).kind).branches && !is_in_type);
            at += 1;
        }
        let bytes = tokens.get(span.start).start..tokens.get(span.end - 1).end;
        let asides =
            tokens.comments.iter().filter(|it| it.kind == Kind::DIRECTIVE && bytes.contains(&it.start));
        let words = asides.filter_map(|it| {
            tokens.bytes(*it)[1..].trim_ascii_start().split(|byte| !byte.is_ascii_lowercase()).next()
        });
        count + words.filter(|word| matches!(*word, b"if" | b"ifdef" | b"elif")).count() as u32
    }

    fn is_name(&self, at: u32) -> bool {
        let traits = self.tokens.lexicon.traits(self.tokens.get(at).kind);
        traits.may_name || traits.keyword && at > 0 && self.joins(at - 1)
    }

    fn joins(&self, at: u32) -> bool {
        matches!(self.tokens.word(at), b"." | b"::" | b"?.")
            || self.language.lexis.macros && self.tokens.word(at) == b"->"
    }

    /// What the name at `at` calls or makes. On the way, it learns the types of variables.
    fn use_at(&mut self, at: u32, end: u32) -> Option<(Relation, Text)> {
        let tokens = self.tokens;
        if !self.is_name(at) || at + 1 == end {
            return None;
        }
        let mut next = at + 1 + u32::from(self.language.lexis.lifetimes && tokens.mark(at + 1) == b'!');
        next += u32::from(next + 1 < end && tokens.word(next) == b"::" && tokens.mark(next + 1) == b'<');
        if next < end && tokens.mark(next) == b'<' && tokens.partners[next as usize] > next {
            next = tokens.partners[next as usize] + 1;
        }
        if next + 1 < end && tokens.get(next).kind == Kind::NAME && b"=;:,)".contains(&tokens.mark(next + 1))
        {
            self.types.insert(tokens.word(next), tokens.word(at));
        }
        let is_literal = self.literals.contains(&next);
        if next >= end || tokens.mark(next) != b'(' && !is_literal || self.declared.contains(&at) {
            return None;
        }
        let mut first = at;
        while first >= 2 && at - first < 2 * MAX_CHAIN && self.joins(first - 1) && self.is_name(first - 2) {
            first -= 2;
        }
        let before = first.checked_sub(1).map_or(&[][..], |before| tokens.word(before));
        let is_class = self.language.lexis.lines == Lines::Indent && tokens.word(at)[0].is_ascii_uppercase();
        let relation =
            if before == b"new" || is_literal || is_class { Relation::Instantiates } else { Relation::Calls };
        if before == b"@"
            || first > 0
                && relation == Relation::Calls
                && !tokens.get(first).starts_line
                && tokens.get(first - 1).kind == Kind::NAME
        {
            return None;
        }
        first += 2 * u32::from(first < at && matches!(tokens.word(first), b"this" | b"self"));
        let is_variable = first < at && !(first > 0 && self.joins(first - 1));
        let head = self.types.get(tokens.word(first)).filter(|_| is_variable && before != b"new");
        let mut target = head
            .filter(|name| !matches!(**name, b"var" | b"auto"))
            .copied()
            .unwrap_or(tokens.word(first))
            .to_vec();
        (first + 1..=at)
            .for_each(|at| target.extend(if tokens.word(at) == b"->" { b"." } else { tokens.word(at) }));
        Some((relation, target))
    }
}
