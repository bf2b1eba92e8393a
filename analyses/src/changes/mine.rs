//! Compares the versions of some files, each with the one before it.

use std::borrow::Cow;

use foldhash::HashMap;

use super::change::Change;
use super::compare::compare;
use super::plan::Versions;
use super::{facts, rows};
use crate::aggregates::{write_facts, write_roster};
use crate::git::{FileChange, ObjectId, Objects, Unreadable};
use crate::output::{Problem, Sink};
use crate::source::outline::{Outline, Pieces};
use crate::syntax::SyntaxError;
use crate::task::Context;
use crate::{Error, LanguageId, Result};

/// Past this much text, what is known of a file's other versions is forgotten.
const KNOWN_BYTES: usize = 8 << 20;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub fn mine(context: &Context, pieces: &mut HashMap<LanguageId, Pieces>, sink: &mut Sink) -> Result<()> {
    let objects = context.objects()?;
    for versions in context.parts::<Versions>() {
        let Versions { commits, files, roster } = versions?;
        write_roster(&context.task.project, &roster, sink);
        for files in files.chunk_by(|a, b| a.1.file_name() == b.1.file_name()) {
            let id = LanguageId::of_path(&files[0].1.path).ok_or(Error::damaged("a file has no language"))?;
            let pieces = pieces.entry(id).or_insert_with(|| Pieces::new(id.language()));
            let mut miner = Miner { objects, pieces, outlines: HashMap::default(), places: 0 };
            for (commit, file) in files {
                let commit = commits.get(*commit).ok_or(Error::damaged("a file has no commit"))?;
                if sink.enter(commit.id, &file.path) {
                    let mut write = |changes: &[Change]| {
                        write_facts(
                            &context.task.project,
                            commit.id,
                            facts::of(&file.path, id.language().tests.is_test_path(&file.path), changes),
                            sink,
                        );
                        if sink.keeps(&rows::CHANGES) {
                            rows::write(&context.task.project, commit, file, id, changes, sink);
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
    pieces: &'a mut Pieces,
    outlines: HashMap<ObjectId, Result<Outline, SyntaxError>>,
    /// In all outlines.
    places: usize,
}

impl Miner<'_> {
    fn file(&mut self, file: &FileChange, found: &mut dyn FnMut(&[Change])) -> Result<(), Problem<'static>> {
        if self.pieces.bytes() + self.places * size_of::<crate::source::outline::Place>() > KNOWN_BYTES {
            self.pieces.clear();
            self.outlines.clear();
            self.places = 0;
        }
        let is_test = self.pieces.language.tests.is_test_path(&file.path);
        for id in [file.new, file.old].into_iter().flatten() {
            if !self.outlines.contains_key(&id) {
                let outline = read(self.objects, id, |text| self.pieces.outline(text))?;
                self.places += outline.as_ref().map_or(0, Vec::len);
                self.outlines.insert(id, outline);
            }
        }
        let outline = |id: Option<ObjectId>| id.map(|id| self.outlines[&id].as_deref()).transpose();
        if let (Ok(old), Ok(new)) = (outline(file.old), outline(file.new))
            && let Ok(changes) = compare(self.pieces, old, new, is_test)
        {
            found(&changes);
            return Ok(());
        }

        // The file may have been cut in a wrong place, so only the whole can tell if it is bad.
        let mut whole = |id: Option<ObjectId>, version| {
            let Some(id) = id else { return Ok(None) };
            if read(self.objects, id, |text| text.starts_with(LFS_POINTER))? {
                return Err(Problem::skipped("it is a Git LFS pointer, and the file is not in git"));
            }
            read(self.objects, id, |text| self.pieces.outline_whole(text))?.map(Some).map_err(|error| {
                Problem::skipped(format!(
                    "{} (line {} of the {version} version)",
                    error.cause,
                    error.line + 1
                ))
            })
        };
        let (new, old) = (whole(file.new, "new")?, whole(file.old, "old")?);
        let changes = compare(self.pieces, old.as_deref(), new.as_deref(), is_test);
        found(&changes.map_err(|error| Problem::skipped(error.cause))?);
        Ok(())
    }
}

/// Text without a byte order mark is taken as it is, so that Latin-1 loses nothing.
fn read<T>(objects: &Objects, id: ObjectId, with: impl FnOnce(&[u8]) -> T) -> Result<T, Unreadable> {
    let file = objects.file(id)?;
    let decoded: Option<Cow<str>> =
        encoding_rs::Encoding::for_bom(file.data()).map(|it| it.0.decode(file.data()).0);
    Ok(with(decoded.as_deref().map_or(file.data(), str::as_bytes)))
}
