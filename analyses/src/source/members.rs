//! Builds [`Member`]s from a syntax tree.
//!
//! Every token of a declaration ends up somewhere: words that no part claims are modifiers.

use std::hash::BuildHasher;

use super::blocks::Reuse;
use super::body::Body;
use super::comments::{Comment, Comments, Subject, words};
use super::member::{Detail, Member, Opening, Setting, Sort};
use super::piece::Reader;
use super::{closures, preprocessor, statements};
use crate::syntax::label::Label;
use crate::syntax::language::{Language, Part, Role, among};
use crate::syntax::lexer::{Kind, Token};
use crate::syntax::lexis::Lines;
use crate::syntax::tokens::{Span, Text, Tokens};
use crate::syntax::tree::{Entry, Node, Nodes};

/// A section such as `public:` changes the access in `setting`.
pub fn build<'a>(
    reader: &'a Reader,
    tokens: &'a Tokens<'a>,
    tree: &'a [Entry],
    setting: &mut Setting,
    reuse: Option<&'a Reuse<'a>>,
) -> Vec<Member> {
    let Reader { language, measures, .. } = *reader;
    let mut builder =
        Builder { language, measures, tokens, comments: Comments::new(tokens), setting: *setting, reuse };
    let mut members = Vec::with_capacity(1);
    builder.scope(Nodes(tree), tokens.all(), &mut members);
    *setting = builder.setting;
    members
}

pub(super) struct Builder<'a> {
    pub language: &'a Language,
    pub tokens: &'a Tokens<'a>,
    pub comments: Comments<'a>,
    pub setting: Setting,
    pub measures: bool,
    reuse: Option<&'a Reuse<'a>>,
}

impl<'a> Builder<'a> {
    /// Adds the members and comments in `span`.
    fn scope(&mut self, nodes: impl Iterator<Item = Node<'a>>, span: Span, out: &mut Vec<Member>) {
        self.list(&mut { nodes }, out);
        let first = out.len();
        self.loose_comments(span.end, out);
        let end = self.tokens.code.get(span.end as usize).map(|close| close.start);
        self.stamp(&mut out[first..], span.end, end.unwrap_or(self.tokens.text.len() as u32));
    }

    pub fn list(&mut self, nodes: &mut dyn Iterator<Item = Node<'a>>, out: &mut Vec<Member>) {
        let (mut annotations, mut start) = (Vec::new(), None);
        for node in nodes {
            let (mut first, mut rest) = (out.len(), node.children());
            let mut end = node.end;
            match node.role {
                Role::Annotation => {
                    start.get_or_insert(node.start);
                    annotations.push(self.detail(Label::Annotation, node.span()));
                    continue;
                }
                Role::List if node.part != Part::Body && node.braces.is_none() => {
                    self.list(&mut rest, out);
                    // A group of imports is one piece.
                    if out[first..].last().is_none_or(|last| last.label != Label::Import) {
                        continue;
                    }
                }
                Role::Terminated if node.span().len() == 1 && self.tokens.mark(node.start) == b';' => {
                    continue;
                }
                Role::Section => {
                    self.loose_comments(node.start, out);
                    let mut stated =
                        node.span().filter_map(|at| self.language.words.access_of(self.tokens.word(at)));
                    self.setting.access = stated.next_back().unwrap_or(self.setting.access);
                }
                // A namespace without braces holds the rest of its file.
                Role::Package if let Some(name) = node.part(Part::Name) => {
                    self.declaration(node, Vec::new(), out);
                    self.stamp(&mut out[first..], node.start, self.tokens.get(name.end - 1).end);
                    self.list(&mut rest.filter(|child| child.start >= name.end), out);
                    (first, end) = (out.len(), name.end);
                }
                _ => self.declaration(node, std::mem::take(&mut annotations), out),
            }
            // Members inside a scope have fingerprints of their own.
            let (added, mut to) = (&mut out[first..], self.tokens.get(end - 1).end);
            let count = added.len();
            for (member, place) in added.iter_mut().zip(1..) {
                member
                    .opening
                    .take_if(|opening| place < count || !self.is_read_apart(opening, node.start..end));
                to = member.opening.map_or(to, |opening| opening.end);
            }
            self.stamp(added, start.take().unwrap_or(node.start), to);
            if let Some(wrapper) = out[first..].last_mut().filter(|last| last.sort == Sort::Wrapper) {
                let mut children = std::mem::take(&mut wrapper.children);
                out.append(&mut children);
            }
        }
    }

    /// Whether the fast path opens this scope of `item`: it is announced, and what follows says nothing.
    fn is_read_apart(&self, opening: &Opening, item: Span) -> bool {
        let announces = |at| self.tokens.lexicon.traits(self.tokens.get(at).kind).scope_word;
        let mut tail = (self.tokens.after(opening.brace)..item.end).map(|at| self.tokens.mark(at));
        (opening.is_argument || (item.start..opening.brace).any(announces))
            && tail.all(|mark| mark == b';' || opening.is_argument && mark != b'{')
    }

    /// Covers what is before the token `first`, back to the last one, and goes on to the byte `to`.
    fn stamp(&self, members: &mut [Member], first: u32, to: u32) {
        let from = first.checked_sub(1).map_or(0, |before| self.tokens.get(before).end);
        let bytes = &self.tokens.text[from as usize..to as usize];
        let fingerprint = crate::bytes::HASHER.hash_one((bytes, self.setting));
        members.iter_mut().for_each(|member| member.fingerprint = fingerprint);
    }

    pub fn loose_comments(&mut self, before: u32, out: &mut Vec<Member>) {
        let doc = self.take_comments(before, out);
        out.extend(doc.map(loose));
    }

    /// Takes the comments and directives before a token. The documentation of what starts there is
    /// returned, and the others go to `out`.
    fn take_comments(&mut self, before: u32, out: &mut Vec<Member>) -> Option<Comment> {
        let mut doc: Option<Comment> = None;
        while let Some(comment) = self.comments.next_before(before) {
            match &mut doc {
                _ if comment.token.kind == Kind::DIRECTIVE => {
                    let mut member = preprocessor::member(self.tokens, comment);
                    let doc = doc.take_if(|_| member.label == Label::Macro);
                    member.details.extend(doc.and_then(documentation));
                    out.push(member);
                }
                _ if comment.subject != Subject::Next => out.push(loose(comment)),
                // Attributes may stand between the lines of one text.
                Some(doc) if doc.detail.label == Label::LineComment && doc.before < comment.before => {
                    doc.detail.text.push(b'\n');
                    doc.detail.text.extend(comment.detail.text);
                }
                _ => out.extend(doc.replace(comment).map(loose)),
            }
        }
        doc
    }

    pub fn documentation(&mut self, node: Node, out: &mut Vec<Member>) -> Option<Detail> {
        self.take_comments(node.start, out).and_then(documentation)
    }

    /// Adds what `node` declares. `details` come from the nodes before and around it.
    fn declaration(&mut self, node: Node<'a>, mut details: Vec<Detail>, out: &mut Vec<Member>) {
        let node = self.declared_in(node).unwrap_or(node);
        let is_documented = self.is_declaration(node) || self.is_declaring_call(node);
        // What stands before a package or an import is mostly a licence, however it is marked.
        if is_documented {
            details.extend(self.documentation(node, out));
        }
        self.loose_comments(node.start, out);
        let line = self.tokens.get(node.part(Part::Name).map_or(node.start, |it| it.start)).line;
        let member = |sort, label| Member { details, ..Member::new(sort, label, Text::new(), line) };
        let mut member = match node.role {
            Role::Wrapper if is_documented => {
                return self.wrapper(node, member(Sort::Wrapper, Label::Module), out);
            }
            Role::Declaration(label) => return self.declarators(node, member(Sort::Field, label), out),
            Role::Field(label) => return self.fields(node, member(Sort::Field, label), out),
            Role::Parts | Role::Assignment if is_documented => {
                return self.fields(node, member(Sort::Field, Label::Field), out);
            }
            Role::Type(label) if is_documented => member(Sort::Type, label),
            Role::Extension => member(Sort::Extension, Label::Implementation),
            Role::Function(label) => member(Sort::Function, label),
            Role::Lambda => Member { name: b"default".into(), ..member(Sort::Function, Label::Method) },
            Role::Initializer | Role::List if is_documented => member(Sort::Initializer, Label::Initializer),
            Role::Package => member(Sort::Package, Label::Package),
            Role::Plain(label @ (Label::Import | Label::Annotation | Label::SuperInterface)) => {
                member(Sort::Directive, label)
            }
            Role::Unparsed => member(Sort::Unparsed, Label::Unparsed),
            _ => member(Sort::Statement, Label::Expression),
        };
        match member.sort {
            Sort::Package => self.package(node, &mut member),
            Sort::Directive | Sort::Unparsed => member.rename(self.text(node.span())),
            Sort::Statement if is_documented => self.call(node, &mut member, out),
            Sort::Statement => self.statement(node, &mut member, out),
            _ if node.role == Role::List => self.body(node, std::iter::once(node), &mut member, out),
            _ => self.header(node, &mut member, out),
        }
        if member.sort != Sort::Package {
            self.loose_comments(node.end - 1, out);
        }
        self.finish(node, member, out);
    }

    /// The declaration that a grammar takes for an expression statement.
    fn declared_in(&self, node: Node<'a>) -> Option<Node<'a>> {
        node.children().next().filter(|&child| node.role == Role::Terminated && self.is_declaration(child))
    }

    fn is_declaration(&self, node: Node) -> bool {
        let lexis = &self.language.lexis;
        match node.role {
            // `struct a;` only announces one.
            Role::Type(Label::Class | Label::Enum) if lexis.macros => node.part(Part::Body).is_some(),
            Role::Type(_) | Role::Extension | Role::Function(_) | Role::Lambda | Role::Field(_) => true,
            Role::Declaration(_) | Role::Parts | Role::Initializer => true,
            Role::List => node.part == Part::Body,
            Role::Wrapper => node.children().any(|child| self.is_declaration(child)),
            Role::Assignment if lexis.lines == Lines::Indent => {
                node.part(Part::Name).is_some_and(|it| it.span().len() == 1)
            }
            Role::Assignment => node.children().last().is_some_and(|value| value.role == Role::Lambda),
            _ => false,
        }
    }

    /// The words and annotations of `node` go to each declaration in it, and its documentation to the first.
    fn wrapper(&mut self, node: Node<'a>, mut outer: Member, out: &mut Vec<Member>) {
        let mut at = node.start;
        for child in node.children() {
            if at == node.start || self.tokens.mark(at) != b'=' {
                self.modifiers(at..child.start, &mut outer);
            }
            at = child.end;
            if child.role == Role::List && child.part == Part::Body {
                outer.rename(self.text(node.start..child.start));
                outer.details.clear();
                self.children(child, &mut outer, out);
                return out.push(outer);
            } else if self.is_declaration(child) {
                self.declaration(child, outer.details.clone(), out);
                outer.details.retain(|detail| detail.label != Label::Doc);
            } else {
                self.details(child, &mut outer);
            }
        }
    }

    fn package(&self, node: Node, member: &mut Member) {
        for child in node.children() {
            match child.role {
                Role::Annotation => member.details.push(self.detail(Label::Annotation, child.span())),
                _ if member.name.is_empty() => member.name = self.tokens.printed(child.span()),
                _ => {}
            }
        }
    }

    /// One member for each declarator of `node`, or else for each of its names.
    fn fields(&mut self, node: Node<'a>, mut shared: Member, out: &mut Vec<Member>) {
        self.header(node, &mut shared, out);
        let mut fields = Vec::new();
        for declarator in node.parts(Part::Declarator) {
            let mut field = shared.sibling(Text::new(), self.tokens.get(declarator.start).line);
            self.header(declarator, &mut field, out);
            fields.push((declarator, field));
        }
        if fields.is_empty() {
            let other = |name: Node| {
                shared.sibling(self.tokens.printed(name.span()), self.tokens.get(name.start).line)
            };
            fields.extend(node.parts(Part::Name).skip(1).map(|name| (node, other(name))));
            fields.insert(0, (node, shared));
        }
        self.loose_comments(node.end - 1, out);
        for (node, mut field) in fields {
            let callee =
                field.detail(Label::Value).and_then(|value| value.text.split(|&byte| byte == b'(').next());
            if callee.is_some_and(|callee| among(self.language.words.imports, callee)) {
                field = Member::new(Sort::Directive, Label::Import, self.text(node.span()), field.line);
            } else if field.name.is_empty() {
                // A struct that embeds another has its members.
                field = Member::new(Sort::Directive, Label::Superclass, self.text(node.span()), field.line);
            }
            self.finish(node, field, out);
        }
    }

    /// A statement outside all functions is known by its head. A string there is documentation, and the methods
    /// of its objects are members of the scope.
    fn statement(&mut self, node: Node<'a>, member: &mut Member, out: &mut Vec<Member>) {
        if self.is_docstring(node) {
            *member = Member::new(Sort::Comment, Label::Doc, self.text(node.span()), member.line);
            return;
        }
        let is_simple = matches!(node.role, Role::Terminated | Role::Wrapper);
        let methods = if is_simple { closures::methods(self.language, node) } else { Vec::new() };
        let body = if methods.is_empty() {
            self.statements().build(std::iter::once(node), node.span())
        } else {
            self.list(&mut methods.iter().copied(), out);
            let text = closures::print_without(self.tokens, self.tokens.unterminated(node.span()), &methods);
            Body::of_one(Label::Expression, text, member.line)
        };
        let (label, head) = body.children(0).next().map_or((Label::Block, &[][..]), |first| body.head(first));
        member.label = label;
        member.rename(head.to_vec());
        member.body = Some(body);
    }

    fn is_docstring(&self, node: Node) -> bool {
        self.language.lexis.lines == Lines::Indent
            && node.span().all(|at| self.tokens.get(at).kind == Kind::STRING)
    }

    /// Adds the members in `list`, which is the body of `member`.
    pub fn children(&mut self, list: Node<'a>, member: &mut Member, out: &mut Vec<Member>) {
        let brace = self.tokens.partners[list.end as usize - 1];
        self.loose_comments(brace, out);
        if list.role == Role::Positional {
            return self.positional(list, member);
        }
        let words = &self.language.words;
        let keyword = member.detail(Label::Keyword).map_or(&[][..], |keyword| &keyword.text);
        let stated = words.member_access.iter().find(|(word, _)| keyword.ends_with(word.as_bytes()));
        // A record's components and an enum's constants are as visible as their type.
        let stated = stated.filter(|_| list.braces.is_some() && member.label != Label::Enum);
        let access = stated.map_or(words.default_access, |stated| stated.1);
        let setting = Setting { access, context: list.braces.unwrap_or(self.setting.context) };
        let outer = std::mem::replace(&mut self.setting, setting);
        self.scope(
            list.children().filter(|it| it.start > brace),
            brace + 1..list.end - 1,
            &mut member.children,
        );
        self.setting = outer;
        let has_items = list.braces.is_some_and(|it| it.inside(self.language).has_items());
        let Token { kind, end, line, .. } = self.tokens.get(brace);
        let is_inline =
            kind == Kind::INDENT && list.descendants > 0 && self.tokens.get(brace + 1).line == line;
        let opens = has_items && member.sort != Sort::Field && !is_inline;
        member.opening = opens.then_some(Opening { setting, brace, end, is_argument: false });
    }

    fn positional(&mut self, list: Node<'a>, member: &mut Member) {
        let mut field = Member::new(Sort::Field, Label::Field, Text::new(), 0);
        for node in list.children() {
            field.details.extend(self.documentation(node, &mut member.children));
            if node.part != Part::Type {
                self.details(node, &mut field);
                continue;
            }
            let position = member.children.iter().filter(|it| it.sort == Sort::Field).count();
            field.details.push(self.detail(Label::Type, node.span()));
            let whole = field.sibling(position.to_string().into(), self.tokens.get(node.start).line);
            self.finish(node, whole, &mut member.children);
            field.details.clear();
        }
        self.loose_comments(list.end - 1, &mut member.children);
    }

    /// Gives `member` the statements of `blocks`, which end with `node`.
    pub fn body(
        &mut self,
        node: Node<'a>,
        blocks: impl Iterator<Item = Node<'a>>,
        member: &mut Member,
        out: &mut Vec<Member>,
    ) {
        let mut blocks = blocks.peekable();
        let Some(&first) = blocks.peek() else { return };
        self.loose_comments(first.start, out);
        let whole = first.start..node.end;
        member.body = Some(match first.children().next().filter(|&it| self.is_docstring(it)) {
            Some(doc) => {
                member.details.push(self.detail(Label::Doc, doc.span()));
                self.statements().build(first.children().skip(1), whole)
            }
            None => self.statements().build(blocks, whole),
        });
    }

    pub fn statements(&mut self) -> statements::Builder<'a, '_> {
        statements::Builder::new(self.language, self.tokens, &mut self.comments, self.reuse)
    }

    /// The text of an item, without a semicolon that it could also lack.
    pub fn text(&self, span: Span) -> Text {
        self.tokens.printed(self.tokens.unterminated(span))
    }
}

fn documentation(comment: Comment) -> Option<Detail> {
    let says_something = words(&comment.detail.text).next().is_some();
    says_something.then_some(Detail { label: Label::Doc, ..comment.detail })
}

fn loose(comment: Comment) -> Member {
    let label = if comment.subject == Subject::Enclosing { Label::Doc } else { comment.detail.label };
    Member::new(Sort::Comment, label, comment.detail.text, comment.detail.line)
}
