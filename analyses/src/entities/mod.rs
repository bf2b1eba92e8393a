//! The `entities` analysis: the life of each type, function and field, and of what it depends on.
//!
//! The members that `changes` pairs become [`lives`] events.

mod dependencies;
mod shape;

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::analysis::Merger;
use crate::bytes::text;
use crate::changes::{Comparers, Found, Touch};
use crate::folder::Tables;
use crate::git::{Commit, FileChange, Objects};
use crate::history::{Filter, Miner, Renames};
use crate::lives::column::*;
use crate::lives::{EVENTS, Event, Head, Life, Story, Tracker};
use crate::output::Sink;
use crate::source::member::Sort;
use crate::spec::Spec;
use crate::table::{Cell, Table, Type, joined};
use crate::timeline::Timeline;
use crate::{LanguageId, Result};

static ENTITIES: Table = Table {
    name: "entities",
    columns: &joined::<18>(
        &[
            ("project", Type::Name),
            ("commit", Type::Name),
            ("author_email", Type::Name),
            ("author_time", Type::Time),
            ("path", Type::Name),
            ("old_path", Type::Name),
            ("member_id", Type::Text),
            ("event", Type::Name),
        ],
        crate::lives::MEMBER_COLUMNS,
    ),
    tally: "event",
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub languages: Vec<String>,
    pub filter: Filter,
}

pub struct Entities {
    filter: Filter,
    comparers: Comparers,
}

impl Entities {
    pub fn new(Options { languages, filter }: Options) -> Self {
        Self { filter, comparers: Comparers::new(languages, true) }
    }
}

impl Miner for Entities {
    const NAME: &str = "entities";
    const RENAMES: Renames = Renames::InLanguage;

    fn tables(&self) -> Vec<&'static Table> {
        vec![&ENTITIES, &dependencies::DEPENDENCIES]
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        vec![&EVENTS]
    }

    fn merger(&self, _: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        Timeline::boxed(Tracker::new(Rows), &EVENTS, scratch)
    }

    fn filter(&self) -> &Filter {
        &self.filter
    }

    fn wants(&self, name: &[u8]) -> bool {
        LanguageId::of_path(name).is_some_and(|id| id.may_be(&self.comparers.languages))
    }

    fn forget(&mut self) {
        self.comparers.forget();
    }

    fn versions(&mut self, objects: &Objects, commit: &Commit, file: &FileChange, sink: &mut Sink) {
        let (id, path) = (commit.id.to_string(), file.paths().0);
        let [project, id, email, path] = [sink.project, &id, &commit.author_email, &path].map(Cell::Text);
        let head = Head([
            project,
            i64::from(commit.number).into(),
            id,
            email,
            Cell::Null,
            commit.printable_time().into(),
            path,
        ]);
        head.write_file(file, sink);
        self.comparers.compare(objects, commit, file, sink, |found, sink| {
            found
                .touches
                .iter()
                .for_each(|touch| write_event(head, touch, found, file.old_path.is_some(), sink));
            if sink.keeps(&dependencies::DEPENDENCIES) {
                found.touches.iter().for_each(|touch| dependencies::write([project, id, path], touch, sink));
            }
        });
    }
}

fn write_event(head: Head, touch: &Touch, found: &Found, has_moved: bool, sink: &mut Sink) {
    let Some(entry) = touch.new.or(touch.old) else { return };
    let member = entry.member;
    let kind = match member.sort {
        Sort::Type if member.label != crate::syntax::label::Label::Module => Some("type"),
        Sort::Function | Sort::Initializer => Some("function"),
        Sort::Field => Some("field"),
        Sort::Type | Sort::Extension => None,
        _ => return,
    };
    let event = match (touch.old, touch.new) {
        (None, _) => Event::Added,
        (_, None) => Event::Removed,
        (Some(old), _) if old.member.name != member.name => Event::Renamed,
        (Some(old), _) if old.member.owner != member.owner || has_moved && touch.depth == 1 => Event::Moved,
        _ => Event::Modified,
    };
    let (name, key) = (text(&touch.site.name), text(&member.key));
    let old_key = touch.old.filter(|old| old.member.key != member.key).map(|old| text(&old.member.key));
    let (line, is_function) = (entry.base + member.line, member.sort == Sort::Function);
    let numbers = [
        Some(line + 1),
        Some(entry.last_line(found.pieces).saturating_sub(line) + 1),
        member.measures.as_ref().and_then(|measures| measures.complexity),
        member.body.as_ref().filter(|_| is_function).map(shape::nesting),
        is_function.then_some(member.parameters.len() as u32),
    ];
    let [line, lines, complexity, nesting, parameters] = numbers.map(|number| number.map(i64::from).into());
    let [sketch, name, label] = [shape::sketch(member).into(), Cell::Text(&name), member.label.name().into()];
    let (language, is_test) = (found.language.into(), touch.site.is_test.into());
    let rest =
        [sketch, name, kind.into(), label, language, is_test, line, lines, complexity, nesting, parameters];
    head.write(touch.depth, [Some(&key), old_key.as_deref()], event, &rest, sink);
}

struct Rows;

impl Story for Rows {
    fn commit(&mut self, lives: &[Life], tables: &mut Tables) -> Result<()> {
        lives.iter().filter(|life| life.is_entity()).try_for_each(|Life { id, event, row, old_path }| {
            let id = format!("{id:016x}");
            let head = [PROJECT, COMMIT, AUTHOR_EMAIL, AUTHOR_TIME, PATH].map(|at| row[at]);
            let own = [(*old_path).into(), Cell::Text(&id), event.name().into()];
            tables.write_row(&ENTITIES, &[&head[..], &own, &row[MEMBER..]].concat())
        })
    }
}
