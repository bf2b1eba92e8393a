//! Finds the next *piece* of a text with the lexer, and parses one.
//!
//! A piece is one member with the comments before it, the head of a type up to its `{`, or what is left
//! of a scope with its `}`. One after the other, the pieces of a file are its text.

use std::cell::RefCell;

use super::blocks::{Blocks, MIN_PIECE_BYTES, Reuse};
use super::member::{Member, Setting, Sort};
use super::{calls, members};
use crate::syntax::cut::Cutter;
use crate::syntax::gap;
use crate::syntax::language::{Access, Language};
use crate::syntax::lexer::{Kind, Lexer, Lexicon, Token, count_lines, indentation};
use crate::syntax::lexis::Lines;
use crate::syntax::parser::Parser;
use crate::syntax::tokens::Tokens;
use crate::syntax::tree::Context;
use crate::syntax::{Cause, MAX_DEPTH, SyntaxError};

/// What a piece stands in, and how that ends.
#[derive(Clone, Copy, PartialEq)]
pub struct Scope {
    pub setting: Setting,
    /// The column of the head, where indentation ends it.
    column: Option<u32>,
    /// The item that it is part of, and how many parentheses of that are open.
    item: Cutter,
    parentheses: usize,
    is_argument: bool,
    /// Whether its members count as those of the scope around it.
    pub is_wrapper: bool,
}

/// Why a piece stops where it does.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Item,
    /// At a label such as `public:`.
    Section(Access),
    Opens(Scope),
    /// At the end of its scope, whose closing tokens are this many bytes.
    Closes(usize),
}

pub struct Cut {
    pub end: usize,
    pub ending: Ending,
    /// How far the text was read to find this out.
    pub read: usize,
    pub members: Option<Vec<Member>>,
}

pub struct Reader {
    pub language: &'static Language,
    pub lexicon: Lexicon,
    /// Whether members get their measures.
    pub measures: bool,
    parser: RefCell<Parser>,
    pub(super) blocks: RefCell<Blocks>,
}

impl Reader {
    pub fn new(language: &'static Language, measures: bool) -> Self {
        Self {
            language,
            measures,
            lexicon: Lexicon::new(language),
            parser: RefCell::new(Parser::new(language)),
            blocks: RefCell::default(),
        }
    }

    pub fn file(&self) -> Scope {
        let setting = Setting { context: Context::FILE, access: self.language.words.default_access };
        Scope {
            setting,
            column: None,
            item: Cutter::default(),
            parentheses: 0,
            is_argument: false,
            is_wrapper: false,
        }
    }

    /// A section in `text` changes the access in `setting`.
    pub fn parse(&self, text: &[u8], setting: &mut Setting) -> Result<Vec<Member>, SyntaxError> {
        let (mut parser, lexis) = (self.parser.borrow_mut(), &self.language.lexis);
        // Measures and guesses at macros look at every token, and an `#else` looks past the end of its block.
        if text.len() > MIN_PIECE_BYTES
            && !(self.measures || lexis.directives || lexis.lines == Lines::Indent)
        {
            let (mut reuse, mut after) = (Reuse::new(&self.blocks), *setting);
            let tokens = Tokens::with_gaps(&self.lexicon, text, &mut |rest| reuse.leave_out(rest))?;
            let members = members::build(
                self,
                &tokens,
                parser.parse(&tokens, after.context)?,
                &mut after,
                Some(&reuse),
            );
            if reuse.finish(&tokens) {
                *setting = after;
                return Ok(members);
            }
        }
        let tokens = Tokens::new(&self.lexicon, text)?;
        Ok(members::build(self, &tokens, parser.parse(&tokens, setting.context)?, setting, None))
    }

    /// The slow path: one run of tree-sitter over a file, which must have no error at all.
    pub fn parse_whole(&self, text: &[u8]) -> Option<Vec<Member>> {
        let tokens = Tokens::new(&self.lexicon, text).ok()?;
        let tree = self.parser.borrow_mut().parse_whole(&tokens)?;
        Some(members::build(self, &tokens, &tree, &mut self.file().setting, None))
    }

    /// The piece at the start of `text`, which opens no scope in its first `closed` bytes. There is none if
    /// `scope` ends here but its item goes on, as after `struct a { … } b`. A head is not parsed if its ending is `known`.
    pub fn cut(
        &self,
        text: &[u8],
        scope: &Scope,
        closed: usize,
        known: impl Fn(&[u8]) -> Option<Ending>,
    ) -> Result<Option<Cut>, SyntaxError> {
        let mut lexer = Lexer::new(&self.lexicon, text, scope.column);
        let mut cutter = Cutter::new(scope.setting.context.inside(self.language));
        let (mut open, mut has_scope_word) = (Vec::<Token>::new(), false);
        let (mut first, mut last, mut is_call) = (None::<Token>, None::<Token>, None);
        let fail = |token: &Token, cause| {
            Err(SyntaxError { line: count_lines(&text[..token.start as usize]), cause })
        };
        let unbalanced = |token: &Token| fail(token, Cause::Unbalanced);
        let next = loop {
            // Only the parentheses of a call may hold a scope.
            if open.last().is_some_and(|it| is_call == Some(false) || it.kind != Kind::mark(b'(')) {
                lexer.skip_plain();
            }
            let Some(token) = lexer.next() else {
                let line = || count_lines(&text[..lexer.position()]);
                lexer.outcome().map_err(|error| SyntaxError { line: line(), ..error })?;
                break None;
            };
            if token.kind.is_aside() {
                continue;
            }
            let mark = token.kind.as_mark();
            if open.is_empty() {
                if mark == b'}' || cutter.ends_before(&self.lexicon, token) {
                    break Some(token);
                }
                cutter.feed(&self.lexicon, token);
                has_scope_word |= self.lexicon.traits(token.kind).scope_word;
            }
            if let (Some(first), None) = (first, is_call) {
                is_call = Some(calls::may_open_scope(self.language, [first, token].map(|it| it.bytes(text))));
            }
            match mark {
                b'(' | b'[' | b'{' if open.len() == MAX_DEPTH => {
                    return fail(&token, Cause::TooDeep);
                }
                b'{' if token.end as usize > closed => {
                    let is_argument = is_call == Some(true)
                        && open.iter().all(|it| it.kind == Kind::mark(b'('))
                        && last.is_some_and(|it| matches!(it.bytes(text), b")" | b"=>"));
                    if is_argument || open.is_empty() && std::mem::take(&mut has_scope_word) {
                        let column = first
                            .filter(|_| token.kind == Kind::INDENT)
                            .map(|it| indentation(text, it.start));
                        let inner = Scope { column, item: cutter, parentheses: open.len(), ..*scope };
                        let (end, read) = (token.end as usize, lexer.position());
                        // A block on the line of its head has no indentation to go by.
                        if (column.is_none() || text[end..read].contains(&b'\n'))
                            && let Some((ending, members)) = known(&text[..end])
                                .map(|it| (it, None))
                                .or_else(|| self.head(&text[..end], inner))
                        {
                            return Ok(Some(Cut { end, ending, read, members }));
                        }
                    }
                    open.push(token);
                    if open.len() <= gap::MAX_OPEN {
                        lexer.skip_block(|rest| Some(self.blocks.borrow().find(rest)?.gap));
                    }
                }
                b'(' | b'[' | b'{' => open.push(token),
                b')' | b']' | b'}' => match open.pop() {
                    Some(opener) if opener.kind.as_mark().abs_diff(mark) > 2 => return unbalanced(&token),
                    Some(_) if open.is_empty() => cutter.feed(&self.lexicon, token),
                    Some(_) => {}
                    None => return unbalanced(&token),
                },
                _ => {}
            }
            (first, last) = (first.or(Some(token)), Some(token));
        };
        let (read, is_file) = (lexer.position(), scope.setting.context == Context::FILE);
        let cut = |end, ending| Cut { end, ending, read, members: None };
        match (last, next) {
            _ if !open.is_empty() => unbalanced(&open[0]),
            (Some(last), _) if cutter.ends_section(&self.lexicon) => {
                let mut setting = scope.setting;
                let members = Some(self.parse(&text[..last.end as usize], &mut setting)?);
                Ok(Some(Cut { members, ..cut(last.end as usize, Ending::Section(setting.access)) }))
            }
            (Some(last), _) => Ok(Some(cut(last.end as usize, Ending::Item))),
            (None, None) if is_file => Ok(Some(cut(text.len(), Ending::Closes(0)))),
            (None, None) => Err(SyntaxError { line: 0, cause: Cause::Unbalanced }),
            (None, Some(close)) if is_file => unbalanced(&close),
            (None, Some(close)) => self.tail(lexer, close, scope),
        }
    }

    /// `text`, which ends in a brace, as the head of a scope, if it parses as one. `inner` still has the setting around it.
    fn head(&self, text: &[u8], inner: Scope) -> Option<(Ending, Option<Vec<Member>>)> {
        let closers = match inner.column {
            Some(_) => String::new(),
            None if self.language.lexis.macros => "};".into(),
            None => format!("}}{}", ")".repeat(inner.parentheses)),
        };
        let members = self.parse(&[text, closers.as_bytes()].concat(), &mut { inner.setting }).ok()?;
        let (opening, sort) = members.last().and_then(|last| Some((last.opening?, last.sort)))?;

        let inner = Scope {
            setting: opening.setting,
            is_argument: opening.is_argument,
            is_wrapper: sort == Sort::Wrapper,
            ..inner
        };
        (opening.end as usize == text.len()).then_some((Ending::Opens(inner), Some(members)))
    }

    /// Reads on from the `}` that closes `scope` to the end of the item that it is part of.
    fn tail(&self, mut lexer: Lexer, close: Token, scope: &Scope) -> Result<Option<Cut>, SyntaxError> {
        let (mut cutter, mut open, mut last) = (scope.item, scope.parentheses, close);
        let (mut has_comment, mut has_ended) = (false, close.kind == Kind::DEDENT);
        while !has_ended {
            if open == 0 && !has_comment {
                cutter.feed(&self.lexicon, last);
            }
            let Some(token) = lexer.next() else {
                lexer.outcome()?;
                break;
            };
            let mark = token.kind.as_mark();
            if token.kind.is_aside() {
                has_comment = true;
                continue;
            }
            let may_go_on = scope.is_argument || !cutter.is_whole();
            if open == 0
                && (mark == b'}' || cutter.ends_before(&self.lexicon, token) || !may_go_on && mark != b';')
            {
                break;
            }
            if has_comment || mark != b';' && (!scope.is_argument || b"{}".contains(&mark)) {
                return Ok(None);
            }
            open = (open + usize::from(b"([".contains(&mark)))
                .saturating_sub(usize::from(b")]".contains(&mark)));
            (last, has_ended) = (token, open == 0 && mark == b';');
        }
        let ending = Ending::Closes((last.end - close.start) as usize);
        Ok((open == 0).then(|| Cut { end: last.end as usize, ending, read: lexer.position(), members: None }))
    }
}
