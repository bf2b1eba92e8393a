//! What the changes to one file add to their commit's aggregates.

use super::Distinct::{self, *};
use super::{FACTS, hash};
use crate::changes::ChangeType;
use crate::output::Sink;

/// The member in which a change is, or which came or went with it.
pub struct Place<'a> {
    pub member: &'a [u8],
    pub is_test: bool,
    pub is_case: bool,
    /// Of the nearest test suite that it is or is in, the length of the name, with which its own starts.
    pub suite: Option<usize>,
}

pub struct Facts {
    file: (Distinct, u64),
    /// By measure.
    counts: Vec<(usize, i64)>,
    things: Vec<(Distinct, u64)>,
}

impl Facts {
    pub fn new(path: &[u8], is_test_file: bool) -> Self {
        let file = (if is_test_file { TestFile } else { OtherFile }, hash(0, path));
        Self { file, counts: Vec::new(), things: Vec::new() }
    }

    pub fn add(&mut self, change_type: ChangeType, place: &Place) {
        let measure = if place.is_test { 0 } else { 1 + change_type as usize };
        match self.counts.iter_mut().find(|count| count.0 == measure) {
            Some(count) => count.1 += 1,
            None => self.counts.push((measure, 1)),
        }
        let own = |[added, removed, changed]: [Distinct; 3]| match change_type.comes_or_goes() {
            Some(true) => added,
            Some(false) => removed,
            None => changed,
        };
        let thing = |kind, length| (kind, hash(self.file.1, &place.member[..length]));
        let case =
            place.is_case.then(|| thing(own([CaseAdded, CaseRemoved, CaseChanged]), place.member.len()));
        let suite = place.suite.map(|length| match length == place.member.len() {
            true => thing(own([SuiteAdded, SuiteRemoved, SuiteChanged]), length),
            false => thing(SuiteChanged, length),
        });
        for thing in case.into_iter().chain(suite) {
            if !self.things.iter().rev().take(2).any(|last| *last == thing) {
                self.things.push(thing);
            }
        }
    }

    pub fn write(mut self, project: &str, commit: &str, sink: &mut Sink) {
        if self.counts.is_empty() {
            return;
        }
        self.things.sort_unstable();
        self.things.dedup();
        let things = std::iter::once(self.file)
            .chain(self.things)
            .map(|(kind, hash)| (usize::from(kind.measure()), hash as i64));
        for (measure, value) in things.chain(self.counts) {
            sink.row(
                &FACTS,
                &[project.into(), commit.into(), 0.into(), (measure as i64).into(), value.into()],
            );
        }
    }
}
