//! The members of two versions of a scope, less those that both have byte for byte.

use super::change::Side;
use crate::source::member::Member;
use crate::source::outline::{Pieces, Place};
use crate::syntax::SyntaxError;

/// Some members of a scope: parsed, or still as pieces.
#[derive(Clone, Copy)]
pub enum Run<'a> {
    /// With the line from which their own lines count.
    Members(&'a [Member], u32),
    Places(&'a [Place]),
}

/// A member at its place in one version.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub member: &'a Member,
    /// The line from which the member's own lines count.
    pub base: u32,
    /// The members that were parsed with it, such as a record's components, and those that follow its head.
    pub inside: [Run<'a>; 2],
}

impl<'a> Entry<'a> {
    pub fn last_line(self, pieces: &Pieces) -> u32 {
        match self.inside[1] {
            Run::Places([.., last]) => pieces.last_line(*last),
            _ => self.base + self.member.measures.as_ref().map_or(self.member.line, |it| it.last_line),
        }
    }

    pub fn side(self, text: &'a [u8]) -> Side<'a> {
        Side { line: self.base + self.member.line, text }
    }
}

/// Whether both are known to be the same without parsing them.
pub fn surely_equal(old: &[Run], new: &[Run]) -> bool {
    let outline = |place: &Place| (place.piece, place.inside);
    old.len() == new.len()
        && old.iter().zip(new).all(|runs| match runs {
            (Run::Places(a), Run::Places(b)) => {
                a.len() == b.len() && a.iter().map(outline).eq(b.iter().map(outline))
            }
            (Run::Members(a, _), Run::Members(b, _)) => a.is_empty() && b.is_empty(),
            _ => false,
        })
}

/// A place, and the places inside it.
type Item<'a> = (&'a Place, &'a [Place]);

/// The entries of both versions, by line. Only the pieces that differ are parsed.
pub fn differing<'a>(
    pieces: &'a Pieces,
    old: &[Run<'a>],
    new: &[Run<'a>],
) -> Result<(Vec<Entry<'a>>, Vec<Entry<'a>>), SyntaxError> {
    let (mut olds, mut news) = (items(old), items(new));
    // A head stays, as what is inside it may differ.
    let plain = |(place, _): &Item| place.inside.is_none().then_some(place.piece);
    pieces.drop_shared([&mut olds, &mut news], plain);
    Ok((entries(pieces, old, olds)?, entries(pieces, new, news)?))
}

fn items<'a>(runs: &[Run<'a>]) -> Vec<Item<'a>> {
    let mut items = Vec::new();
    for run in runs {
        let Run::Places(mut rest) = *run else { continue };
        items.reserve(rest.len());
        while let Some((place, after)) = rest.split_first() {
            let inside;
            (inside, rest) = after.split_at(place.inside.unwrap_or(0) as usize);
            items.push((place, inside));
        }
    }
    items
}

fn entries<'a>(
    pieces: &'a Pieces,
    runs: &[Run<'a>],
    items: Vec<Item<'a>>,
) -> Result<Vec<Entry<'a>>, SyntaxError> {
    let parsed = |members: &'a [Member], base| {
        let inside = move |member: &'a Member| [Run::Members(&member.children, base), Run::Places(&[])];
        members.iter().map(move |member| Entry { member, base, inside: inside(member) })
    };
    let mut entries = Vec::with_capacity(2 * items.len());
    for run in runs {
        if let Run::Members(members, base) = *run {
            entries.extend(parsed(members, base));
        }
    }
    for (place, inside) in items {
        entries.extend(parsed(
            pieces.members(place.piece).map_err(|error| error.after(place.line))?,
            place.line,
        ));
        if let Some(head) = entries.last_mut().filter(|_| place.inside.is_some()) {
            head.inside[1] = Run::Places(inside);
        }
    }
    Ok(entries)
}
