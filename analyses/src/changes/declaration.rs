//! The changes between two versions of a member's header.

use super::change::{Recorder, Side};
use super::entries::Entry;
use super::types::{ChangeType, Family};
use crate::pairing::{Pairing, in_order};
use crate::similarity::{ALIKE_CODE, Bag, at_least};
use crate::source::comments::same_words;
use crate::source::member::{Detail, Member, Parameter, Sort};
use crate::syntax::label::Label;
use crate::syntax::language::{Access, Language};

pub fn access(language: &Language, member: &Member) -> Access {
    member.detail(Label::Access).map_or(language.default_access, |detail| language.access_of(&detail.text))
}

pub fn compare<'a>(language: &Language, old: Entry<'a>, new: Entry<'a>, recorder: &mut Recorder<'a, '_>) {
    let mut header = Header { language, old, new, recorder };
    header.parameters();
    let mut details = Pairing::new(&old.member.details, &new.member.details);
    details.equal(|detail| (detail.label, &detail.text));
    details.pairs.clear();
    // Of these a declaration has one at most.
    let single = |detail: &Detail| {
        use Label::*;
        matches!(detail.label, Doc | Access | Superclass | Type | Value).then_some(detail.label)
    };
    details.equal_by(single, single);
    details.similar(
        |detail, _| (detail.label, Bag::bigrams(&detail.text)),
        |old, new| {
            at_least(ALIKE_CODE, old.1.dice(&new.1)).filter(|_| old.0 == new.0 && old.0 != Label::Modifier)
        },
    );
    details.outcomes().for_each(|(old, new)| header.detail(old, new));
}

struct Header<'a, 'b, 'c> {
    language: &'c Language,
    old: Entry<'a>,
    new: Entry<'a>,
    recorder: &'c mut Recorder<'a, 'b>,
}

impl<'a> Header<'a, '_, '_> {
    fn detail(&mut self, mut old: Option<&'a Detail>, mut new: Option<&'a Detail>) {
        let Some(detail) = old.or(new) else { return };
        let member = self.new.member;
        let family = match (detail.label, member.sort) {
            (Label::Doc, _) if old.zip(new).is_some_and(|(old, new)| same_words(&old.text, &new.text)) => {
                return;
            }
            (Label::Doc, _) => Family::DOC,
            (Label::Access, _) => {
                match access(self.language, self.old.member).cmp(&access(self.language, member)) {
                    std::cmp::Ordering::Less => Family::only(ChangeType::IncreasingAccessibilityChange),
                    std::cmp::Ordering::Greater => Family::only(ChangeType::DecreasingAccessibilityChange),
                    std::cmp::Ordering::Equal => Family::UNCLASSIFIED,
                }
            }
            (Label::Modifier, _) => self.modifier(&detail.text),
            (Label::Superclass, _) => Family::PARENT_CLASS,
            (Label::SuperInterface, _) => Family::PARENT_INTERFACE,
            (Label::Type, Sort::Field) => Family::only(ChangeType::AttributeTypeChange),
            (Label::Type, Sort::Function) => {
                let returns = |detail: &&Detail| detail.text != self.language.void.as_bytes();
                if old.filter(returns).or(new.filter(returns)).is_none() {
                    Family::UNCLASSIFIED
                } else {
                    (old, new) = (old.filter(returns), new.filter(returns));
                    Family::RETURN_TYPE
                }
            }
            // The renaming is the extended type's own change.
            (Label::Type, Sort::Extension) if self.old.member.name != member.name => return,
            _ => Family::UNCLASSIFIED,
        };
        let side =
            |entry: Entry, detail: &'a Detail| Side { line: entry.base + detail.line, text: &detail.text };
        let (old, new) = (old.map(|old| side(self.old, old)), new.map(|new| side(self.new, new)));
        self.recorder.note(family, detail.label, old, new);
    }

    fn modifier(&self, word: &[u8]) -> Family {
        use ChangeType::*;
        let (opens, closes) = match self.new.member.sort {
            Sort::Field => (AddingAttributeModifiability, RemovingAttributeModifiability),
            Sort::Function => (AddingMethodOverridability, RemovingMethodOverridability),
            Sort::Type => (AddingClassDerivability, RemovingClassDerivability),
            _ => return Family::UNCLASSIFIED,
        };
        let is = |known: Option<&str>| known.is_some_and(|known| known.as_bytes() == word);
        if is(self.language.final_word) {
            Family(closes, opens, UnclassifiedChange)
        } else if is(self.language.mutable_word) {
            Family(opens, closes, UnclassifiedChange)
        } else {
            Family::UNCLASSIFIED
        }
    }

    fn parameters(&mut self) {
        let (olds, news) = (&self.old.member.parameters, &self.new.member.parameters);
        let spelling = |it: &'a Parameter| (&it.name, &it.type_name, &it.extras);
        if olds.iter().map(spelling).eq(news.iter().map(spelling)) {
            return;
        }
        let mut pairing = Pairing::new(olds.iter().enumerate(), news.iter().enumerate());
        pairing.equal(|(_, it)| (&it.name, &it.type_name));
        pairing.equal(|(_, it)| &it.name);
        pairing.equal(|(position, it)| (position, &it.type_name));
        pairing.equal(|(_, it)| &it.type_name);
        pairing.similar(|(_, it), _| Bag::bigrams(&it.name), |old, new| at_least(ALIKE_CODE, old.dice(new)));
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
                note(change_type, |it| &it.name);
                continue;
            };
            if old.name != new.name {
                note(ChangeType::ParameterRenaming, |it| &it.name);
            }
            if old.type_name != new.type_name {
                note(ChangeType::ParameterTypeChange, |it| &it.type_name);
            }
            if old.extras != new.extras {
                note(ChangeType::UnclassifiedChange, |it| it.extras.trim_ascii_end());
            }
            if !stayed[index] {
                note(ChangeType::ParameterOrderingChange, |it| &it.name);
            }
        }
    }
}
