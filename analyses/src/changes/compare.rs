//! The changes between two versions of a file, scope by scope.

use std::rc::Rc;

use super::change::{Change, Parent, Recorder, Site, Touch};
use super::entries::{Entry, Run, differing, surely_equal};
use super::types::Family;
use super::{declaration, renames, residue, statements};
use crate::pairing::Pairing;
use crate::similarity::{ALIKE_CODE, Bag};
use crate::source::comments::same_words;
use crate::source::header::extension_key;
use crate::source::member::{Member, Sort};
use crate::source::outline::{Pieces, Place};
use crate::syntax::SyntaxError;
use crate::syntax::label::Label;

/// The two versions of a file. One is `None` if the file is absent.
#[derive(Clone, Copy)]
pub struct Versions<'a> {
    pub old: Option<&'a [Place]>,
    pub new: Option<&'a [Place]>,
    pub is_test: bool,
    pub is_renamed: bool,
}

pub struct Comparison<'a> {
    pieces: &'a Pieces,
    /// In the order of rows.
    pub changes: Vec<Change<'a>>,
    /// Only if the pieces have measures. Each is followed by those inside it.
    pub touches: Vec<Touch<'a>>,
    depth: usize,
}

pub fn compare<'a>(pieces: &'a Pieces, versions: Versions<'a>) -> Result<Comparison<'a>, SyntaxError> {
    let Versions { old, new, is_test, is_renamed } = versions;
    let (file, places) = (Site::file(pieces.package(new.or(old).unwrap_or_default()), is_test), [old, new]);
    let (old, new) = (old.map(Run::Places), new.map(Run::Places));
    let mut comparison = Comparison { pieces, changes: Vec::new(), touches: Vec::new(), depth: 1 };
    comparison.scope(&file, old.as_slice(), new.as_slice(), old.is_none() || new.is_none())?;
    if pieces.measures() && is_renamed {
        comparison.touch_the_rest(&file, new.as_slice())?;
    }
    if comparison.changes.is_empty() && (old.is_none() || new.is_none()) {
        // A file of imports or comments alone still came or went.
        comparison.scope(&file, old.as_slice(), new.as_slice(), false)?;
    }
    if comparison.changes.is_empty() {
        residue::note(pieces, places.map(Option::unwrap_or_default), &file, &mut comparison.changes)?;
    }
    comparison.changes.sort_unstable();
    Ok(comparison)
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
        let measures = self.pieces.measures();
        let of_sort = |sort| {
            use Sort::*;
            let counts = measures || !(whole && matches!(sort, Comment | Package | Directive | Wrapper));
            let own = move |entry: &Entry| counts && entry.member.sort == sort;
            Pairing::new(olds.iter().copied().filter(own), news.iter().copied().filter(own))
        };
        let (mut types, mut broken) = (Pairing::new([], []), [Vec::new(), Vec::new()]);
        use Sort::*;
        for sort in
            [Unparsed, Type, Function, Field, Initializer, Package, Wrapper, Directive, Statement, Comment]
        {
            let mut pairing = of_sort(sort);
            if pairing.old.is_empty() && pairing.new.is_empty() {
                continue;
            }
            pairing.equal(|entry| (&entry.member.key, entry.member.fingerprint));
            // The fingerprint of a type with a scope covers only its head.
            pairing
                .pairs
                .retain(|(old, new)| old.member.opening.is_some() && !surely_equal(&old.inside, &new.inside));
            pairing.equal(|entry| (&entry.member.key, entry.member.body.is_some()));
            pairing.equal(|entry| &entry.member.key);
            if sort == Unparsed {
                broken = [&pairing.old, &pairing.new].map(|entries| entries.iter().flat_map(names).collect());
            } else if broken.iter().any(|names| !names.is_empty()) {
                // A member that does not parse on one side did not come or go.
                broken.iter_mut().for_each(|names| names.sort_unstable());
                let is_in = |side: usize, entry: &Entry| {
                    names(entry).all(|it| broken[side].binary_search(&it).is_ok())
                };
                pairing.old.retain(|entry| !is_in(1, entry));
                pairing.new.retain(|entry| !is_in(0, entry));
            }
            renames::pair(self.pieces, sort, &mut pairing);
            for (old, new) in pairing.outcomes() {
                self.touch(Site::inside(site, self.pieces.language(), old, new), old, new, |it, own| {
                    it.member(site, own, old, new)
                })?;
            }
            if sort == Type {
                types = pairing;
            }
        }
        self.extensions(site, of_sort(Extension), &types, whole)
    }

    /// Runs `compare` on a member at `site`, which is touched if that finds a change.
    fn touch(
        &mut self,
        site: Rc<Site>,
        old: Option<Entry<'a>>,
        new: Option<Entry<'a>>,
        compare: impl FnOnce(&mut Self, &Rc<Site>) -> Result<(), SyntaxError>,
    ) -> Result<(), SyntaxError> {
        let (changes, touches, depth) = (self.changes.len(), self.touches.len(), self.depth);
        self.touches.extend(self.pieces.measures().then(|| Touch { site: site.clone(), depth, old, new }));
        self.depth += 1;
        compare(self, &site)?;
        self.depth = depth;
        if self.changes.len() == changes {
            self.touches.truncate(touches);
        }
        Ok(())
    }

    /// The members of a file that was renamed have moved, also if they did not change.
    fn touch_the_rest(&mut self, file: &Rc<Site>, new: &[Run<'a>]) -> Result<(), SyntaxError> {
        let touched: foldhash::HashSet<_> =
            self.touches.iter().filter_map(|touch| Some(std::ptr::from_ref(touch.new?.member))).collect();
        for entry in differing(self.pieces, new, &[])?
            .0
            .into_iter()
            .filter(|it| !touched.contains(&std::ptr::from_ref(it.member)))
        {
            let site = Site::inside(file, self.pieces.language(), None, Some(entry));
            self.touches.push(Touch { site, depth: 1, old: Some(entry), new: Some(entry) });
        }
        Ok(())
    }

    fn member(
        &mut self,
        outer: &Rc<Site>,
        site: &Rc<Site>,
        old: Option<Entry<'a>>,
        new: Option<Entry<'a>>,
    ) -> Result<(), SyntaxError> {
        let Some(Entry { member, .. }) = new.or(old) else { return Ok(()) };
        let noted = self.changes.len();
        let mut recorder = Recorder { site, changes: &mut self.changes };
        let same_name = old.zip(new).is_some_and(|(old, new)| {
            let (old, new) = (old.member, new.member);
            old.name == new.name && old.owner == new.owner
                || member.sort == Sort::Statement
                || member.sort == Sort::Comment && same_words(&old.name, &new.name)
        });
        let side = |entry: Entry<'a>| {
            entry.side(if member.sort == Sort::Function { &entry.member.key } else { &entry.member.name })
        };
        if !same_name {
            recorder.note_under(
                Parent::Member(outer.clone()),
                family(member),
                member.label,
                old.map(side),
                new.map(side),
            );
        }
        let (Some(old), Some(new)) = (old, new) else {
            let broken = new.or(old).and_then(|entry| Some(entry.base + member.body.as_ref()?.broken?));
            self.changes[noted].broken = self.changes[noted].broken.or(broken);
            if member.sort != Sort::Type && member.label != Label::Field {
                return Ok(());
            }
            return self.scope(
                site,
                old.map(|it| it.inside).as_slice().as_flattened(),
                new.map(|it| it.inside).as_slice().as_flattened(),
                true,
            );
        };
        declaration::compare(self.pieces.language(), old, new, &mut recorder);
        let [before, after] =
            [old, new].map(|entry| entry.member.body.as_ref().map(|body| (body, entry.base)));
        // The closures of a field count as little as a statement's do, when they come or go.
        if before.and(after).is_some() || member.label != Label::Field {
            statements::compare(before, after, member.sort == Sort::Statement, &mut recorder);
        }
        if recorder.changes.len() == noted && old.member.outline != new.member.outline {
            recorder.note(Family::UNCLASSIFIED, member.label, Some(side(old)), Some(side(new)));
        }
        self.scope(site, &old.inside, &new.inside, false)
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
            |old, new| old.1.as_ref()?.dice_from(ALIKE_CODE, new.1.as_ref()?).filter(|_| old.0 == new.0),
        );
        let came_or_went: foldhash::HashSet<_> =
            types.old.iter().chain(&types.new).map(|it| &it.member.name).collect();
        for (old, new) in pairing.outcomes() {
            let [olds, news] = [old, new].map(|group| group.map_or(&[][..], |group| &group.blocks));
            let (first_old, first_new) = (olds.first().copied(), news.first().copied());
            self.touch(
                Site::inside(outer, self.pieces.language(), first_old, first_new),
                first_old,
                first_new,
                |this, site| {
                    let mut recorder = Recorder { site, changes: &mut this.changes };
                    let mut blocks = Pairing::new(olds.iter().copied(), news.iter().copied());
                    blocks.equal(|block| block.member.fingerprint);
                    blocks.pairs.clear();
                    blocks.rest();
                    for &(old, new) in &blocks.pairs {
                        declaration::compare(this.pieces.language(), old, new, &mut recorder);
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
                    this.scope(site, &olds, &news, alone.is_some())
                },
            )?;
        }
        Ok(())
    }
}

fn family(member: &Member) -> Family {
    match (member.sort, member.label) {
        (Sort::Statement, _) => Family::TOP_LEVEL_STATEMENT,
        (_, Label::Module | Label::Package) => Family::MODULE,
        (_, Label::EnumConstant) => Family::ENUM_CONSTANT,
        (Sort::Type, _) => Family::CLASS,
        (Sort::Function, _) => Family::FUNCTION,
        (Sort::Field, _) => Family::FIELD,
        (Sort::Comment, Label::Doc) => Family::DOC,
        (Sort::Comment, _) => Family::COMMENT,
        (_, label) => Family::of_part(label),
    }
}

/// The words in a member's name. The name of one that does not parse is all its text.
fn names<'a>(entry: &Entry<'a>) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    entry
        .member
        .name
        .split(|byte| byte.is_ascii_punctuation() && *byte != b'_' || *byte == b' ')
        .filter(|it| !it.is_empty())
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
