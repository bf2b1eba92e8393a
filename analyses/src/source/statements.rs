//! Builds a [`Body`] from a syntax tree.

use super::blocks::Reuse;
use super::body::{Body, Statement};
use super::closures;
use super::comments::Comments;
use crate::syntax::label::Label;
use crate::syntax::language::{Language, Part, Role};
use crate::syntax::lexis::Lines;
use crate::syntax::tokens::{Span, Text, Tokens};
use crate::syntax::tree::Node;

pub struct Builder<'a, 'b> {
    language: &'a Language,
    tokens: &'a Tokens<'a>,
    comments: &'b mut Comments<'a>,
    reuse: Option<&'a Reuse<'a>>,
    body: Body,
    parent: u32,
}

impl<'a, 'b> Builder<'a, 'b> {
    pub fn new(
        language: &'a Language,
        tokens: &'a Tokens<'a>,
        comments: &'b mut Comments<'a>,
        reuse: Option<&'a Reuse<'a>>,
    ) -> Self {
        Self { language, tokens, comments, reuse, body: Body::default(), parent: 0 }
    }

    /// The body that `blocks` make up, with every comment in `whole`, which spans them.
    pub fn build(mut self, blocks: impl Iterator<Item = Node<'a>>, whole: Span) -> Body {
        self.body.nodes.reserve(2 + whole.len() / 8);
        self.body.text.reserve(6 * whole.len());
        self.inner(Label::Method, whole.start, 0..0, |builder| {
            blocks.for_each(|block| builder.statement(block));
            builder.comments_before(whole.end - 1);
        });
        self.body.sealed()
    }

    /// A body with a node for each of the `closures` of an expression that starts at `start`.
    pub fn nested(mut self, start: u32, closures: &[Node]) -> Body {
        self.inner(Label::Method, start, 0..0, |builder| {
            for &closure in closures {
                let head = closures::head(builder.tokens, start, closure);
                builder
                    .inner(Label::Closure, head.start, head, |builder| builder.list(closure, closure.start));
            }
        });
        self.body.sealed()
    }

    fn statement(&mut self, node: Node) {
        if node.role != Role::List {
            self.comments_before(node.start);
        }
        if let Some(name) = node.part(Part::LoopName).filter(|name| name.start == node.start) {
            // The name is followed by a colon.
            return self.inner(Label::Labeled, node.start, name.span(), |builder| {
                builder.unnamed(node, name.end + 1..node.end);
            });
        }
        self.unnamed(node, node.span());
    }

    /// Adds the children of `node` that start at `from` or later.
    fn list(&mut self, node: Node, from: u32) {
        let (tokens, brace) = (self.tokens, node.start);
        // Comments in the block that have been handed out already would be missing from it.
        let is_whole = || {
            node.role == Role::List
                && from == brace
                && self.comments.reached <= brace
                && tokens.mark(brace) == b'{'
                && tokens.after(brace) == node.end
        };
        let Some((reuse, context)) = self.reuse.zip(node.braces).filter(|_| is_whole()) else {
            return self.children(node, from);
        };
        self.comments_before(brace);
        let (first, line) = (self.body.nodes.len(), tokens.get(brace).line as i32);
        self.children(node, from);
        match reuse.take(tokens, brace, context) {
            Some(known) => self.body.append(known, 0, self.parent, line),
            None => reuse.remember(tokens, brace, context, || {
                let mut statements = Body::default();
                statements.append(&self.body, first, u32::MAX, -line);
                statements
            }),
        }
    }

    fn children(&mut self, node: Node, from: u32) {
        node.children()
            .filter(|it| it.start >= from && it.part != Part::LoopName)
            .for_each(|it| self.statement(it));
        if node.braces.is_some() {
            self.comments_before(node.end - 1);
        }
    }

    /// Adds `node`, whose own text is `span`.
    fn unnamed(&mut self, node: Node, span: Span) {
        let start = span.start;
        match node.role {
            Role::List => self.list(node, start),
            Role::Terminated => match node.children().next().filter(|it| it.end + 1 >= node.end) {
                Some(only) if matches!(only.role, Role::List | Role::If | Role::Compound(_)) => {
                    self.statement(only)
                }
                Some(only) => self.unnamed(only, span),
                None if node.descendants > 0 => self.leaf(Label::Expression, node, span),
                None => {}
            },
            Role::Wrapper => match node.children().last() {
                Some(inner) if inner.part(Part::Declarator).is_some() => self.variables(inner, span),
                Some(inner) if matches!(inner.role, Role::Type(_) | Role::Function(_)) => {
                    self.unnamed(inner, span)
                }
                _ if node.children().any(|it| matches!(it.role, Role::Field(_))) => {
                    self.leaf(Label::Variable, node, span)
                }
                _ => self.leaf(Label::Expression, node, span),
            },
            Role::Plain(label) | Role::Type(label) | Role::Function(label) => self.leaf(label, node, span),
            Role::Declaration(Label::Method) => self.leaf(Label::Method, node, span),
            Role::Assignment => self.leaf(Label::Assignment, node, span),
            Role::Annotation => self.leaf(Label::Annotation, node, span),
            Role::Extension => self.leaf(Label::Implementation, node, span),
            Role::Unparsed => self.leaf(Label::Unparsed, node, span),
            Role::Macro
                if node.descendants > 0
                    && self.tokens.after(self.tokens.next_block(span.clone())) == span.end =>
            {
                self.compound(Label::Block, node, start);
            }
            Role::Macro => self.leaf(Label::Call, node, span),
            Role::Opaque
            | Role::Positional
            | Role::Parts
            | Role::Receiver
            | Role::Lambda
            | Role::Initializer
            | Role::Package
            | Role::Section => self.leaf(Label::Expression, node, span),
            Role::Step => {
                let prefix = matches!(self.tokens.word(start), b"++" | b"--");
                self.leaf(if prefix { Label::Prefix } else { Label::Postfix }, node, span);
            }
            Role::Jump(label) => {
                let operand = match self.tokens.without(b';', span.clone()).len() {
                    1 if label == Label::Case => span,
                    1 => start..start,
                    _ => start + 1..span.end,
                };
                self.expression(label, node, start, [0..0, operand]);
            }
            Role::Field(_) | Role::Declaration(_) => self.variables(node, span),
            Role::If => self.branches(node, start, &mut node.parts(Part::Else)),
            Role::Compound(label) => self.compound(label, node, start),
            Role::Case => self.case(node),
            Role::Labeled => {
                self.inner(Label::Labeled, start, start..start + 1, |builder| builder.list(node, start + 1))
            }
            Role::Try => self.attempt(node),
        }
    }

    /// One leaf for each declarator, each with the modifiers and the type.
    fn variables(&mut self, node: Node, span: Span) {
        let mut declarators = node.parts(Part::Declarator);
        let (Some(first), Some(_)) = (declarators.next(), declarators.next()) else {
            return self.leaf(Label::Variable, node, span);
        };
        for declarator in node.parts(Part::Declarator) {
            let start = if declarator.start == first.start { span.start } else { declarator.start };
            self.expression(Label::Variable, declarator, start, [span.start..first.start, declarator.span()]);
            if self.language.lexis.lines == Lines::Nothing {
                self.body.extend_last(b";");
            }
        }
    }

    /// `others` are the branches after this one: an `else`, or each `elif` and then an `else`.
    fn branches(&mut self, node: Node, start: u32, others: &mut dyn Iterator<Item = Node>) {
        let condition = node.part(Part::Condition).map_or(0..0, |it| it.span());
        let head = node
            .part(Part::Init)
            .map_or(self.tokens.unwrapped(condition.clone()), |init| init.start..condition.end);
        self.inner(Label::If, start, head, |builder| {
            node.parts(Part::Body).for_each(|then| builder.slot(Label::Then, then));
            match others.next() {
                Some(next) if next.role == Role::If && builder.language.lexis.lines == Lines::Indent => {
                    builder.inner(Label::Else, next.start, 0..0, |builder| {
                        builder.branches(next, next.start, others)
                    });
                }
                Some(next) => builder.slot(Label::Else, next),
                None => {}
            }
        });
    }

    fn compound(&mut self, label: Label, node: Node, start: u32) {
        let clause = node.part(Part::Inner).unwrap_or(node);
        let label = if let Role::Compound(own) = clause.role { own } else { label };
        // The head of a loop or switch may be a block too, so the body is the last one.
        let last = || node.children().last().filter(|it| it.end == node.end && it.role != Role::Opaque);
        let body = node.parts(Part::Body).last().or_else(last).filter(|_| node.braces.is_none());
        let own_brace = node.braces.map(|_| self.tokens.partners[node.end as usize - 1]);
        let head_end = body.map(|body| body.start).or(own_brace).unwrap_or(node.end);
        let head = match (label, clause.part(Part::Condition)) {
            (_, Some(condition)) => self.tokens.without(b';', condition.span()),
            (Label::For, None) => 0..0,
            (Label::Block, None) => start..head_end,
            _ => self.tokens.without(b':', start + 1..head_end),
        };
        let head = if label == Label::For { head } else { self.tokens.unwrapped(head) };
        self.inner(label, start, head, |builder| {
            body.into_iter().for_each(|body| builder.statement(body));
            own_brace.into_iter().for_each(|brace| builder.list(node, brace));
            for (part, label) in
                [(Part::Init, Label::ForInit), (Part::Step, Label::ForStep), (Part::Else, Label::Else)]
            {
                clause.parts(part).for_each(|child| builder.slot(label, child));
            }
        });
    }

    /// A leaf for the label, and beside it the statements.
    fn case(&mut self, node: Node) {
        let mut children = node.children().peekable();
        let mut colon = node.start;
        while colon + 1 < node.end && self.tokens.mark(colon) != b':' {
            colon = children.next_if(|child| child.start == colon).map_or(colon + 1, |child| child.end);
        }
        let pattern = node.start + u32::from(colon > node.start + 1)..colon;
        self.push(Label::Case, true, node.start, |tokens, text| tokens.print(pattern, text));
        self.list(node, colon);
    }

    fn attempt(&mut self, node: Node) {
        self.inner(Label::Try, node.start, 0..0, |builder| {
            node.parts(Part::Init).for_each(|resources| builder.statement(resources));
            node.parts(Part::Body).for_each(|body| builder.slot(Label::Body, body));
            let mut catches = node.parts(Part::None).peekable();
            if let Some(first) = catches.peek() {
                builder.inner(Label::Catches, first.start, 0..0, |builder| {
                    catches.for_each(|catch| builder.statement(catch));
                });
            }
            node.parts(Part::Else).for_each(|block| builder.slot(Label::Else, block));
            node.parts(Part::Finally).for_each(|block| builder.slot(Label::Finally, block));
        });
    }

    fn slot(&mut self, label: Label, content: Node) {
        self.inner(label, content.start, 0..0, |builder| builder.statement(content));
    }

    fn comments_before(&mut self, token: u32) {
        while let Some(comment) = self.comments.next_before(token) {
            self.push(comment.detail.label, true, token, |_, text| text.extend(&comment.detail.text));
            self.body.nodes.last_mut().expect("just pushed").line = comment.detail.line;
        }
    }

    fn leaf(&mut self, label: Label, node: Node, span: Span) {
        self.expression(label, node, span.start, [0..0, span]);
    }

    /// Adds a leaf whose text is two spans. The closures of `node`, which are in the second, get a body.
    fn expression(&mut self, label: Label, node: Node, start: u32, [prefix, span]: [Span; 2]) {
        let closures = closures::within(self.language, node);
        self.push(label, true, start, |tokens, text| {
            tokens.print(prefix.clone(), text);
            text.extend((!prefix.is_empty()).then_some(b' '));
            closures::print_around(tokens, tokens.unterminated(span.clone()), &closures, text);
        });
        if !closures.is_empty() {
            let nested = Builder::new(self.language, self.tokens, self.comments, self.reuse)
                .nested(span.start, &closures);
            self.body.nodes.last_mut().expect("just pushed").nested = Some(Box::new(nested));
        }
    }

    fn inner(&mut self, label: Label, start: u32, value: Span, children: impl FnOnce(&mut Self)) {
        let index = self.body.nodes.len();
        self.push(label, false, start, |tokens, text| tokens.print(value, text));
        let outer = std::mem::replace(&mut self.parent, index as u32);
        children(self);
        self.parent = outer;
        self.body.nodes[index].end = self.body.nodes.len() as u32;
    }

    fn push(&mut self, label: Label, is_leaf: bool, token: u32, value: impl FnOnce(&Tokens, &mut Text)) {
        let start = self.body.text.len() as u32;
        value(self.tokens, &mut self.body.text);
        self.body.nodes.push(Statement {
            label,
            is_leaf,
            parent: self.parent,
            end: self.body.nodes.len() as u32 + 1,
            line: self.tokens.get(token).line,
            value: start..self.body.text.len() as u32,
            nested: None,
        });
    }
}
