//! A language's [`Lexis`], made ready for quick look-ups.

use super::Kind;
use crate::syntax::language::{Language, among};
use crate::syntax::lexis::{Lexis, Quote};

/// What is known of a [`Kind`]. Most flags stand for a list in [`Lexis`].
#[derive(Clone, Default)]
pub struct Traits {
    /// A text of this kind, with the space that keeps it apart from the next token.
    pub sample: String,
    pub keyword: bool,
    /// It is a name, or a keyword that may be one.
    pub may_name: bool,
    pub branches: bool,
    pub continuation: bool,
    pub starts_item: bool,
    pub scope_word: bool,
    pub aggregate_word: bool,
    pub section_word: bool,
    pub head_word: bool,
    /// An item may end with it at the end of a line.
    pub ends_line: bool,
    /// A `/` after it divides.
    pub ends_operand: bool,
    /// What follows it is an expression, whose braces end nothing.
    pub starts_value: bool,
}

type Listed = (Box<[u8]>, Kind);

pub struct Lexicon {
    pub lexis: &'static Lexis,
    /// Keywords and operators by their first byte, longest first.
    pub(super) listed: Vec<Vec<Listed>>,
    /// For each first byte, a bit for each length of word that may be a keyword.
    pub(super) word_lengths: [u32; 256],
    pub(super) letters: [bool; 256],
    /// The bytes that are a bracket, or may start a token that hides one.
    pub(super) stops: [bool; 256],
    /// Each with one of its prefixes; those without come first.
    pub(super) quotes: Vec<(&'static [u8], &'static Quote)>,
    traits: Vec<Traits>,
}

impl Lexicon {
    pub fn new(language: &'static Language) -> Self {
        let lexis = &language.lexis;
        let letters: [bool; 256] = std::array::from_fn(|code| {
            let byte = code as u8;
            byte.is_ascii_alphanumeric()
                || byte == b'_'
                || byte >= 0x80
                || lexis.letters.contains(byte as char)
        });
        let is_letter = |byte: u8| letters[usize::from(byte)];
        let describe = |text: &str, sample: String| {
            let (is, keyword) =
                (|list| among(list, text.as_bytes()), text.bytes().next().is_some_and(is_letter));
            let closes = is(") ] } ++ --");
            Traits {
                sample,
                keyword,
                may_name: is(lexis.soft_words),
                branches: is(lexis.branch_words),
                continuation: is(lexis.continuations),
                starts_item: (keyword || is(lexis.item_marks)) && !is(lexis.continuations),
                scope_word: is(lexis.scope_words),
                aggregate_word: is(lexis.aggregate_words),
                section_word: is(lexis.section_words),
                head_word: is(lexis.head_words),
                ends_line: closes || is(lexis.value_words),
                ends_operand: closes || keyword && !is(lexis.prefix_words),
                starts_value: is("= => return case"),
            }
        };
        let special = |code: u8| {
            let kind = Kind(code.into());
            let is_operand = kind.is_operand() || kind == Kind::ELEMENT_END;
            let sample = Kind::SAMPLES.get(usize::from(code)).copied().unwrap_or_default().into();
            let (ends_line, ends_operand) = (is_operand, is_operand);
            Traits {
                sample,
                may_name: kind.is_name(),
                starts_item: kind.is_name(),
                ends_line,
                ends_operand,
                ..Traits::default()
            }
        };
        // Some grammars have tokens such as `[[`, `()` and `?:`.
        let mark = |mark: char| {
            let space = if "()[]?".contains(mark) { "" } else { " " };
            describe(&mark.to_string(), format!("{mark}{space}"))
        };
        let mut traits: Vec<_> = (0..33).map(special).chain(('!'..='\x7f').map(mark)).collect();

        let grammar = (language.grammar)();
        let spelt = (0..grammar.node_kind_count() as u16)
            .filter(|&id| grammar.node_kind_is_visible(id) && !grammar.node_kind_is_named(id))
            .filter_map(|id| grammar.node_kind_for_id(id))
            .filter(|word| word.starts_with(|first: char| first.is_alphabetic() || first == '_'))
            .filter(|word| !word.contains([' ', '"', '\'']) && !among(lexis.not_keywords, word.as_bytes()));
        let own = [lexis.keywords, lexis.operators].into_iter().flat_map(str::split_ascii_whitespace);
        let (mut listed, mut word_lengths) = (vec![Vec::new(); 256], [0; 256]);
        for text in spelt.chain(own.collect::<Vec<_>>()).collect::<std::collections::BTreeSet<_>>() {
            let first = usize::from(text.as_bytes()[0]);
            listed[first].push((Box::<[u8]>::from(text.as_bytes()), Kind(traits.len() as u16)));
            word_lengths[first] |= 1 << text.bytes().take_while(|&byte| is_letter(byte)).count();
            traits.push(describe(text, format!("{text} ")));
        }
        for entries in &mut listed {
            entries.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        }

        let prefixed = |quote: &'static Quote| {
            quote.prefixes.split(' ').map(move |prefix| (prefix.trim_matches('-').as_bytes(), quote))
        };
        let mut quotes: Vec<_> = lexis.quotes.iter().flat_map(prefixed).collect();
        quotes.sort_by_key(|(prefix, _)| prefix.len());
        let stops = std::array::from_fn(|byte| {
            b"([{)]}\"'`/#\\".contains(&(byte as u8)) || lexis.markup && byte as u8 == b'<'
        });
        Self { lexis, listed, word_lengths, letters, stops, quotes, traits }
    }

    pub fn traits(&self, kind: Kind) -> &Traits {
        &self.traits[usize::from(kind.0)]
    }
}
