//! Compares the versions of some files, each with the one before it.

use foldhash::HashMap;

use super::change::{Change, Touch};
use super::compare::{Comparison, Versions, compare};
use crate::LanguageId;
use crate::git::{Commit, FileChange, ObjectId, Objects, Unreadable};
use crate::output::{Problem, Sink};
use crate::source::outline::{Outline, Pieces, Place};
use crate::syntax::{Cause, SyntaxError};

/// Past this much text, what is known of a file's other versions is forgotten.
const KNOWN_BYTES: usize = 8 << 20;

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

pub struct Comparers {
    /// Those that are wanted.
    pub languages: Vec<String>,
    measures: bool,
    own: HashMap<LanguageId, Comparer>,
}

impl Comparers {
    /// With `measures`, they also find the members that were touched.
    pub fn new(languages: Vec<String>, measures: bool) -> Self {
        Self { languages, measures, own: HashMap::default() }
    }

    pub fn forget(&mut self) {
        self.own.values_mut().for_each(Comparer::forget);
    }

    /// Calls `take` unless the file is in another language or cannot be compared, which is reported.
    pub fn compare(
        &mut self,
        objects: &Objects,
        commit: &Commit,
        file: &FileChange,
        sink: &mut Sink,
        take: impl FnOnce(&Found, &mut Sink),
    ) {
        let Some(id) = LanguageId::of_path(&file.path) else { return };
        let pieces = || Pieces::new(id.language(), self.measures);
        let comparer = self.own.entry(id).or_insert_with(|| Comparer {
            id,
            pieces: pieces(),
            versions: HashMap::default(),
            places: 0,
        });
        if let Err(problem) = comparer.file(objects, file, &self.languages, |found| take(found, sink)) {
            sink.problem(problem.at(commit.id, &file.path));
        }
    }
}

/// Knows the versions that it has seen of the files of one name.
struct Comparer {
    id: LanguageId,
    /// Kept from task to task for the shapes that its parser has learnt.
    pieces: Pieces,
    versions: HashMap<ObjectId, Version>,
    /// In all outlines.
    places: usize,
}

#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub language: &'a str,
    pub is_test_file: bool,
    pub changes: &'a [Change<'a>],
    pub touches: &'a [Touch<'a>],
    pub pieces: &'a Pieces,
}

struct Version {
    language: &'static str,
    outline: Result<Outline, SyntaxError>,
    is_lfs_pointer: bool,
    /// tree-sitter was given all of it, and found an error.
    is_bad_whole: bool,
}

impl Comparer {
    fn forget(&mut self) {
        self.pieces.clear();
        (self.versions, self.places) = (HashMap::default(), 0);
    }

    /// Does nothing for a file that is in none of the `languages`. With a syntax error in a member, `take`
    /// still gets the changes.
    fn file(
        &mut self,
        objects: &Objects,
        file: &FileChange,
        languages: &[String],
        take: impl FnOnce(&Found),
    ) -> Result<(), Problem<'static>> {
        if self.pieces.bytes() + self.places * size_of::<Place>() > KNOWN_BYTES {
            self.forget();
        }
        [file.new, file.old].into_iter().flatten().try_for_each(|id| self.load(objects, id))?;
        let [old, new] = [file.old, file.new].map(|id| id.map(|id| &self.versions[&id]));
        let language = new.or(old).map_or("", |version| version.language);
        if !languages.iter().any(|wanted| wanted == language) {
            return Ok(());
        }
        let is_test = self.pieces.language().tests.is_test_path(&file.path);
        let is_renamed = file.old_path.is_some();
        let found = |Comparison { changes, touches, .. }: &Comparison, pieces: &Pieces| {
            take(&Found { language, is_test_file: is_test, changes, touches, pieces });
        };
        let [old, new] = [(old, "old"), (new, "new")]
            .map(|(version, which)| version.map(|it| it.outline(which)).transpose());
        let refuse = |error: SyntaxError| Problem::skipped(error.cause);
        let comparison =
            compare(&self.pieces, Versions { old: old?, new: new?, is_test, is_renamed }).map_err(refuse)?;
        let Some(problem) = syntax_error(&comparison.changes) else {
            found(&comparison, &self.pieces);
            return Ok(());
        };

        // The file may have been cut in a wrong place, so only the whole can tell if it is bad.
        let is_bad = |id: &ObjectId| self.versions[id].is_bad_whole;
        let may_be_sound = !file.old.iter().chain(&file.new).any(is_bad);
        let mut whole = |id: Option<ObjectId>| {
            let Some(id) = id else { return Some(None) };
            let outline = objects.text(id).ok().and_then(|text| self.pieces.outline_whole(&text));
            self.versions.get_mut(&id)?.is_bad_whole = outline.is_none();
            outline.map(Some)
        };
        // The old version comes again in the next pair, so it is the one to learn of.
        let wholes =
            may_be_sound.then(|| whole(file.old).and_then(|old| Some([old, whole(file.new)?]))).flatten();
        let cut = [file.old, file.new].map(|id| self.versions[&id?].outline.as_deref().ok());
        let [old, new] = wholes.as_ref().map_or(cut, |wholes| wholes.each_ref().map(Option::as_deref));
        found(
            &compare(&self.pieces, Versions { old, new, is_test, is_renamed }).map_err(refuse)?,
            &self.pieces,
        );
        wholes.map(drop).ok_or(problem)
    }

    fn load(&mut self, objects: &Objects, id: ObjectId) -> Result<(), Unreadable> {
        if !self.versions.contains_key(&id) {
            let text = objects.text(id)?;
            let version = Version {
                language: self.id.name_for(&text),
                is_lfs_pointer: text.starts_with(LFS_POINTER),
                outline: self.pieces.outline(text),
                is_bad_whole: false,
            };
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
