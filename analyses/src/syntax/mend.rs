//! Gives every bracket of a broken text a partner, where its layout suggests one.
//!
//! Each repair leaves a stray character, so the item that holds it does not parse, and the others do.

use super::SyntaxError;
use super::lexer::{Kind, Lexicon, Scanner, Token, indentation};
use super::tokens::Text;

const STRAY: u8 = 1;

/// A bracket that is open, and the indentation of the statement that it is in.
struct Open {
    token: Token,
    column: u32,
}

/// The text with the same lines. Brackets are closed where their lines' indentation ends.
pub fn mend(lexicon: &Lexicon, text: &[u8]) -> Result<Text, SyntaxError> {
    let mut scanner = Scanner::new(lexicon, text);
    let tokens: Vec<Token> = scanner.by_ref().filter(|token| !token.kind.is_aside()).collect();
    scanner.outcome()?;
    let count = |mark| tokens.iter().filter(|token| token.kind.as_mark() == mark).count() as isize;
    // For each kind of bracket, how many more are opened than closed.
    let mut surplus = [b"()", b"[]", b"{}"].map(|pair| count(pair[0]) - count(pair[1]));
    let (mut mended, mut copied) = (Text::with_capacity(text.len() + 64), 0);
    let mut edit = |at: u32, removed: usize, added: &[u8]| {
        mended.extend([&text[copied..at as usize], added].concat());
        copied = at as usize + removed;
    };
    let (mut open, mut column, mut last_end) = (Vec::<Open>::new(), 0, 0);
    for token in tokens.iter().copied().map(Some).chain([None]) {
        let starts_line = token.is_none_or(|token| token.starts_line);
        let closes = token.and_then(|token| kind_of(token, b")]}"));
        if let Some(token) = token.filter(|token| token.starts_line) {
            column = indentation(text, token.start);
        }
        while let Some(top) = open.last() {
            let kind = kind_of(top.token, b"([{").expect("only brackets are open");
            let is_outside = starts_line && (column < top.column || column == top.column && closes.is_none());
            let is_crossed = closes.is_some_and(|closes| closes != kind && surplus[closes] >= 0);
            if token.is_some() && !(is_crossed || is_outside && surplus[kind] > 0) {
                break;
            }
            edit(last_end, 0, &[STRAY, b")]}"[kind]]);
            surplus[kind] -= 1;
            open.pop();
        }
        let Some(token) = token else { break };
        // A literal that never ends would swallow a bracket after it.
        last_end = if token.kind == Kind::STRAY { token.start } else { token.end };
        if let Some(closes) = closes {
            let is_early = |top: &Open| starts_line && column > top.column && surplus[closes] < 0;
            match open.pop_if(|top| kind_of(top.token, b"([{") == Some(closes) && !is_early(top)) {
                Some(top) => column = column.min(top.column),
                None => {
                    edit(token.start, 1, &[STRAY]);
                    surplus[closes] += 1;
                }
            }
        } else if kind_of(token, b"([{").is_some() {
            open.push(Open { token, column });
        }
    }
    edit(text.len() as u32, 0, b"");
    Ok(mended)
}

fn kind_of(token: Token, brackets: &[u8; 3]) -> Option<usize> {
    brackets.iter().position(|&bracket| token.kind == Kind::mark(bracket))
}
