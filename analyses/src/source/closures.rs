//! The blocks inside an expression: those of lambdas, anonymous classes and the like.

use crate::syntax::language::Language;
use crate::syntax::lexer::Kind;
use crate::syntax::tokens::{Span, Text, Tokens};
use crate::syntax::tree::Node;

/// The outermost blocks of `node`, which may be one itself.
pub fn within<'a>(language: &Language, node: Node<'a>) -> Vec<Node<'a>> {
    fn search<'a>(language: &Language, node: Node<'a>, found: &mut Vec<Node<'a>>) {
        match node.braces {
            Some(braces) if braces.inside(language).is_closure() => found.push(node),
            _ => node.children().for_each(|child| search(language, child, found)),
        }
    }
    let mut found = Vec::new();
    search(language, node, &mut found);
    found
}

/// Appends `span`, with an ellipsis for what is inside each of its `closures`.
pub fn print_around(tokens: &Tokens, span: Span, closures: &[Node], out: &mut Text) {
    let mut at = span.start;
    for closure in closures {
        let brace = tokens.partners[closure.end as usize - 1];
        tokens.print(at..brace + 1, out);
        out.extend(if tokens.get(brace).kind == Kind::INDENT { " …" } else { "…" }.as_bytes());
        at = closure.end - 1;
    }
    tokens.print(at..span.end, out);
}

/// What introduces a closure, such as its parameters: back to a comma or bracket, or else to `from`.
pub fn head(tokens: &Tokens, from: u32, closure: Node) -> Span {
    let brace = tokens.partners[closure.end as usize - 1];
    let mut start = brace;
    while start > from && !b"([{,}".contains(&tokens.mark(start - 1)) {
        start = if b")]".contains(&tokens.mark(start - 1)) {
            tokens.partners[start as usize - 1]
        } else {
            start - 1
        };
    }
    start.max(from)..brace
}
