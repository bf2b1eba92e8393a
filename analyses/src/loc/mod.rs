//! The `loc` analysis: the size of the code by language, at every first-parent commit or at every tag.
//!
//! Tasks count each version of a file once, and give what it adds. The collector sums that up.

mod count;

use std::collections::BTreeMap;
use std::os::fd::AsRawFd;
use std::path::Path;

use count::Syntax;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use tokei::LanguageType;

use crate::Result;
use crate::analysis::Merger;
use crate::folder::Tables;
use crate::git::{Commit, FileChange, ObjectId, Objects, Unreadable, Walk, printable};
use crate::history::{Filter, Miner, Renames, Seen};
use crate::output::{Problem, Sink};
use crate::spec::Spec;
use crate::table::{Cell, Table, Type};
use crate::timeline::{Follower, Timeline};

static LOC: Table = Table {
    name: "loc",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Name),
        ("committer_time", Type::Time),
        ("language", Type::Name),
        ("files", Type::Integer),
        ("code", Type::Integer),
        ("comment", Type::Integer),
        ("blank", Type::Integer),
        ("tags", Type::Name),
    ],
    tally: "",
};

/// A row with a commit says that it is wanted. One with a language adds to that.
static STEPS: Table = Table {
    name: "loc_steps",
    columns: &[
        ("project", Type::Name),
        ("number", Type::Integer),
        ("commit", Type::Text),
        ("committer_time", Type::Time),
        ("language", Type::Name),
        ("files", Type::Integer),
        ("code", Type::Integer),
        ("comment", Type::Integer),
        ("blank", Type::Integer),
    ],
    tally: "",
};

/// Files, and the lines that are code, comment and blank.
type Size = [i64; 4];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    pub tags_only: bool,
    pub filter: Filter,
}

pub struct Loc {
    options: Options,
    syntaxes: HashMap<LanguageType, Syntax>,
    /// Of the versions of the current file.
    sizes: HashMap<ObjectId, Option<(LanguageType, Size)>>,
}

impl Loc {
    pub fn new(options: Options) -> Self {
        Self { options, syntaxes: HashMap::default(), sizes: HashMap::default() }
    }

    /// Nothing, if neither its name nor its first line gives the file a language.
    fn count(
        &mut self,
        objects: &Objects,
        id: ObjectId,
        named: Option<LanguageType>,
    ) -> Result<Option<(LanguageType, Size)>, Unreadable> {
        if let Some(known) = self.sizes.get(&id) {
            return Ok(*known);
        }
        let text = objects.text(id)?;
        let language = named.or_else(|| language_of_script(&text).expect("a line fits in memory"));
        let counted = language.map(|language| {
            (language, self.syntaxes.entry(language).or_insert_with(|| Syntax::new(language)).count(&text))
        });
        self.sizes.insert(id, counted);
        Ok(counted)
    }
}

/// By its name alone.
pub fn language_name(path: &str) -> Option<&'static str> {
    language_of(path.rsplit('/').next()?.as_bytes()).map(|language| language.name())
}

fn language_of(name: &[u8]) -> Option<LanguageType> {
    // tokei would look into a file that has no extension, so it is given a path at which none can be.
    LanguageType::from_path(
        Path::new("/dev/null").join(&*String::from_utf8_lossy(name)),
        &tokei::Config::default(),
    )
}

/// By the `#!` line, which tokei reads only from a file.
fn language_of_script(text: &[u8]) -> std::io::Result<Option<LanguageType>> {
    let Some(line) = text.split(|&byte| byte == b'\n').next().filter(|line| line.starts_with(b"#!")) else {
        return Ok(None);
    };
    let file = crate::scratch::in_memory(line)?;
    Ok(LanguageType::from_shebang(format!("/proc/self/fd/{}", file.as_raw_fd())))
}

impl Miner for Loc {
    const NAME: &str = "loc";
    const RENAMES: Renames = Renames::None;

    fn tables(&self) -> Vec<&'static Table> {
        vec![&LOC]
    }

    fn merged_tables(&self) -> Vec<&'static Table> {
        vec![&STEPS]
    }

    fn merger(&self, spec: &Spec, scratch: &Path) -> Result<Option<Box<dyn Merger>>> {
        let mut tags = HashMap::<_, Vec<_>>::default();
        for input in &spec.inputs {
            for (name, id) in input.history.iter().flat_map(|history| &history.tags) {
                tags.entry((input.project.clone(), id.to_string())).or_default().push(name.clone());
            }
        }
        Timeline::boxed(Sums { sizes: BTreeMap::new(), tags }, &STEPS, scratch)
    }

    fn filter(&self) -> &Filter {
        &self.options.filter
    }

    fn walk(&self) -> Walk {
        if self.options.tags_only { Walk::Tags } else { Walk::FirstParents }
    }

    fn wants(&self, name: &[u8]) -> bool {
        language_of(name).is_some() || Path::new(&*String::from_utf8_lossy(name)).extension().is_none()
    }

    fn commit(&mut self, seen: &mut Seen, sink: &mut Sink) {
        if self.options.filter.covers(seen.commit.author_time) {
            let (id, time) = (seen.commit.id.to_string(), printable(seen.object.time().seconds()));
            let head =
                [sink.project.into(), i64::from(seen.commit.number).into(), Cell::Text(&id), time.into()];
            sink.row(&STEPS, &[&head[..], &[Cell::Null; 5]].concat());
        }
    }

    fn forget(&mut self) {
        self.sizes.clear();
    }

    fn versions(&mut self, objects: &Objects, commit: &Commit, file: &FileChange, sink: &mut Sink) {
        let named = language_of(file.file_name());
        let mut steps = Vec::<(LanguageType, Size)>::new();
        for (id, sign) in
            [(file.new, 1), (file.old, -1)].into_iter().filter_map(|(id, sign)| Some((id?, sign)))
        {
            // What cannot be read is a file without lines, and is reported as it comes.
            let counted = self.count(objects, id, named).unwrap_or_else(|cause| {
                if sign > 0 {
                    sink.problem(Problem::from(cause).at(commit.id, &file.path));
                }
                named.map(|language| (language, [1, 0, 0, 0]))
            });
            match (counted, steps.last_mut()) {
                (Some((language, size)), Some((same, step))) if language == *same => {
                    step.iter_mut().zip(size).for_each(|(sum, count)| *sum += sign * count)
                }
                _ => steps.extend(counted.map(|(language, size)| (language, size.map(|count| sign * count)))),
            }
        }
        for (language, step) in steps {
            let (number, none) = (i64::from(commit.number).into(), Cell::Null);
            let head = [sink.project.into(), number, none, none, language.name().into()];
            sink.row(&STEPS, &[&head[..], &step.map(Cell::Number)].concat());
        }
    }
}

struct Sums {
    sizes: BTreeMap<String, Size>,
    /// By project and commit.
    tags: HashMap<(String, String), Vec<String>>,
}

impl Follower for Sums {
    fn commit(&mut self, rows: &[&[Cell]], tables: &mut Tables) -> Result<()> {
        for (language, step) in rows.iter().filter_map(|row| Some((row[4].text()?, &row[5..]))) {
            let size = self.sizes.entry(language.into()).or_default();
            size.iter_mut().zip(step).for_each(|(sum, count)| *sum += count.number().unwrap_or_default());
        }
        self.sizes.retain(|_, size| size[0] > 0);
        let Some(head) = rows.iter().find(|row| row[2] != Cell::Null) else { return Ok(()) };
        let [project, id] = [0, 2].map(|at| head[at].text().unwrap_or_default().to_owned());
        let tags = self.tags.get(&(project, id)).map(|names| names.join(","));
        self.sizes.iter().try_for_each(|(language, size)| {
            let [files, code, comment, blank] = size.map(Cell::Number);
            let row = [
                head[0],
                head[2],
                head[3],
                Cell::Text(language),
                files,
                code,
                comment,
                blank,
                tags.as_deref().into(),
            ];
            tables.write_row(&LOC, &row)
        })
    }

    fn end_project(&mut self, _: &str, _: &mut Tables) -> Result<()> {
        self.sizes.clear();
        Ok(())
    }
}
