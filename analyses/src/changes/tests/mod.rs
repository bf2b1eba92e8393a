//! Edits, and the changes that they must give by either path.

mod fast_path;
mod java;
mod rust;

use super::change::Change;
use super::compare::compare;
use crate::LanguageId;
use crate::source::outline::Pieces;

fn pieces(language: &str) -> Pieces {
    Pieces::new(LanguageId::named(language).unwrap().language())
}

/// The two versions of a text in which each edit is written `«old¦new»`.
fn versions(edit: &str) -> [String; 2] {
    let spans = || edit.split(['«', '»']);
    [0, 1].map(|version| spans().map(|span| span.split('¦').nth(version).unwrap_or(span)).collect())
}

/// `show` turns each change into the text that is compared.
#[track_caller]
fn check_with(language: &str, edit: &str, show: fn(&Change) -> String, expected: &[&str]) {
    for outline in [Pieces::outline, Pieces::outline_whole] {
        let mut pieces = pieces(language);
        let [old, new] = versions(edit).map(|text| outline(&mut pieces, text.as_bytes()).unwrap());
        let mut found: Vec<_> =
            compare(&pieces, Some(&old), Some(&new), false).unwrap().iter().map(show).collect();
        let mut expected = expected.to_vec();
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "{edit}");
    }
}

/// Each case is an edit, which goes in the place of `_` in `frame`, and the types of its changes.
#[track_caller]
fn check(language: &str, frame: &str, cases: &[(&str, &str)]) {
    for (edit, types) in cases {
        let types: Vec<_> = types.split_whitespace().collect();
        check_with(language, &frame.replace('_', edit), |change| change.change_type.name().into(), &types);
    }
}

/// Type, member, significance and lines.
fn in_full(change: &Change) -> String {
    let [old, new] =
        [change.old, change.new].map(|side| side.map_or("-".into(), |side| (side.line + 1).to_string()));
    let (kind, member) = (change.change_type.name(), String::from_utf8_lossy(&change.site.name));
    format!("{kind} {member} {} {old}>{new}", change.significance().name())
}
