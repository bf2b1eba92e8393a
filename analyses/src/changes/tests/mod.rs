//! Edits, and the changes that they must give by either path.

mod fast_path;
mod grammars;
mod java;
mod languages;
mod rust;

use super::change::Change;
use super::compare::Versions;
use crate::LanguageId;
use crate::source::outline::{Pieces, Place};

fn pieces(extension: &str) -> Pieces {
    Pieces::new(LanguageId::of_path(format!(".{extension}").as_bytes()).unwrap().language(), false)
}

fn compare<'a>(pieces: &'a Pieces, old: Option<&'a [Place]>, new: Option<&'a [Place]>) -> Vec<Change<'a>> {
    super::compare::compare(pieces, Versions { old, new, is_test: false, is_renamed: false }).unwrap().changes
}

/// The two versions of a text in which each edit is written `«old¦new»`.
fn versions(edit: &str) -> [String; 2] {
    let spans = || edit.split(['«', '»']);
    [0, 1].map(|version| spans().map(|span| span.split('¦').nth(version).unwrap_or(span)).collect())
}

/// `show` turns each change into the text that is compared.
#[track_caller]
fn check_with(extension: &str, edit: &str, show: fn(&Change) -> String, expected: &[&str]) {
    let mut expected = expected.to_vec();
    expected.sort();
    for is_whole in [false, true] {
        let mut pieces = pieces(extension);
        let outlines = versions(edit).map(|text| match is_whole {
            true => pieces.outline_whole(text.as_bytes()),
            false => Some(pieces.outline(text.into_bytes().into()).unwrap()),
        });
        // Only the fast path reads macros and errors.
        let [Some(old), Some(new)] = outlines else { continue };
        let mut found: Vec<_> = compare(&pieces, Some(&old), Some(&new)).iter().map(show).collect();
        found.sort();
        assert_eq!(found, expected, "{edit} (whole: {is_whole})");
    }
}

/// Each case is an edit, which goes in the place of `§` in `frame`, and the types of its changes.
#[track_caller]
fn check(extension: &str, frame: &str, cases: &[(&str, &str)]) {
    let fails = |(edit, types): &&(&str, &str)| {
        let (edit, types) = (frame.replace('§', edit), types.split_whitespace().collect::<Vec<_>>());
        std::panic::catch_unwind(|| check_with(extension, &edit, |it| it.change_type.name().into(), &types))
            .is_err()
    };
    assert_eq!(cases.iter().filter(fails).count(), 0);
}

/// Type, member, significance and lines.
fn in_full(change: &Change) -> String {
    let [old, new] =
        [change.old, change.new].map(|side| side.map_or("-".into(), |side| (side.line + 1).to_string()));
    let (kind, member) = (change.change_type.name(), String::from_utf8_lossy(&change.site.name));
    format!("{kind} {member} {} {old}>{new}", change.significance().name())
}
