//! Puts the source files of all inputs into groups, and reads one group.

use std::io::{Read, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::code::Vocabulary;
use super::prints::Printer;
use super::segment::Reader;
use super::{Extra, Options, Part, report};
use crate::bytes::{Packed, pack, text, without_bom};
use crate::git::{History, MAX_FILE_BYTES, Objects, Unreadable};
use crate::group::{Entry, Group};
use crate::input::files::{self, Globs};
use crate::layout::{Layout, Sources};
use crate::output::{Problem, Sink};
use crate::table::Cell;
use crate::task::Context;
use crate::{Error, LanguageId, Result};

const GROUP_BYTES: u64 = 8 << 20;

/// There is a partition for so much source. It bounds the memory of the later stages.
const PARTITION_BYTES: u64 = 24 << 20;

/// What the task of one group is told.
#[derive(Serialize, Deserialize)]
struct Seed {
    project: String,
    /// Files are numbered across all groups.
    first_file: u32,
    /// Each with its path in the input.
    files: Vec<(String, Entry)>,
    partitions: u32,
}

pub fn lay_out(options: &Options, sources: &Sources, sink: &mut Sink) -> Result<Layout> {
    let globs = Globs::new(&options.glob, &options.exclude)?;
    let is_wanted = |path: &[u8]| {
        LanguageId::of_path(path).is_some_and(|id| id.may_be(&options.languages)) && globs.matches(path)
    };
    let (mut layout, mut found) = (Layout::default(), Vec::new());
    for (input, objects) in sources.trees(sink)? {
        let (root, mut files) = match input.history.as_ref().zip(objects) {
            Some((history, objects)) => {
                let name = format!("files-{}", layout.inputs.len());
                (
                    sources.scratch.into(),
                    export(&input.project, history, &objects, &is_wanted, &sources.scratch.join(name), sink)?,
                )
            }
            None => {
                let (root, mut entries) = files::list(&input, &is_wanted, sink)?;
                if !options.keeps(Extra::Ignored) {
                    files::drop_ignored(&input, &root, &mut entries, sink);
                }
                (root, entries.into_iter().map(|entry| (text(&entry.path).into_owned(), entry)).collect())
            }
        };
        for (path, entry) in files.extract_if(.., |(_, entry)| entry.size > MAX_FILE_BYTES as u64) {
            let problem = Problem::from(Unreadable::TooLarge(entry.size as usize, MAX_FILE_BYTES));
            sink.problem(problem.of(&input.project).within(None, Some(path.as_bytes())));
        }
        found.push((root, files));
        layout.inputs.push(input);
    }
    let bytes: u64 = found.iter().flat_map(|it| &it.1).map(|file| file.1.size).sum();
    let (partitions, mut first_file) = (bytes.div_ceil(PARTITION_BYTES).max(1) as u32, 0);
    for (index, (root, files)) in found.into_iter().enumerate() {
        let mut files = files.into_iter().peekable();
        while files.peek().is_some() {
            let project = layout.inputs[index].project.clone();
            let (mut group, mut seed) =
                (Group::default(), Seed { project, first_file, files: Vec::new(), partitions });
            while let Some((path, entry)) = files.next_if(|_| group.size() < GROUP_BYTES) {
                seed.files.push((path, group.push(entry).clone()));
            }
            first_file += seed.files.len() as u32;
            layout.add_files(&root, group, &seed);
        }
    }
    if layout.shares.is_empty() {
        return Err(Error::Input(
            "the inputs have no source file. Check them, and any --language or --glob".into(),
        ));
    }
    Ok(layout)
}

/// Writes the wanted files of a history's tip into the one file `data`, of which each is then a range.
fn export(
    project: &str,
    history: &History,
    objects: &Path,
    is_wanted: &dyn Fn(&[u8]) -> bool,
    data: &Path,
    sink: &mut Sink,
) -> Result<Vec<(String, Entry)>> {
    let objects = Objects::open(objects, history.is_sha256())?;
    let mut report =
        |path: &[u8], cause| sink.problem(Problem::from(cause).of(project).at(history.tip, path));
    let changes = history.files_of_tip(&objects, &|_| true, false, &mut report);
    let (mut out, mut files, mut start) = (crate::scratch::create(data)?, Vec::new(), 0);
    for (file, id) in
        changes.iter().filter(|file| is_wanted(&file.path)).filter_map(|file| Some((file, file.new?)))
    {
        let Ok(blob) = objects.file(id).map_err(|cause| report(&file.path, cause)) else { continue };
        out.write_all(&blob).map_err(Error::file(data))?;
        let (path, size) =
            (data.file_name().unwrap_or_default().as_encoded_bytes().into(), blob.len() as u64);
        let stamp = xxhash_rust::xxh3::xxh3_128(id.0.as_bytes());
        files.push((file.paths().0.into(), Entry { path, start, offset: 0, size, mode: 0, stamp }));
        start += size;
    }
    Ok(files)
}

pub fn read_group(options: &Options, reader: &mut Reader, context: &Context, sink: &mut Sink) -> Result<()> {
    let Seed { project, first_file, files, partitions } = context.last_part()?;
    let (mut stream, mut segments, mut content) = (context.files()?, Vec::new(), Vec::new());
    for (number, (path, entry)) in (first_file..).zip(&files) {
        let place = |problem: Problem<'static>| problem.of(&project).within(None, Some(path.as_bytes()));
        if !sink.enter_at(place) {
            continue;
        }
        content.clear();
        let read = stream
            .open(entry)
            .and_then(|mut file| file.read_to_end(&mut content).map_err(Error::file(path.as_ref())));
        let size = read
            .map_err(Problem::failed)
            .and_then(|_| reader.read(options, number, path, &without_bom(&content), &mut segments));
        match size {
            Ok(Some([tokens, lines])) => {
                let [number, tokens, lines] = [number, tokens, lines].map(|it| Cell::Number(it.into()));
                sink.row(&report::FILES, &[Cell::Text(&project), number, Cell::Text(path), tokens, lines]);
            }
            Ok(None) => {}
            Err(problem) => sink.problem(place(problem)),
        }
    }
    let (mut vocabulary, mut printer, group) =
        (Vocabulary::default(), Printer::new(partitions), context.site.index);
    for (index, segment) in (0..).zip(&segments) {
        printer.add(options, index, &vocabulary.read(segment), &vocabulary);
    }
    for (number, prints) in (0..).zip(printer.0) {
        sink.send_dense(number, &Part::Prints { partitions, group, prints });
    }
    let number = partitions + group;
    sink.send_dense(number, &Part::Kept { number, group, segments: Packed(pack(&segments).into()) });
    Ok(())
}
