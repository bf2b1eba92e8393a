//! The fast path: a version of a file as a list of pieces, most of which were seen before.
//!
//! Equal bytes in the same setting are the same piece, so comparing two versions starts by dropping the
//! pieces they share, and a piece is parsed only when someone asks for its members, and then once.
//! Each piece remembers what followed it, so an unchanged one costs a `memcmp`, not a lexer pass.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::member::{Member, Setting, Sort};
use super::piece::{Cut, Ending, Reader, Scope};
use crate::syntax::label::Label;
use crate::syntax::language::Language;
use crate::syntax::lexer::{Lexicon, count_lines};
use crate::syntax::mend::mend;
use crate::syntax::{Cause, MAX_DEPTH, SyntaxError};

/// The lexer looks this far past a token to see that it has ended.
const PEEKED_BYTES: usize = 2;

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

struct Piece {
    text: Rc<[u8]>,
    ending: Ending,
    lines: u32,
    /// Where it was last cut, and the bytes after it that this took; they may be the last of the file.
    scope: Scope,
    after: Vec<u8>,
    is_at_end: bool,
    /// The piece that followed it last time.
    next: Option<PieceId>,
    members: OnceCell<Result<Vec<Member>, SyntaxError>>,
}

/// The pieces of some versions, usually of one file.
pub struct Pieces {
    reader: Reader,
    pieces: Vec<Piece>,
    ids: HashMap<Rc<[u8]>, Vec<PieceId>>,
    first: Option<PieceId>,
    bytes: usize,
    /// In the last outline.
    places: usize,
    /// For [`Self::drop_shared`], where a hash table would cost more than the comparison after it.
    counts: RefCell<Vec<[u32; 2]>>,
}

/// How far the outline of one text has come.
#[derive(Clone, Copy)]
struct Position {
    at: usize,
    line: u32,
    places: usize,
    scope: Scope,
}

impl Pieces {
    /// With `measures`, members get those.
    pub fn new(language: &'static Language, measures: bool) -> Self {
        Self {
            reader: Reader::new(language, measures),
            pieces: Vec::new(),
            ids: HashMap::default(),
            first: None,
            bytes: 0,
            places: 0,
            counts: RefCell::default(),
        }
    }

    pub fn language(&self) -> &'static Language {
        self.reader.language
    }

    pub fn lexicon(&self) -> &Lexicon {
        &self.reader.lexicon
    }

    pub fn measures(&self) -> bool {
        self.reader.measures
    }

    /// The size of all pieces' texts.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Forgets all pieces; earlier outlines mean nothing afterwards.
    pub fn clear(&mut self) {
        self.pieces.clear();
        self.ids = HashMap::default();
        self.reader.blocks.take();
        (self.first, self.bytes, self.places) = (None, 0, 0);
    }

    fn get(&self, id: PieceId) -> &Piece {
        &self.pieces[id.0 as usize]
    }

    pub fn text(&self, id: PieceId) -> &[u8] {
        &self.get(id).text
    }

    pub fn last_line(&self, place: Place) -> u32 {
        place.line + self.get(place.piece).lines
    }

    /// The members of a piece, with lines counted from its start. If it is the head of a type, that
    /// type is the last member.
    pub fn members(&self, id: PieceId) -> Result<&[Member], SyntaxError> {
        let Piece { text, ending, scope, members, .. } = self.get(id);
        let closers = if let Ending::Closes(bytes) = *ending { bytes } else { 0 };
        let members =
            members.get_or_init(|| self.reader.parse(&text[..text.len() - closers], &mut { scope.setting }));
        members.as_deref().map_err(|error| *error)
    }

    /// Drops the items whose `piece` both lists have; of several, as many of the first as both have.
    pub fn drop_shared<T>(&self, [old, new]: [&mut Vec<T>; 2], piece: impl Fn(&T) -> Option<PieceId>) {
        // For each piece, how often the new list has it without a partner, and with one. All end as zeros.
        let mut counts = self.counts.borrow_mut();
        counts.resize(self.pieces.len(), [0; 2]);
        new.iter().filter_map(&piece).for_each(|id| counts[id.0 as usize][0] += 1);
        old.retain(|item| match piece(item).map(|id| &mut counts[id.0 as usize]) {
            Some([free, paired]) if *free > 0 => {
                (*free, *paired) = (*free - 1, *paired + 1);
                false
            }
            _ => true,
        });
        new.retain(|item| {
            let Some(counts) = piece(item).map(|id| &mut counts[id.0 as usize]) else { return true };
            let is_paired = counts[1] > 0;
            counts[usize::from(is_paired)] -= 1;
            !is_paired
        });
    }

    /// The package that a version declares.
    pub fn package(&self, outline: &[Place]) -> &[u8] {
        let places = outline.iter().take(self.language().words.pieces_before_package);
        let mut members = places.flat_map(|place| self.members(place.piece).unwrap_or_default());
        let first = members.find(|it| !matches!(it.sort, Sort::Comment | Sort::Directive));
        first.filter(|first| first.label == Label::Package).map_or(&[], |package| &package.name)
    }

    /// The slow path: `text` as a single piece, which tree-sitter parses in one run.
    pub fn outline_whole(&mut self, text: &[u8]) -> Option<Outline> {
        let members = Some(self.reader.parse_whole(text)?);
        let cut = Cut { end: text.len(), ending: Ending::Closes(0), read: text.len(), members };
        Some(vec![Place { piece: self.add(text, self.reader.file(), cut), line: 0, inside: None }])
    }

    /// A bracket without a partner costs only the item that holds it, as far as the layout shows which.
    pub fn outline(&mut self, text: &[u8]) -> Result<Outline, SyntaxError> {
        self.outline_sound(text).or_else(|error| match error.cause {
            Cause::Unbalanced => self.outline_sound(&mend(self.lexicon(), text)?).map_err(|_| error),
            _ => Err(error),
        })
    }

    fn outline_sound(&mut self, text: &[u8]) -> Result<Outline, SyntaxError> {
        let mut now = Position { at: 0, line: 0, places: 0, scope: self.reader.file() };
        // For each open scope, the position before its head.
        let (mut outline, mut heads) = (Outline::with_capacity(self.places + 8), Vec::<Position>::new());
        // The likeliest next pieces. After a new piece there are two, as it may have replaced one.
        let (mut guesses, mut closed) = ([self.first, None], 0);
        loop {
            let (rest, known) = (&text[now.at..], self.pieces.len());
            let found = match guesses.into_iter().flatten().find(|&id| self.fits(id, rest, &now.scope)) {
                Some(id) => Some(id),
                None => self
                    .cut(rest, now.scope, std::mem::take(&mut closed))
                    .map_err(|error| error.after(now.line))?,
            };
            let Some(id) = found else {
                // The item goes on after its scope, so it is read again with that scope closed.
                now = heads.pop().expect("a file has no tail");
                (guesses, closed) = ([None; 2], self.text(outline[now.places].piece).len());
                outline.truncate(now.places);
                continue;
            };
            guesses = match self.pieces.len() == known {
                true => [self.get(id).next, None],
                false => [guesses[0].and_then(|missed| self.get(missed).next), guesses[0]],
            };
            match outline.last() {
                Some(last) => self.pieces[last.piece.0 as usize].next = Some(id),
                None => self.first = Some(id),
            }
            outline.push(Place { piece: id, line: now.line, inside: None });
            let (piece, before) = (self.get(id), now);
            (now.at, now.line, now.places) =
                (now.at + piece.text.len(), now.line + piece.lines, outline.len());
            match piece.ending {
                Ending::Item => {}
                Ending::Section(access) => now.scope.setting = Setting { access, ..now.scope.setting },
                Ending::Opens(_) if heads.len() == MAX_DEPTH => {
                    return Err(SyntaxError { line: now.line, cause: Cause::TooDeep });
                }
                Ending::Opens(inner) => {
                    heads.push(before);
                    now.scope = inner;
                }
                Ending::Closes(_) => {
                    let Some(head) = heads.pop() else {
                        self.places = outline.len();
                        return Ok(outline);
                    };
                    outline[head.places].inside =
                        (!now.scope.is_wrapper).then_some((now.places - head.places - 1) as u32);
                    now.scope = head.scope;
                }
            }
        }
    }

    /// Whether [`Reader::cut`] would find this piece at the start of `text`.
    fn fits(&self, id: PieceId, text: &[u8], scope: &Scope) -> bool {
        let piece = self.get(id);
        let rest = text.strip_prefix(&*piece.text).and_then(|rest| rest.strip_prefix(&*piece.after));
        piece.scope == *scope && rest.is_some_and(|rest| rest.is_empty() || !piece.is_at_end)
    }

    fn cut(&mut self, text: &[u8], scope: Scope, closed: usize) -> Result<Option<PieceId>, SyntaxError> {
        let known_head = |head: &[u8]| {
            let pieces = self.ids.get(head)?.iter().map(|&id| self.get(id));
            pieces
                .filter(|piece| piece.scope == scope)
                .map(|piece| piece.ending)
                .find(|it| matches!(it, Ending::Opens(_)))
        };
        let Some(cut) = self.reader.cut(text, &scope, closed, known_head)? else { return Ok(None) };
        let (own, read) = (&text[..cut.end], cut.end..cut.read + PEEKED_BYTES);
        let same = |id: &&PieceId| {
            self.get(**id).scope.setting == scope.setting && self.get(**id).ending == cut.ending
        };
        let id = self.ids.get(own).and_then(|ids| ids.iter().find(same)).copied().unwrap_or_else(|| {
            let id = self.add(own, scope, cut);
            self.ids.entry(self.get(id).text.clone()).or_default().push(id);
            id
        });
        let piece = &mut self.pieces[id.0 as usize];
        (piece.scope, piece.is_at_end) = (scope, read.end > text.len());
        text[read.start..read.end.min(text.len())].clone_into(&mut piece.after);
        Ok(Some(id))
    }

    fn add(&mut self, text: &[u8], scope: Scope, cut: Cut) -> PieceId {
        self.bytes += cut.read.max(size_of::<Piece>());
        self.pieces.push(Piece {
            text: text.into(),
            ending: cut.ending,
            lines: count_lines(text),
            scope,
            after: Vec::new(),
            is_at_end: true,
            next: None,
            members: cut.members.map_or_else(OnceCell::new, |members| OnceCell::from(Ok(members))),
        });
        PieceId(self.pieces.len() as u32 - 1)
    }
}
