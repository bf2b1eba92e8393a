//! The fast path: a version of a file as a list of *pieces*, most of which were seen before.
//!
//! A piece is one member with the comments before it, or the head of a type up to its `{`. Equal
//! bytes in the same context are the same piece, so comparing two versions starts by dropping the
//! pieces they share, and a piece is parsed only when someone asks for its members, and then once.
//! Each piece remembers what followed it, so an unchanged one costs a `memcmp`, not a lexer pass.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::member::{Member, Sort};
use super::members;
use crate::syntax::cut::ends_item;
use crate::syntax::language::Language;
use crate::syntax::lexer::{Kind, Lexer, Lexicon, count_lines};
use crate::syntax::parser::Parser;
use crate::syntax::tokens::Tokens;
use crate::syntax::tree::Context;
use crate::syntax::{Cause, MAX_DEPTH, SyntaxError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PieceId(u32);

/// A piece at its place in one version.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub piece: PieceId,
    /// Counted from 0.
    pub line: u32,
    /// For the head of a type, how many of the following places are inside it.
    pub inside: Option<u32>,
}

/// The places of a version, in order.
pub type Outline = Vec<Place>;

/// Why a piece stops where it does.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// At this `;` or `}`, provided that what follows starts a new item.
    Item(Kind),
    /// At the `{` that opens a scope.
    Opens(Context),
    /// At the end of its scope.
    Rest,
}

struct Piece {
    text: Rc<[u8]>,
    context: Context,
    ending: Ending,
    lines: u32,
    /// The piece that followed it last time.
    next: Option<PieceId>,
    members: OnceCell<Result<Vec<Member>, SyntaxError>>,
}

/// The pieces of some versions, usually of one file.
pub struct Pieces {
    pub language: &'static Language,
    lexicon: Lexicon,
    parser: RefCell<Parser>,
    pieces: Vec<Piece>,
    ids: HashMap<Rc<[u8]>, Vec<PieceId>>,
    first: Option<PieceId>,
    bytes: usize,
}

/// How far the outline of one text has come.
struct Reading<'a> {
    text: &'a [u8],
    at: usize,
    line: u32,
    outline: Outline,
    /// The likeliest next pieces. After a new piece there are two, as it may have replaced one.
    guesses: [Option<PieceId>; 2],
}

impl Pieces {
    pub fn new(language: &'static Language) -> Self {
        Self {
            language,
            lexicon: Lexicon::new(&language.lexis),
            parser: RefCell::new(Parser::new(language)),
            pieces: Vec::new(),
            ids: HashMap::default(),
            first: None,
            bytes: 0,
        }
    }

    /// The size of all pieces' texts.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Forgets all pieces; earlier outlines mean nothing afterwards.
    pub fn clear(&mut self) {
        self.pieces.clear();
        self.ids = HashMap::default();
        (self.first, self.bytes) = (None, 0);
    }

    /// The members of a piece, with lines counted from its start. If it is the head of a type, that
    /// type is the last member.
    pub fn members(&self, id: PieceId) -> Result<&[Member], SyntaxError> {
        let piece = &self.pieces[id.0 as usize];
        let members = piece.members.get_or_init(|| self.parse(&piece.text, piece.context));
        members.as_deref().map_err(|error| *error)
    }

    /// The package that a version declares.
    pub fn package(&self, outline: &[Place]) -> &[u8] {
        let first = outline.first().and_then(|place| self.members(place.piece).ok());
        let package = first.unwrap_or_default().iter().find(|member| member.sort == Sort::Package);
        package.map_or(&[], |package| &package.name)
    }

    fn parse(&self, text: &[u8], context: Context) -> Result<Vec<Member>, SyntaxError> {
        let tokens = Tokens::new(&self.lexicon, text)?;
        let tree = self.parser.borrow_mut().parse(&tokens, context)?;
        Ok(members::build(self.language, &tokens, &tree))
    }

    /// The slow path: `text` as a single piece, which tree-sitter parses as it stands.
    pub fn outline_whole(&mut self, text: &[u8]) -> Result<Outline, SyntaxError> {
        let tokens = Tokens::new(&self.lexicon, text)?;
        let tree = self.parser.get_mut().parse_whole(&tokens)?;
        let members = members::build(self.language, &tokens, &tree);
        let piece = self.add(text, Context::FILE, Ending::Rest, Some(members));
        Ok(vec![Place { piece, line: 0, inside: None }])
    }

    pub fn outline(&mut self, text: &[u8]) -> Result<Outline, SyntaxError> {
        let mut reading = Reading { text, at: 0, line: 0, outline: Vec::new(), guesses: [self.first, None] };
        // The open scopes: the index of each one's head, and the context around it.
        let mut scopes: Vec<(usize, Context)> = Vec::new();
        let mut context = Context::FILE;
        loop {
            let fail = |line, cause| Err(SyntaxError { line, cause });
            match (text.get(reading.at), scopes.last()) {
                (None, None) => return Ok(reading.outline),
                (None, Some(&(head, _))) => {
                    let head = reading.outline[head];
                    return fail(head.line + self.pieces[head.piece.0 as usize].lines, Cause::Unbalanced);
                }
                (Some(b'}'), None) => return fail(reading.line, Cause::Unbalanced),
                (Some(b'}'), Some(&(head, outer))) => {
                    reading.outline[head].inside = Some((reading.outline.len() - head - 1) as u32);
                    scopes.pop();
                    context = outer;
                    reading.at += 1;
                }
                _ if scopes.len() > MAX_DEPTH => return fail(reading.line, Cause::TooDeep),
                _ => {
                    if let Ending::Opens(inner) = self.read_piece(&mut reading, context)? {
                        scopes.push((reading.outline.len() - 1, context));
                        context = inner;
                    }
                }
            }
        }
    }

    fn read_piece(&mut self, reading: &mut Reading, context: Context) -> Result<Ending, SyntaxError> {
        let rest = &reading.text[reading.at..];
        let known = self.pieces.len();
        let id = match reading.guesses.into_iter().flatten().find(|&id| self.fits(id, rest, context)) {
            Some(id) => id,
            None => self.cut(rest, context).map_err(|error| error.after(reading.line))?,
        };
        reading.guesses = if self.pieces.len() == known {
            [self.pieces[id.0 as usize].next, None]
        } else {
            let missed = reading.guesses[0];
            [missed.and_then(|missed| self.pieces[missed.0 as usize].next), missed]
        };
        match reading.outline.last() {
            Some(last) => self.pieces[last.piece.0 as usize].next = Some(id),
            None => self.first = Some(id),
        }
        let piece = &self.pieces[id.0 as usize];
        reading.outline.push(Place { piece: id, line: reading.line, inside: None });
        reading.at += piece.text.len();
        reading.line += piece.lines;
        Ok(piece.ending)
    }

    /// Whether [`Self::cut`] would find this piece at the start of `text`.
    fn fits(&self, id: PieceId, text: &[u8], context: Context) -> bool {
        let piece = &self.pieces[id.0 as usize];
        let Some(rest) = text.strip_prefix(&*piece.text).filter(|_| piece.context == context) else {
            return false;
        };
        match piece.ending {
            Ending::Item(last) => self.ends_item(last, Lexer::new(&self.lexicon, rest)),
            Ending::Opens(_) => true,
            Ending::Rest => rest.first() == (context != Context::FILE).then_some(&b'}'),
        }
    }

    fn ends_item(&self, last: Kind, mut rest: Lexer) -> bool {
        // Outside bodies nothing carries on after a semicolon.
        last.as_mark() == b';'
            || match rest.find(|token| !token.is_ok_and(|token| token.kind.is_comment())) {
                Some(Ok(next)) => ends_item(&self.lexicon, last, next.kind),
                _ => true,
            }
    }

    /// Finds the piece at the start of `text` with the lexer.
    fn cut(&mut self, text: &[u8], context: Context) -> Result<PieceId, SyntaxError> {
        let mut lexer = Lexer::new(&self.lexicon, text);
        let (mut depth, mut may_open_scope, mut opened) = (0_u32, false, 0);
        let (end, ending, members) = loop {
            let Some(token) = lexer.next().transpose()? else {
                if depth > 0 {
                    return Err(SyntaxError { line: opened, cause: Cause::Unbalanced });
                }
                break (text.len(), Ending::Rest, None);
            };
            let end = token.end as usize;
            match token.kind.as_mark() {
                mark @ (b'(' | b'[' | b'{') => {
                    if depth == 0 {
                        opened = token.line;
                        if mark == b'{' && std::mem::take(&mut may_open_scope) {
                            let head = self.parse(&[&text[..end], b"}"].concat(), context).ok();
                            if let Some(inner) = head.as_ref().and_then(|head| head.last()?.scope) {
                                break (end, Ending::Opens(inner), head);
                            }
                        }
                    }
                    depth += 1;
                }
                b'}' if depth == 0 => break (end - 1, Ending::Rest, None),
                b')' | b']' if depth == 0 => {
                    return Err(SyntaxError { line: token.line, cause: Cause::Unbalanced });
                }
                b')' | b']' => depth -= 1,
                mark @ (b'}' | b';') => {
                    depth -= u32::from(mark == b'}');
                    if depth == 0 && self.ends_item(token.kind, lexer.clone()) {
                        break (end, Ending::Item(token.kind), None);
                    }
                }
                _ if depth == 0 => may_open_scope |= self.lexicon.traits(token.kind).scope_word,
                _ => {}
            }
        };
        let text = &text[..end];
        let same = |id: &&PieceId| {
            let piece = &self.pieces[id.0 as usize];
            piece.context == context && piece.ending == ending
        };
        if let Some(&id) = self.ids.get(text).and_then(|ids| ids.iter().find(same)) {
            return Ok(id);
        }
        let id = self.add(text, context, ending, members);
        self.ids.entry(self.pieces[id.0 as usize].text.clone()).or_default().push(id);
        Ok(id)
    }

    fn add(
        &mut self,
        text: &[u8],
        context: Context,
        ending: Ending,
        members: Option<Vec<Member>>,
    ) -> PieceId {
        self.bytes += text.len();
        self.pieces.push(Piece {
            text: text.into(),
            context,
            ending,
            lines: count_lines(text),
            next: None,
            members: members.map_or_else(OnceCell::new, |members| OnceCell::from(Ok(members))),
        });
        PieceId(self.pieces.len() as u32 - 1)
    }
}
