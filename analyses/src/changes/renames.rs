//! Pairs the members of a scope whose keys changed.

use super::entries::{Entry, differing};
use crate::pairing::Pairing;
use crate::similarity::{ALIKE_CODE, ALIKE_NAMES, ALIKE_WORDS, Bag, at_least, levenshtein};
use crate::source::body::Body;
use crate::source::member::{Member, Sort};
use crate::source::outline::Pieces;
use crate::syntax::label::Label;

/// Bodies this much alike are taken for one function's, whatever it is called.
const SAME_BODY: f32 = 0.9;

/// Types that share this much of their members are taken for one, whatever it is called.
const SAME_MEMBERS: f32 = 0.6;

/// Pairs what is left in `pairing`, whose entries are all of `sort`.
pub fn pair<'a>(pieces: &'a Pieces, sort: Sort, pairing: &mut Pairing<Entry<'a>>) {
    match sort {
        Sort::Function => functions(pairing),
        Sort::Field => pairing.similar(
            |entry, _| (entry.member, declaration(entry.member)),
            |old, new| levenshtein(ALIKE_NAMES, &old.1, &new.1).filter(|_| old.0.label == new.0.label),
        ),
        Sort::Type => pairing.similar(
            |entry, _| (entry.member, member_keys(pieces, entry)),
            |old, new| {
                let names = levenshtein(0.0, &old.0.name, &new.0.name)?;
                let members = if old.1.count() == 0 { 0.0 } else { old.1.overlap(&new.1) };
                let alike = names >= ALIKE_NAMES || members >= SAME_MEMBERS;
                (alike && old.0.label == new.0.label).then_some(names + members)
            },
        ),
        Sort::Comment => pairing.similar(
            |entry, _| (entry.member.label == Label::Doc, Bag::words(&entry.member.name)),
            |old, new| match (old.0, new.0) {
                (true, true) => Some(old.1.overlap(&new.1)),
                (false, false) => at_least(ALIKE_WORDS, old.1.overlap(&new.1)),
                _ => None,
            },
        ),
        // An import that is replaced by another is two changes; one that gains or loses names is one.
        Sort::Directive => pairing.similar(
            |Entry { member, .. }, _| match member.label {
                Label::Import => (
                    member.label,
                    Bag::of(member.name.split(|byte| b" ,;(){}".contains(byte)).filter(|it| !it.is_empty())),
                ),
                label => (label, Bag::bigrams(&member.name)),
            },
            |(label, old), (other, new)| match label {
                _ if label != other => None,
                Label::Import => old.is_part_or_whole(new).then(|| old.dice(new)),
                _ => old.dice_from(ALIKE_CODE, new),
            },
        ),
        Sort::Statement => pairing.similar(
            |Entry { member, .. }, _| (member.label, member.body.as_ref().map(all_text)),
            |old, new| old.1.as_ref()?.dice_from(ALIKE_CODE, new.1.as_ref()?).filter(|_| old.0 == new.0),
        ),
        Sort::Wrapper | Sort::Unparsed => pairing.rest(),
        Sort::Package | Sort::Initializer | Sort::Extension => {}
    }
}

fn all_text(body: &Body) -> Bag {
    Bag::statement(&body.full_text(0..body.nodes.len()))
}

struct Function<'a> {
    member: &'a Member,
    key: Bag,
    name: Bag,
    body: Option<Bag>,
}

fn functions<'a>(pairing: &mut Pairing<Entry<'a>>) {
    pairing.similar(
        |Entry { member, .. }, _| Function {
            member,
            key: Bag::bigrams(&member.key),
            name: Bag::bigrams(&member.name),
            body: member.body.as_ref().filter(|body| !body.text.is_empty()).map(all_text),
        },
        |old, new| {
            if old.member.label != new.member.label
                || old.member.owner != new.member.owner && old.member.name != new.member.name
            {
                return None;
            }
            let keys = old.key.dice(&new.key);
            let bodies = || old.body.as_ref().zip(new.body.as_ref()).map_or(0.0, |(old, new)| old.dice(new));
            if old.member.name == new.member.name || old.member.label == Label::Constructor {
                let bodies = bodies();
                return (keys >= ALIKE_CODE || bodies >= ALIKE_CODE).then_some(1.0 + keys + bodies);
            }
            if keys >= ALIKE_CODE {
                // Long parameter lists make keys alike that have nothing to do with each other.
                let bodies = bodies();
                return (old.name.dice(&new.name) >= ALIKE_CODE || bodies >= ALIKE_CODE)
                    .then_some(keys + bodies);
            }
            let types = |function: &Function<'a>| function.member.parameters.iter().map(|it| &it.type_name);
            let both = old.body.as_ref().zip(new.body.as_ref()).filter(|_| types(old).eq(types(new)));
            both.and_then(|(old, new)| old.dice_from(SAME_BODY, new)).map(|bodies| keys + bodies)
        },
    );
    // A name that is left once on each side is one function, however much it changed.
    let sole = |entries: &[Entry]| {
        let mut counts = foldhash::HashMap::<Vec<u8>, usize>::default();
        entries.iter().for_each(|entry| *counts.entry(entry.member.name.clone()).or_default() += 1);
        counts
    };
    if !pairing.is_settled() {
        let (olds, news) = (sole(&pairing.old), sole(&pairing.new));
        pairing.equal_by(
            |old| (olds[&old.member.name] == 1).then_some((&old.member.owner, &old.member.name)),
            |new| (news[&new.member.name] == 1).then_some((&new.member.owner, &new.member.name)),
        );
    }
}

/// A field as it is declared, with its modifiers and its value.
fn declaration(field: &Member) -> Vec<u8> {
    let head = field
        .details
        .iter()
        .filter(|it| matches!(it.label, Label::Access | Label::Keyword | Label::Modifier | Label::Type));
    let mut parts: Vec<&[u8]> = head.map(|detail| &detail.text[..]).collect();
    parts.push(&field.name);
    parts.extend(field.details(Label::Value).flat_map(|value| [b"=", &value.text[..]]));
    parts.join(&b' ')
}

/// A type whose members do not parse has none here, and fails when it is compared or counted.
fn member_keys<'a>(pieces: &'a Pieces, entry: Entry<'a>) -> Bag {
    let (members, _) = differing(pieces, &entry.inside, &[]).unwrap_or_default();
    let named = members.iter().map(|entry| entry.member).filter(|member| {
        matches!(member.sort, Sort::Type | Sort::Function | Sort::Field) && member.label != Label::Constructor
    });
    Bag::of(named.map(|member| &member.key[..]))
}
