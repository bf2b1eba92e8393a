//! Copies real functions, edits the copies, and counts how many `clones` finds. tree-sitter finds the functions.

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use tree_sitter::{Language, Node, Parser};

use crate::Lab;

pub const KINDS: [&str; 3] = ["exact", "renamed", "gapped"];
const FILES: usize = 400;
const FUNCTIONS: [&str; 2] = ["method_declaration", "function_definition"];
const STATEMENTS: [&str; 4] =
    ["expression_statement", "return_statement", "local_variable_declaration", "declaration"];
const TYPE_KEYWORDS: [&str; 10] =
    ["void", "bool", "char", "short", "int", "long", "signed", "unsigned", "float", "double"];

#[derive(Clone)]
struct Function {
    file: String,
    lines: [usize; 2],
    text: String,
    /// These three are ranges of `text`.
    statements: Vec<Range<usize>>,
    names: Vec<Range<usize>>,
    numbers: Vec<Range<usize>>,
}

/// The nodes that are wanted and in no other that is.
fn find<'a>(node: Node<'a>, is_wanted: &dyn Fn(Node) -> bool) -> Vec<Node<'a>> {
    if is_wanted(node) {
        return vec![node];
    }
    node.children(&mut node.walk()).flat_map(|child| find(child, is_wanted)).collect()
}

fn functions(parser: &mut Parser, file: &str, text: &str) -> Vec<Function> {
    let tree = parser.parse(text, None).unwrap();
    let function = |node: Node| {
        let ranges = |is_wanted: &dyn Fn(Node) -> bool| -> Vec<_> {
            let start = node.start_byte();
            find(node, is_wanted).iter().map(|it| it.start_byte() - start..it.end_byte() - start).collect()
        };
        let is_statement = |node: Node| STATEMENTS.contains(&node.kind());
        let holds_statement =
            |node: Node| node.children(&mut node.walk()).any(|it| !find(it, &is_statement).is_empty());
        let statements = ranges(&|node| is_statement(node) && !holds_statement(node));
        let tokens =
            ranges(&|node| node.child_count() == 0 && !node.is_extra() || node.kind().ends_with("literal"));
        (!node.has_error() && statements.len() >= 5 && tokens.len() >= 80).then(|| Function {
            file: file.into(),
            lines: [node.start_position().row + 1, node.end_position().row + 1],
            text: text[node.byte_range()].into(),
            statements,
            // In a macro's arguments, the parser takes types for names. A word is renamed everywhere or nowhere.
            names: ranges(&|node| {
                let word = &text[node.byte_range()];
                let is_name = node.kind().ends_with("identifier") || node.kind() == "primitive_type";
                node.child_count() == 0 && is_name && !TYPE_KEYWORDS.contains(&word)
            }),
            numbers: ranges(&|node| {
                node.kind().ends_with("integer_literal")
                    || node.kind() == "number_literal" && !text[node.byte_range()].starts_with(['-', '+'])
            }),
        })
    };
    find(tree.root_node(), &|node| FUNCTIONS.contains(&node.kind()))
        .into_iter()
        .filter_map(function)
        .collect()
}

fn copy(function: &Function, kind: &str, all: &[Function], random: &mut Xoshiro256PlusPlus) -> String {
    let text = &function.text;
    let mut edits: Vec<(Range<usize>, String)> = match kind {
        "exact" => function.statements.iter().map(|at| (at.end..at.end, "  /* copied */".into())).collect(),
        "renamed" => {
            let names = function.names.iter().map(|at| (at.clone(), format!("{}_2", &text[at.clone()])));
            names.chain(function.numbers.iter().map(|at| (at.clone(), "7".into()))).collect()
        }
        _ => {
            let chosen: Vec<_> = function.statements.sample(random, function.statements.len() / 5).collect();
            let edit = |at: &Range<usize>| {
                let other = all.choose(random).unwrap();
                let other = &other.text[other.statements.choose(random).unwrap().clone()];
                let new = [";".into(), other.into(), format!("{} {other}", &text[at.clone()])];
                (at.clone(), new[random.random_range(0..3)].clone())
            };
            chosen.into_iter().map(edit).collect()
        }
    };
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.0.start));
    let mut copy = text.clone();
    edits.into_iter().for_each(|(at, new)| copy.replace_range(at, &new));
    copy
}

/// For each kind, how many copies were found in one class with their original, and how many were made.
pub fn recall(lab: &Lab, folder: &Path, extension: &str, grammar: Language) -> [(usize, usize); 3] {
    let (mut random, mut parser) = (Xoshiro256PlusPlus::seed_from_u64(1), Parser::new());
    parser.set_language(&grammar).unwrap();
    let (mut files, mut all) = (files(folder, extension), Vec::new());
    files.shuffle(&mut random);
    for (number, text) in
        files.iter().filter_map(|path| std::fs::read_to_string(path).ok()).take(FILES).enumerate()
    {
        let file = format!("{number}.{extension}");
        all.extend(functions(&mut parser, &file, &text).sample(&mut random, 3).cloned());
        lab.write(&format!("originals/{file}"), text);
    }
    KINDS.map(|kind| {
        let mut lines = Vec::new();
        for (number, function) in all.iter().enumerate() {
            let text = copy(function, kind, &all, &mut random);
            lines.push([1, text.lines().count()]);
            let text = if extension == "java" { format!("class Copy {{ {text} }}") } else { text };
            lab.write(&format!("{kind}/{number}.{extension}"), text);
        }
        let command = format!("run clones originals {kind} --keep generated -o out --format jsonl");
        lab.machine("alone").run(&command).ok();
        let rows = lab.result("out").rows("clones");
        // As BigCloneEval does, a copy is found if 70% of its lines are.
        let classes = |project: &str, path: &str, [first, last]: [usize; 2]| -> HashSet<_> {
            let covers = |row: &&serde_json::Value| {
                let [start, end] =
                    ["start_line", "end_line"].map(|column| row[column].as_u64().unwrap() as usize);
                10 * (end.min(last) + 1).saturating_sub(start.max(first)) >= 7 * (last + 1 - first)
            };
            let own = rows.iter().filter(|row| row["path"] == path && row["project"] == project);
            own.filter(covers).map(|row| row["class"].as_u64()).collect()
        };
        let is_found = |(number, function): &(usize, &Function)| {
            let of_copy = classes(kind, &format!("{number}.{extension}"), lines[*number]);
            !of_copy.is_disjoint(&classes("originals", &function.file, function.lines))
        };
        (all.iter().enumerate().filter(is_found).count(), all.len())
    })
}

/// Sorted.
pub fn files(folder: &Path, extension: &str) -> Vec<std::path::PathBuf> {
    let found = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    found.map(|it| it.into_path()).filter(|path| path.extension().is_some_and(|it| it == extension)).collect()
}
