//! Cuts a file into *segments*, which no clone leaves, and those into *units*, which no clone splits.
//!
//! A function is a segment, and its statements are units. So is a run of short members, each of which is one unit.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::code::{self, Class};
use super::{Extra, Options};
use crate::LanguageId;
use crate::bytes::is_binary;
use crate::output::Problem;
use crate::source::calls::may_open_scope;
use crate::syntax::cut::Cutter;
use crate::syntax::language::{Inside, Language, among};
use crate::syntax::lexer::{Kind, Lexicon};
use crate::syntax::lexis::Lines;
use crate::syntax::mend::mend;
use crate::syntax::tokens::{Span, Tokens};

const IMPORTS: &str = "import package use using from";

/// A body of up to so many tokens is that of an accessor.
const ACCESSOR_TOKENS: u32 = 8;

/// A table of more than literals has at least so many tokens, and a comma among every so many.
const TABLE_TOKENS: u32 = 24;
const TOKENS_PER_COMMA: u32 = 6;

/// A generated file says so within its first bytes, or has lines that are this long on average.
const HEAD_BYTES: usize = 4 << 10;
const MINIFIED_LINE_BYTES: usize = 1_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Segment {
    pub file: u32,
    pub is_function: bool,
    pub units: Vec<Unit>,
    /// As [`code::encode`] writes them.
    #[serde(with = "serde_bytes")]
    pub tokens: Vec<u8>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Unit {
    /// Of the segment's tokens, the index after its last.
    pub end: u32,
    /// Of the file's tokens, the index of its first and the one after its last.
    pub place: [u32; 2],
    /// Its first and last, from 0.
    pub lines: [u32; 2],
}

#[derive(Default)]
pub struct Reader {
    lexicons: HashMap<LanguageId, Lexicon>,
}

impl Reader {
    /// Adds the segments of a file, and gives its tokens and lines, unless it is in a language that is not wanted.
    pub fn read(
        &mut self,
        options: &Options,
        file: u32,
        path: &str,
        text: &[u8],
        out: &mut Vec<Segment>,
    ) -> Result<Option<[u32; 2]>, Problem<'static>> {
        let id = LanguageId::of_path(path.as_bytes());
        let Some(id) = id.filter(|id| options.languages.iter().any(|name| name == id.name_for(text))) else {
            return Ok(None);
        };
        let lines =
            crate::syntax::lexer::count_lines(text) + u32::from(!text.is_empty() && !text.ends_with(b"\n"));
        if is_binary(text) {
            return Err(Problem::skipped("it is binary"));
        }
        if !options.keeps(Extra::Generated) && is_generated(text, lines) {
            return Err(Problem::skipped("it is generated or minified; --keep generated would read it"));
        }
        let (lexicon, mended) = (
            self.lexicons.entry(id).or_insert_with(|| Lexicon::new(id.language())),
            std::cell::OnceCell::new(),
        );
        let tokens = Tokens::new(lexicon, text).or_else(|error| {
            Tokens::new(lexicon, mended.get_or_init(|| mend(lexicon, text)).as_ref().map_err(|_| error)?)
                .map_err(|_| error)
        });
        let tokens =
            tokens.map_err(|error| Problem::skipped(format!("{} (line {})", error.cause, error.line + 1)))?;
        let mut cutter = Segmenter {
            options,
            language: id.language(),
            tokens: &tokens,
            out,
            open: Segment { file, ..Segment::default() },
        };
        cutter.members(tokens.all());
        cutter.close();
        Ok(Some([tokens.code.len() as u32, lines]))
    }
}

fn is_generated(text: &[u8], lines: u32) -> bool {
    static MARK: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
        let marks = r"@generated|<auto-?generated|do not (edit|modify)\b[^\n]{0,80}generated|generated[^\n]{0,120}do not (edit|modify)";
        regex::bytes::Regex::new(&format!("(?i-u){marks}")).expect("the pattern is valid")
    });
    text.len() > HEAD_BYTES && text.len() > MINIFIED_LINE_BYTES * lines as usize
        || MARK.is_match(&text[..text.len().min(HEAD_BYTES)])
}

struct Segmenter<'a> {
    options: &'a Options,
    language: &'a Language,
    tokens: &'a Tokens<'a>,
    out: &'a mut Vec<Segment>,
    open: Segment,
}

impl Segmenter<'_> {
    fn members(&mut self, mut span: Span) {
        while !span.is_empty() {
            let end = Cutter::new(Inside::Members).item_end(self.tokens, span.clone(), Inside::Members);
            self.member(std::mem::replace(&mut span.start, end)..end);
        }
    }

    fn member(&mut self, item: Span) {
        let (tokens, options) = (self.tokens, self.options);
        let block = tokens.outside_brackets(item.clone()).find(|&at| tokens.opens_block(at));
        let is_import = (item.start..item.end.min(item.start + 2))
            .any(|at| self.is_keyword(at) && among(IMPORTS, tokens.word(at)));
        let is_accessor = || {
            block.is_some_and(|at| {
                tokens.after(at) - at - 2 <= ACCESSOR_TOKENS && self.has_parameters(item.start..at)
            })
        };
        if is_import && !options.keeps(Extra::Imports) {
            self.close();
        } else if let Some(brace) = self.scope(&item, block) {
            self.boundary();
            self.members(brace + 1..tokens.after(brace) - 1);
            self.boundary();
        } else if is_accessor() && !options.keeps(Extra::Accessors) {
            self.close();
        } else if item.len() < options.min_tokens as usize && !options.keeps(Extra::Crossings) {
            self.add(item, false);
        } else {
            self.boundary();
            let is_value = |end| {
                tokens.outside_brackets(item.start..end).last().is_some_and(|at| tokens.mark(at) == b'=')
            };
            let has_code = block.map_or(tokens.next_block(item.clone()) < item.end, |at| {
                self.has_parameters(item.start..at) && !is_value(at)
            });
            self.open.is_function =
                has_code && self.open.units.is_empty() && !options.keeps(Extra::Crossings);
            self.add(item, true);
            self.boundary();
        }
    }

    fn is_keyword(&self, at: u32) -> bool {
        self.tokens.lexicon.traits(self.tokens.get(at).kind).keyword
    }

    fn has_parameters(&self, head: Span) -> bool {
        self.tokens.outside_brackets(head).any(|at| self.tokens.mark(at) == b'(')
    }

    /// The brace of the members that `item` holds.
    fn scope(&self, item: &Span, block: Option<u32>) -> Option<u32> {
        let tokens = self.tokens;
        if item.len() > 2
            && may_open_scope(self.language, [item.start, item.start + 1].map(|at| tokens.word(at)))
        {
            let close = item.clone().rev().find(|&at| tokens.mark(at) == b'}')?;
            return Some(tokens.partners[close as usize]);
        }
        let announces = |at: u32| {
            let is_enum = tokens.word(at) == b"enum" && self.language.lexis.aggregate_words.is_empty();
            (tokens.lexicon.traits(tokens.get(at).kind).scope_word || is_enum)
                && (at == item.start || !b".:,<".contains(&tokens.mark(at - 1)))
        };
        let word = tokens.outside_brackets(item.start..block?).filter(|&at| announces(at)).last()?;
        // Parameters further on than right after its name are those of a function that returns such a type.
        let list = tokens.outside_brackets(word..block?).find(|&at| b"(=".contains(&tokens.mark(at)));
        block.filter(|_| {
            list.is_none_or(|at| !self.language.lexis.macros && at == word + 2 && tokens.mark(at) == b'(')
        })
    }

    /// Between two members.
    fn boundary(&mut self) {
        if !self.options.keeps(Extra::Crossings) {
            self.close();
        }
    }

    fn close(&mut self) {
        let fresh = Segment { file: self.open.file, ..Segment::default() };
        let done = std::mem::replace(&mut self.open, fresh);
        self.out.extend(
            done.units.last().is_some_and(|last| last.end >= self.options.min_tokens).then_some(done),
        );
    }

    /// Adds `item` as one unit, or as one for each statement.
    fn add(&mut self, item: Span, splits: bool) {
        let (tokens, mut at, mut start) = (self.tokens, item.start, item.start);
        let (mut count, mut no_table_before) = (self.open.units.last().map_or(0, |last| last.end), 0);
        while at < item.end {
            let token = tokens.get(at);
            let traits = tokens.lexicon.traits(token.kind);
            let class = match () {
                () if traits.may_name => Class::Name,
                () if token.kind.is_operand() => Class::Literal,
                () => Class::Fixed,
            };
            let mark = token.kind.as_mark();
            if b"{[".contains(&mark) && at >= no_table_before && self.is_table(at, &mut no_table_before) {
                code::encode(Class::Literal, &tokens.printed(at..tokens.after(at)), &mut self.open.tokens);
                at = tokens.after(at) - 1;
            } else {
                code::encode(
                    class,
                    if mark == 0 { tokens.bytes(token) } else { std::slice::from_ref(&mark) },
                    &mut self.open.tokens,
                );
            }
            (at, count) = (at + 1, count + 1);
            if at == item.end || splits && self.starts_statement(at) {
                let lines = [tokens.get(start).line, tokens.get(at - 1).line];
                self.open.units.push(Unit {
                    end: count,
                    place: [std::mem::replace(&mut start, at), at],
                    lines,
                });
            }
        }
    }

    /// Closing braces belong to the statement before them.
    fn starts_statement(&self, at: u32) -> bool {
        let (last, next, lexicon) = (self.tokens.get(at - 1), self.tokens.get(at), self.tokens.lexicon);
        let line_ends = || match lexicon.lexis.lines {
            Lines::Nothing => false,
            Lines::Indent => true,
            Lines::End | Lines::MayEnd => {
                lexicon.traits(last.kind).ends_line && lexicon.traits(next.kind).starts_item
            }
        };
        !b"});,]".contains(&next.kind.as_mark())
            && (b";{}".contains(&last.kind.as_mark()) || next.starts_line && line_ends())
    }

    /// Whether the bracket at `open` holds many values and no code. If it has code, nothing before that does either.
    fn is_table(&self, open: u32, no_table_before: &mut u32) -> bool {
        let (tokens, end) = (self.tokens, self.tokens.after(open));
        if self.options.keeps(Extra::Tables) || [Kind::INDENT, Kind::ELEMENT].contains(&tokens.get(open).kind)
        {
            return false;
        }
        let is_literal = |at| tokens.get(at).kind.is_operand() && !tokens.get(at).kind.is_name();
        if end - open < TABLE_TOKENS {
            return end - open > 3 && (open + 1..end - 1).all(|at| tokens.mark(at) == b',' || is_literal(at));
        }
        let mut commas = 0;
        for at in open + 1..end {
            let mark = tokens.mark(at);
            if mark == b';'
                || mark == b'{' && !b"{[](,=:".contains(&tokens.mark(at - 1))
                || matches!(tokens.word(at), b"return" | b"=>" | b":=" | b"if")
            {
                *no_table_before = at;
                return false;
            }
            commas += u32::from(mark == b',');
        }
        let is_block = tokens.mark(open) == b'{' && open > 0 && tokens.mark(open - 1) == b')';
        !is_block && commas * TOKENS_PER_COMMA >= end - open
    }
}
