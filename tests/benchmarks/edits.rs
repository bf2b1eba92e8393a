//! Known edits in real files: at places that tree-sitter finds on its own, and in code that is added to them.

use std::path::Path;

use gleaner_tests::Repository;
use gleaner_tests::edits::{Edit, LANGUAGES, known, mined};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use tree_sitter::{Language, Node, Parser};

use crate::lab;
use crate::measure::report;

const FILES: usize = 200;
const FUNCTIONS: [&str; 5] = [
    "method_declaration",
    "function_definition",
    "function_declaration",
    "method_definition",
    "function_item",
];
const CALLS: [&str; 4] = ["method_invocation", "call_expression", "invocation_expression", "call"];
const BLOCKS: [&str; 4] = ["block", "compound_statement", "statement_block", "statement_list"];

pub fn run(repository: &Path, extension: &str) {
    let (repository, mut random) = (Repository(repository.into()), Xoshiro256PlusPlus::seed_from_u64(1));
    let (own, grammar): (_, Language) = match extension {
        "java" => ("java", tree_sitter_java_orchard::LANGUAGE.into()),
        "c" => ("c", tree_sitter_c::LANGUAGE.into()),
        "cc" | "cpp" => ("cpp", tree_sitter_cpp::LANGUAGE.into()),
        "cs" => ("cs", tree_sitter_c_sharp::LANGUAGE.into()),
        "py" => ("py", tree_sitter_python::LANGUAGE.into()),
        "js" => ("js", tree_sitter_typescript::LANGUAGE_TSX.into()),
        "ts" => ("ts", tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into()),
        "go" => ("go", tree_sitter_go::LANGUAGE.into()),
        "rs" => ("rs", tree_sitter_rust::LANGUAGE.into()),
        _ => panic!("no edits are known for .{extension}"),
    };
    let mut parser = Parser::new();
    parser.set_language(&grammar).unwrap();
    let listing = repository.git("ls-tree -r --name-only HEAD");
    let mut paths: Vec<_> =
        listing.lines().filter(|it| it.ends_with(&format!(".{extension}")) && !it.contains(' ')).collect();
    paths.shuffle(&mut random);

    let (mut in_place, mut added) = (Vec::new(), Vec::new());
    for path in paths.into_iter().take(FILES) {
        let text = repository.git(&format!("show HEAD:{path}")) + "\n";
        let (tree, mut places) = (parser.parse(&text, None).unwrap(), Vec::new());
        find_places(tree.root_node(), &text, own, false, &mut places);
        for (at, insertion, types) in places.sample(&mut random, 5) {
            in_place.push(Edit::new(
                own,
                [text.clone(), [&text[..*at], insertion, &text[*at..]].concat()],
                types,
            ));
        }
        let probes = known(*LANGUAGES.iter().find(|it| it.0 == own).unwrap(), &mut random);
        let after_file = |edit: &Edit| Edit {
            versions: edit.versions.clone().map(|it| text.clone() + &it),
            ..edit.clone()
        };
        added.extend(probes.sample(&mut random, 3).map(after_file));
    }
    for (what, mut edits) in
        [("edits of real code", in_place), ("edits of every type, after real code", added)]
    {
        edits.extend(edits.iter().map(Edit::reversed).collect::<Vec<_>>());
        let wrong: Vec<_> =
            edits.iter().zip(mined(&lab(), &edits)).filter(|(edit, found)| edit.types != *found).collect();
        report(
            what,
            100.0 - 100.0 * wrong.len() as f64 / edits.len() as f64,
            "%",
            format!("of {}", edits.len()),
        );
        for (Edit { versions: [old, new], types, .. }, found) in wrong.iter().take(5) {
            let line = new.lines().zip(old.lines()).find(|(new, old)| new != old).unwrap_or_default().0;
            println!("    {found:?} for {types:?} at {:.100}", line.trim());
        }
    }
}

/// Each place is a byte, the text to insert there, and the change types of that.
fn find_places(
    node: Node,
    text: &str,
    language: &str,
    in_function: bool,
    found: &mut Vec<(usize, String, &str)>,
) {
    if node.has_error() && in_function {
        return;
    }
    let (kind, start, end) = (node.kind(), node.start_byte(), node.end_byte());
    let field = |name| node.child_by_field_name(name);
    let indentation = &text[text[..start].rfind('\n').map_or(0, |end| end + 1)..start];
    let is_in_block = in_function
        && indentation.trim().is_empty()
        && node.parent().is_some_and(|it| BLOCKS.contains(&it.kind()));
    // Deeper down, a function or statement may be part of an expression.
    let is_member = FUNCTIONS.contains(&kind) && !in_function && !node.has_error();
    match kind {
        "expression_statement"
            if is_in_block && node.child(0).is_some_and(|it| CALLS.contains(&it.kind())) =>
        {
            let semicolon = if ["py", "go"].contains(&language) { "" } else { ";" };
            found.push((start, format!("probe(1){semicolon}\n{indentation}"), "STATEMENT_INSERT"));
            found.extend((language != "py").then(|| (start, "/* why */ ".into(), "COMMENT_INSERT")));
            let is_named = text[start..].starts_with(char::is_lowercase) && end - start > 12;
            found.extend(is_named.then(|| (start, "x".into(), "STATEMENT_UPDATE")));
        }
        "if_statement" | "if_expression"
            if in_function
                && (is_in_block || node.parent().is_some_and(|it| it.kind() == "expression_statement")) =>
        {
            let Some(condition) = field("condition").filter(|it| !it.kind().starts_with("let")) else {
                return;
            };
            let is_wrapped = matches!(condition.kind(), "parenthesized_expression" | "condition_clause");
            let more = if language == "py" { " or x" } else { " || x" };
            found.push((
                condition.end_byte() - usize::from(is_wrapped),
                more.into(),
                "CONDITION_EXPRESSION_CHANGE",
            ));
        }
        _ if is_member => {
            let head = field("declarator").unwrap_or(node);
            let name = head.child_by_field_name("name").or(head.child_by_field_name("declarator"));
            let (name, list) =
                (name.filter(|it| it.kind().ends_with("identifier")), head.child_by_field_name("parameters"));
            if let (Some(name), Some(list)) = (name.filter(|it| is_plain_name(&text[it.byte_range()])), list)
            {
                found.push((name.end_byte(), "x".into(), "METHOD_RENAMING"));
                let parameter = match language {
                    "py" | "js" => "probe",
                    "ts" | "rs" => "probe: Probe",
                    "go" => "probe Probe",
                    _ => "Probe probe",
                };
                let may_lead = list.named_child_count() > 0 && !text[list.byte_range()].contains("void)");
                found.extend(
                    may_lead.then(|| (list.start_byte() + 1, format!("{parameter}, "), "PARAMETER_INSERT")),
                );
            }
        }
        _ => {}
    }
    let is_expression =
        kind.contains("expression") && kind != "if_expression" && !kind.ends_with("statement");
    for child in node.named_children(&mut node.walk()).filter(|_| in_function || !is_expression) {
        find_places(child, text, language, in_function || is_member, found);
    }
}

/// Not that of a macro, a constructor or an operator.
fn is_plain_name(name: &str) -> bool {
    name.contains(char::is_lowercase)
        && !name.starts_with("__")
        && !name.contains("operator")
        && name != "constructor"
}
