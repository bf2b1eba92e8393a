//! The changes between two versions of a member's header.

use super::change::{Recorder, Side};
use super::entries::Entry;
use super::types::{ChangeType, Family};
use crate::pairing::{Pairing, in_order};
use crate::similarity::{ALIKE_CODE, Bag};
use crate::source::comments::same_words;
use crate::source::member::{Detail, Parameter, Sort};
use crate::syntax::label::Label;
use crate::syntax::language::{Language, among};

pub fn compare<'a>(language: &Language, old: Entry<'a>, new: Entry<'a>, recorder: &mut Recorder<'a, '_>) {
    let mut header = Header { language, old, new, recorder };
    header.access();
    header.parameters();
    changed(&old.member.details, &new.member.details)
        .outcomes()
        .for_each(|(old, new)| header.detail(old, new));
}

/// The details that came, went or differ.
fn changed<'a>(old: &'a [Detail], new: &'a [Detail]) -> Pairing<&'a Detail> {
    let spelling = |detail: &'a Detail| (detail.label, &detail.text);
    if old.iter().map(spelling).eq(new.iter().map(spelling)) {
        return Pairing::new([], []);
    }
    let mut details = Pairing::new(old, new);
    details.equal(spelling);
    details.pairs.clear();
    // Of these, one that went and one that came are one that changed.
    let single = |detail: &Detail| {
        use Label::*;
        matches!(detail.label, Doc | Access | Keyword | Receiver | Superclass | Type | Value | Expression)
            .then_some(detail.label)
    };
    details.equal_by(single, single);
    details.similar(
        |detail, _| (detail.label, Bag::bigrams(&detail.text)),
        |old, new| old.1.dice_from(ALIKE_CODE, &new.1).filter(|_| old.0 == new.0 && old.0 != Label::Modifier),
    );
    details
}

struct Header<'a, 'b, 'c> {
    language: &'c Language,
    old: Entry<'a>,
    new: Entry<'a>,
    recorder: &'c mut Recorder<'a, 'b>,
}

impl<'a> Header<'a, '_, '_> {
    /// It may follow from a modifier, a section or the name.
    fn access(&mut self) {
        let change_type = match self.old.member.access.cmp(&self.new.member.access) {
            _ if !matches!(self.new.member.sort, Sort::Type | Sort::Function | Sort::Field) => return,
            std::cmp::Ordering::Less => ChangeType::IncreasingAccessibilityChange,
            std::cmp::Ordering::Greater => ChangeType::DecreasingAccessibilityChange,
            std::cmp::Ordering::Equal => return,
        };
        let stated = [self.old, self.new].map(|entry| Some(side(entry, entry.member.detail(Label::Access)?)));
        let named = || [self.old, self.new].map(|entry| Some(entry.side(&entry.member.name)));
        let [old, new] = if stated == [None; 2] { named() } else { stated };
        self.recorder.note(Family::only(change_type), Label::Access, old, new);
    }

    fn detail(&mut self, mut old: Option<&'a Detail>, mut new: Option<&'a Detail>) {
        let Some(detail) = old.or(new) else { return };
        let member = self.new.member;
        let family = match (detail.label, member.sort) {
            (Label::Doc, _) if old.zip(new).is_some_and(|(old, new)| same_words(&old.text, &new.text)) => {
                return;
            }
            (Label::Access, _) if self.old.member.access != member.access => return,
            (Label::Modifier | Label::Keyword, _) => self.modifier(old, new),
            (Label::Type, Sort::Field) => Family::only(ChangeType::AttributeTypeChange),
            (Label::Type, Sort::Type) => Family::only(ChangeType::TypeAliasChange),
            (Label::Type, Sort::Function) => {
                let returns = |detail: &&Detail| detail.text != self.language.words.void.as_bytes();
                // Where types are optional, writing down that nothing is returned is a new type.
                if old.filter(returns).or(new.filter(returns)).is_some() {
                    (old, new) = (old.filter(returns), new.filter(returns));
                }
                Family::RETURN_TYPE
            }
            // The renaming is the extended type's own change.
            (Label::Type, Sort::Extension) if self.old.member.name != member.name => return,
            (label, _) => Family::of_part(label),
        };
        self.note(family, old, new);
    }

    fn note(&mut self, family: Family, old: Option<&'a Detail>, new: Option<&'a Detail>) {
        let label = old.or(new).expect("a detail is on some side").label;
        self.recorder.note(
            family,
            label,
            old.map(|old| side(self.old, old)),
            new.map(|new| side(self.new, new)),
        );
    }

    fn modifier(&self, old: Option<&Detail>, new: Option<&Detail>) -> Family {
        use ChangeType::*;
        let words = &self.language.words;
        let (closing, opens, closes) = match self.new.member.sort {
            Sort::Field => (words.constant, AddingAttributeModifiability, RemovingAttributeModifiability),
            Sort::Function => (words.closing, AddingMethodOverridability, RemovingMethodOverridability),
            Sort::Type => (words.closing, AddingClassDerivability, RemovingClassDerivability),
            _ => return Family::MODIFIER,
        };
        let freedom = |word: Option<&Detail>| {
            word.map_or(0, |word| {
                i8::from(among(words.opening, &word.text)) - i8::from(among(closing, &word.text))
            })
        };
        match freedom(old).cmp(&freedom(new)) {
            std::cmp::Ordering::Less => Family::only(opens),
            std::cmp::Ordering::Greater => Family::only(closes),
            std::cmp::Ordering::Equal => Family::MODIFIER,
        }
    }

    fn parameters(&mut self) {
        let (olds, news) = (&self.old.member.parameters, &self.new.member.parameters);
        let is_same = |(old, new): (&Parameter, &Parameter)| {
            old.name == new.name
                && old.type_name == new.type_name
                && old.details.is_empty()
                && new.details.is_empty()
        };
        if olds.len() == news.len() && olds.iter().zip(news).all(is_same) {
            return;
        }
        let mut pairing = Pairing::new(olds.iter().enumerate(), news.iter().enumerate());
        pairing.equal(|(_, it)| (&it.name, &it.type_name));
        let named = |(_, it): (usize, &'a Parameter)| Some(&it.name).filter(|name| !name.is_empty());
        pairing.equal_by(named, named);
        pairing.equal(|(position, it)| (position, &it.type_name));
        let typed = |(_, it): (usize, &'a Parameter)| Some(&it.type_name).filter(|name| !name.is_empty());
        pairing.equal_by(typed, typed);
        pairing.similar(|(_, it), _| Bag::bigrams(&it.name), |old, new| old.dice_from(ALIKE_CODE, new));
        pairing.pairs.sort_by_key(|(_, (position, _))| *position);
        let stayed = in_order(&pairing.pairs.iter().map(|((position, _), _)| *position).collect::<Vec<_>>());

        for (index, (old, new)) in pairing.outcomes().enumerate() {
            let (old, new) = (old.map(|old| old.1), new.map(|new| new.1));
            let mut note = |change_type, text: fn(&'a Parameter) -> &'a [u8]| {
                let side =
                    |entry: Entry, it: &'a Parameter| Side { line: entry.base + it.line, text: text(it) };
                let (old, new) = (old.map(|old| side(self.old, old)), new.map(|new| side(self.new, new)));
                self.recorder.note(Family::only(change_type), Label::Parameter, old, new);
            };
            let (Some(old), Some(new)) = (old, new) else {
                let change_type =
                    if old.is_some() { ChangeType::ParameterDelete } else { ChangeType::ParameterInsert };
                note(change_type, |it| if it.name.is_empty() { &it.type_name } else { &it.name });
                continue;
            };
            if old.name != new.name {
                note(ChangeType::ParameterRenaming, |it| &it.name);
            }
            if old.type_name != new.type_name {
                note(ChangeType::ParameterTypeChange, |it| &it.type_name);
            }

            if !stayed[index] {
                note(ChangeType::ParameterOrderingChange, |it| &it.name);
            }
            for (old, new) in changed(&old.details, &new.details).outcomes() {
                self.note(old.or(new).map_or(Family::UNCLASSIFIED, |it| Family::of_part(it.label)), old, new);
            }
        }
    }
}

fn side<'a>(entry: Entry, detail: &'a Detail) -> Side<'a> {
    Side { line: entry.base + detail.line, text: &detail.text }
}
