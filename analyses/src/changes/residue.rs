//! The change between two versions whose members are all the same, so that no token goes unreported.

use std::rc::Rc;

use super::change::{Change, Recorder, Side, Site};
use super::entries::{Entry, Run, differing, surely_equal};
use super::types::{ChangeType, Family};
use crate::pairing::{Pairing, in_order};
use crate::source::comments::words;
use crate::source::member::Sort;
use crate::source::outline::{Pieces, Place};
use crate::syntax::SyntaxError;
use crate::syntax::label::Label;
use crate::syntax::lexer::{Kind, Scanner, directive_tokens};

/// Notes the members that changed places, or else the first token that differs.
pub fn note<'a>(
    pieces: &'a Pieces,
    [old, new]: [&'a [Place]; 2],
    file: &Rc<Site>,
    changes: &mut Vec<Change<'a>>,
) -> Result<(), SyntaxError> {
    let same = |(old, new): &(&Place, &Place)| old.piece == new.piece;
    let start = old.iter().zip(new).take_while(same).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(same).count();
    let [olds, news] = [old, new].map(|places| &places[start..places.len() - end]);
    // Mostly only the layout has changed, and the pieces still go in pairs.
    let is_alike = |old: &'a [Place], new: &'a [Place]| {
        first_difference(atoms(pieces, old), atoms(pieces, new)).is_none()
    };
    let mut pairs = olds.chunks(1).zip(news.chunks(1));
    if olds.len() == news.len() && pairs.all(|(old, new)| old[0].piece == new[0].piece || is_alike(old, new))
        || is_alike(olds, news)
    {
        return Ok(());
    }
    let [olds, news] = [old, new].map(|places| atoms(pieces, &places[start..]));
    let Some((is_comment, [before, after])) = first_difference(olds, news) else { return Ok(()) };
    moved(pieces, file, &[Run::Places(old)], &[Run::Places(new)], changes)?;
    if changes.is_empty() {
        let code =
            |places: &'a [Place]| atoms(pieces, &places[start..]).filter(|(is_comment, _)| !is_comment);
        let (change_type, label) = match is_comment && first_difference(code(old), code(new)).is_none() {
            true => (ChangeType::CommentMove, Label::BlockComment),
            false => (ChangeType::UnclassifiedChange, Label::File),
        };
        Recorder { site: file, changes }.note(Family::only(change_type), label, before, after);
    }
    Ok(())
}

/// A token of code or of a directive, or else a word of a comment.
type Atom<'a> = (bool, Side<'a>);

fn atoms<'a>(pieces: &'a Pieces, places: &'a [Place]) -> impl Iterator<Item = Atom<'a>> {
    places.iter().flat_map(move |place| {
        let (text, mut atoms) = (pieces.text(place.piece), Vec::new());
        for token in Scanner::new(pieces.lexicon(), text) {
            let (bytes, side) = (token.bytes(text), |text| Side { line: place.line + token.line, text });
            match token.kind {
                Kind::DIRECTIVE => atoms.extend(
                    directive_tokens(pieces.lexicon(), bytes).map(|it| (false, side(it.bytes(bytes)))),
                ),
                kind if kind.is_aside() => words(bytes).for_each(|word| atoms.push((true, side(word)))),
                _ => atoms.push((false, side(bytes))),
            }
        }
        atoms
    })
}

/// Whether a comment is involved, and the two atoms.
fn first_difference<'a>(
    mut olds: impl Iterator<Item = Atom<'a>>,
    mut news: impl Iterator<Item = Atom<'a>>,
) -> Option<(bool, [Option<Side<'a>>; 2])> {
    let bytes = |atom: Atom<'a>| atom.1.text.trim_ascii_end().iter().filter(|&&byte| byte != b'\r');
    loop {
        match [olds.next(), news.next()] {
            [None, None] => return None,
            [Some(old), Some(new)]
                if old.0 == new.0 && (old.1.text == new.1.text || bytes(old).eq(bytes(new))) => {}
            atoms => {
                return Some((atoms.iter().flatten().any(|atom| atom.0), atoms.map(|atom| Some(atom?.1))));
            }
        }
    }
}

fn moved<'a>(
    pieces: &'a Pieces,
    outer: &Rc<Site>,
    old: &[Run<'a>],
    new: &[Run<'a>],
    changes: &mut Vec<Change<'a>>,
) -> Result<(), SyntaxError> {
    if surely_equal(old, new) {
        return Ok(());
    }
    let numbered = |runs| {
        let entries = differing(pieces, runs, &[])?.0.into_iter();
        Ok(entries.filter(|entry: &Entry| entry.member.sort != Sort::Comment).enumerate())
    };
    let mut pairing = Pairing::new(numbered(old)?, numbered(new)?);
    pairing.equal(|(_, Entry { member, .. })| (member.sort, &member.key, member.outline));
    pairing.pairs.sort_by_key(|(_, (position, _))| *position);
    let stayed = in_order(&pairing.pairs.iter().map(|((position, _), _)| *position).collect::<Vec<_>>());
    for (((_, old), (_, new)), stayed) in pairing.pairs.into_iter().zip(stayed) {
        let site = Site::inside(outer, pieces.language(), Some(old), Some(new));
        if !stayed {
            let [before, after] = [old, new].map(|entry| Some(entry.side(&entry.member.key)));
            let family = Family::only(ChangeType::MemberOrderingChange);
            Recorder { site: &site, changes }.note(family, new.member.label, before, after);
        }
        moved(pieces, &site, &old.inside, &new.inside, changes)?;
    }
    Ok(())
}
