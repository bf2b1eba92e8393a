//! From the words that the user gave to those that the tool gets. No shell is involved.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::Each::{self, *};
use super::Options;
use crate::{Error, Result};

/// Each placeholder, and the units that have it. One that lists none is for every unit, and for the reducer.
const PLACEHOLDERS: [(&str, &[Each]); 11] = [
    ("{}", &Each::ALL),
    ("{item}", &Each::ALL),
    ("{project}", &[Line, File, Repo, Commit, Diff]),
    ("{repo}", &[Repo, Commit, Diff]),
    ("{commit}", &[Repo, Commit, Diff]),
    ("{parent}", &[Repo, Commit, Diff]),
    ("{path}", &[File, Diff]),
    ("{old}", &[Diff, Pair]),
    ("{new}", &[Diff, Pair]),
    ("{out}", &[]),
    ("{with}", &[]),
];

/// `each` is none for a reducer.
pub fn check(command: &[String], each: Option<Each>, options: &Options) -> Result<()> {
    let fail = |fault| Err(Error::Usage(fault));
    let Some(program) = command.first().filter(|program| !program.is_empty()) else {
        return fail("the command is missing. Give it after --, as in `-- wc -l {}`".into());
    };
    let is_foreign = |units: &[Each]| !units.is_empty() && each.is_none_or(|each| !units.contains(&each));
    // Programs for awk or jq are full of braces, and a reducer has no item that `{}` could mean.
    let mut placeholders = PLACEHOLDERS.iter().skip(usize::from(each.is_none()));
    if let Some((name, _)) = placeholders.find(|(name, units)| is_foreign(units) && uses(command, name)) {
        let place = each.map_or("in a reducer".into(), |each| format!("with --each {}", each.name()));
        return fail(format!("{name} has no meaning {place}. To pass it as text, write {{{name}}}"));
    }
    if options.with.is_empty() && uses(command, "{with}") {
        return fail("{with} is the folder of what --with ships, and nothing is shipped".into());
    }
    if program.contains('/') && !program.starts_with(['/', '{']) && options.shipped(program).is_none() {
        let name = Path::new(program).file_name().unwrap_or_default().display();
        return fail(format!(
            "tools run in a folder of their own. Ship this one: --with {program} -- ./{name} ..."
        ));
    }
    Ok(())
}

pub fn uses(command: &[String], placeholder: &str) -> bool {
    let mut is_used = false;
    for word in command.iter().filter(|word| word.contains(placeholder)) {
        fill(word, |name| {
            is_used |= name == placeholder;
            None
        });
    }
    is_used
}

/// Replaces each placeholder for which `value` gives one. What is put in is not looked at again.
pub fn fill(word: &str, mut value: impl FnMut(&str) -> Option<OsString>) -> OsString {
    let (mut filled, mut rest) = (OsString::new(), word);
    while let Some(start) = rest.find('{') {
        filled.push(&rest[..start]);
        rest = &rest[start..];
        let named = |text: &str| PLACEHOLDERS.iter().map(|it| it.0).find(|name| text.starts_with(name));
        let (text, length) = match (named(rest), named(&rest[1..])) {
            (Some(name), _) => (value(name).unwrap_or(name.into()), name.len()),
            (_, Some(name)) if rest[1 + name.len()..].starts_with('}') => (name.into(), name.len() + 2),
            _ => ("{".into(), 1),
        };
        filled.push(text);
        rest = &rest[length..];
    }
    filled.push(rest);
    filled
}

/// A file name that no tool takes for an option.
pub fn not_an_option(path: &[u8]) -> OsString {
    OsStr::from_bytes(&[if path.starts_with(b"-") { &b"./"[..] } else { b"" }, path].concat()).into()
}

/// Where `program` is, given this search path.
pub fn find_program(program: &OsStr, search: &OsStr) -> Option<PathBuf> {
    let runs =
        |path: &PathBuf| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    if program.as_bytes().contains(&b'/') {
        return Some(program.into()).filter(runs);
    }
    std::env::split_paths(search)
        .filter(|folder| folder.is_absolute())
        .map(|folder| folder.join(program))
        .find(runs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn placeholders_are_replaced_once_and_other_braces_stay() {
        let fill = |word| fill(word, |name| (name == "{}").then(|| "{out} {}".into()));
        assert_eq!(fill("a{}b{}"), "a{out} {}b{out} {}");
        assert_eq!(fill("{print $1} {x} {out} {"), "{print $1} {x} {out} {");
        assert_eq!(fill("d = {{}}; {{path}} {{} é{"), "d = {}; {path} {{out} {} é{");
    }
}
