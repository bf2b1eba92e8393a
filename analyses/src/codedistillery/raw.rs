//! Reads the file that has a line for each change.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::{DATE, TEST_MARK};
use crate::aggregates::{Facts, Listed, Place};
use crate::changes::ChangeType;
use crate::git::Mailmap;
use crate::group::Entry;
use crate::input::lines;
use crate::output::{Problem, Sink};
use crate::syntax::language::Tests;
use crate::{Error, LanguageId, Result};

const FIELDS: usize = 14;

/// The first line must start within so much of a file.
const CHECKED_BYTES: u64 = 1 << 20;

/// The fields of a line, from 0: the project, commit, date, author's name, author's address, change type, entity,
/// significance, parent's kind, parent, enclosing member's kind, enclosing member, message and path.
#[derive(Clone, Copy)]
struct Record<'a>([&'a [u8]; FIELDS]);

/// What the lines of one commit say.
struct Commit {
    /// The project, the id, the date, the author's name and address, and the message.
    fields: [String; 6],
    files: IndexMap<Vec<u8>, Facts, RandomState>,
}

impl<'a> Record<'a> {
    fn parse(line: &'a [u8]) -> Result<Self, String> {
        let (mut fields, mut count, mut start) = ([&line[..0]; FIELDS], 0, 0);
        for end in memchr::memchr_iter(b'#', line).chain([line.len()]) {
            fields[count.min(FIELDS - 1)] = &line[start..end];
            (count, start) = (count + 1, end + 1);
        }
        if count == FIELDS { Ok(Self(fields)) } else { Err(format!("it has {count} fields, not {FIELDS}")) }
    }

    /// The member that came or went, or else the one around the change. CodeDistillery's rules tell a test.
    fn place(self, change_type: ChangeType, tests: &Tests, is_test_file: bool) -> Place<'a> {
        let (name, is_class) = match change_type.comes_or_goes() {
            Some(_) => {
                (self.0[6], matches!(change_type, ChangeType::AdditionalClass | ChangeType::RemovedClass))
            }
            None => (self.0[11], self.0[10] == b"CLASS"),
        };
        let member = name.trim_prefix(TEST_MARK.as_bytes());
        let head = &member[..memchr::memchr2(b'(', b' ', member).unwrap_or(member.len())];
        let (mut suite, mut start) = (None, 0);
        for end in memchr::memchr_iter(b'.', head).chain(is_class.then_some(head.len())) {
            // Packages are in lower case.
            let is_suite =
                head.get(start).is_some_and(u8::is_ascii_uppercase) && tests.is_test_name(&head[start..end]);
            (suite, start) = (is_suite.then_some(end).or(suite), end + 1);
        }
        let is_method = member.get(head.len()) == Some(&b'(');
        let is_case = member.len() < name.len()
            || is_method && suite.is_some() && head.get(start..).is_some_and(|own| tests.is_case_name(own));
        Place { member, is_test: is_test_file || is_case || suite.is_some(), is_case, suite }
    }
}

/// Refuses a file of another kind at once, rather than line by line.
pub fn check(root: &Path, entry: &Entry) -> Result<()> {
    let start = BufReader::new(entry.open(root, true)?.take(CHECKED_BYTES));
    let first = start.split(b'\n').map_while(Result::ok).find(|line| !lines::trimmed(line).is_empty());
    let fault = first.and_then(|line| match Record::parse(lines::trimmed(&line)) {
        _ if line.contains(&0) => Some("it is compressed, or not UTF-8".into()),
        record => record.err().map(|cause| format!("of its first line, {cause}")),
    });
    let path = crate::group::inside(root, &entry.path)?;
    let refuse =
        |cause| Error::Input(format!("{} is no raw file of CodeDistillery: {cause}", path.display()));
    fault.map(refuse).map_or(Ok(()), Err)
}

pub fn read(content: impl Read, entry: &Entry, people: &Mailmap, sink: &mut Sink) -> Result<()> {
    let types: HashMap<_, _> = ChangeType::ALL.iter().map(|kind| (kind.name().as_bytes(), *kind)).collect();
    let mut commits = IndexMap::<Vec<u8>, Commit, RandomState>::default();
    // Of the last line: the index of its commit, and its path with what follows from that.
    let (mut last, mut file) = (0, None::<(Vec<u8>, &Tests, bool)>);
    let mut take = |line: &[u8]| {
        let record @ Record(fields) = Record::parse(line)?;
        let known =
            types.get(fields[5]).or_else(|| types.get(&fields[5].trim_ascii().to_ascii_uppercase()[..]));
        let change_type = *known
            .ok_or_else(|| format!("`{:.80}` is no change type", fields[5].escape_ascii().to_string()))?;
        let (key, path) = (&line[..fields[0].len() + 1 + fields[1].len()], fields[13]);
        if commits.get_index(last).is_none_or(|(known, _)| known != key) {
            last = commits.get_index_of(key).unwrap_or_else(|| {
                let fields = [0, 1, 2, 3, 4, 12].map(|at| String::from_utf8_lossy(fields[at]).into());
                commits.insert_full(key.into(), Commit { fields, files: IndexMap::default() }).0
            });
        }
        file.take_if(|(known, ..)| known != path);
        let &mut (_, tests, is_test_file) = file.get_or_insert_with(|| {
            let tests = &LanguageId::of_path(path).unwrap_or(LanguageId::JAVA).language().tests;
            (path.into(), tests, tests.is_test_path(path))
        });
        let files = &mut commits[last].files;
        let index = files
            .get_index_of(path)
            .unwrap_or_else(|| files.insert_full(path.into(), Facts::new(path, is_test_file)).0);
        files[index].add(change_type, &record.place(change_type, tests, is_test_file));
        Ok::<_, String>(())
    };
    let each = |offset, line: &[u8]| {
        let line = lines::trimmed(line);
        if !line.is_empty()
            && let Err(cause) = take(line)
        {
            let reason = format!("the line at byte {}: {cause}", entry.start + offset);
            sink.problem(Problem::failed(reason).within(None, Some(&entry.path)));
        }
    };
    lines::stream(content, each).map_err(Error::file(Path::new(&*String::from_utf8_lossy(&entry.path))))?;

    let mut commits: Vec<_> = commits.into_values().collect();
    commits.sort_by(|a, b| a.fields[0].cmp(&b.fields[0]));
    let mut commits = commits.into_iter().peekable();
    while let Some(Commit { fields: [project, id, date, name, email, message], files }) = commits.next() {
        let time = seconds(date.trim());
        if time.is_none() {
            let reason = format!(
                "commit {id:.80} has no author_time: `{date:.80}` is no date with an offset from UTC"
            );
            sink.problem(Problem::skipped(reason).of(&project).within(None, Some(&entry.path)));
        }
        Listed { project: &project, id: &id, author: people.resolve(&name, &email), time, message: &message }
            .write(sink);
        files.into_values().for_each(|facts| facts.write(&project, &id, sink));
        if commits.peek().is_some_and(|next| next.fields[0] != project) {
            sink.flush();
        }
    }
    Ok(())
}

fn seconds(date: &str) -> Option<i64> {
    let spelt = [DATE, "%a %b %d %H:%M:%S %Y %z", "%Y-%m-%d %H:%M:%S %z"];
    let time = spelt.iter().find_map(|format| jiff::Timestamp::strptime(format, date).ok());
    time.or_else(|| date.parse().ok()).map(jiff::Timestamp::as_second).or_else(|| date.parse().ok())
}
