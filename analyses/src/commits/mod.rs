//! The `commits` analysis: every commit, and the lines that it added to and deleted from each file.

mod lines;

use std::sync::LazyLock;

use regex::Regex;

use crate::git::{Commit, FileChange, Objects, Walk, issue_ids, printable};
use crate::history::{Filter, Miner, Renames, Seen};
use crate::output::{Problem, Sink};
use crate::table::{Cell, Table, Type};

static COMMITS: Table = Table {
    name: "commits",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Text),
        ("parents", Type::Text),
        ("author_name", Type::Name),
        ("author_email", Type::Name),
        ("author_time", Type::Time),
        ("author_offset", Type::Integer),
        ("committer_name", Type::Name),
        ("committer_email", Type::Name),
        ("committer_time", Type::Time),
        ("committer_offset", Type::Integer),
        ("message", Type::Text),
        ("issue_ids", Type::Text),
        ("co_authors", Type::Text),
        ("developer", Type::Name),
        ("is_merge", Type::Boolean),
        ("files", Type::Integer),
    ],
    tally: "",
};

static FILE_CHANGES: Table = Table {
    name: "file_changes",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Name),
        ("path", Type::Name),
        ("old_path", Type::Name),
        ("status", Type::Name),
        ("added", Type::Integer),
        ("deleted", Type::Integer),
        ("cvs_revision", Type::Name),
    ],
    tally: "status",
};

static CO_AUTHOR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?m)^[ \t]*(?i-u:co-authored-by):([^<\n]*)<([^>\n]*)>").expect("the pattern is valid")
});

pub struct Commits(pub Filter);

impl Miner for Commits {
    const NAME: &str = "commits";
    const RENAMES: Renames = Renames::Any;
    const SEES_LINKS: bool = true;

    fn tables(&self) -> Vec<&'static Table> {
        vec![&COMMITS, &FILE_CHANGES]
    }

    fn filter(&self) -> &Filter {
        &self.0
    }

    fn walk(&self) -> Walk {
        Walk::All
    }

    fn commit(&mut self, seen: &mut Seen, sink: &mut Sink) {
        let (id, message) = (seen.commit.id.to_string(), seen.message());
        let parents: Vec<_> = seen.object.parent_ids().map(|id| id.to_string()).collect();
        let co_authors =
            CO_AUTHOR.captures_iter(&message).map(|found| seen.proper(found[1].trim(), &found[2]).1);
        let lists = [parents.clone(), issue_ids(&message), co_authors.collect()].map(|list| list.join(","));
        let people = [seen.object.author(), seen.object.committer()];
        let names =
            people.each_ref().map(|it| [it.name_bytes(), it.email_bytes()].map(|text| seen.decoded(text)));
        let developer = seen.person(&people[0]).1;

        let mut row = vec![sink.project.into(), Cell::Text(&id), Cell::Text(&lists[0])];
        for (when, [name, email]) in people.iter().map(|it| it.when()).zip(&names) {
            let offset = i64::from(when.offset_minutes());
            row.extend([
                Cell::Text(name),
                Cell::Text(email),
                printable(when.seconds()).into(),
                offset.into(),
            ]);
        }
        row.extend([&message, &lists[1][..], &lists[2], &developer].map(Cell::Text));
        row.extend([Cell::from(parents.len() > 1), Cell::from(seen.files.len() as i64)]);
        sink.row(&COMMITS, &row);
        if !sink.keeps(&FILE_CHANGES) {
            seen.files.clear();
        }
    }

    fn versions(&mut self, objects: &Objects, commit: &Commit, file: &FileChange, sink: &mut Sink) {
        let counts = lines::count(objects, file).unwrap_or_else(|cause| {
            sink.problem(Problem::from(cause).at(commit.id, &file.path));
            None
        });
        let (id, (path, old_path)) = (commit.id.to_string(), file.paths());
        let [added, deleted] = [0, 1].map(|side| counts.map(|counts| i64::from(counts[side])).into());
        let (old_path, revision) = (old_path.as_deref().into(), file.revision.as_deref().into());
        let row = [
            sink.project.into(),
            Cell::Text(&id),
            Cell::Text(&path),
            old_path,
            file.status().into(),
            added,
            deleted,
            revision,
        ];
        sink.row(&FILE_CHANGES, &row);
    }
}
