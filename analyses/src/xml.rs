//! The `xml` analysis: each source file as XML of its syntax tree, whose text is the source.

use std::fmt::Write;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tree_sitter::{Parser, Tree};

use crate::git::{Commit, FileChange, Objects, Walk};
use crate::group::{Entry, is_safe_name};
use crate::history::{Filter, Miner, Renames, Seen};
use crate::output::{Problem, Sink};
use crate::syntax::parser::parse_within_limit;
use crate::table::{Cell, Table, Type};
use crate::{LanguageId, folder};

static XML: Table = Table {
    name: "xml",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Name),
        ("path", Type::Name),
        ("language", Type::Name),
        ("file", Type::Text),
        ("has_errors", Type::Boolean),
    ],
    tally: "language",
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub languages: Vec<String>,
    pub all_versions: bool,
    /// Whether each project gets a folder.
    pub by_project: bool,
    pub filter: Filter,
}

pub struct Xml {
    options: Options,
    parsers: HashMap<LanguageId, Parser>,
}

impl Xml {
    pub fn new(options: Options) -> Self {
        Self { options, parsers: HashMap::default() }
    }

    fn convert(
        &mut self,
        objects: &Objects,
        commit: &Commit,
        file: &FileChange,
        sink: &mut Sink,
    ) -> Result<(), Problem<'static>> {
        let (Some(id), Some(blob)) = (LanguageId::of_path(&file.path), file.new) else { return Ok(()) };
        let (blob, commit, path) = (objects.file(blob)?, commit.id.to_string(), file.paths().0);
        let (text, encoding) = decode(&blob);
        let language = id.name_for(text.as_bytes());
        if !self.options.languages.iter().any(|wanted| wanted == language) {
            return Ok(());
        }
        let folders = [(self.options.by_project, sink.project), (self.options.all_versions, &commit)];
        let folders: String = folders.iter().filter(|it| it.0).flat_map(|it| [it.1, "/"]).collect();
        let name = [folders.as_bytes(), &file.path, b".xml"].concat();
        if !name.split(|&byte| byte == b'/').all(|part| is_safe_name(part) && part.len() <= MAX_NAME_BYTES) {
            return Err(Problem::skipped("no file in the result can have its name"));
        }
        let parser = self.parsers.entry(id).or_insert_with(|| {
            let mut parser = Parser::new();
            parser
                .set_language(&id.language().whole_grammar())
                .expect("the grammar was built with this tree-sitter");
            parser
        });
        let tree = parse_within_limit(parser, text.as_bytes(), false)
            .ok_or(Problem::skipped("the parser passed its step limit"))?;
        let mut xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<unit language=\"{language}\" path=\"{}\" commit=\"{commit}\" encoding=\"{encoding}\">",
            escaped(&path)
        );
        write_tree(&tree, &text, &mut xml);
        xml.push_str("</unit>\n");
        let written = format!("{}/{}", folder::FILES, String::from_utf8_lossy(&name));
        let entry = Entry { path: name, start: 0, offset: 0, size: xml.len() as u64, mode: 0o644, stamp: 0 };
        sink.file(entry, xml.as_bytes()).map_err(Problem::failed)?;
        let [project, commit, path, language, written] =
            [sink.project, &commit, &path, language, &written].map(Cell::Text);
        sink.row(&XML, &[project, commit, path, language, written, tree.root_node().has_error().into()]);
        Ok(())
    }
}

/// Of one name, on the usual file systems.
const MAX_NAME_BYTES: usize = 255;

impl Miner for Xml {
    const NAME: &str = "xml";
    const RENAMES: Renames = Renames::None;
    const WRITES_FILES: bool = true;

    fn tables(&self) -> Vec<&'static Table> {
        vec![&XML]
    }

    fn filter(&self) -> &Filter {
        &self.options.filter
    }

    fn walk(&self) -> Walk {
        if self.options.all_versions { Walk::WithoutMerges } else { Walk::Tip }
    }

    fn wants(&self, name: &[u8]) -> bool {
        LanguageId::of_path(name).is_some_and(|id| id.may_be(&self.options.languages))
    }

    fn commit(&mut self, seen: &mut Seen, _: &mut Sink) {
        seen.files.retain(|file| file.new.is_some());
        // Each is parsed whole, and is to be weighed so.
        seen.files.iter_mut().for_each(|file| file.old = None);
    }

    fn versions(&mut self, objects: &Objects, commit: &Commit, file: &FileChange, sink: &mut Sink) {
        if let Err(problem) = self.convert(objects, commit, file, sink) {
            sink.problem(problem.at(commit.id, &file.path));
        }
    }
}

/// The text, and the encoding in which it is the file again. A byte order mark stays.
fn decode(bytes: &[u8]) -> (std::borrow::Cow<'_, str>, &'static str) {
    let encoding = encoding_rs::Encoding::for_bom(bytes).map_or(encoding_rs::UTF_8, |found| found.0);
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    text.map_or_else(
        || (encoding_rs::mem::decode_latin1(bytes), "ISO-8859-1"),
        |text| (text, encoding.name()),
    )
}

/// Named nodes are elements, and the other tokens are text.
fn write_tree(tree: &Tree, text: &str, xml: &mut String) {
    let (mut cursor, mut at) = (tree.walk(), 0);
    let mut text_up_to = |end: usize, xml: &mut String| {
        let end = text.ceil_char_boundary(end).max(at);
        escape(&text[std::mem::replace(&mut at, end)..end], true, xml);
    };
    'tree: loop {
        let node = cursor.node();
        if node.is_named() {
            text_up_to(node.start_byte(), xml);
            _ = match cursor.field_name() {
                Some(field) => write!(xml, "<{} field=\"{field}\">", node.kind()),
                None => write!(xml, "<{}>", node.kind()),
            };
        }
        if cursor.goto_first_child() {
            continue;
        }
        loop {
            if cursor.node().is_named() {
                text_up_to(cursor.node().end_byte(), xml);
                xml.extend(["</", cursor.node().kind(), ">"]);
            }
            if cursor.goto_next_sibling() {
                break;
            }
            if !cursor.goto_parent() {
                break 'tree;
            }
        }
    }
    text_up_to(text.len(), xml);
}

/// For an attribute or a plain value. What XML cannot hold becomes U+FFFD.
pub fn escaped(text: &str) -> String {
    let mut xml = String::new();
    escape(text, false, &mut xml);
    xml
}

/// In source, a character that XML cannot hold becomes an element that has its code.
fn escape(text: &str, is_source: bool, xml: &mut String) {
    for letter in text.chars() {
        match letter {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '"' | '\t' | '\n' if is_source => xml.push(letter),
            '"' | '\t' | '\n' | '\r' => _ = write!(xml, "&#{};", u32::from(letter)),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' if is_source => {
                _ = write!(xml, "<char code=\"{}\"/>", u32::from(letter))
            }
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => xml.push(char::REPLACEMENT_CHARACTER),
            _ => xml.push(letter),
        }
    }
}
