//! The fast path: a version of a file as a list of pieces, most of which were seen before.
//!
//! Equal bytes in the same setting are the same piece, so comparing two versions starts by dropping the
//! pieces they share, and a piece is parsed only when someone asks for its members, and then once.
//! A version is cut along the [`Trail`] of the last, so an unchanged piece costs a comparison, not a lexer pass.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;

use super::member::{Member, Setting, Sort};
use super::piece::{Cut, Ending, Reader, Scope};
use super::trail::{Follower, Print, Trail};
use crate::bytes::Content;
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
    /// Where it was first cut.
    scope: Scope,
    /// Its last place on a trail.
    place: usize,
    members: OnceCell<Result<Vec<Member>, SyntaxError>>,
}

/// The pieces of some versions, usually of one file.
pub struct Pieces {
    reader: Reader,
    pieces: Vec<Piece>,
    ids: HashMap<Rc<[u8]>, Vec<PieceId>>,
    trail: Trail,
    bytes: usize,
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
            trail: Trail::default(),
            bytes: 0,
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
        (self.trail, self.bytes) = (Trail::default(), 0);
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
    pub fn outline(&mut self, text: Content) -> Result<Outline, SyntaxError> {
        self.outline_sound(text.clone()).or_else(|error| match error.cause {
            Cause::Unbalanced => self.outline_sound(mend(self.lexicon(), &text)?.into()).map_err(|_| error),
            _ => Err(error),
        })
    }

    fn outline_sound(&mut self, text: Content) -> Result<Outline, SyntaxError> {
        let trail = std::mem::take(&mut self.trail);
        let (outline, prints) = match self.follow(&trail, &text) {
            Ok(found) => found,
            Err(error) => {
                self.trail = trail;
                return Err(error);
            }
        };
        prints
            .iter()
            .enumerate()
            .for_each(|(place, print)| self.pieces[print.piece.0 as usize].place = place);
        self.trail = Trail { text, prints };
        Ok(outline)
    }

    fn follow(&mut self, trail: &Trail, text: &[u8]) -> Result<(Outline, Vec<Print>), SyntaxError> {
        let mut now = Position { at: 0, line: 0, places: 0, scope: self.reader.file() };
        let room = trail.prints.len() + 8;
        let (mut outline, mut prints) = (Outline::with_capacity(room), Vec::with_capacity(room));
        // For each open scope, the position before its head.
        let (mut heads, mut follower, mut closed) = (Vec::<Position>::new(), Follower::new(trail, text), 0);
        loop {
            let mut found = (closed == 0).then(|| follower.guess(now.at, &now.scope)).flatten();
            if found.is_none() {
                found = self
                    .cut(text, now, std::mem::take(&mut closed))
                    .map_err(|error| error.after(now.line))?;
                found.inspect(|print| follower.rejoin(print.piece, self.get(print.piece).place));
            }
            let Some(print @ Print { piece: id, .. }) = found else {
                // The item goes on after its scope, so it is read again with that scope closed.
                now = heads.pop().expect("a file has no tail");
                closed = self.text(outline[now.places].piece).len();
                outline.truncate(now.places);
                prints.truncate(now.places);
                continue;
            };
            prints.push(print);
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
                    let Some(head) = heads.pop() else { return Ok((outline, prints)) };
                    outline[head.places].inside =
                        (!now.scope.is_wrapper).then_some((now.places - head.places - 1) as u32);
                    now.scope = head.scope;
                }
            }
        }
    }

    fn cut(
        &mut self,
        text: &[u8],
        Position { at: start, scope, .. }: Position,
        closed: usize,
    ) -> Result<Option<Print>, SyntaxError> {
        let text = &text[start..];
        let known_head = |head: &[u8]| {
            let pieces = self.ids.get(head)?.iter().map(|&id| self.get(id));
            pieces
                .filter(|piece| piece.scope == scope)
                .map(|piece| piece.ending)
                .find(|it| matches!(it, Ending::Opens(_)))
        };
        let Some(cut) = self.reader.cut(text, &scope, closed, known_head)? else { return Ok(None) };
        let (own, read) = (&text[..cut.end], cut.read + PEEKED_BYTES);
        let same = |id: &&PieceId| {
            self.get(**id).scope.setting == scope.setting && self.get(**id).ending == cut.ending
        };
        let id = self.ids.get(own).and_then(|ids| ids.iter().find(same)).copied().unwrap_or_else(|| {
            let id = self.add(own, scope, cut);
            self.ids.entry(self.get(id).text.clone()).or_default().push(id);
            id
        });
        Ok(Some(Print { piece: id, scope, start, read }))
    }

    fn add(&mut self, text: &[u8], scope: Scope, cut: Cut) -> PieceId {
        self.bytes += cut.read.max(size_of::<Piece>());
        self.pieces.push(Piece {
            text: text.into(),
            ending: cut.ending,
            lines: count_lines(text),
            scope,
            place: usize::MAX,
            members: cut.members.map_or_else(OnceCell::new, |members| OnceCell::from(Ok(members))),
        });
        PieceId(self.pieces.len() as u32 - 1)
    }
}
