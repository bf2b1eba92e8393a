//! Members that are declared by a call or a macro: tests, and modules that are wrapped in a function.

use super::closures;
use super::member::{Member, Sort};
use super::members::Builder;
use crate::syntax::label::Label;
use crate::syntax::language::{Language, Role, among};
use crate::syntax::lexer::Kind;
use crate::syntax::tree::Node;

/// Whether a statement that starts with these two tokens may have members in a function that it passes.
pub fn may_open_scope(language: &Language, [first, second]: [&[u8]; 2]) -> bool {
    let wraps = |start: &str| start.as_bytes().strip_prefix(first) == Some(second);
    among(language.tests.suite_calls, first) && matches!(second, b"(" | b".")
        || language.words.modules.split_ascii_whitespace().any(wraps)
}

impl<'a> Builder<'a> {
    pub fn is_declaring_call(&self, node: Node) -> bool {
        if node.span().len() < 3 {
            return false;
        }
        let (words, tests) =
            ([node.start, node.start + 1].map(|at| self.tokens.word(at)), &self.language.tests);
        match node.role {
            Role::Macro => node.children().last().is_some_and(|block| block.end == node.end),
            Role::Terminated if may_open_scope(self.language, words) => {
                !closures::within(self.language, node).is_empty()
            }
            Role::Terminated => {
                (among(tests.case_calls, words[0]) || among(tests.hook_calls, words[0]))
                    && matches!(words[1], b"(" | b".")
            }
            _ => false,
        }
    }

    /// Turns `member`, which is a statement so far, into what `node` declares.
    pub fn call(&mut self, node: Node<'a>, member: &mut Member, out: &mut Vec<Member>) {
        let (words, tests) =
            ([node.start, node.start + 1].map(|at| self.tokens.word(at)), &self.language.tests);
        let block = closures::within(self.language, node).pop();
        let head = node.start..block.map_or(node.end, |block| block.start);
        let is_scope = node.role == Role::Terminated && may_open_scope(self.language, words);
        (member.sort, member.label) = match () {
            () if is_scope && among(tests.suite_calls, words[0]) => (Sort::Type, Label::Suite),
            () if is_scope => (Sort::Wrapper, Label::Module),
            () if among(tests.case_calls, words[0]) => (Sort::Function, Label::TestCase),
            () => (Sort::Function, Label::Method),
        };
        if node.role == Role::Macro || member.sort == Sort::Wrapper {
            member.name = self.tokens.printed(head);
        } else {
            // `it.skip("runs", …)` is still `it("runs")`.
            let list =
                self.tokens.outside_brackets(head.clone()).filter(|&at| self.tokens.mark(at) == b'(').last();
            let first = list.map_or(head.end, |list| list + 1);
            let comma = self
                .tokens
                .outside_brackets(first..head.end)
                .find(|&at| b",)".contains(&self.tokens.mark(at)));
            let is_title = first < head.end && self.tokens.get(first).kind != Kind::mark(b'(');
            let title = first..comma.filter(|_| is_title).unwrap_or(first);
            member.name = [words[0], b"(", &self.tokens.printed(title.clone()), b")"].concat();
            let mut rest = self.detail(Label::Expression, head.start..title.start);
            self.tokens.print(title.end..block.map_or(title.end, |block| block.start), &mut rest.text);
            member.details.push(rest);
        }
        match block {
            Some(block) if is_scope => {
                self.children(block, member, out);
                member.opening.iter_mut().for_each(|opening| opening.is_argument = true);
            }
            _ => self.body(block.unwrap_or(node), std::iter::once(block.unwrap_or(node)), member, out),
        }
    }
}
