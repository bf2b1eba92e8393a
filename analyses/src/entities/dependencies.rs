//! The `dependencies` table: what a member starts or stops using.

use std::collections::BTreeSet;

use crate::bytes::text;
use crate::changes::Touch;
use crate::output::Sink;
use crate::source::measures::Relation;
use crate::source::member::{Member, Sort};
use crate::syntax::label::Label;
use crate::table::{Cell, Table, Type};

pub static DEPENDENCIES: Table = Table {
    name: "dependencies",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Name),
        ("path", Type::Name),
        ("member", Type::Text),
        ("event", Type::Name),
        ("relation", Type::Name),
        ("target", Type::Name),
    ],
    tally: "relation",
};

/// The words around what is imported.
const IMPORT_WORDS: [&str; 9] =
    ["pub", "global", "import", "from", "use", "using", "#include", "static", "extern crate"];

/// `head` is the project, the commit and the path.
pub fn write([project, commit, path]: [Cell; 3], touch: &Touch, sink: &mut Sink) {
    let [old, new] = [touch.old, touch.new].map(|entry| entry.map_or_default(|entry| uses(entry.member)));
    let member = text(&touch.site.name);
    for (event, uses) in [("removed", old.difference(&new)), ("added", new.difference(&old))] {
        for (relation, target) in uses {
            let [event, relation] = [event, relation.name()].map(Cell::Text);
            sink.row(
                &DEPENDENCIES,
                &[project, commit, path, Cell::Text(&member), event, relation, Cell::Text(&text(target))],
            );
        }
    }
}

fn uses(member: &Member) -> BTreeSet<(Relation, &[u8])> {
    let own = (member.sort == Sort::Directive).then_some((member.label, &member.name));
    let stated = member.details.iter().map(|detail| (detail.label, &detail.text)).chain(own);
    let stated = stated.filter_map(|(label, text)| match label {
        Label::Superclass if !text.contains(&b'=') => Some((Relation::Extends, plain(text))),
        Label::SuperInterface if member.label == Label::Interface => Some((Relation::Extends, plain(text))),
        Label::SuperInterface => Some((Relation::Implements, plain(text))),
        Label::Import => Some((Relation::Imports, imported(text))),
        _ => None,
    });
    let used = member.measures.iter().flat_map(|measures| &measures.uses);
    stated.chain(used.map(|(relation, target)| (*relation, &target[..]))).collect()
}

/// A type without its arguments.
fn plain(text: &[u8]) -> &[u8] {
    text.split(|byte| b"<[(`".contains(byte)).next().unwrap_or(text).trim_ascii()
}

/// The module or name of an import: what is quoted, or else what follows its keywords.
fn imported(import: &[u8]) -> &[u8] {
    let mut rest = import.trim_suffix(b";");
    if let Some(quoted) = rest.split(|byte| b"\"'".contains(byte)).nth(1) {
        return quoted;
    }
    let is_partial = rest.starts_with(b"from");
    let after = |text: &'_ [u8], word: &str| {
        text.strip_prefix(word.as_bytes())
            .is_some_and(|rest| rest.starts_with(b" ") || rest.starts_with(b"."))
    };
    while let Some(word) = IMPORT_WORDS.iter().find(|word| after(rest, word)) {
        rest = rest[word.len()..].trim_ascii_start();
    }
    let end = [&b" as "[..], if is_partial { b"import" } else { b" as " }]
        .iter()
        .filter_map(|it| memchr::memmem::find(rest, it))
        .min();
    let rest = rest[..end.unwrap_or(rest.len())].trim_ascii_end();
    rest.strip_circumfix(b"<", b">").unwrap_or(rest)
}
