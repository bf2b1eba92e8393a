//! The language table.

mod c;
mod cpp;
mod csharp;
mod go;
mod java;
mod python;
mod rust;
mod typescript;

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::bytes::Regex;

use super::language::Language;

static TABLE: [&Language; 11] = [
    &java::JAVA,
    &c::C,
    &cpp::CPP,
    &csharp::CSHARP,
    &python::PYTHON,
    &typescript::JAVASCRIPT,
    &typescript::TYPESCRIPT,
    &go::GO,
    &rust::RUST,
    &cpp::HEADER,
    &typescript::TSX,
];

const MAX_EXTENSION_BYTES: usize = 4;

/// An entry of the table: one way to read files. A language may have several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LanguageId(u8);

impl LanguageId {
    pub const JAVA: Self = Self(0);

    /// Other spellings of the names.
    pub const ALIASES: &[(&str, &str)] = &[
        ("c++", "cpp"),
        ("c#", "csharp"),
        ("c-sharp", "csharp"),
        ("py", "python"),
        ("js", "javascript"),
        ("jsx", "javascript"),
        ("ts", "typescript"),
        ("tsx", "typescript"),
        ("golang", "go"),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len() as u8).map(Self)
    }

    pub fn names() -> impl Iterator<Item = &'static str> {
        let is_first = |id: &Self| Self::all().find(|other| other.name() == id.name()) == Some(*id);
        Self::all().filter(is_first).map(Self::name)
    }

    pub fn of_path(path: &[u8]) -> Option<Self> {
        static BY_EXTENSION: LazyLock<HashMap<&[u8], LanguageId>> = LazyLock::new(|| {
            let own = |id: LanguageId| id.language().extensions.split(' ').map(move |it| (it.as_bytes(), id));
            LanguageId::all().flat_map(own).collect()
        });
        let extension = &path[memchr::memrchr(b'.', path)? + 1..];
        let mut lower = [0; MAX_EXTENSION_BYTES];
        let lower = lower.get_mut(..extension.len())?;
        lower.copy_from_slice(extension);
        lower.make_ascii_lowercase();
        BY_EXTENSION.get(&*lower).copied()
    }

    pub fn name(self) -> &'static str {
        self.language().name
    }

    /// Whether a file that is read this way may be in one of the languages with these names.
    pub fn may_be(self, names: &[String]) -> bool {
        let other = self.language().unless.map(|(name, _)| name);
        names.iter().any(|name| name == self.name() || Some(&name[..]) == other)
    }

    /// The name of the language that `text` is in.
    pub fn name_for(self, text: &[u8]) -> &'static str {
        static SIGNS: LazyLock<[Option<Regex>; TABLE.len()]> = LazyLock::new(|| {
            TABLE.map(|language| language.unless.map(|it| Regex::new(it.1).expect("the pattern is sound")))
        });
        let has_sign = |_: &_| SIGNS[usize::from(self.0)].as_ref().is_some_and(|sign| sign.is_match(text));
        self.language().unless.filter(has_sign).map_or(self.name(), |(name, _)| name)
    }

    /// Entries with one grammar can read each other's files, so a file may be renamed from one to another.
    pub fn family(self) -> Self {
        Self::all().find(|id| (id.language().grammar)() == (self.language().grammar)()).unwrap_or(self)
    }

    pub(crate) fn language(self) -> &'static Language {
        TABLE[usize::from(self.0)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_is_named_by_what_it_holds() {
        let header = LanguageId::of_path(b"a/b.H").unwrap();
        assert_eq!(header.name_for(b"/* a class of its own */\nstruct a { int class; };"), "c");
        assert_eq!(header.name_for(b"#pragma once\r\nclass EXPORT A : B {};"), "cpp");
    }
}
