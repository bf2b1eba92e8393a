//! The tokens of one text, and their one spelling that no layout can change.

use std::ops::Range;

use super::gap::{self, Gap, Gaps};
use super::lexer::{Kind, Lexer, Lexicon, Token};
use super::lexis::Lines;
use super::{Cause, MAX_DEPTH, SyntaxError};
use crate::bytes::append;

/// Source text is kept as bytes, so that two versions which are not UTF-8 still differ.
pub type Text = Vec<u8>;

/// Few tokens are longer.
const TOKEN_BYTES: usize = 16;

/// Indices of [`Tokens::code`].
pub type Span = Range<u32>;

/// A text whose brackets all have partners.
pub struct Tokens<'a> {
    pub lexicon: &'a Lexicon,
    pub text: &'a [u8],
    /// Every token but the comments and directives.
    pub code: Vec<Token>,
    pub comments: Vec<Token>,
    /// For each bracket its partner's index, and 0 for other tokens. A `<` and `>` are partners if
    /// only what may stand in a type is between them.
    pub partners: Vec<u32>,
    pub gaps: Gaps,
}

impl<'a> Tokens<'a> {
    pub fn new(lexicon: &'a Lexicon, text: &'a [u8]) -> Result<Self, SyntaxError> {
        Self::with_gaps(lexicon, text, &mut |_| None)
    }

    /// `known` is given the text after a `{`, and says whether the inside of that block is to be left out.
    pub fn with_gaps(
        lexicon: &'a Lexicon,
        text: &'a [u8],
        known: &mut dyn FnMut(&[u8]) -> Option<Gap>,
    ) -> Result<Self, SyntaxError> {
        let guess = text.len() / 8;
        let (code, partners) = (Vec::with_capacity(guess), Vec::with_capacity(guess));
        let mut tokens = Self { lexicon, text, code, comments: Vec::new(), partners, gaps: Gaps::default() };
        let (mut open, mut angles) = (Vec::new(), Vec::new());
        let mut lexer = Lexer::new(lexicon, text, None);
        while let Some(token) = lexer.next() {
            if token.kind.is_aside() {
                tokens.comments.push(token);
                continue;
            }
            let fail = |cause| SyntaxError { line: token.line, cause };
            let index = tokens.code.len();
            let mut partner = None;
            match token.kind.as_mark() {
                b'(' | b'[' | b'{' if open.len() == MAX_DEPTH => return Err(fail(Cause::TooDeep)),
                b'(' => open.push((index, b')')),
                b'[' => open.push((index, b']')),
                b'{' => {
                    open.push((index, b'}'));
                    angles.clear();
                    let gap = (open.len() <= gap::MAX_OPEN).then(|| lexer.skip_block(&mut *known));
                    tokens.gaps.all.extend(gap.flatten().map(|gap| (index as u32, gap)));
                }
                mark @ (b')' | b']' | b'}') => {
                    let opened = open.pop().filter(|&(_, close)| close == mark);
                    let (start, _) = opened.ok_or(fail(Cause::Unbalanced))?;
                    angles.truncate(angles.partition_point(|&angle| angle < start));
                    partner = Some(start);
                }
                b'<' => angles.push(index),
                b'>' => partner = angles.pop_if(|angle| open.last().is_none_or(|it| it.0 < *angle)),
                b';' => angles.clear(),
                0 if matches!(tokens.bytes(token), b"&&" | b"||" | b"=>") => {
                    angles.truncate(
                        angles.partition_point(|&angle| open.last().is_some_and(|it| angle < it.0)),
                    );
                }
                _ => {}
            }
            tokens.code.push(token);
            tokens.partners.push(partner.unwrap_or(0) as u32);
            if let Some(start) = partner {
                tokens.partners[start] = index as u32;
            }
        }
        lexer.outcome()?;
        match open.pop() {
            Some((index, _)) => Err(tokens.error(index as u32, Cause::Unbalanced)),
            None => Ok(tokens),
        }
    }

    pub fn all(&self) -> Span {
        0..self.code.len() as u32
    }

    pub fn get(&self, index: u32) -> Token {
        self.code[index as usize]
    }

    pub fn mark(&self, index: u32) -> u8 {
        self.get(index).kind.as_mark()
    }

    pub fn bytes(&self, token: Token) -> &'a [u8] {
        token.bytes(self.text)
    }

    pub fn word(&self, index: u32) -> &'a [u8] {
        self.bytes(self.get(index))
    }

    /// The index after a token, or after the partner of an opening bracket.
    pub fn after(&self, index: u32) -> u32 {
        1 + if b"([{".contains(&self.mark(index)) { self.partners[index as usize] } else { index }
    }

    /// The tokens of `span` that no bracket in it holds, without the closing brackets.
    pub fn outside_brackets(&self, span: Span) -> impl Iterator<Item = u32> {
        let within = move |index: u32| (index < span.end).then_some(index);
        std::iter::successors(within(span.start), move |&index| within(self.after(index)))
    }

    /// Whether statements may follow this token. Where indentation makes blocks, braces hold only values.
    pub fn opens_block(&self, index: u32) -> bool {
        self.get(index).kind
            == if self.lexicon.lexis.lines == Lines::Indent { Kind::INDENT } else { Kind::mark(b'{') }
    }

    /// The first token of `span` that opens a block or is stray, or its end.
    pub fn next_block(&self, span: Span) -> u32 {
        span.clone()
            .find(|&index| self.opens_block(index) || self.get(index).kind == Kind::STRAY)
            .unwrap_or(span.end)
    }

    /// `span` without the mark at its end, if it has this one there.
    pub fn without(&self, mark: u8, span: Span) -> Span {
        span.start..span.end - u32::from(!span.is_empty() && self.mark(span.end - 1) == mark)
    }

    pub fn error(&self, index: u32, cause: Cause) -> SyntaxError {
        let token = self.code.get(index as usize).or(self.code.last());
        SyntaxError { line: token.map_or(0, |token| token.line), cause }
    }

    /// `span` without a semicolon at its end that the end of a line could stand for.
    pub fn unterminated(&self, span: Span) -> Span {
        if self.lexicon.lexis.lines == Lines::Nothing { span } else { self.without(b';', span) }
    }

    /// `span` without a pair of parentheses around all of it.
    pub fn unwrapped(&self, span: Span) -> Span {
        let wrapped = !span.is_empty()
            && self.mark(span.start) == b'('
            && self.partners[span.start as usize] == span.end - 1;
        if wrapped { span.start + 1..span.end - 1 } else { span }
    }

    pub fn printed(&self, span: Span) -> Text {
        let mut text = Text::new();
        self.print(span, &mut text);
        text
    }

    /// Appends `span` on one line, spaced by rule and without comments.
    pub fn print(&self, span: Span, out: &mut Text) {
        let mut before = Spacing::Opens;
        self.gaps.need(&span);
        let tokens = self.code.get(span.start as usize..span.end as usize).unwrap_or_default();
        out.reserve(
            tokens.iter().fold(TOKEN_BYTES, |sum, token| sum + (token.end - token.start) as usize + 1),
        );
        for index in span {
            let token = self.get(index);
            if token.kind.is_indentation() {
                continue;
            }
            let spacing = self.spacing(index, token, before);
            if before.space_after() && spacing.space_before(before) {
                out.push(b' ');
            }
            let bytes = self.bytes(token);
            if token.kind == Kind::STRAY && bytes[0].is_ascii_control() {
                out.extend("\u{fffd}".as_bytes());
            } else if token.kind != Kind::NAME && token.kind.is_operand() && bytes.contains(&b'\r') {
                out.extend(bytes.iter().filter(|&&byte| byte != b'\r'));
            } else {
                append::<TOKEN_BYTES>(out, self.text, token.start as usize..token.end as usize);
            }
            before = spacing;
        }
    }

    fn spacing(&self, index: u32, token: Token, before: Spacing) -> Spacing {
        use Spacing::*;
        let after_operand = matches!(before, Operand | Closes);
        let paired = || self.partners[index as usize] != 0;
        match token.kind.as_mark() {
            0 if token.kind == Kind::MARKUP => match self.bytes(token) {
                b"<" | b"</" => Opens,
                b">" | b"/>" => Closes,
                b"=" | b"." | b"-" => Joins,
                _ => Operand,
            },
            0 if token.kind.is_operand() => Operand,
            0 => match self.bytes(token) {
                b"::" | b".." | b"..=" | b"?." => Joins,
                b"->" if self.lexicon.lexis.macros => Joins,
                b"++" | b"--" | b"..." if after_operand => Closes,
                b"++" | b"--" | b"..." => Prefix,
                b"return" | b"if" | b"else" | b"for" | b"while" | b"in" | b"match" | b"let" | b"mut"
                | b"case" | b"throw" | b"switch" | b"catch" | b"as" | b"and" | b"or" | b"not" => Infix,
                _ if self.lexicon.traits(token.kind).keyword => Operand,
                _ => Infix,
            },
            b'(' | b'[' => Opens,
            b')' | b']' => Closes,
            b'<' if paired() => Opens,
            b'>' if paired() => Closes,
            b'>' if token.kind == Kind::JOINED_GREATER => Prefix,
            b'.' => Joins,
            b',' | b';' => Separates,
            b':' | b'?' if self.lexicon.lexis.tight_colons => Separates,
            b'!' if after_operand => Joins,
            b'!' | b'@' | b'#' | b'~' => Prefix,
            b'-' | b'+' | b'*' | b'&' if !after_operand => Prefix,
            _ => Infix,
        }
    }
}

/// How a token sits between its neighbours.
#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    Operand,
    Infix,
    Prefix,
    Opens,
    Closes,
    Joins,
    Separates,
}

impl Spacing {
    fn space_after(self) -> bool {
        !matches!(self, Self::Prefix | Self::Opens | Self::Joins)
    }

    fn space_before(self, before: Self) -> bool {
        match self {
            Self::Closes | Self::Joins | Self::Separates => false,
            Self::Opens => matches!(before, Self::Infix | Self::Separates),
            Self::Operand | Self::Infix | Self::Prefix => true,
        }
    }
}
