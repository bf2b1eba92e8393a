//! Builds [`Member`]s from a syntax tree.
//!
//! Every token of a declaration ends up somewhere: words that no part claims are modifiers.

use std::hash::BuildHasher;

use super::comments::{Comment, Comments, Subject, words};
use super::member::{Detail, Member, Parameter, Sort};
use super::statements;
use crate::syntax::label::Label;
use crate::syntax::language::{Language, Part, Role};
use crate::syntax::lexer::Kind;
use crate::syntax::tokens::{Span, Text, Tokens};
use crate::syntax::tree::{Context, Entry, Node, Nodes};

pub fn build<'a>(language: &'a Language, tokens: &'a Tokens<'a>, tree: &'a [Entry]) -> Vec<Member> {
    let mut builder = Builder { language, tokens, comments: Comments::new(tokens) };
    let mut members = Vec::new();
    builder.scope(Nodes(tree), tokens.all(), &mut members);
    members
}

struct Builder<'a> {
    language: &'a Language,
    tokens: &'a Tokens<'a>,
    comments: Comments<'a>,
}

impl<'a> Builder<'a> {
    /// Adds the members and comments in `span`.
    fn scope(&mut self, nodes: Nodes<'a>, span: Span, out: &mut Vec<Member>) {
        self.list(nodes, out);
        let first = out.len();
        self.loose_comments(span.end, out);
        let end = self.tokens.code.get(span.end as usize).map(|close| close.start);
        self.stamp(&mut out[first..], span.end, end.unwrap_or(self.tokens.text.len() as u32));
    }

    fn list(&mut self, nodes: Nodes<'a>, out: &mut Vec<Member>) {
        let (mut annotations, mut start) = (Vec::new(), None);
        for node in nodes {
            match node.role {
                Role::Annotation => {
                    start.get_or_insert(node.start);
                    annotations.push(self.detail(Label::Annotation, node.span()));
                }
                Role::List if node.part != Part::Body => self.list(node.children(), out),
                _ => {
                    let first = out.len();
                    self.declaration(node, std::mem::take(&mut annotations), out);
                    // Members inside a scope have fingerprints of their own.
                    let last = match out.last().and_then(|member| member.scope) {
                        Some(_) => self.tokens.partners[node.end as usize - 1],
                        None => node.end - 1,
                    };
                    self.stamp(
                        &mut out[first..],
                        start.take().unwrap_or(node.start),
                        self.tokens.get(last).end,
                    );
                }
            }
        }
    }

    /// Covers what is before the token `first`, back to the last one, and goes on to the byte `to`.
    fn stamp(&self, members: &mut [Member], first: u32, to: u32) {
        let from = first.checked_sub(1).map_or(0, |before| self.tokens.get(before).end);
        let bytes = &self.tokens.text[from as usize..to as usize];
        let fingerprint = crate::bytes::HASHER.hash_one(bytes);
        members.iter_mut().for_each(|member| member.fingerprint = fingerprint);
    }

    fn loose_comments(&mut self, before: u32, out: &mut Vec<Member>) {
        while let Some(comment) = self.comments.next_before(before) {
            out.push(loose(comment));
        }
    }

    /// Takes the comments before `node`: its documentation is returned, and others go to `out`.
    fn documentation(&mut self, node: Node, out: &mut Vec<Member>) -> Option<Detail> {
        let mut doc: Option<Comment> = None;
        while let Some(comment) = self.comments.next_before(node.start) {
            match &mut doc {
                _ if comment.subject != Subject::Next => out.push(loose(comment)),
                // Attributes may stand between the lines of one text.
                Some(doc) if doc.detail.label == Label::LineComment && doc.before < comment.before => {
                    doc.detail.text.push(b'\n');
                    doc.detail.text.extend(comment.detail.text);
                }
                _ => out.extend(doc.replace(comment).map(loose)),
            }
        }
        let doc = doc.filter(|doc| words(&doc.detail.text).next().is_some());
        doc.map(|doc| Detail { label: Label::Doc, ..doc.detail })
    }

    fn declaration(&mut self, node: Node<'a>, mut details: Vec<Detail>, out: &mut Vec<Member>) {
        let line = self.tokens.get(node.part(Part::Name).map_or(node.start, |it| it.start)).line;
        let (sort, label) = match node.role {
            Role::Type(label) => (Sort::Type, label),
            Role::Extension => (Sort::Extension, Label::Implementation),
            Role::Function(label) => (Sort::Function, label),
            Role::Field(label) => (Sort::Field, label),
            Role::Parts => (Sort::Field, Label::Field),
            Role::Initializer | Role::List => (Sort::Initializer, Label::Initializer),
            Role::Package => (Sort::Package, Label::Package),
            Role::Plain(label) => (Sort::Directive, label),
            _ => (Sort::Directive, Label::Expression),
        };
        // What stands before a package or an import is mostly a licence, however it is marked.
        if !matches!(sort, Sort::Package | Sort::Directive) {
            details.extend(self.documentation(node, out));
        }
        let mut member = Member::new(sort, label, Text::new(), line);
        member.details = details;
        match sort {
            Sort::Package | Sort::Directive => self.directive(node, &mut member),
            _ if node.role == Role::List => self.body(node, std::iter::once(node), &mut member, out),
            Sort::Field if node.part(Part::Declarator).is_some() => {
                self.header(node, &mut member, out);
                self.loose_comments(node.end - 1, out);
                for declarator in node.parts(Part::Declarator) {
                    let mut field =
                        Member::new(sort, label, Text::new(), self.tokens.get(declarator.start).line);
                    field.details.clone_from(&member.details);
                    self.header(declarator, &mut field, out);
                    field.key.clone_from(&field.name);
                    out.push(field);
                }
                return;
            }
            _ => {
                self.header(node, &mut member, out);
                if matches!(sort, Sort::Function | Sort::Initializer) {
                    self.body(node, node.parts(Part::Body), &mut member, out);
                }
                self.identify(node, &mut member);
            }
        }
        self.loose_comments(node.end - 1, out);
        out.push(member);
    }

    fn directive(&self, node: Node, member: &mut Member) {
        if node.role == Role::Package {
            for child in node.children() {
                match child.role {
                    Role::Annotation => member.details.push(self.detail(Label::Annotation, child.span())),
                    _ => member.name = self.tokens.printed(child.span()),
                }
            }
        } else {
            member.name = self.tokens.printed(node.span());
            member.key.clone_from(&member.name);
        }
    }

    /// Sorts the children of a declaration, and the words between them, into `member`.
    fn header(&mut self, node: Node<'a>, member: &mut Member, out: &mut Vec<Member>) {
        let mut at = node.start;
        for child in node.children() {
            self.modifiers(at..child.start, member);
            at = child.end;
            match child.part {
                Part::Name => member.name = self.tokens.printed(child.span()),
                Part::Type => member.details.push(self.detail(Label::Type, child.span())),
                Part::Value => member.details.push(self.detail(Label::Value, child.span())),
                Part::Dimensions => self.extend_type(child.span(), member),
                Part::Declarator => {}
                Part::Parameters if member.sort == Sort::Function => {
                    member.parameters = self.parameters(child);
                }
                Part::Body if matches!(member.sort, Sort::Function | Sort::Initializer) => {}
                Part::Body | Part::Parameters => self.children(child, member, out),
                Part::Detail(label) => self.details(label, child, member),
                _ => self.details(Label::Modifier, child, member),
            }
        }
        self.modifiers(at..node.end, member);
    }

    fn modifiers(&self, span: Span, member: &mut Member) {
        for index in span {
            match self.tokens.bytes(self.tokens.get(index)) {
                b"..." => self.extend_type(index..index + 1, member),
                b"!" | b"@" => member.details.push(self.detail(Label::Modifier, index..index + 1)),
                _ if self.tokens.lexicon.traits(self.tokens.get(index).kind).keyword => {
                    member.details.push(self.detail(Label::Modifier, index..index + 1));
                }
                _ => {}
            }
        }
    }

    fn extend_type(&self, span: Span, member: &mut Member) {
        if let Some(detail) = member.details.iter_mut().find(|detail| detail.label == Label::Type) {
            self.tokens.print(span, &mut detail.text);
        }
    }

    fn details(&self, label: Label, node: Node, member: &mut Member) {
        match (node.role, node.part) {
            (Role::List, _) if label == Label::Modifier => {
                let mut at = node.start;
                for child in node.children() {
                    self.modifiers(at..child.start, member);
                    self.details(label, child, member);
                    at = child.end;
                }
                self.modifiers(at..node.end, member);
            }
            (Role::List, _) => node.children().for_each(|child| self.details(label, child, member)),
            (Role::Annotation, _) => member.details.push(self.detail(Label::Annotation, node.span())),
            (_, Part::Detail(Label::Access)) => member.details.push(self.detail(Label::Access, node.span())),
            _ => member.details.push(self.detail(label, node.span())),
        }
    }

    fn detail(&self, label: Label, span: Span) -> Detail {
        Detail { label, line: self.tokens.get(span.start).line, text: self.tokens.printed(span) }
    }

    fn parameters(&mut self, list: Node<'a>) -> Vec<Parameter> {
        let (mut parameters, mut extras) = (Vec::new(), Text::new());
        for node in list.children() {
            let line = self.tokens.get(node.start).line;
            let (name, type_name) = match node.role {
                Role::Annotation => {
                    self.tokens.print(node.span(), &mut extras);
                    continue;
                }
                Role::Parts => {
                    let mut parts = Member::new(Sort::Field, Label::Parameter, Text::new(), line);
                    for node in std::iter::once(node).chain(node.parts(Part::Declarator)) {
                        self.header(node, &mut parts, &mut Vec::new());
                    }
                    let mut type_name = Text::new();
                    for detail in parts.details {
                        match detail.label {
                            Label::Type => type_name = detail.text,
                            _ => extras.extend(detail.text.into_iter().chain([b' '])),
                        }
                    }
                    (parts.name, type_name)
                }
                // A receiver such as `&mut self`: its last word names it, and all of it is its type.
                _ => (self.tokens.printed(node.end - 1..node.end), self.tokens.printed(node.span())),
            };
            parameters.push(Parameter { name, type_name, extras: std::mem::take(&mut extras), line });
        }
        parameters
    }

    /// Adds the members in `list`, which is the body of `member`.
    fn children(&mut self, list: Node<'a>, member: &mut Member, out: &mut Vec<Member>) {
        self.loose_comments(list.start, out);
        if list.role == Role::Positional {
            let mut details = Vec::new();
            for node in list.children() {
                details.extend(self.documentation(node, &mut member.children));
                let position = member.children.iter().filter(|it| it.sort == Sort::Field).count();
                let line = self.tokens.get(node.start).line;
                let mut field = Member::new(Sort::Field, Label::Field, position.to_string().into(), line);
                field.details = details;
                self.details(Label::Type, node, &mut field);
                details = std::mem::take(&mut field.details);
                if node.part == Part::Type {
                    field.details = std::mem::take(&mut details);
                    member.children.push(field);
                }
            }
            return self.loose_comments(list.end - 1, &mut member.children);
        }
        self.scope(list.children(), list.start + 1..list.end - 1, &mut member.children);
        let in_items = |context: &Context| self.language.braces[usize::from(context.0)].items;
        member.scope = list.braces.filter(|context| member.sort != Sort::Field && in_items(context));
    }

    fn body(
        &mut self,
        node: Node<'a>,
        blocks: impl Iterator<Item = Node<'a>>,
        member: &mut Member,
        out: &mut Vec<Member>,
    ) {
        let mut blocks = blocks.peekable();
        if let Some(start) = blocks.peek().map(|first| first.start) {
            self.loose_comments(start, out);
            member.body = Some(statements::build(self.tokens, &mut self.comments, blocks, start..node.end));
        }
    }

    /// Completes the name and key of a member whose header has been read.
    fn identify(&self, node: Node, member: &mut Member) {
        match member.sort {
            Sort::Function if node.part(Part::Parameters).is_some() || member.label == Label::Method => {
                let types: Vec<&[u8]> = member.parameters.iter().map(|it| &it.type_name[..]).collect();
                member.key = [&member.name[..], b"(", &types.join(&b","[..]), b")"].concat();
            }
            Sort::Initializer => {
                member.name = member.detail(Label::Modifier).map(|it| it.text.clone()).unwrap_or_default();
                member.key.clone_from(&member.name);
            }
            Sort::Extension => {
                // `Stack<T>` extends `Stack`, whatever its parameter is called.
                let extended = node.part(Part::Type).map_or(0..0, |it| it.span());
                let named = !extended.is_empty() && self.tokens.get(extended.start).kind == Kind::NAME;
                let arguments = extended.clone().find(|&at| named && self.tokens.mark(at) == b'<');
                member.name = self.tokens.printed(extended.start..arguments.unwrap_or(extended.end));
                member.key = extension_key(&member.name, member);
            }
            _ => member.key.clone_from(&member.name),
        }
    }
}

/// The key that `extension` has, or would have, as an extension of the type `name`.
pub fn extension_key(name: &[u8], extension: &Member) -> Text {
    match extension.detail(Label::SuperInterface) {
        Some(interface) => [b"<", name, b" as ", &interface.text, b">"].concat(),
        None => name.to_vec(),
    }
}

fn loose(comment: Comment) -> Member {
    let label = if comment.subject == Subject::Enclosing { Label::Doc } else { comment.detail.label };
    Member::new(Sort::Comment, label, comment.detail.text, comment.detail.line)
}
