//! Compares the versions of some files, each with the one before it.

use std::borrow::Cow;

use foldhash::HashMap;

use super::change::Change;
use super::compare::compare;
use super::plan::Versions;
use super::{Options, facts, rows};
use crate::aggregates::{write_facts, write_roster};
use crate::git::{FileChange, ObjectId, Objects, Unreadable};
use crate::output::{Problem, Sink};
use crate::source::outline::{Outline, Pieces, Place};
use crate::syntax::{Cause, SyntaxError};
use crate::task::Context;
use crate::{Error, LanguageId, Result};

/// Past this much text, what is known of a file's other versions is forgotten.
const KNOWN_BYTES: usize = 8 << 20;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub fn mine(
    context: &Context,
    options: &Options,
    pieces: &mut HashMap<LanguageId, Pieces>,
    sink: &mut Sink,
) -> Result<()> {
    let objects = context.objects()?;
    for versions in context.parts::<Versions>() {
        let Versions { commits, files, roster } = versions?;
        write_roster(&context.task.project, &roster, sink);
        for files in files.chunk_by(|a, b| a.1.file_name() == b.1.file_name()) {
            let id = LanguageId::of_path(&files[0].1.path).ok_or(Error::damaged("a file has no language"))?;
            let pieces = pieces.entry(id).or_insert_with(|| Pieces::new(id.language()));
            let mut miner = Miner {
                objects,
                id,
                languages: &options.languages,
                pieces,
                versions: HashMap::default(),
                places: 0,
            };
            for (commit, file) in files {
                let commit = commits.get(*commit).ok_or(Error::damaged("a file has no commit"))?;
                if sink.enter(commit.id, &file.path) {
                    let mut write = |language: &str, changes: &[Change]| {
                        write_facts(
                            &context.task.project,
                            commit.id,
                            facts::of(&file.path, id.language().tests.is_test_path(&file.path), changes),
                            sink,
                        );
                        if sink.keeps(&rows::CHANGES) {
                            rows::write(&context.task.project, commit, file, language, changes, sink);
                        }
                    };
                    if let Err(problem) = miner.file(file, &mut write) {
                        sink.problem(problem.at(commit.id, &file.path));
                    }
                }
            }
            miner.pieces.clear();
        }
    }
    Ok(())
}

/// Knows the versions of one file that it has seen.
struct Miner<'a> {
    objects: &'a Objects,
    id: LanguageId,
    /// Those that are wanted.
    languages: &'a [String],
    pieces: &'a mut Pieces,
    versions: HashMap<ObjectId, Version>,
    /// In all outlines.
    places: usize,
}

struct Version {
    language: &'static str,
    outline: Result<Outline, SyntaxError>,
    is_lfs_pointer: bool,
}

impl Miner<'_> {
    /// `found` gets the language and the changes. With a syntax error in a member, it still gets the others.
    fn file(
        &mut self,
        file: &FileChange,
        found: &mut dyn FnMut(&str, &[Change]),
    ) -> Result<(), Problem<'static>> {
        if self.pieces.bytes() + self.places * size_of::<Place>() > KNOWN_BYTES {
            self.pieces.clear();
            self.versions.clear();
            self.places = 0;
        }
        [file.new, file.old].into_iter().flatten().try_for_each(|id| self.load(id))?;
        let [old, new] = [file.old, file.new].map(|id| id.map(|id| &self.versions[&id]));
        let language = new.or(old).map_or("", |version| version.language);
        if !self.languages.iter().any(|wanted| wanted == language) {
            return Ok(());
        }
        let is_test = self.pieces.language().tests.is_test_path(&file.path);
        let [old, new] = [(old, "old"), (new, "new")]
            .map(|(version, which)| version.map(|it| it.outline(which)).transpose());
        let changes =
            compare(self.pieces, old?, new?, is_test).map_err(|error| Problem::skipped(error.cause))?;
        let Some(problem) = syntax_error(&changes) else {
            found(language, &changes);
            return Ok(());
        };

        // The file may have been cut in a wrong place, so only the whole can tell if it is bad.
        let mut whole = |id: Option<ObjectId>| match id {
            Some(id) => {
                read(self.objects, id, |text| self.pieces.outline_whole(text)).ok().flatten().map(Some)
            }
            None => Some(None),
        };
        let wholes = whole(file.new).and_then(|new| Some([whole(file.old)?, new]));
        let cut = [file.old, file.new].map(|id| self.versions[&id?].outline.as_deref().ok());
        let [old, new] = wholes.as_ref().map_or(cut, |wholes| wholes.each_ref().map(Option::as_deref));
        found(
            language,
            &compare(self.pieces, old, new, is_test).map_err(|error| Problem::skipped(error.cause))?,
        );
        wholes.map(drop).ok_or(problem)
    }

    fn load(&mut self, id: ObjectId) -> Result<(), Unreadable> {
        if !self.versions.contains_key(&id) {
            let version = read(self.objects, id, |text| Version {
                language: self.id.name_for(text),
                outline: self.pieces.outline(text),
                is_lfs_pointer: text.starts_with(LFS_POINTER),
            })?;
            self.places += version.outline.as_ref().map_or(0, Vec::len);
            self.versions.insert(id, version);
        }
        Ok(())
    }
}

impl Version {
    fn outline(&self, which: &str) -> Result<&[Place], Problem<'static>> {
        if self.is_lfs_pointer {
            return Err(Problem::skipped("it is a Git LFS pointer, and the file is not in git"));
        }
        self.outline.as_deref().map_err(|error| Problem::skipped(place(error.cause, error.line, which)))
    }
}

/// The first item that changed and does not parse.
fn syntax_error(changes: &[Change]) -> Option<Problem<'static>> {
    let (change, line) = changes.iter().find_map(|change| Some((change, change.broken?)))?;
    let which = if change.new.is_some() { "new" } else { "old" };
    Some(Problem::skipped(format!(
        "{}: that item was compared only as text",
        place(Cause::Grammar, line, which)
    )))
}

fn place(cause: Cause, line: u32, which: &str) -> String {
    format!("{cause} (line {} of the {which} version)", line + 1)
}

/// Text without a byte order mark is taken as it is, so that Latin-1 loses nothing.
fn read<T>(objects: &Objects, id: ObjectId, with: impl FnOnce(&[u8]) -> T) -> Result<T, Unreadable> {
    let file = objects.file(id)?;
    let decoded: Option<Cow<str>> =
        encoding_rs::Encoding::for_bom(file.data()).map(|it| it.0.decode(file.data()).0);
    Ok(with(decoded.as_deref().map_or(file.data(), str::as_bytes)))
}
