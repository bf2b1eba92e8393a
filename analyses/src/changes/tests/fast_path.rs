//! The fast path must give what parsing whole files gives, on histories that are drawn from a seed.

use std::hash::BuildHasher;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::grammars::*;
use super::{compare, pieces};
use crate::bytes::HASHER;
use crate::changes::change::Change;

const VERSIONS: u64 = 6;
const MAX_DEPTH: u32 = 7;

/// Each version draws one in so many symbols anew.
const STABILITY: u64 = 30;

fn expand(grammar: &Grammar, template: &str, (seed, depth): (u64, u32), version: u64, text: &mut String) {
    for (place, span) in template.split('$').enumerate() {
        let Some((symbol, choices)) =
            grammar.iter().chain(COMMON).find(|rule| place > 0 && span.starts_with(rule.0))
        else {
            text.extend(["$"].into_iter().filter(|_| place > 0).chain([span]));
            continue;
        };
        let redrawn =
            (1..=version).rev().find(|at| HASHER.hash_one((seed, place, at)).is_multiple_of(STABILITY));
        let seed = HASHER.hash_one((seed, place, redrawn));
        let choice = if depth > MAX_DEPTH { 0 } else { seed as usize % choices.len() };
        expand(grammar, choices[choice], (seed, depth + 1), version, text);
        text.push_str(&span[symbol.len_utf8()..]);
    }
}

fn indented(text: &str) -> String {
    let mut depth = 0;
    let spell = |letter| {
        depth = depth + usize::from(letter == '→') - usize::from(letter == '←');
        match letter {
            '→' | '←' => String::new(),
            '\n' => format!("\n{}", "  ".repeat(depth)),
            _ => letter.into(),
        }
    };
    text.chars().map(spell).collect()
}

/// All of a change that reaches a row.
fn rows(changes: Vec<Change>) -> Vec<String> {
    let row = |change: &Change| {
        let [old, new] =
            [change.old, change.new].map(|side| side.map(|side| side.text.escape_ascii().to_string()));
        format!("{} {old:?} {new:?} {:x}", super::in_full(change), HASHER.hash_one(format!("{change:?}")))
    };
    changes.iter().map(row).collect()
}

fn check(language: &str, grammar: &Grammar, seed: u64) {
    let texts = (0..VERSIONS).map(|version| {
        let mut text = String::new();
        expand(grammar, "$F", (seed, 0), version, &mut text);
        indented(&text)
    });
    let texts: Vec<_> = texts.collect();
    // One set of pieces sees all versions, as in a task.
    let (mut fast, mut whole) = (pieces(language), pieces(language));
    let cut: Vec<_> =
        texts.iter().map(|text| fast.outline(text.as_bytes().to_vec().into()).expect(text)).collect();
    let uncut: Vec<_> = texts.iter().map(|text| whole.outline_whole(text.as_bytes()).expect(text)).collect();
    // From no file, through the versions, to no file.
    for new in 0..=texts.len() {
        let found = [(&fast, &cut), (&whole, &uncut)].map(|(pieces, outlines)| {
            let [old, new] = [new.wrapping_sub(1), new].map(|at| outlines.get(at).map(Vec::as_slice));
            rows(compare(pieces, old, new))
        });
        let only = [0, 1]
            .map(|path| found[path].iter().filter(|row| !found[1 - path].contains(row)).collect::<Vec<_>>());
        assert!(
            found[0] == found[1],
            "{:#?}\n{only:#?}",
            &texts[new.saturating_sub(1)..texts.len().min(new + 1)]
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn java(seed: u64) {
        check("java", JAVA, seed);
    }

    #[test]
    fn rust(seed: u64) {
        check("rs", RUST, seed);
    }

    #[test]
    fn c(seed: u64) {
        check("c", C, seed);
    }

    #[test]
    fn cpp(seed: u64) {
        check("cpp", CPP, seed);
    }

    #[test]
    fn csharp(seed: u64) {
        check("cs", CSHARP, seed);
    }

    #[test]
    fn python(seed: u64) {
        check("py", PYTHON, seed);
    }

    #[test]
    fn typescript(seed: u64) {
        check("tsx", TYPESCRIPT, seed);
    }

    #[test]
    fn go(seed: u64) {
        check("go", GO, seed);
    }
}
