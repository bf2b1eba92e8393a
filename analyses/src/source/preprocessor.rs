//! What a preprocessor's directives are as members: imports, macros, or only text.

use super::body::Body;
use super::comments::Comment;
use super::member::{Detail, Member, Parameter, Sort};
use crate::syntax::label::Label;
use crate::syntax::language::Access;
use crate::syntax::lexer::{Token, directive_tokens};
use crate::syntax::tokens::{Text, Tokens};

/// A directive on one line, with a space only between words and after the first.
pub fn printed(tokens: &Tokens, directive: Token) -> Text {
    let text = tokens.bytes(directive);
    let (mut all, mut out) = (directive_tokens(tokens.lexicon, text), Text::with_capacity(text.len() + 1));
    join(text, all.by_ref().take(2), &mut out);
    out.push(b' ');
    join(text, all, &mut out);
    out.truncate(out.trim_ascii_end().len());
    out
}

fn joined(text: &[u8], tokens: &[Token]) -> Text {
    let bytes = tokens.iter().map(|token| token.bytes(text).len() + 1).sum();
    let mut out = Text::with_capacity(bytes);
    join(text, tokens.iter().copied(), &mut out);
    out
}

fn join(text: &[u8], tokens: impl Iterator<Item = Token>, out: &mut Text) {
    let is_letter = |byte: &u8| byte.is_ascii_alphanumeric() || b"_\"'".contains(byte) || *byte >= 0x80;
    for bytes in tokens.map(|token| token.bytes(text)) {
        if out.last().is_some_and(is_letter) && bytes.first().is_some_and(is_letter) {
            out.push(b' ');
        }
        out.extend(bytes.trim_ascii_end().iter().filter(|&&byte| byte != b'\r'));
    }
}

/// A macro with parameters is a function, and one with a value is a field.
pub fn member(tokens: &Tokens, Comment { token, detail, .. }: Comment) -> Member {
    let (text, line) = (tokens.bytes(token), detail.line);
    let is_definition = detail.text.starts_with(b"#define ");
    let all: Vec<_> = directive_tokens(tokens.lexicon, text).take_while(|_| is_definition).collect();
    let [_, _, name, rest @ ..] = &all[..] else { return plain(detail) };
    let Some(first) = rest.first() else { return plain(detail) };
    let mut member = Member::new(Sort::Field, Label::Macro, name.bytes(text).into(), line);
    member.access = Access::Public;
    let close = rest.iter().position(|token| token.kind.as_mark() == b')');
    match close.filter(|_| first.start == name.end && first.kind.as_mark() == b'(') {
        None => member.details.push(Detail { label: Label::Value, text: joined(text, rest), line }),
        Some(close) => {
            let names =
                rest[1..close].split(|token| token.kind.as_mark() == b',').filter(|name| !name.is_empty());
            member.parameters = names
                .map(|name| Parameter { name: joined(text, name), line, ..Parameter::default() })
                .collect();
            member.body = Some(Body::of_one(Label::Expression, joined(text, &rest[close + 1..]), line));
            member.sort = Sort::Function;
            member.key.extend(b"()");
        }
    }
    member
}

fn plain(Detail { text, line, .. }: Detail) -> Member {
    let imports = text.starts_with(b"#include") || text.starts_with(b"#import");
    Member::new(Sort::Directive, if imports { Label::Import } else { Label::Directive }, text, line)
}
