//! The language table.

mod java;
mod rust;

use super::language::Language;

static TABLE: [&Language; 2] = [&java::JAVA, &rust::RUST];

/// An entry of the table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LanguageId(u8);

impl LanguageId {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..TABLE.len() as u8).map(Self)
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|id| id.language().name.eq_ignore_ascii_case(name))
    }

    pub fn of_path(path: &[u8]) -> Option<Self> {
        let extension = &path[memchr::memrchr(b'.', path)? + 1..];
        Self::all().find(|id| {
            let known = id.language().extensions;
            known.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(extension))
        })
    }

    pub fn name(self) -> &'static str {
        self.language().name
    }

    pub(crate) fn language(self) -> &'static Language {
        TABLE[usize::from(self.0)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::lexer::Lexicon;

    /// A keyword that the lexer takes for a name would share a shape with real names.
    #[test]
    fn every_word_of_a_grammar_is_a_keyword() {
        for language in TABLE {
            let grammar = (language.grammar)();
            let keywords: Vec<_> = language.lexis.keywords.split_whitespace().collect();
            let missing: Vec<_> = (0..grammar.node_kind_count() as u16)
                .filter(|&id| grammar.node_kind_is_visible(id) && !grammar.node_kind_is_named(id))
                .filter_map(|id| grammar.node_kind_for_id(id))
                .filter(|word| word.starts_with(char::is_alphabetic) && !keywords.contains(word))
                .collect();
            assert_eq!(missing, [""; 0], "{}", language.name);
            Lexicon::new(&language.lexis);
        }
    }

    #[test]
    fn every_listed_kind_is_in_the_grammar() {
        for language in TABLE {
            let grammar = (language.grammar)();
            let is_kind = |name: &str| grammar.id_for_node_kind(name, true) != 0;
            let roles = language.roles.iter().map(|role| role.0);
            for kind in roles.chain(language.braces.iter().map(|braces| braces.kind)) {
                assert!(is_kind(kind), "{}: {kind}", language.name);
            }
            for (name, _) in language.parts {
                let known = is_kind(name) || grammar.field_id_for_name(name).is_some();
                assert!(known, "{}: {name}", language.name);
            }
        }
    }
}
