//! Guesses at the macros in an item, which a grammar knows nothing of.

use crate::syntax::lexer::Kind;
use crate::syntax::tokens::{Span, Tokens};

/// How many names of an item are suspected.
const MAX_SUSPECTS: usize = 6;

/// One way to read an item.
#[derive(Default)]
pub struct Reading {
    /// Tokens that are kept from the grammar.
    pub hidden: Vec<Span>,
    /// A keyword that is taken for a name, as in a header that was written for C.
    pub name: Option<u32>,
}

/// The end of the name at `at`, with its arguments.
fn use_end(tokens: &Tokens, at: u32, end: u32) -> u32 {
    if at + 1 < end && tokens.mark(at + 1) == b'(' { tokens.after(at + 1) } else { at + 1 }
}

/// Whether an item is nothing but the use of a macro, and a block or semicolon.
pub fn is_use(tokens: &Tokens, item: &Span) -> bool {
    let end = use_end(tokens, item.start, item.end);
    tokens.get(item.start).kind == Kind::MACRO
        && (end == item.end || b"{;".contains(&tokens.mark(end)) && tokens.after(end) == item.end)
}

/// Where an item that does not parse goes on after a macro that has no semicolon.
pub fn after_leading(tokens: &Tokens, item: &Span, among_members: bool) -> Option<u32> {
    let (first, end) = (tokens.get(item.start).kind, use_end(tokens, item.start, item.end));
    let next = tokens.code[..item.end as usize].get(end as usize)?.kind;
    let (is_call, traits) = (end > item.start + 1, tokens.lexicon.traits(next));
    // Before a declaration, a macro without arguments is one of its modifiers.
    let stands_alone =
        if among_members { first == Kind::MACRO && is_call } else { first == Kind::MACRO || is_call };
    (first.is_name() && stands_alone && (traits.starts_item || traits.section_word)).then_some(end)
}

/// Whether an item that does not parse is best taken for sound code that needs its macros expanded. It is not
/// if an operator lacks its operand, or if members would be lost in it.
pub fn may_be_sound(tokens: &Tokens, item: &Span, among_members: bool) -> bool {
    let lacks_operand = |at: u32| {
        at + 1 < item.end && b"=+-/%|^!.".contains(&tokens.mark(at)) && b";=".contains(&tokens.mark(at + 1))
    };
    let holds_members = |at: u32| {
        tokens.opens_block(at)
            && !follows_head(tokens, item, at)
            && (at..tokens.after(at)).any(|at| tokens.mark(at) == b';')
    };
    !tokens.outside_brackets(item.clone()).any(|at| lacks_operand(at) || among_members && holds_members(at))
}

/// Whether the brace at `at` is likely to open statements: it follows parameters or a keyword.
pub fn follows_head(tokens: &Tokens, item: &Span, at: u32) -> bool {
    let is_type = |at: u32| tokens.lexicon.traits(tokens.get(at).kind).aggregate_word;
    let head = || tokens.outside_brackets(after_template(tokens, item)..at);
    let last_list = head().filter(|&at| tokens.mark(at) == b'(').last();
    !head().any(|at| (is_type(at) || tokens.mark(at) == b'=') && last_list.is_none_or(|list| list < at))
}

/// Where an item goes on after `template <…>`, if it has that.
fn after_template(tokens: &Tokens, item: &Span) -> u32 {
    let list =
        tokens.outside_brackets(item.start..item.end - 1).take(4).find(|&at| tokens.word(at) == b"template");
    let close = list
        .map(|at| tokens.partners[at as usize + 1])
        .filter(|close| (item.start + 1..item.end).contains(close));
    close.map_or(item.start, |close| close + 1)
}

/// Hides the macros before a keyword, and the one in `class EXPORTED Name {}`. Both may parse, but wrongly.
pub fn first_reading(tokens: &Tokens, item: &Span) -> Reading {
    let traits = |at: u32| tokens.lexicon.traits(tokens.get(at).kind);
    let start = after_template(tokens, item);
    let head = tokens
        .outside_brackets(item.clone())
        .take_while(|&at| at < start || !b"({=".contains(&tokens.mark(at)));
    let macros =
        head.filter(|&at| tokens.get(at).kind == Kind::MACRO).map(|at| at..use_end(tokens, at, item.end));
    let hidden = macros.filter(|span| span.end + 1 < item.end).filter(|span| {
        traits(span.end).keyword
            && !matches!(tokens.word(span.end), b"const" | b"volatile" | b"operator" | b"final")
            || span.start > item.start
                && traits(span.start - 1).aggregate_word
                && tokens.get(span.end).kind.is_name()
                && matches!(tokens.word(span.end + 1), b"{" | b":" | b"final")
    });
    Reading { hidden: hidden.collect(), name: None }
}

/// Other ways to read a declaration that does not parse, likeliest first.
pub fn other_readings(tokens: &Tokens, item: &Span) -> impl Iterator<Item = Reading> {
    let start = after_template(tokens, item);
    let head = || (start..item.end).take_while(|&at| !b"{=".contains(&tokens.mark(at)));
    let of_kind = |kind| head().filter(move |&at| tokens.get(at).kind == kind).take(MAX_SUSPECTS);
    let macros: Vec<Span> = of_kind(Kind::MACRO).map(|at| at..use_end(tokens, at, item.end)).collect();
    // Those after a declaration are tried first, so that the last of two is never taken for its name.
    let single: Vec<_> = macros.iter().rev().map(|span| vec![span.clone()]).collect();
    let all_but =
        |kept: usize| macros.iter().enumerate().filter(|it| it.0 != kept).map(|it| it.1.clone()).collect();
    let many: Vec<_> = (0..=macros.len()).rev().filter(|_| macros.len() > 1).map(all_but).collect();
    let names: Vec<_> = of_kind(Kind::NAME).map(|at| std::iter::once(at..at + 1).collect()).collect();
    let is_declared = |at: u32| at + 1 < item.end && b",);[(".contains(&tokens.mark(at + 1));
    let keywords = head().filter(|&at| tokens.lexicon.traits(tokens.get(at).kind).keyword && is_declared(at));
    let keywords: Vec<_> =
        keywords.take(MAX_SUSPECTS).map(|at| Reading { hidden: Vec::new(), name: Some(at) }).collect();
    // A template's list is where the grammar fails most, so it is left out of all.
    let template: Vec<_> = Some(item.start..start).into_iter().filter(|span| !span.is_empty()).collect();
    let hiding = |hidden| Reading { hidden, name: None };
    let readings = (start > item.start).then(Vec::new).into_iter().chain(single).chain(many).map(hiding);
    let readings = readings.chain(keywords).chain(names.into_iter().map(hiding));
    readings.map(move |reading| Reading { hidden: [&template[..], &reading.hidden].concat(), ..reading })
}
