//! Exact and renamed classes: from units whose first tokens may agree, the longest runs of units that do.
//!
//! A class is some runs that agree, that no further unit on either side extends for all, and that no other joins.

use std::ops::Range;

use super::code::Code;
use super::prints::may_start;
use super::{CloneKind, Extra, Options};

/// Unless it is a whole function, a renamed copy must have this share of its names as another has them.
const SHARED_NAMES: f32 = 0.5;

/// That is looked for among so many copies.
const COMPARED_COPIES: usize = 16;

/// A unit at which a copy starts.
#[derive(Clone, Copy)]
pub struct Start<'a> {
    pub code: &'a Code<'a>,
    pub unit: usize,
}

impl Start<'_> {
    fn tokens(self, units: usize) -> Range<usize> {
        self.code.tokens(self.unit..self.unit + units)
    }

    /// What must agree in some of its units.
    fn values(self, kind: CloneKind, units: Range<usize>) -> impl Iterator<Item = u32> {
        let start = self.tokens(0).start;
        self.code
            .tokens(self.unit + units.start..self.unit + units.end)
            .map(move |at| self.code.value(kind, start, at))
    }

    /// Whether the [`Self::values`] are equal.
    fn agrees(self, other: Self, kind: CloneKind, units: Range<usize>) -> bool {
        let [ours, theirs] =
            [self, other].map(|it| it.code.tokens(it.unit + units.start..it.unit + units.end));
        match kind {
            CloneKind::Renamed => {
                self.code.is_renaming(ours, other.code, theirs, self.tokens(units.start).len())
            }
            _ => self.code.ids[ours] == other.code.ids[theirs],
        }
    }

    /// With or without its head.
    fn is_whole_function(self, units: usize) -> bool {
        self.code.segment.is_function && self.unit <= 1 && self.unit + units == self.code.units()
    }
}

/// Whether some tokens are more than a few statements said again and again.
pub fn is_varied(options: &Options, code: &Code, tokens: Range<usize>) -> bool {
    5 * code.variety(tokens) >= 3 * options.min_tokens as usize
}

/// Calls `found` with the copies of each class, and their length in units. `starts` are in the order of the text.
pub fn classes(
    options: &Options,
    kind: CloneKind,
    starts: Vec<Start>,
    found: &mut dyn FnMut(&[Start], usize),
) {
    // Sets that agree in so many units.
    let mut open = vec![(starts, 0)];
    while let Some((mut copies, mut units)) = open.pop() {
        let has_more = |copy: &Start, units| copy.unit + units < copy.code.units();
        let order = |a: &Start, b: &Start, units| {
            a.values(kind, units..units + 1).cmp(b.values(kind, units..units + 1))
        };
        while copies.iter().all(|copy| has_more(copy, units))
            && copies[1..].iter().all(|copy| copy.agrees(copies[0], kind, units..units + 1))
        {
            units += 1;
        }
        let is_long = copies[0].tokens(units).len() >= options.min_tokens as usize;
        let starts_earlier = is_long && starts_earlier(options, kind, &copies, units);
        // Then every longer class among them does too. Under renaming, a name further on may yet clash with one before.
        if starts_earlier && kind == CloneKind::Exact {
            continue;
        }
        if is_long && !starts_earlier {
            let kept = worth_showing(options, kind, &copies, units);
            if kept.len() > 1 {
                found(&kept, units);
            }
        }
        copies.retain(|copy| has_more(copy, units));
        copies.sort_by(|a, b| order(a, b, units));
        let sets = copies.chunk_by(|a, b| a.agrees(*b, kind, units..units + 1)).filter(|set| set.len() > 1);
        open.extend(sets.map(|set| (set.to_vec(), units + 1)));
    }
}

/// Whether all agree from an earlier unit on, at which a clone may start.
fn starts_earlier(options: &Options, kind: CloneKind, copies: &[Start], units: usize) -> bool {
    let most = copies.iter().map(|copy| copy.unit).min().unwrap_or(0);
    let moved = |back: usize| copies.iter().map(move |copy| Start { unit: copy.unit - back, ..*copy });
    let outline = |copy: Start| copy.code.outlines[copy.unit];
    let mut alike = (1..=most)
        .take_while(|&back| moved(back).zip(moved(back).skip(1)).all(|(a, b)| outline(a) == outline(b)));
    let back = alike.find(|&back| moved(back).all(|copy| may_start(options, copy.code, copy.unit)));
    back.is_some_and(|back| {
        moved(back).zip(moved(back).skip(1)).all(|(a, b)| a.agrees(b, kind, 0..back + units))
    })
}

fn worth_showing<'a>(
    options: &Options,
    kind: CloneKind,
    copies: &[Start<'a>],
    units: usize,
) -> Vec<Start<'a>> {
    let mut kept = copies.to_vec();
    if !options.keeps(Extra::Repeats) {
        kept.dedup_by(|next, last| std::ptr::eq(next.code, last.code) && next.unit < last.unit + units);
        if !is_varied(options, copies[0].code, copies[0].tokens(units)) {
            return Vec::new();
        }
    }
    if kind == CloneKind::Renamed && !options.keeps(Extra::Lookalikes) {
        let are_akin = |a: Start, b: Start| {
            a.is_whole_function(units) && b.is_whole_function(units)
                || shared_names(a, b, units) >= SHARED_NAMES
        };
        let has_kin = |&at: &usize| {
            let near = (at.saturating_sub(COMPARED_COPIES / 2)..kept.len()).take(COMPARED_COPIES);
            near.filter(|&other| other != at).any(|other| are_akin(kept[at], kept[other]))
        };
        kept = (0..kept.len()).filter(has_kin).map(|at| kept[at]).collect();
    }
    let is_exact = || kept.windows(2).all(|pair| pair[0].agrees(pair[1], CloneKind::Exact, 0..units));
    if kind == CloneKind::Renamed && options.wants(CloneKind::Exact) && is_exact() {
        Vec::new()
    } else {
        kept
    }
}

/// Each name counts once.
fn shared_names(a: Start, b: Start, units: usize) -> f32 {
    let start = a.tokens(0).start;
    let is_new = |at: usize| a.code.back(at).is_some_and(|back| back == 0 || back > at - start);
    let names = a.tokens(units).zip(b.tokens(units)).filter(|&(at, _)| is_new(at));
    let (same, all) = names.fold((0, 0), |(same, all), (ours, theirs)| {
        (same + u32::from(a.code.ids[ours] == b.code.ids[theirs]), all + 1)
    });
    same as f32 / all.max(1) as f32
}
