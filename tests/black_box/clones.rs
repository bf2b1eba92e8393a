//! `clones`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use gleaner_tests::{Lab, Repository, copies};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{STORE, WORKER, lab};

const BODY: &str = "    sum = first(a, 1) + second(b);
    log.write(\"sum\", sum * 2);
    b[sum] = a - third(sum, b[0]);
    a = limit(a / 3, -b.size);
    log.flush(b[a] % sum);
    return sum + a;
";

fn function(body: &str) -> String {
    format!("int run(int a) {{\n{body}}}\n")
}

fn clones(lab: &Lab, arguments: &str, columns: &str) -> Vec<String> {
    lab.machine("alone").run(&format!("run clones {arguments} -o out --format jsonl")).ok();
    lab.result("out").select("clones", columns)
}

#[test]
fn each_kind_is_found_in_each_language() {
    let lab = lab();
    for (extension, head, tail) in [
        ("java", "class A { int run(int a) {", "} }"),
        ("cs", "namespace N { class A { int Run(int a) {", "} } }"),
        ("c", "int run(int a) {", "}"),
        ("cpp", "namespace n { int A::run(int a) {", "} }"),
        ("py", "def run(a):", ""),
        ("js", "function run(a) {", "}"),
        ("ts", "export function run(a: number): number {", "}"),
        ("go", "func run(a int) int {", "}"),
        ("rs", "impl A { fn run(a: i32) -> i32 {", "} }"),
    ] {
        for (kind, body) in [
            ("exact", BODY.replace(" + ", "+").replace('\n', "\r\n")),
            ("renamed", BODY.replace("sum", "total").replace('3', "4")),
            ("gapped", BODY.replace("a - third(sum, b[0])", "0")),
        ] {
            for (name, body) in [("a", BODY), ("b", &body)] {
                lab.write(
                    &format!("{extension}/{kind}/{name}.{extension}"),
                    format!("{head}\n{body}{tail}\n"),
                );
            }
            let rows = clones(&lab, &format!("{extension}/{kind}"), "class kind path start_line");
            assert_eq!(rows, ["a", "b"].map(|name| format!("1 {kind} {name}.{extension} 1")));
        }
    }
}

#[test]
fn a_name_must_be_renamed_everywhere() {
    let lab = lab();
    lab.write("code/a.c", function(BODY));
    lab.write("code/b.c", function(&BODY.replace("b[sum]", "b[other]")));
    assert_eq!(clones(&lab, "code --kinds exact,renamed", "kind"), [""; 0]);
}

/// A line's tokens are apart, and a name is one small letter.
fn spelling(lines: &[String], is_renamed: bool) -> Vec<String> {
    let tokens: Vec<_> = lines.iter().flat_map(|line| line.split(' ')).collect();
    let spell = |token: &&str| match token.as_bytes() {
        [b'a'..=b'z'] if is_renamed => format!("name{}", tokens.iter().position(|it| it == token).unwrap()),
        [b'0'..=b'9'] if is_renamed => "0".into(),
        _ => token.to_string(),
    };
    tokens.iter().map(spell).collect()
}

#[test]
fn classes_are_those_of_a_brute_force_search() {
    let (lab, mut total) = (lab(), 0);
    for seed in 0..12 {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut file = |number| {
            let mut lines = vec!["void f ( ) {".to_owned()];
            for _ in 0..random.random_range(3..25) {
                let [a, b] = [["a", "b"], ["a", ["1", "2"][random.random_range(0..2)]]]
                    .map(|it| *it.choose(&mut random).unwrap());
                lines.push(if random.random_ratio(1, 4) {
                    format!("g ( {a} ) ;")
                } else {
                    format!("{a} = {b} ;")
                });
            }
            *lines.last_mut().unwrap() += " }";
            lab.write(&format!("{seed}/{number}.c"), lines.join("\n"));
            lines
        };
        let files: Vec<_> = (0..30).map(&mut file).collect();
        for kind in ["exact", "renamed"] {
            let spell = |(file, start, end): (usize, usize, usize)| {
                Some(spelling(files[file].get(start..end)?, kind == "renamed"))
            };
            let mut alike = BTreeMap::<_, Vec<_>>::new();
            for (file, lines) in files.iter().enumerate() {
                for run in (0..=lines.len()).flat_map(|end| (0..end).map(move |start| (file, start, end))) {
                    alike.entry(spell(run).unwrap()).or_default().push(run);
                }
            }
            let is_class = |(tokens, runs): &(&Vec<String>, &Vec<(usize, usize, usize)>)| {
                let grows = |before, after| {
                    let longer = runs
                        .iter()
                        .map(|&(file, start, end)| spell((file, start.checked_sub(before)?, end + after)));
                    longer.collect::<Option<BTreeSet<_>>>().is_some_and(|spellings| spellings.len() == 1)
                };
                tokens.len() >= 14 && runs.len() > 1 && !grows(1, 0) && !grows(0, 1)
            };
            let places = |runs: &Vec<_>| {
                runs.iter().map(|(file, start, end)| format!("{file}.c {} {end}", start + 1)).collect()
            };
            let mut expected: Vec<BTreeSet<_>> =
                alike.iter().filter(is_class).map(|it| places(it.1)).collect();
            let mut found = BTreeMap::<_, BTreeSet<_>>::new();
            let options = format!("{seed} --kinds {kind} --min-tokens 14 --keep repeats,lookalikes");
            for row in clones(&lab, &options, "class path start_line end_line") {
                let (class, place) = row.split_once(' ').unwrap();
                found.entry(class.to_owned()).or_default().insert(place.to_owned());
            }
            let mut found: Vec<_> = found.into_values().collect();
            found.sort();
            expected.sort();
            assert_eq!(found, expected, "{options}");
            total += found.len();
        }
    }
    assert!(total > 500, "{total}");
}

#[test]
fn edited_copies_of_real_functions_are_found() {
    // Cargo.lock pins these sources.
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("metadata --format-version 1 --locked --filter-platform host-tuple".split(' '));
    let metadata: serde_json::Value = serde_json::from_slice(&cargo.output().unwrap().stdout).unwrap();
    let package =
        metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "libgit2-sys").unwrap();
    let sources = Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("libgit2/src/libgit2");
    let recall = copies::recall(&lab(), &sources, "c", tree_sitter_c::LANGUAGE.into());
    for ((found, made), percent) in recall.into_iter().zip([99, 99, 95]) {
        assert!(made > 100 && 100 * found >= percent * made, "{recall:?}");
    }
}

#[test]
fn what_nobody_would_call_a_copy_comes_back_on_request() {
    let lab = lab();
    let many = |count, line: &dyn Fn(usize) -> String| (0..count).map(line).collect::<String>();
    let forms =
        ["a.b", "a.b.c", "a.b.c.d", "static a.b.*", "a.*", "static a.b.c", "a.b.c.*", "static a.b.c.d"];
    let halves = BODY.split_at(BODY.find("    a =").unwrap());
    let halves = |first, last| {
        format!(
            "class A {{ {} {} }}",
            function(&format!("{first}{}", halves.0)),
            function(&format!("{}{last}", halves.1))
        )
    };
    let [first, last] = ["x(1, 2, 3, 4, 5, 6, 7, 8, 9, 0);", "while (y) { y = z[y] + z[0] + z[1] + z[2]; }"];
    for (extra, [a, b]) in [
        ("imports", [(); 2].map(|()| many(8, &|at| format!("import {};\n", forms[at])))),
        (
            "tables",
            [(); 2].map(|()| format!("class A {{ int[] t = {{ {} }}; }}", many(60, &|at| format!("{at}, ")))),
        ),
        (
            "accessors,repeats",
            [(); 2].map(|()| {
                format!("class A {{ {} }}", many(9, &|at| format!("int a{at}() {{ return a{at}; }}")))
            }),
        ),
        (
            "repeats",
            [(); 2].map(|()| format!("class A {{ {} }}", function(&many(30, &|at| format!("put({at});"))))),
        ),
        ("crossings", [halves(first, last), halves(last, first)]),
        ("generated", [(); 2].map(|()| format!("// @generated\nclass A {{ {} }}", function(BODY)))),
    ] {
        lab.write("code/A.java", a);
        lab.write("code/B.java", b);
        assert_eq!(clones(&lab, "code --kinds exact", "path"), [""; 0], "{extra}");
        assert!(!clones(&lab, &format!("code --kinds exact --keep {extra}"), "path").is_empty(), "{extra}");
    }
}

#[test]
fn a_bad_file_costs_only_itself() {
    let (lab, text) = (lab(), function(BODY));
    lab.write("code/.gitignore", "build/\n");
    lab.write("code/build/ignored.c", &text);
    lab.write("code/latin.c", [b"// gr\xf6\xdfe\n", text.as_bytes()].concat());
    lab.write(
        "code/wide.c",
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    lab.write("code/binary.c", b"\0\x01");
    lab.write("code/open.c", "int a; /* ");
    std::os::unix::fs::symlink(".", lab.path("code/loop")).unwrap();
    assert_eq!(clones(&lab, "code", "kind path"), ["exact latin.c", "exact wide.c"]);
    assert_eq!(lab.result("out").select("problems", "path"), ["null", "binary.c", "open.c"]);
    assert_eq!(clones(&lab, "code --keep ignored", "path").len(), 3);
    lab.write("code/.gitignore", "/*\n");
    assert_eq!(clones(&lab, "code", "path").len(), 3);
}

#[test]
fn the_nearest_ignore_rule_decides_unless_a_folder_above_is_ignored() {
    let lab = lab();
    lab.write(".gitignore", "*.c\n");
    lab.write("code/.gitignore", "x*.c\n/top.c\nout/\n");
    lab.write("code/a/.gitignore", "!x1.c\nown.c\n");
    lab.write("code/out/.gitignore", "!*\n");
    let kept = ["a/deep/x1.c", "a/top.c", "a/x1.c", "ab/own.c"];
    for path in kept.iter().chain(&["a/own.c", "a/x2.c", "ab/x1.c", "out/deep/a.c", "top.c"]) {
        lab.write(&format!("code/{path}"), function(BODY));
    }
    assert_eq!(clones(&lab, "code", "path"), kept);
    assert!(lab.result("out").select("problems", "reason")[0].starts_with(".gitignore names 5 of"));
}

#[test]
fn projects_share_code_at_a_revision() {
    let lab = lab();
    let repository = Repository::new(lab.path("repo"));
    repository.write("src/a.c", function(BODY)).write("b.c", "int b;\n").commit();
    repository.write("src/a.c", "int a;").commit();
    lab.write("plain/=copy.c", function(BODY));
    lab.write("list", "repo\tHEAD~\nplain\n");
    assert_eq!(clones(&lab, "repo plain", "path"), [""; 0]);
    assert_eq!(
        clones(&lab, "@list --cross-project --pairs", "project path tokens"),
        ["plain =copy.c 81", "repo src/a.c 81"]
    );
    let result = lab.result("out");
    assert_eq!(result.text("pairs.csv"), "plain,'=copy.c,1,8,src,a.c,1,8\n");
    assert_eq!(
        result.select("by_project", "project files tokens duplicated_tokens"),
        ["plain 1 81 81", "repo 2 84 81"]
    );
    assert_eq!(result.select("by_folder", "project path share"), ["repo src 1.0"]);
    assert_eq!(result.select("sharing", "a b classes tokens"), ["plain repo 1 81", "repo plain 1 81"]);
    lab.write("plain/again.c", function(BODY));
    assert_eq!(clones(&lab, "repo plain --cross-project", "path"), [""; 0]);
}

#[test]
fn a_thousand_copies_are_one_class_on_any_number_of_nodes() {
    let lab = lab();
    // The comments make several groups and partitions of them.
    let text = function(BODY) + &format!("// {}\n", "-".repeat(500)).repeat(60);
    (0..1_000).for_each(|number| lab.write(&format!("code/{number}.c"), &text));
    Repository::new(lab.path("repo"))
        .write("a.c", function(&BODY.replace("return sum", "return 1 - b")))
        .commit();
    assert_eq!(clones(&lab, "code", "class kind"), ["1 exact"; 1_000]);
    assert!(clones(&lab, "code repo", "kind project").contains(&"gapped repo".into()));
    let nodes = lab.cluster(&[STORE, WORKER, WORKER]);
    nodes[0].run("run clones code repo -o cluster --format jsonl --cluster").ok();
    assert!(lab.result("cluster").has_tables_of(&lab.result("out")));
}
