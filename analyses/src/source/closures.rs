//! The blocks inside an expression: those of lambdas, anonymous classes and the like.

use crate::syntax::language::{Inside, Language, Part, Role};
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

/// The outermost functions with a block that are entries of objects in `node`, outside all its closures.
pub fn methods<'a>(language: &Language, node: Node<'a>) -> Vec<Node<'a>> {
    let has_block = |function: Node| {
        function.part(Part::Body).is_some_and(|body| body.braces.is_some() && body.role == Role::List)
    };
    let is_method = |entry: Node| match entry.role {
        Role::Parts => {
            entry.part(Part::Value).is_some_and(|value| value.role == Role::Lambda && has_block(value))
        }
        role => matches!(role, Role::Function(_)) && has_block(entry),
    };
    let inside = node.braces.map(|braces| braces.inside(language));
    let children = node.children().filter(|_| !inside.is_some_and(Inside::is_closure));
    children
        .flat_map(|it| {
            if inside == Some(Inside::Values) && is_method(it) { vec![it] } else { methods(language, it) }
        })
        .collect()
}

/// `span` without `methods`, and without the commas between entries.
pub fn print_without(tokens: &Tokens, span: Span, methods: &[Node]) -> Text {
    let (mut text, mut at) = (Text::new(), span.start);
    for method in methods {
        tokens.print(tokens.without(b',', at..method.start), &mut text);
        at = method.end + u32::from(tokens.mark(method.end) == b',');
        text.extend((!text.ends_with(b"{") && !text.ends_with(b" ")).then_some(b' '));
    }
    tokens.print(at..span.end, &mut text);
    text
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
