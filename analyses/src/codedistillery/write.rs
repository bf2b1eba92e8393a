//! Writes `changes` and `by_commit` as CodeDistillery does. Types that it lacks become `UNCLASSIFIED_CHANGE`.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::rc::Rc;

use foldhash::HashMap;

use super::{DATE, MESSAGES, TEST_MARK};
use crate::aggregates::BY_COMMIT;
use crate::changes::{CHANGES, ChangeType};
use crate::spool::Spool;
use crate::table::{Cell, Slice, Table, Writer, for_each_row};

/// The collector adds each batch of [`MESSAGES`] before any row about its commits.
pub type Messages = Rc<RefCell<Spool>>;

pub fn has_form_for(table: &Table) -> bool {
    [CHANGES.name, BY_COMMIT.name].contains(&table.name)
}

pub fn writer(table: &'static Table, file: File, messages: Messages) -> Box<dyn Writer> {
    let columns = table.columns.iter().map(|column| column.0).zip(0..).collect();
    Box::new(Lines { table, columns, file: BufWriter::new(file), messages, project: None })
}

struct Lines {
    table: &'static Table,
    columns: HashMap<&'static str, usize>,
    file: BufWriter<File>,
    messages: Messages,
    /// The current one, with the author's name and the message of each of its commits.
    project: Option<(String, HashMap<String, [String; 2]>)>,
}

/// A row, by the names of its columns.
#[derive(Clone, Copy)]
struct Row<'a>(&'a HashMap<&'static str, usize>, &'a [Cell<'a>]);

impl<'a> Row<'a> {
    fn text(self, column: &str) -> &'a str {
        self.1[self.0[column]].text().unwrap_or_default()
    }

    fn number(self, column: &str) -> i64 {
        self.1[self.0[column]].number().unwrap_or_default()
    }
}

impl Writer for Lines {
    fn write(&mut self, slices: &[Slice]) -> io::Result<()> {
        for_each_row(slices, |cells| {
            let row = Row(&self.columns, cells);
            self.project.take_if(|(name, _)| name != row.text("project"));
            if self.project.is_none() {
                let mut commits = HashMap::default();
                let add = |row: &[Cell]| {
                    let [id, name, message] =
                        [1, 2, 3].map(|at| row[at].text().unwrap_or_default().to_owned());
                    commits.insert(id, [name, message]);
                    Ok(())
                };
                self.messages.borrow().rows(row.text("project"), &MESSAGES, add).map_err(io::Error::other)?;
                self.project = Some((row.text("project").into(), commits));
            }
            let known = self.project.as_ref().and_then(|(_, commits)| commits.get(row.text("commit")));
            let [name, message] = known.ok_or_else(|| {
                io::Error::other(
                    "this format needs the commits' messages, which a result folder does not keep",
                )
            })?;
            let fields = if self.table.name == CHANGES.name {
                change(row, name, message)?
            } else {
                commit(row, name, message)
            };
            if fields.is_empty() { Ok(()) } else { writeln!(self.file, "{}", fields.join("#")) }
        })
    }

    fn finish(self: Box<Self>) -> io::Result<File> {
        self.file.into_inner().map_err(|error| error.into_error())
    }
}

fn field(text: &str) -> String {
    text.replace('\r', "").replace(['\n', '#'], "-")
}

fn change(row: Row, name: &str, message: &str) -> io::Result<Vec<String>> {
    let change_type = ChangeType::ALL.into_iter().find(|it| it.name() == row.text("change_type"));
    let [kind, level] = match change_type.filter(|it| !it.is_extension()) {
        Some(known) => [known.name(), row.text("significance")],
        None => [ChangeType::UnclassifiedChange.name(), "NONE"],
    };
    let member = [if row.number("is_test_case") == 1 { TEST_MARK } else { "" }, row.text("member")].concat();
    let is_whole = change_type.is_some_and(|it| it.comes_or_goes().is_some());
    let parent = [label(row.text("parent_kind")), row.text("parent_node")];
    let (entity, enclosing) = if is_whole {
        (&member[..], parent)
    } else {
        (row.text("node"), [label(row.text("member_kind")), &member])
    };
    let time = jiff::Timestamp::from_second(row.number("author_time")).map_err(io::Error::other)?;
    let date = time.strftime(DATE).to_string();
    let head =
        [row.text("project"), row.text("commit"), &date, name, row.text("author_email"), kind, entity, level];
    Ok(head
        .into_iter()
        .chain(parent)
        .chain(enclosing)
        .chain([message, row.text("path")])
        .map(field)
        .collect())
}

/// It knows three kinds of member.
fn label(kind: &str) -> &str {
    match kind {
        "FILE" | "MODULE" | "TEST_SUITE" | "INTERFACE" | "ENUM" | "TYPE_ALIAS" | "IMPLEMENTATION" => "CLASS",
        "CONSTRUCTOR" | "TEST_CASE" | "MACRO" | "INITIALIZER" => "METHOD",
        "PROPERTY" | "ENUM_CONSTANT" => "FIELD",
        other => other,
    }
}

/// A commit without a change has no fields.
fn commit(row: Row, name: &str, message: &str) -> Vec<String> {
    if row.number("changes") == 0 {
        return Vec::new();
    }
    let (mut counts, message) = (Vec::<(&str, i64)>::new(), field(message));
    for kind in ChangeType::ALL {
        // The last of its own types is the unclassified one.
        match counts.last_mut().filter(|_| kind.is_extension()) {
            Some(unclassified) => unclassified.1 += row.number(kind.name()),
            None => counts.push((kind.name(), row.number(kind.name()))),
        }
    }
    let present: Vec<_> = counts.iter().filter(|count| count.1 > 0).map(|count| count.0).collect();
    let number = |column| row.number(column).to_string();
    let mut fields: Vec<_> =
        [row.text("project"), row.text("commit"), name, row.text("author_email")].map(field).into();
    fields.extend([number("author_time"), present.len().to_string(), message.clone()]);
    fields.extend(["test_cases_added", "test_cases_removed", "test_cases_changed"].map(number));
    fields.extend(["test_suites_added", "test_suites_removed", "test_suites_changed"].map(number));
    fields.extend([(row.number("issues") > 0).to_string(), number("other_files")]);
    fields.push((row.number("other_files") + row.number("test_files")).to_string());
    fields.extend([message.trim_end_matches(' ').split(' ').count().to_string(), present.join(",")]);
    fields.extend(counts.iter().map(|count| count.1.to_string()));
    fields
}
