//! The `network` analysis: developers, linked by the files that they both changed, and who knows which file.

mod graph;
mod graphml;
mod truck;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use foldhash::fast::RandomState;
use graph::Graph;
use indexmap::IndexMap;
use regex::Regex;

use crate::Result;
use crate::analysis::Merger;
use crate::folder::Tables;
use crate::git::FileChange;
use crate::history::{Filter, Miner, Renames, Seen};
use crate::lives::column::*;
use crate::lives::{self, EVENTS, Event, Life, Story, Tracker};
use crate::output::Sink;
use crate::spec::Spec;
use crate::table::{Cell, Table, Type};
use crate::timeline::Timeline;

static DEVELOPERS: Table = Table {
    name: "developers",
    columns: &[
        ("project", Type::Name),
        ("developer", Type::Text),
        ("name", Type::Text),
        ("is_bot", Type::Boolean),
        ("commits", Type::Integer),
        ("files", Type::Integer),
        ("degree", Type::Integer),
        ("betweenness", Type::Float),
        ("pagerank", Type::Float),
        ("in_truck_factor", Type::Boolean),
    ],
    tally: "",
};

static LINKS: Table = Table {
    name: "links",
    columns: &[("project", Type::Name), ("a", Type::Name), ("b", Type::Name), ("weight", Type::Integer)],
    tally: "",
};

static OWNERSHIP: Table = Table {
    name: "ownership",
    columns: &[
        ("project", Type::Name),
        ("path", Type::Name),
        ("developer", Type::Name),
        ("commits", Type::Integer),
        ("share", Type::Float),
        ("is_author", Type::Boolean),
    ],
    tally: "",
};

static TRUCK_FACTOR: Table = Table {
    name: "truck_factor",
    columns: &[
        ("project", Type::Text),
        ("truck_factor", Type::Integer),
        ("files", Type::Integer),
        ("developers", Type::Integer),
    ],
    tally: "",
};

static BOT: LazyLock<Regex> = LazyLock::new(|| {
    let names = "dependabot|renovate|greenkeeper|github-actions|pre-commit-ci|imgbot|bors|jenkins|travis-ci";
    Regex::new(&format!(r"(?i-u)(^|[\[ ._-])bot($|[\] @._-])|^({names})($|[ @])"))
        .expect("the pattern is valid")
});

pub struct Network(pub Filter);

impl Miner for Network {
    const NAME: &str = "network";
    const RENAMES: Renames = Renames::Any;
    const SEES_TIP: bool = true;

    fn tables(&self) -> Vec<&'static Table> {
        vec![&DEVELOPERS, &LINKS, &OWNERSHIP, &TRUCK_FACTOR]
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        vec![&EVENTS]
    }

    fn merger(&self, _: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        let team = Team {
            developers: IndexMap::default(),
            files: IndexMap::default(),
            graphml: graphml::Writer::create(scratch)?,
        };
        Timeline::boxed(Tracker::new(team), &EVENTS, scratch)
    }

    fn filter(&self) -> &Filter {
        &self.0
    }

    fn file_of_tip(&mut self, file: &FileChange, sink: &mut Sink) {
        lives::write_present(file, sink);
    }

    fn commit(&mut self, seen: &mut Seen, sink: &mut Sink) {
        lives::write_files(seen, sink);
    }
}

#[derive(Default)]
pub struct Developer {
    /// In their newest commit.
    name: String,
    is_bot: bool,
    commits: i64,
    files: i64,
}

#[derive(Default)]
pub struct File {
    /// At the tip, if it is there.
    path: Option<String>,
    /// These are by the index of a developer.
    creator: Option<usize>,
    commits: BTreeMap<usize, u32>,
}

type Developers = IndexMap<String, Developer, RandomState>;

struct Team {
    developers: Developers,
    files: IndexMap<u64, File, RandomState>,
    graphml: graphml::Writer,
}

impl Story for Team {
    fn commit(&mut self, lives: &[Life], _: &mut Tables) -> Result<()> {
        if lives[0].event == Event::Present {
            lives
                .iter()
                .for_each(|life| self.files.entry(life.id).or_default().path = Some(life.text(PATH).into()));
            return Ok(());
        }
        let (email, name) = (lives[0].text(AUTHOR_EMAIL), lives[0].text(AUTHOR_NAME));
        let entry = self.developers.entry(if email.is_empty() { name } else { email }.into());
        let (index, developer) = (entry.index(), entry.or_default());
        if developer.name != name || developer.commits == 0 {
            developer.is_bot |=
                BOT.is_match(name) || BOT.is_match(email.split_inclusive('@').next().unwrap_or(email));
            developer.name = name.into();
        }
        developer.commits += 1;
        for life in lives {
            let file = self.files.entry(life.id).or_default();
            file.creator = file.creator.or((life.event == Event::Added).then_some(index));
            let commits = file.commits.entry(index).or_default();
            (developer.files, *commits) = (developer.files + i64::from(*commits == 0), *commits + 1);
        }
        Ok(())
    }

    fn end_project(&mut self, project: &str, tables: &mut Tables) -> Result<()> {
        let (developers, files) = (std::mem::take(&mut self.developers), std::mem::take(&mut self.files));
        let graph = Graph::new(developers.len(), files.values());
        let mut present: Vec<_> =
            files.values().filter(|file| file.path.is_some() && !file.commits.is_empty()).collect();
        present.sort_by_key(|file| &file.path);
        let authors: Vec<_> = present.iter().map(|file| truck::authors(file, &developers)).collect();
        let key_people = truck::key_people(&authors, developers.len());
        let emails: Vec<_> = developers.keys().map(|email| Cell::Text(email)).collect();
        let (project, email) = (Cell::Text(project), |index: usize| emails[index]);

        for (index, Developer { name, is_bot, commits, files }) in developers.values().enumerate() {
            let head = [
                project,
                email(index),
                Cell::Text(name),
                (*is_bot).into(),
                (*commits).into(),
                (*files).into(),
            ];
            let (degree, is_key) = (graph.degrees[index].into(), key_people.contains(&index).into());
            let figures = [degree, graph.betweenness[index].into(), graph.pagerank[index].into(), is_key];
            tables.write_row(&DEVELOPERS, &[&head[..], &figures].concat())?;
        }
        for &(a, b, weight) in &graph.links {
            tables.write_row(&LINKS, &[project, email(a), email(b), i64::from(weight).into()])?;
        }
        for (file, authors) in present.iter().zip(&authors) {
            let all: u32 = file.commits.values().sum();
            for (index, &commits) in &file.commits {
                let (share, is_author) = (f64::from(commits) / f64::from(all), authors.contains(index));
                let row = [
                    project,
                    file.path.as_deref().into(),
                    email(*index),
                    i64::from(commits).into(),
                    share.into(),
                    is_author.into(),
                ];
                tables.write_row(&OWNERSHIP, &row)?;
            }
        }
        let [factor, files, people] =
            [key_people.len(), present.len(), developers.len()].map(|it| Cell::Number(it as i64));
        tables.write_row(&TRUCK_FACTOR, &[project, factor, files, people])?;
        self.graphml.add(project.text().unwrap_or_default(), &developers, &graph)
    }

    fn finish(&mut self, tables: &mut Tables) -> Result<Vec<String>> {
        self.graphml.finish(tables).map(|()| vec![format!("The graph is in {}.", graphml::FILE)])
    }
}
