//! What the changes to one file add to their commit's aggregates.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::rc::Rc;

use super::change::{Change, Parent};
use crate::aggregates::Distinct::{self, *};
use crate::aggregates::Fact;
use crate::bytes::HASHER;

pub fn of(path: &[u8], is_test_file: bool, changes: &[Change]) -> impl Iterator<Item = Fact> {
    let (mut counts, mut things) = (BTreeMap::<_, usize>::new(), BTreeSet::<(Distinct, u64)>::new());
    let hash = |name: &[u8]| HASHER.hash_one((path, name));
    things.extend(changes.first().map(|_| (if is_test_file { TestFile } else { OtherFile }, hash(b""))));
    for Change { site, parent, old, new, change_type, .. } in changes {
        *counts.entry((!site.is_test).then_some(*change_type)).or_default() += 1;
        // The coming or going of a member is noted under the one around it.
        let is_whole = matches!(parent, Parent::Member(outer) if !Rc::ptr_eq(outer, site))
            && old.is_some() != new.is_some();
        let own = |[added, removed, changed]: [Distinct; 3]| match (is_whole, new) {
            (true, Some(_)) => added,
            (true, None) => removed,
            (false, _) => changed,
        };
        things.extend(site.is_case.then(|| (own([CaseAdded, CaseRemoved, CaseChanged]), hash(&site.name))));
        things.extend(site.suite.map(|length| match length == site.name.len() {
            true => (own([SuiteAdded, SuiteRemoved, SuiteChanged]), hash(&site.name)),
            false => (SuiteChanged, hash(&site.name[..length])),
        }));
    }
    // The members of a suite that came or went are no change to it.
    let whole: Vec<_> =
        things.iter().filter(|(kind, _)| matches!(kind, SuiteAdded | SuiteRemoved)).map(|it| it.1).collect();
    whole.into_iter().for_each(|suite| _ = things.remove(&(SuiteChanged, suite)));
    let counts = counts.into_iter().map(|(kind, count)| Fact::Changes(kind, count));
    counts.chain(things.into_iter().map(|(kind, hash)| Fact::Has(kind, hash)))
}
