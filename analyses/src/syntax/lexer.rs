//! Cuts bytes into tokens, as a language's [`Lexis`] says.
//!
//! A token's [`Kind`] is all that a grammar can see of it: two texts with the same kinds have the
//! same syntax tree. The parser's memory of shapes rests on that.

use memchr::{memchr, memchr_iter, memchr2, memchr3};

use super::language::Lexis;
use super::{Cause, SyntaxError};

/// A class of tokens. One punctuation mark is its own byte; operators and keywords follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind(pub u16);

impl Kind {
    pub const NAME: Self = Self(0);
    pub const NUMBER: Self = Self(1);
    pub const STRING: Self = Self(2);
    pub const CHARACTER: Self = Self(3);
    pub const LIFETIME: Self = Self(4);
    pub const LINE_COMMENT: Self = Self(5);
    pub const BLOCK_COMMENT: Self = Self(6);
    /// A `>` that touches a following `>` or `=`.
    pub const JOINED_GREATER: Self = Self(7);
    /// A control character, which no grammar accepts.
    pub const STRAY: Self = Self(8);
    const FIRST_LISTED: u16 = 128;

    pub const fn mark(byte: u8) -> Self {
        Self(byte as u16)
    }

    /// The punctuation mark that this is, or 0.
    pub fn as_mark(self) -> u8 {
        match self {
            Self::JOINED_GREATER => b'>',
            Self(code @ 33..Self::FIRST_LISTED) => code as u8,
            _ => 0,
        }
    }

    pub fn is_comment(self) -> bool {
        self == Self::LINE_COMMENT || self == Self::BLOCK_COMMENT
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
    /// Counted from 0, from where the lexer started.
    pub line: u32,
}

/// What is known of a [`Kind`].
#[derive(Clone, Default)]
pub struct Traits {
    /// A text of this kind, with the space that keeps it apart from the next token.
    pub sample: String,
    pub keyword: bool,
    pub continuation: bool,
    pub scope_word: bool,
}

/// A [`Lexis`] made ready for quick look-ups.
pub struct Lexicon {
    pub lexis: &'static Lexis,
    /// Keywords and operators by their first byte, longest first.
    listed: Vec<Vec<(&'static [u8], Kind)>>,
    /// For each first byte, a bit for each length of word that may be a keyword.
    word_lengths: [u32; 256],
    traits: Vec<Traits>,
}

const fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || byte >= 0x80
}

static WORD_BYTES: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0);
    while byte < 256 {
        table[byte] = is_word_byte(byte as u8);
        byte += 1;
    }
    table
};

impl Lexicon {
    pub fn new(lexis: &'static Lexis) -> Self {
        let sampled = |sample: String| Traits { sample, ..Traits::default() };
        let mut traits: Vec<_> =
            (0..Kind::FIRST_LISTED as u8).map(|byte| sampled(format!("{} ", byte as char))).collect();
        let fixed = ["a ", "0 ", "\"\" ", "'a' ", "'a ", "", "", ">", "\\ "];
        for (traits, sample) in traits.iter_mut().zip(fixed) {
            traits.sample = sample.into();
        }
        let (mut listed, mut word_lengths) = (vec![Vec::new(); 256], [0; 256]);
        for text in lexis.keywords.split_whitespace().chain(lexis.operators.split_whitespace()) {
            let among = |list: &str| list.split_whitespace().any(|word| word == text);
            let first = text.as_bytes()[0];
            listed[usize::from(first)].push((text.as_bytes(), Kind(traits.len() as u16)));
            word_lengths[usize::from(first)] |= 1 << text.bytes().take_while(|&b| is_word_byte(b)).count();
            traits.push(Traits {
                sample: format!("{text} "),
                keyword: is_word_byte(first),
                continuation: among(lexis.continuations),
                scope_word: among(lexis.scope_words),
            });
        }
        for entries in &mut listed {
            entries.sort_by_key(|(text, _)| std::cmp::Reverse(text.len()));
        }
        Self { lexis, listed, word_lengths, traits }
    }

    pub fn traits(&self, kind: Kind) -> &Traits {
        &self.traits[usize::from(kind.0)]
    }
}

/// Yields the tokens of a text, comments included.
#[derive(Clone)]
pub struct Lexer<'a> {
    lexicon: &'a Lexicon,
    text: &'a [u8],
    at: usize,
    line: u32,
}

impl Iterator for Lexer<'_> {
    type Item = Result<Token, SyntaxError>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let first = loop {
            match *self.text.get(self.at)? {
                b' ' | b'\t' | b'\r' | 0x0b | 0x0c => {}
                b'\n' => self.line += 1,
                byte => break byte,
            }
            self.at += 1;
        };
        let (start, line) = (self.at, self.line);
        let Some((kind, end)) = self.token(first, start) else {
            self.at = self.text.len();
            return Some(Err(SyntaxError { line, cause: Cause::Unterminated }));
        };
        if kind == Kind::BLOCK_COMMENT || kind == Kind::STRING {
            self.line += count_lines(&self.text[start..end]);
        }
        self.at = end;
        Some(Ok(Token { kind, start: start as u32, end: end as u32, line }))
    }
}

pub fn count_lines(text: &[u8]) -> u32 {
    memchr_iter(b'\n', text).count() as u32
}

impl<'a> Lexer<'a> {
    pub fn new(lexicon: &'a Lexicon, text: &'a [u8]) -> Self {
        Self { lexicon, text, at: 0, line: 0 }
    }

    fn byte(&self, at: usize) -> u8 {
        self.text.get(at).copied().unwrap_or(0)
    }

    /// The kind and end of the token at `start`, unless it never ends.
    #[inline]
    fn token(&self, first: u8, start: usize) -> Option<(Kind, usize)> {
        Some(match first {
            b'(' | b')' | b'{' | b'}' | b'[' | b']' | b';' | b',' => (Kind::mark(first), start + 1),
            b'0'..=b'9' => (Kind::NUMBER, self.number_end(start)),
            _ if WORD_BYTES[usize::from(first)] => return self.word(first, start),
            b'"' => (Kind::STRING, self.string_end(start)?),
            b'\'' => return self.apostrophe(start),
            _ => match (first, self.byte(start + 1)) {
                (b'/', b'/') => (Kind::LINE_COMMENT, self.line_end(start)),
                (b'/', b'*') => (Kind::BLOCK_COMMENT, self.block_comment_end(start)?),
                (b'#', b'!') if self.byte(start + 2) == b'/' => (Kind::LINE_COMMENT, self.line_end(start)),
                (b'.', b'0'..=b'9') if !self.lexicon.lexis.lifetimes => {
                    (Kind::NUMBER, self.number_end(start + 1))
                }
                (b'>', b'>' | b'=') => (Kind::JOINED_GREATER, start + 1),
                _ if first.is_ascii_control() => (Kind::STRAY, start + 1),
                _ => self.listed(first, start, start + 1).unwrap_or((Kind::mark(first), start + 1)),
            },
        })
    }

    /// The longest keyword or operator at `start` that reaches `end`.
    #[inline]
    fn listed(&self, first: u8, start: usize, end: usize) -> Option<(Kind, usize)> {
        let second = self.byte(start + 1);
        let mut entries = self.lexicon.listed[usize::from(first)].iter();
        entries.find_map(|&(text, kind)| {
            let stop = start + text.len();
            let fits = stop >= end
                && text.get(1).is_none_or(|&byte| byte == second)
                && self.text[start..].starts_with(text)
                && !(is_word_byte(text[text.len() - 1]) && is_word_byte(self.byte(stop)));
            fits.then_some((kind, stop))
        })
    }

    #[inline]
    fn word_end(&self, start: usize) -> usize {
        let length = self.text[start..].iter().position(|&byte| !WORD_BYTES[usize::from(byte)]);
        length.map_or(self.text.len(), |length| start + length)
    }

    #[inline]
    fn word(&self, first: u8, start: usize) -> Option<(Kind, usize)> {
        let end = self.word_end(start);
        let length = end - start;
        let among = |list: &str| list.split(' ').any(|it| it.as_bytes() == &self.text[start..end]);
        if self.byte(end) == b'!' && self.byte(end + 1) != b'=' && among(self.lexicon.lexis.macro_names) {
            return Some((Kind::NAME, end));
        }
        if length <= 2 && matches!(self.byte(end), b'"' | b'\'' | b'#') {
            if among(self.lexicon.lexis.raw_prefixes) && self.byte(end) != b'\'' {
                return self.raw(end);
            }
            if among(self.lexicon.lexis.string_prefixes) && self.byte(end) != b'#' {
                return self.token(self.byte(end), end);
            }
        }
        let may_be_keyword = length < 32 && self.lexicon.word_lengths[usize::from(first)] >> length & 1 == 1;
        let keyword = may_be_keyword.then(|| self.listed(first, start, end)).flatten();
        Some(keyword.unwrap_or((Kind::NAME, end)))
    }

    fn number_end(&self, start: usize) -> usize {
        let hex = matches!(self.byte(start + 1), b'x' | b'X');
        let exponent = if hex { b'p' } else { b'e' };
        // In `pair.0.1` the digits name fields, and in `0..n` and `1.max(n)` the dot is not theirs.
        let has_fields = self.lexicon.lexis.lifetimes;
        let after_dot = self.text[..start].ends_with(b".") && !self.text[..start].ends_with(b"..");
        let (mut at, mut dotted) = (self.word_end(start), after_dot);
        loop {
            let (byte, next) = (self.byte(at), self.byte(at + 1));
            let is_point = byte == b'.'
                && !dotted
                && (!has_fields || next.is_ascii_digit() || !(next == b'.' || is_word_byte(next)));
            let is_sign = matches!(byte, b'+' | b'-')
                && next.is_ascii_digit()
                && self.text[at - 1].to_ascii_lowercase() == exponent
                && !self.text[..at - 1].ends_with(b"z");
            if !is_point && !is_sign {
                return at;
            }
            dotted = true;
            at = self.word_end(at + 1);
        }
    }

    fn line_end(&self, start: usize) -> usize {
        memchr2(b'\n', b'\r', &self.text[start..]).map_or(self.text.len(), |length| start + length)
    }

    fn block_comment_end(&self, start: usize) -> Option<usize> {
        let (mut at, mut depth) = (start + 2, 1);
        let mut unread = at;
        loop {
            at += memchr(b'/', &self.text[at..])?;
            if at > unread && self.text[at - 1] == b'*' {
                depth -= 1;
                if depth == 0 {
                    return Some(at + 1);
                }
            } else if self.lexicon.lexis.nested_comments && self.byte(at + 1) == b'*' {
                depth += 1;
                at += 1;
            }
            at += 1;
            unread = at;
        }
    }

    fn string_end(&self, start: usize) -> Option<usize> {
        let lexis = self.lexicon.lexis;
        if lexis.text_blocks && self.text[start..].starts_with(b"\"\"\"") {
            self.quoted_end(start + 3, b"\"\"\"", true)
        } else {
            self.quoted_end(start + 1, b"\"", lexis.multiline_strings)
        }
    }

    fn quoted_end(&self, mut at: usize, close: &[u8], multiline: bool) -> Option<usize> {
        loop {
            at += memchr3(close[0], b'\\', b'\n', self.text.get(at..)?)?;
            match self.text[at] {
                b'\\' => at += 1,
                b'\n' if !multiline => return None,
                _ if self.text[at..].starts_with(close) => return Some(at + close.len()),
                _ => {}
            }
            at += 1;
        }
    }

    /// A raw string such as `r#"…"#`, or a raw name such as `r#type`, from just after its prefix.
    fn raw(&self, start: usize) -> Option<(Kind, usize)> {
        let fence = self.text[start..].iter().take_while(|&&byte| byte == b'#').count();
        let open = start + fence;
        if self.byte(open) != b'"' {
            return Some((Kind::NAME, self.word_end(open)));
        }
        let mut quotes = memchr_iter(b'"', &self.text[open + 1..]).map(|at| open + at + 2);
        let close = quotes.find(|&at| self.text[at..].starts_with(&self.text[start..open]))?;
        Some((Kind::STRING, close + fence))
    }

    fn apostrophe(&self, start: usize) -> Option<(Kind, usize)> {
        let end = self.word_end(start + 1);
        if self.lexicon.lexis.lifetimes && end > start + 1 && self.byte(end) != b'\'' {
            return Some((Kind::LIFETIME, end));
        }
        Some((Kind::CHARACTER, self.quoted_end(start + 1, b"'", false)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::languages::LanguageId;

    /// `expected` has the tokens of `text`, with a `¦` between each two.
    #[track_caller]
    fn check(language: &str, text: &str, expected: &str) {
        let lexicon = Lexicon::new(&LanguageId::named(language).unwrap().language().lexis);
        let tokens: Vec<_> = Lexer::new(&lexicon, text.as_bytes())
            .map(|token| token.map_or("<error>", |it| &text[it.start as usize..it.end as usize]))
            .collect();
        assert_eq!(tokens.join("¦"), expected);
    }

    #[test]
    fn java_tokens() {
        check("java", "a>>=1.e-3f+.5-0x1e-1", "a¦>¦>¦=¦1.e-3f¦+¦.5¦-¦0x1e¦-¦1");
        check("java", r#"'\''+'"'+"a\"}"/*/}*/x"#, r#"'\''¦+¦'"'¦+¦"a\"}"¦/*/}*/¦x"#);
        check("java", "\"\"\"\n\"{\\\"\"\"\n\"\"\";", "\"\"\"\n\"{\\\"\"\"\n\"\"\"¦;");
        check("java", "non-sealed non-sealedx /**/", "non-sealed¦non¦-¦sealedx¦/**/");
        check("java", "x = \"open\n\";", "x¦=¦<error>");
    }

    #[test]
    fn rust_tokens() {
        check("rust", "&'a 'b' b'}' '\\'' '{'", "&¦'a¦'b'¦b'}'¦'\\''¦'{'");
        check("rust", r###"r#"a"}"# br"\" r#type"###, r###"r#"a"}"#¦br"\"¦r#type"###);
        check("rust", "0..1.5 x.0.1 1.max 2usize-1", "0¦..¦1.5¦x¦.¦0¦.¦1¦1¦.¦max¦2usize¦-¦1");
        check("rust", "/* /* } */ /*/ */ */macro_rules!x", "/* /* } */ /*/ */ */¦macro_rules!¦x");
        check("rust", "/* /* */", "<error>");
    }
}
