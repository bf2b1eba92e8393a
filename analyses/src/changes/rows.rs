//! The `changes` table.

use std::borrow::Cow;

use super::change::{Change, Parent, Side};
use super::mine::Found;
use crate::aggregates::{Facts, Place};
use crate::bytes::text;
use crate::git::{Commit, FileChange};
use crate::output::Sink;
use crate::table::{Cell, Table, Type};

/// `parent_node` and `member` repeat for every change below them. Were they not cut, one huge
/// condition over many statements would make the table grow with the square of the file.
const MAX_REPEATED_BYTES: usize = 1_000;

pub static CHANGES: Table = Table {
    name: "changes",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Name),
        ("author_email", Type::Name),
        ("author_time", Type::Time),
        ("path", Type::Name),
        ("old_path", Type::Name),
        ("status", Type::Name),
        ("language", Type::Name),
        ("is_test", Type::Boolean),
        ("member", Type::Text),
        ("change_type", Type::Name),
        ("significance", Type::Name),
        ("node", Type::Text),
        ("parent_node", Type::Text),
        ("old_line", Type::Integer),
        ("new_line", Type::Integer),
        ("node_kind", Type::Name),
        ("parent_kind", Type::Name),
        ("new_node", Type::Text),
        ("member_kind", Type::Name),
        ("is_test_case", Type::Boolean),
    ],
    tally: "change_type",
};

/// Writes the changes to a file, and their facts for the aggregates.
pub fn write(commit: &Commit, file: &FileChange, found: &Found, sink: &mut Sink) {
    let (id, project, Found { language, is_test_file, changes, .. }) =
        (commit.id.to_string(), sink.project, *found);
    let mut facts = Facts::new(&file.path, is_test_file);
    for Change { change_type, site, .. } in changes {
        facts.add(
            *change_type,
            &Place { member: &site.name, is_test: site.is_test, is_case: site.is_case, suite: site.suite },
        );
    }
    facts.write(project, &id, sink);
    if !sink.keeps(&CHANGES) {
        return;
    }
    let (path, old_path) = file.paths();
    for change in changes {
        let (parent_kind, parent) = match &change.parent {
            Parent::Member(site) => (site.label, &site.name[..]),
            Parent::Statement(label, value) => (*label, *value),
        };
        let (member, parent) = (shortened(&change.site.name), shortened(parent));
        let node = change.old.or(change.new).map(|side| text(side.text));
        let new_node = change.new.filter(|new| change.old.is_some_and(|old| old.text != new.text));
        let new_node = new_node.map(|side| text(side.text));
        let line = |side: Option<Side>| Cell::from(side.map(|side| i64::from(side.line) + 1));
        let cells = [
            project.into(),
            id.as_str().into(),
            commit.author_email.as_str().into(),
            commit.printable_time().into(),
            Cell::Text(&path),
            old_path.as_deref().into(),
            file.status().into(),
            language.into(),
            change.site.is_test.into(),
            Cell::Text(&member),
            change.change_type.name().into(),
            change.significance().name().into(),
            node.as_deref().into(),
            Cell::Text(&parent),
            line(change.old),
            line(change.new),
            change.label.name().into(),
            parent_kind.name().into(),
            new_node.as_deref().into(),
            change.site.label.name().into(),
            change.site.is_case.into(),
        ];
        sink.row(&CHANGES, &cells);
    }
}

fn shortened(bytes: &[u8]) -> Cow<'_, str> {
    if bytes.len() <= MAX_REPEATED_BYTES {
        return text(bytes);
    }
    let start = text(&bytes[..MAX_REPEATED_BYTES]);
    format!("{}…", start.trim_end_matches(char::REPLACEMENT_CHARACTER)).into()
}
