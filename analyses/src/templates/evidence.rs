//! Masks the words that vary among templates which are otherwise equal.
//!
//! How many values it takes depends on the word's place: two after `user`, but dozens where the words say what
//! happened. Every rule groups by a hash, so the work grows with the words and not with pairs of templates.

use foldhash::HashMap;

use super::template::{Template, Token, chain};
use super::words;

/// So many values are no list of cases that a programmer wrote, and so many are none even among verbs.
const MANY: usize = 12;
const COUNTLESS: usize = 40;

/// Tokens, as their template's index and their own.
pub type Places = Vec<(usize, usize)>;

pub const RULES: [fn(&[&Template]) -> Places; 3] = [single_words, named_values, rare_words];

fn constants(template: &Template) -> usize {
    template.tokens.iter().filter(|token| !token.is_variable).count()
}

/// How many templates that differ only in this word show that it varies. One of them may have a variable there.
fn values_needed(template: &Template, at: usize, has_variable: bool) -> usize {
    let (Token { lead, text, .. }, after) = (&template.tokens[at], template.after(at));
    let before = at.checked_sub(1).map(|at| &template.tokens[at]);
    let follows = |is: fn(&str) -> bool| before.is_some_and(|token| !token.is_variable && is(&token.text));
    let others = constants(template) - 1;
    let is_assigned = lead.contains('=') && !lead.contains([',', ';']) && before.is_some();
    let is_quoted = lead.ends_with(['\'', '"', '`']) && after.starts_with(['\'', '"', '`']);
    let is_remark = (lead.ends_with('(') && after.starts_with(')') || lead == ":")
        && before.is_some_and(|it| it.is_variable);
    let is_named = follows(words::is_naming) && !lead.contains([',', ';', '.']);
    match () {
        () if after.starts_with(['=', '(']) => {
            if others > 1 {
                MANY
            } else {
                COUNTLESS
            }
        }
        () if follows(words::is_kind) || others == 0 => COUNTLESS,
        () if words::is_state(text) && !is_quoted => {
            if is_assigned {
                MANY / 2
            } else {
                COUNTLESS
            }
        }
        () if is_assigned || is_quoted || is_remark => 2,
        () if others == 1 => COUNTLESS,
        () if is_named || at > 0 && (has_variable || text.contains('.')) => 2,
        () if others > 2 && (follows(words::is_agent) || at > 0 && text.contains(['-', '_'])) => MANY / 3,
        () if others > 3 && at > 0 => MANY / 2,
        () => MANY,
    }
}

fn single_words(templates: &[&Template]) -> Places {
    let mut all = Vec::new();
    for (index, template) in templates.iter().enumerate() {
        let hashes: Vec<_> =
            template.tokens.iter().enumerate().map(|(at, it)| chain(at as u64, it.hash())).collect();
        let whole = hashes.iter().fold(0, |whole, hash| whole ^ hash);
        all.extend(hashes.iter().enumerate().map(|(at, hash)| (chain(whole ^ hash, at as u64), index, at)));
    }
    all.sort_unstable();
    let mut places = Vec::new();
    for alike in all.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        let is_variable = |&(_, index, at): &(u64, usize, usize)| templates[index].tokens[at].is_variable;
        let has_variable = alike.iter().any(is_variable);
        let words = alike.iter().filter(|it| !is_variable(it)).map(|&(_, index, at)| (index, at));
        let is_shown =
            |&(index, at): &(usize, usize)| alike.len() >= values_needed(templates[index], at, has_variable);
        // Among plenty of values, one that looks like a verb is a value too.
        let shown = words.clone().filter(is_shown).count();
        let is_settled = shown >= MANY / 2 && 4 * shown >= 3 * alike.len();
        places.extend(words.filter(|place| is_settled || is_shown(place)));
    }
    places
}

/// Several words may vary at once where each is plainly a value.
fn named_values(templates: &[&Template]) -> Places {
    at_once(templates, |template, at| values_needed(template, at, false) == 2, |_| true)
}

/// And where each is far rarer than the rest of its template, and there are countless combinations.
fn rare_words(templates: &[&Template]) -> Places {
    let mut counts = HashMap::<&str, usize>::default();
    for token in templates.iter().flat_map(|it| &it.tokens).filter(|token| !token.is_variable) {
        *counts.entry(&token.text).or_default() += 1;
    }
    let count = |token: &Token| if token.is_variable { 0 } else { counts[token.text.as_str()] };
    let is_rare = |template: &Template, at: usize| {
        let limit = (3 * count(&template.tokens[at])).max(COUNTLESS);
        let common = template.tokens.iter().filter(|token| count(token) >= limit).count();
        common > 1 && 2 * common >= constants(template) && count(&template.tokens[at]) < templates.len()
    };
    at_once(templates, is_rare, |alike| alike >= COUNTLESS)
}

/// Groups the templates by all but their suspect words, and gives those of them that differ within a group.
fn at_once(
    templates: &[&Template],
    is_suspect: impl Fn(&Template, usize) -> bool,
    is_enough: impl Fn(usize) -> bool,
) -> Places {
    // A gap is the variables and suspects between two other words: a hash of them, and where they are.
    let mut all = Vec::new();
    for (index, template) in templates.iter().enumerate() {
        let (mut outline, mut gaps) = (1, Vec::<(u64, std::ops::Range<usize>)>::new());
        for (at, token) in template.tokens.iter().enumerate() {
            if !token.is_variable && !is_suspect(template, at) {
                outline = chain(outline, token.hash());
            } else if let Some(gap) = gaps.last_mut().filter(|gap| gap.1.end == at) {
                *gap = (chain(gap.0, token.hash()), gap.1.start..at + 1);
            } else {
                outline = chain(outline, 0);
                gaps.push((token.hash(), at..at + 1));
            }
        }
        all.push((outline, index, gaps));
    }
    all.sort_unstable_by_key(|it| (it.0, it.1));
    let mut places = Vec::new();
    for alike in all.chunk_by(|a, b| a.0 == b.0).filter(|alike| is_enough(alike.len())) {
        for (number, first) in alike[0].2.iter().enumerate() {
            let gaps = || alike.iter().filter_map(|(_, index, gaps)| Some((*index, gaps.get(number)?)));
            if gaps().any(|(_, gap)| gap.0 != first.0) {
                places.extend(gaps().flat_map(|(index, gap)| gap.1.clone().map(move |at| (index, at))));
            }
        }
    }
    places.retain(|&(index, at)| !templates[index].tokens[at].is_variable);
    places
}
