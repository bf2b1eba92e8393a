//! Builds a [`Body`] from a syntax tree.

use super::body::{Body, Statement};
use super::comments::Comments;
use crate::syntax::label::Label;
use crate::syntax::language::{Part, Role};
use crate::syntax::tokens::{Span, Text, Tokens};
use crate::syntax::tree::Node;

/// The body that `blocks` make up, with every comment in `whole`, which spans them.
pub fn build<'a>(
    tokens: &'a Tokens<'a>,
    comments: &mut Comments<'a>,
    blocks: impl Iterator<Item = Node<'a>>,
    whole: Span,
) -> Body {
    let count = whole.len();
    let body = Body { nodes: Vec::with_capacity(2 + count / 8), text: Text::with_capacity(count * 4) };
    let mut builder = Builder { tokens, comments, body, parent: 0 };
    builder.inner(Label::Method, whole.start, 0..0, |builder| {
        blocks.for_each(|block| builder.statement(block));
        builder.comments_before(whole.end - 1);
    });
    builder.body
}

struct Builder<'a, 'b> {
    tokens: &'a Tokens<'a>,
    comments: &'b mut Comments<'a>,
    body: Body,
    parent: u32,
}

impl Builder<'_, '_> {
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

    /// Adds `node`, whose own text is `span`.
    fn unnamed(&mut self, node: Node, span: Span) {
        let start = span.start;
        match node.role {
            Role::List => {
                node.children().filter(|it| it.part != Part::LoopName).for_each(|it| self.statement(it));
                if self.tokens.mark(node.end - 1) == b'}' {
                    self.comments_before(node.end - 1);
                }
            }
            Role::Terminated => {
                node.children().for_each(|child| match child.role {
                    Role::Opaque | Role::Plain(_) | Role::Jump(_) | Role::Step => {
                        self.unnamed(child, span.clone());
                    }
                    _ => self.statement(child),
                });
            }
            Role::Plain(label) | Role::Type(label) | Role::Function(label) => self.leaf(label, span),
            Role::Annotation => self.leaf(Label::Annotation, span),
            Role::Extension => self.leaf(Label::Implementation, span),
            Role::Opaque | Role::Positional | Role::Parts | Role::Initializer | Role::Package => {
                self.leaf(Label::Expression, span);
            }
            Role::Step => {
                let prefix = matches!(self.tokens.bytes(self.tokens.get(start)), b"++" | b"--");
                self.leaf(if prefix { Label::Prefix } else { Label::Postfix }, span);
            }
            Role::Jump(label) => {
                let operand = match span.len() {
                    1 if label == Label::Case => span,
                    2 if self.tokens.mark(start + 1) == b';' => 0..0,
                    _ => start + 1..span.end,
                };
                self.push(label, true, start, |tokens, text| tokens.print(operand, text));
            }
            Role::Field(_) => self.variables(node),
            Role::If => self.branches(node, start),
            Role::Compound(label) => self.compound(label, node, start),
            Role::Labeled => self.inner(Label::Labeled, start, start..start + 1, |builder| {
                node.children().skip(1).for_each(|child| builder.statement(child));
            }),
            Role::Try => self.attempt(node),
        }
    }

    /// One leaf for each declarator, each with the modifiers and the type.
    fn variables(&mut self, node: Node) {
        let Some(first) = node.part(Part::Declarator) else {
            return self.leaf(Label::Variable, node.span());
        };
        for declarator in node.parts(Part::Declarator) {
            let start = if declarator.start == first.start { node.start } else { declarator.start };
            self.push(Label::Variable, true, start, |tokens, text| {
                tokens.print(node.start..first.start, text);
                text.push(b' ');
                tokens.print(declarator.span(), text);
                text.push(b';');
            });
        }
    }

    fn branches(&mut self, node: Node, start: u32) {
        let condition = node.part(Part::Condition).map_or(0..0, |it| self.tokens.unwrapped(it.span()));
        self.inner(Label::If, start, condition, |builder| {
            for (part, label) in [(Part::Body, Label::Then), (Part::Else, Label::Else)] {
                if let Some(branch) = node.part(part) {
                    builder.slot(label, branch);
                }
            }
        });
    }

    fn compound(&mut self, label: Label, node: Node, start: u32) {
        // The head of a loop or switch may be a block too, so the body is the last one.
        let body = node.parts(Part::Body).last();
        let body_start = body.map_or(node.end, |body| body.start);
        let head = match (label, node.part(Part::Condition)) {
            (_, Some(condition)) => condition.span(),
            (Label::For, None) => 0..0,
            (Label::Block, None) => start..body_start,
            _ => start + 1..body_start,
        };
        let head = if label == Label::For { head } else { self.tokens.unwrapped(head) };
        self.inner(label, start, head, |builder| {
            body.into_iter().for_each(|body| builder.statement(body));
            node.parts(Part::Init).for_each(|init| builder.slot(Label::ForInit, init));
            node.parts(Part::Step).for_each(|step| builder.slot(Label::ForStep, step));
        });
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

    fn leaf(&mut self, label: Label, span: Span) {
        self.push(label, true, span.start, |tokens, text| tokens.print(span, text));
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
        });
    }
}
