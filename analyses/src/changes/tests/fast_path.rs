//! The fast path must give what parsing whole files gives, on histories that are drawn from a seed.

use std::hash::BuildHasher;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{compare, pieces};
use crate::bytes::HASHER;
use crate::changes::change::Change;

/// For each capital after a `$`, what it may stand for. The first is chosen when nesting is deep.
type Grammar = [(char, &'static [&'static str])];

const JAVA: &Grammar = &[
    ('F', &["package p;$W$I$I$T$T$C", "$I$T$W"]),
    ('I', &["", "import a.$N;$W", "$C"]),
    (
        'T',
        &[
            "",
            "$D class $N {$M$M$M$M}$W",
            "$D interface $N<T> extends $N {$T default void $N() {$S$S} int $N = $E;$C};",
            "$D record $N(int $N) {$M}",
            "$D enum $N { $N, $D $N(1) { void f() {$S} };$M$M}",
            "$D @interface $N { int[] $N() default {1}; }",
        ],
    ),
    (
        'M',
        &[
            "",
            "$D int $N = $E, $N;$W",
            "$D void $N(int $N, String... $N) {$S$S$S}$W",
            "$D $N() {$S}",
            "$T",
            "$C",
            "static {$S$S}",
            "$D int[] $N = {1, $E};",
            "$D <T> T $N(T $N) throws $N;$W",
            ";",
            "Object record = $E;",
        ],
    ),
    (
        'S',
        &[
            "",
            "$N($E);$W",
            "int $N = $E;",
            "if ($E) {$S$S} else $N();",
            "if ($E) return $E;$W",
            "$C",
            "class $N {$M}",
            "for (int i = 0; $E; i++) {$S}",
            "try ($N r = $E) {$S} catch (A | B e) {$S} finally {$S}",
            "do {$S} while ($E);",
            "switch ($E) { case 1: $S default: $S }",
            "switch ($E) { case $N x when $E -> {$S} default -> $N(); }",
            "$N: while ($E) {$S break $N; }",
            "synchronized ($E) {$S}",
            "List<List<$N>> $N = $E;",
        ],
    ),
    (
        'E',
        &[
            "$N",
            "1",
            "\"};{\"",
            "'}'",
            "$N($E, $E)",
            "($E) >> $N",
            "new $N() {$M}",
            "$N(x -> {$S})",
            "$N.class",
            "\"\"\"\n}\"\n\"\"\"",
            "$N /* { */ + $N",
        ],
    ),
    (
        'D',
        &[
            "",
            "public",
            "private final",
            "@$N({1}) static",
            "/** $N $N $N } */",
            "/** $N */$W@Test protected",
        ],
    ),
    ('C', &["// $N {\n", "/* $N ; */", "// $N $N\n// $N\n"]),
    ('N', &["alpha", "alphas", "beta", "Gamma", "Gamma2", "x", "größe"]),
    ('W', &[" ", "\n", "\r\n\t", "\n\n"]),
];

const RUST: &Grammar = &[
    ('F', &["$T$T$T$T$C", "//! $N\n#![allow($N)]$T$T$T"]),
    (
        'T',
        &[
            "",
            "use a::{$N, $N};$W",
            "$D mod $N {$T$T$T}$W",
            "$D struct $N<'a> { $D $N: u8,$W$N: &'a $N }",
            "$M",
            "$M",
            "$D struct $N($N, u8);",
            "$D enum $N { $N, $N { x: u8 }, }",
            "impl<T> $N<T> where T: $N {$M$M}$W",
            "impl $N for $N {$M$M}",
            "$D trait $N: $N { fn $N(&self); $M}",
            "macro_rules! $N { ($x:expr) => { $x; }; }",
            "$N! { $N; }",
            "extern \"C\" { fn $N(); }",
        ],
    ),
    (
        'M',
        &[
            "",
            "$D fn $N($N: u8) -> impl $N {$S$S$E}$W",
            "$D fn $N() {$S$S$S}",
            "$D const $N: u8 = $E;",
            "$C",
            "$D type $N = [u8; { 1 }];",
            "$D const $N: $N = $N { x: $E };",
        ],
    ),
    (
        'S',
        &[
            "",
            "$N($E);$W",
            "let $N = $E;",
            "if $N {$S} else if let Some(x) = $N {$S}$W",
            "for x in $N {$S$S}",
            "$C",
            "match $N { 1 => $E, _ if $N => {$S} }",
            "'a: loop {$S break 'a; }",
            "let Some(x) = $N else {$S return };",
            "$M",
        ],
    ),
    (
        'E',
        &[
            "$N",
            "1",
            "r#\"}\"#",
            "'{'",
            "$N($E, $E)",
            "$N(|x| {$S})",
            "$N::<Vec<u8>>()",
            "try!($N)",
            "$N /* /* } */ */",
        ],
    ),
    ('D', &["", "pub", "pub(crate)", "/// $N $N $N }\n", "#[$N]$W", "/// $N\n#[test] pub"]),
    ('C', &["// $N {\n", "/* $N ; */", "// $N $N\n// $N\n"]),
    ('N', &["alpha", "alphas", "beta", "Gamma", "Gamma2", "x", "größe"]),
    ('W', &[" ", "\n", "\r\n\t", "\n\n"]),
];

const VERSIONS: u64 = 6;
const MAX_DEPTH: u32 = 7;

/// Each version draws one in so many symbols anew.
const STABILITY: u64 = 30;

fn expand(grammar: &Grammar, template: &str, (seed, depth): (u64, u32), version: u64, text: &mut String) {
    for (place, span) in template.split('$').enumerate() {
        let Some((symbol, choices)) = grammar.iter().find(|rule| place > 0 && span.starts_with(rule.0))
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
        text
    });
    let texts: Vec<_> = texts.collect();
    // One set of pieces sees all versions, as in a task.
    let (mut fast, mut whole) = (pieces(language), pieces(language));
    let cut: Vec<_> = texts.iter().map(|text| fast.outline(text.as_bytes()).expect(text)).collect();
    let uncut: Vec<_> = texts.iter().map(|text| whole.outline_whole(text.as_bytes()).expect(text)).collect();
    // From no file, through the versions, to no file.
    for new in 0..=texts.len() {
        let found = [(&fast, &cut), (&whole, &uncut)].map(|(pieces, outlines)| {
            let [old, new] = [new.wrapping_sub(1), new].map(|at| outlines.get(at).map(Vec::as_slice));
            compare(pieces, old, new, false).map(rows).unwrap()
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
        check("rust", RUST, seed);
    }
}
