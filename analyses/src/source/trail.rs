//! How the last version was cut. Where the next has the same bytes in the same scope, it has the same pieces.

use std::ops::Range;

use super::outline::PieceId;
use super::piece::Scope;
use crate::bytes::{Content, common_prefix};

/// One piece, where it was found.
#[derive(Clone, Copy)]
pub struct Print {
    pub piece: PieceId,
    pub scope: Scope,
    pub start: usize,
    /// How many bytes from there decide that. They may reach past the end of the text.
    pub read: usize,
}

#[derive(Default)]
pub struct Trail {
    pub text: Content,
    pub prints: Vec<Print>,
}

/// Goes along a trail, in step with another text.
pub struct Follower<'a> {
    trail: &'a Trail,
    text: &'a [u8],
    /// The print that is likely to come.
    next: usize,
    /// Some bytes of the trail's text that `text` is known to have, and where it has them.
    common: (Range<usize>, usize),
}

impl<'a> Follower<'a> {
    pub fn new(trail: &'a Trail, text: &'a [u8]) -> Self {
        Self { trail, text, next: 0, common: (0..0, usize::MAX) }
    }

    /// What the lexer would find at `start`, if the trail shows it. The print that is due may have been edited or deleted.
    pub fn guess(&mut self, start: usize, scope: &Scope) -> Option<Print> {
        let place =
            (self.next..self.trail.prints.len()).take(2).find(|&place| self.fits(place, start, scope))?;
        self.next = place + 1;
        Some(Print { start, ..self.trail.prints[place] })
    }

    /// The lexer has found `piece`. If that is on the trail, `place` is its last there.
    pub fn rejoin(&mut self, piece: PieceId, place: usize) {
        let has_it = |place: &usize| self.trail.prints.get(*place).is_some_and(|print| print.piece == piece);
        self.next =
            [self.next, self.next + 1, place].into_iter().find(has_it).map_or(self.next, |place| place + 1);
    }

    fn fits(&mut self, place: usize, start: usize, scope: &Scope) -> bool {
        let (print, old) = (&self.trail.prints[place], &self.trail.text);
        if print.scope != *scope {
            return false;
        }
        let (common, at) = &self.common;
        if !common.contains(&print.start) || start.checked_sub(*at) != Some(print.start - common.start) {
            let length = common_prefix(&old[print.start..], &self.text[start..]);
            self.common = (print.start..print.start + length, start);
        }
        let same = self.common.0.end - print.start;
        print.read <= same || (print.start + same, start + same) == (old.len(), self.text.len())
    }
}
