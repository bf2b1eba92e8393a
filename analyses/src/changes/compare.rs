//! The changes between two versions of a file, scope by scope.

use std::rc::Rc;

use super::change::{Change, Parent, Recorder, Site};
use super::entries::{Entry, Run, differing, surely_equal};
use super::types::Family;
use super::{declaration, renames, statements};
use crate::pairing::Pairing;
use crate::similarity::{ALIKE_CODE, Bag, at_least};
use crate::source::comments::same_words;
use crate::source::member::{Member, Sort};
use crate::source::members::extension_key;
use crate::source::outline::{Pieces, Place};
use crate::syntax::SyntaxError;
use crate::syntax::label::Label;
use crate::syntax::language::Access;

/// The changes from `old` to `new`, in the order of rows. A version is `None` if the file is absent.
pub fn compare<'a>(
    pieces: &'a Pieces,
    old: Option<&'a [Place]>,
    new: Option<&'a [Place]>,
    is_test: bool,
) -> Result<Vec<Change<'a>>, SyntaxError> {
    let name = pieces.package(new.or(old).unwrap_or_default()).to_vec();
    let file =
        Rc::new(Site { name, label: Label::File, is_test, exposed: false, is_case: false, suite: None });
    let (old, new) = (old.map(Run::Places), new.map(Run::Places));
    let mut comparison = Comparison { pieces, changes: Vec::new() };
    comparison.scope(&file, old.as_slice(), new.as_slice(), old.is_none() || new.is_none())?;
    if comparison.changes.is_empty() && (old.is_none() || new.is_none()) {
        // A file of imports or comments alone still came or went.
        comparison.scope(&file, old.as_slice(), new.as_slice(), false)?;
    }
    comparison.changes.sort_unstable();
    Ok(comparison.changes)
}

struct Comparison<'a> {
    pieces: &'a Pieces,
    changes: Vec<Change<'a>>,
}

impl<'a> Comparison<'a> {
    /// If the scope came or went `whole`, its comments and imports are no changes of their own.
    fn scope(
        &mut self,
        site: &Rc<Site>,
        old: &[Run<'a>],
        new: &[Run<'a>],
        whole: bool,
    ) -> Result<(), SyntaxError> {
        if surely_equal(old, new) {
            return Ok(());
        }
        let (olds, news) = differing(self.pieces, old, new)?;
        let of_sort = |sort| {
            let counts = move |entry: &Entry| {
                let Member { sort: own, label, .. } = *entry.member;
                own == sort
                    && !(whole && (matches!(sort, Sort::Comment | Sort::Package) || label == Label::Import))
            };
            Pairing::new(olds.iter().copied().filter(counts), news.iter().copied().filter(counts))
        };
        let mut types = Pairing::new([], []);
        use Sort::*;
        for sort in [Type, Function, Field, Initializer, Package, Directive, Comment] {
            let mut pairing = of_sort(sort);
            pairing.equal(|entry| (&entry.member.key, entry.member.fingerprint));
            // The fingerprint of a type with a scope covers only its head.
            pairing
                .pairs
                .retain(|(old, new)| old.member.scope.is_some() && !surely_equal(&old.inside, &new.inside));
            pairing.equal(|entry| &entry.member.key);
            renames::pair(self.pieces, sort, &mut pairing);
            for (old, new) in pairing.outcomes() {
                self.member(site, old, new)?;
            }
            if sort == Type {
                types = pairing;
            }
        }
        self.extensions(site, of_sort(Extension), &types, whole)
    }

    fn member(
        &mut self,
        outer: &Rc<Site>,
        old: Option<Entry<'a>>,
        new: Option<Entry<'a>>,
    ) -> Result<(), SyntaxError> {
        let Some(Entry { member, .. }) = new.or(old) else { return Ok(()) };
        let family = match (member.sort, member.label) {
            (_, Label::Module) => Family::UNCLASSIFIED,
            (Sort::Type, _) => Family::CLASS,
            (Sort::Function, _) => Family::FUNCTION,
            (Sort::Field, _) => Family::FIELD,
            (Sort::Comment, Label::Doc) => Family::DOC,
            (Sort::Comment, _) => Family::COMMENT,
            _ => Family::UNCLASSIFIED,
        };
        let site = match member.sort {
            Sort::Package | Sort::Directive | Sort::Comment => outer.clone(),
            _ => self.site(outer, old, new),
        };
        let mut recorder = Recorder { site: &site, changes: &mut self.changes };
        let same_name = old.zip(new).is_some_and(|(old, new)| {
            let (old, new) = (&old.member.name, &new.member.name);
            old == new || member.sort == Sort::Comment && same_words(old, new)
        });
        if !same_name {
            let side = |entry: Entry<'a>| {
                entry.side(if member.sort == Sort::Function { &entry.member.key } else { &entry.member.name })
            };
            recorder.note_under(
                Parent::Member(outer.clone()),
                family,
                member.label,
                old.map(side),
                new.map(side),
            );
        }
        let (Some(old), Some(new)) = (old, new) else {
            if member.sort != Sort::Type {
                return Ok(());
            }
            return self.scope(
                &site,
                old.map(|it| it.inside).as_slice().as_flattened(),
                new.map(|it| it.inside).as_slice().as_flattened(),
                true,
            );
        };
        declaration::compare(self.pieces.language, old, new, &mut recorder);
        let body = |entry: Entry<'a>| entry.member.body.as_ref().map(|body| (body, entry.base));
        statements::compare(body(old), body(new), &mut recorder);
        self.scope(&site, &old.inside, &new.inside, false)
    }

    /// All blocks that extend one type by one interface count as one, so members may move between them.
    fn extensions(
        &mut self,
        outer: &Rc<Site>,
        blocks: Pairing<Entry<'a>>,
        types: &Pairing<Entry<'a>>,
        whole: bool,
    ) -> Result<(), SyntaxError> {
        if blocks.old.is_empty() && blocks.new.is_empty() {
            return Ok(());
        }
        let new_names: foldhash::HashMap<_, _> =
            types.pairs.iter().map(|(old, new)| (&old.member.name, &new.member.name)).collect();
        let olds = groups(blocks.old, |name| new_names.get(name).map_or(name, |name| name));
        let news = groups(blocks.new, |name| name);
        let mut pairing = Pairing::new(&olds, &news);
        pairing.equal(|group| &group.key);
        pairing.similar(
            |group, _| {
                (
                    group.name,
                    group.blocks[0].member.detail(Label::SuperInterface).map(|it| Bag::bigrams(&it.text)),
                )
            },
            |old, new| at_least(ALIKE_CODE, old.1.as_ref()?.dice(new.1.as_ref()?)).filter(|_| old.0 == new.0),
        );
        let came_or_went: foldhash::HashSet<_> =
            types.old.iter().chain(&types.new).map(|it| &it.member.name).collect();
        for (old, new) in pairing.outcomes() {
            let [olds, news] = [old, new].map(|group| group.map_or(&[][..], |group| &group.blocks));
            let site = self.site(outer, olds.first().copied(), news.first().copied());
            let mut recorder = Recorder { site: &site, changes: &mut self.changes };
            let mut blocks = Pairing::new(olds.iter().copied(), news.iter().copied());
            blocks.equal(|block| block.member.fingerprint);
            blocks.pairs.clear();
            blocks.rest();
            for &(old, new) in &blocks.pairs {
                declaration::compare(self.pieces.language, old, new, &mut recorder);
            }
            let alone = old.xor(new);
            // As with `implements`, the interfaces of a new type are no changes of their own.
            if let Some(group) = alone.filter(|group| !whole && !came_or_went.contains(group.name))
                && let Some(interface) = group.blocks[0].member.detail(Label::SuperInterface)
            {
                let side = group.blocks[0].side(&interface.text);
                recorder.note(
                    Family::PARENT_INTERFACE,
                    interface.label,
                    old.map(|_| side),
                    new.map(|_| side),
                );
            }
            let [olds, news] =
                [olds, news].map(|blocks| blocks.iter().flat_map(|it| it.inside).collect::<Vec<_>>());
            self.scope(&site, &olds, &news, alone.is_some())?;
        }
        Ok(())
    }

    /// The site of a member, under its newest name.
    fn site(&self, outer: &Site, old: Option<Entry>, new: Option<Entry>) -> Rc<Site> {
        let language = self.pieces.language;
        let mut versions = new.iter().chain(&old).map(|entry| entry.member);
        let member = versions.clone().next().expect("a member is on some side");
        let own = if member.sort == Sort::Initializer {
            &[b"{", &member.key[..], b"}"].concat()
        } else {
            &member.key
        };
        let separator = if outer.name.is_empty() || own.is_empty() { "" } else { language.separator };
        let marks =
            || member.details(Label::Annotation).filter(|it| language.tests.is_test_annotation(&it.text));
        let is_suite = member.sort == Sort::Type
            && (language.tests.is_test_name(&member.name) || marks().next().is_some());
        // A condition such as `cfg(test)` marks a helper as well as a case.
        let is_marked = marks().any(|mark| !mark.text.starts_with(b"#[cfg"));
        let is_case = member.label == Label::Method
            && (is_marked || outer.suite.is_some() && member.name.starts_with(b"test"));
        let name = [&outer.name, separator.as_bytes(), own].concat();
        Rc::new(Site {
            suite: is_suite.then_some(name.len()).or(outer.suite),
            name,
            label: member.label,
            is_test: outer.is_test || is_suite || marks().next().is_some(),
            exposed: versions.any(|member| declaration::access(language, member) >= Access::Protected),
            is_case,
        })
    }
}

/// The blocks that extend the type `name` in one way.
struct Group<'a> {
    name: &'a Vec<u8>,
    key: Vec<u8>,
    blocks: Vec<Entry<'a>>,
}

fn groups<'a>(blocks: Vec<Entry<'a>>, rename: impl Fn(&'a Vec<u8>) -> &'a Vec<u8>) -> Vec<Group<'a>> {
    let mut groups = std::collections::BTreeMap::new();
    for block in blocks {
        let name = rename(&block.member.name);
        groups.entry(extension_key(name, block.member)).or_insert((name, Vec::new())).1.push(block);
    }
    groups.into_iter().map(|(key, (name, blocks))| Group { name, key, blocks }).collect()
}
