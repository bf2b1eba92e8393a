//! Follows files and their members through renames and moves, for `entities`, `cochange` and `network`.
//!
//! Tasks write [`EVENTS`] file by file. On the collector, a [`Tracker`] takes them commit by commit, gives
//! each thing an id, and hands them to a [`Story`].

mod tracker;

pub use tracker::{Life, Story, Tracker};

use crate::git::FileChange;
use crate::history::Seen;
use crate::output::Sink;
use crate::table::{Cell, Table, Type, joined};

/// Each file is followed by its members, and each of those by its own.
pub static EVENTS: Table = Table {
    name: "life_events",
    columns: &joined::<22>(
        &[
            ("project", Type::Name),
            ("number", Type::Integer),
            ("commit", Type::Name),
            ("author_email", Type::Name),
            ("author_name", Type::Name),
            ("author_time", Type::Time),
            ("path", Type::Name),
            ("depth", Type::Integer),
            ("key", Type::Text),
            ("old_key", Type::Text),
            ("event", Type::Integer),
            ("sketch", Type::Integer),
        ],
        MEMBER_COLUMNS,
    ),
    tally: "",
};

/// What a member was like after an event.
pub const MEMBER_COLUMNS: &[(&str, Type)] = &[
    ("member", Type::Text),
    ("kind", Type::Name),
    ("node_kind", Type::Name),
    ("language", Type::Name),
    ("is_test", Type::Boolean),
    ("line", Type::Integer),
    ("lines", Type::Integer),
    ("complexity", Type::Integer),
    ("nesting", Type::Integer),
    ("parameters", Type::Integer),
];

/// The places of some columns.
pub mod column {
    pub const PROJECT: usize = 0;
    pub const COMMIT: usize = 2;
    pub const AUTHOR_EMAIL: usize = 3;
    pub const AUTHOR_NAME: usize = 4;
    pub const AUTHOR_TIME: usize = 5;
    pub const PATH: usize = 6;
    /// 0 for a file, and 1 for its own members.
    pub const DEPTH: usize = 7;
    /// Tells it from its siblings, now and before. That of a file is its path.
    pub const KEY: usize = 8;
    pub const OLD_KEY: usize = 9;
    pub const EVENT: usize = 10;
    /// Members with like content have many equal bytes here.
    pub const SKETCH: usize = 11;
    pub const MEMBER: usize = 12;
    /// Null for what only holds members.
    pub const KIND: usize = 13;
    pub const LINES: usize = 18;
}

named_enum! {
    pub enum Event {
        Added = "added",
        Removed = "removed",
        Modified = "modified",
        Renamed = "renamed",
        Moved = "moved",
        /// A file of the tip. These come after all commits.
        Present = "present",
    }
}

/// The first columns, which say when and where an event is.
#[derive(Clone, Copy)]
pub struct Head<'a>(pub [Cell<'a>; column::DEPTH]);

impl Head<'_> {
    /// `rest` are the columns from `sketch` on, or none.
    pub fn write(
        self,
        depth: usize,
        [key, old_key]: [Option<&str>; 2],
        event: Event,
        rest: &[Cell],
        sink: &mut Sink,
    ) {
        let mut row = [Cell::Null; 22];
        let own = [(depth as i64).into(), key.into(), old_key.into(), (event as i64).into()];
        row.iter_mut().zip(self.0.iter().chain(&own).chain(rest)).for_each(|(place, cell)| *place = *cell);
        sink.row(&EVENTS, &row);
    }

    pub fn write_file(self, file: &FileChange, sink: &mut Sink) {
        let event = match (file.old, file.new, &file.old_path) {
            (None, ..) => Event::Added,
            (_, None, _) => Event::Removed,
            (.., Some(_)) => Event::Renamed,
            _ => Event::Modified,
        };
        self.write(0, [self.0[column::PATH].text(), file.paths().1.as_deref()], event, &[], sink);
    }
}

/// Writes an event for each file of a commit, whose versions then need not be read.
pub fn write_files(seen: &mut Seen, sink: &mut Sink) {
    let (id, (name, email)) = (seen.commit.id.to_string(), seen.person(&seen.object.author()));
    let (number, time) = (i64::from(seen.commit.number).into(), seen.commit.printable_time().into());
    for file in std::mem::take(&mut seen.files) {
        let path = file.paths().0;
        let [project, id, email, name, path] = [sink.project, &id, &email, &name, &path].map(Cell::Text);
        Head([project, number, id, email, name, time, path]).write_file(&file, sink);
    }
}

pub fn write_present(file: &FileChange, sink: &mut Sink) {
    let (path, none) = (file.paths().0, Cell::Null);
    let head =
        Head([sink.project.into(), i64::from(u32::MAX).into(), none, none, none, none, Cell::Text(&path)]);
    head.write(0, [Some(&path), None], Event::Present, &[], sink);
}
