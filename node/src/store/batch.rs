//! A file of results that share one sync.
//!
//! It starts with a list of its results. Each of those has a head, and then its parts and its rows
//! as sections with their own checksums, so that one part can be read without the rest.

use std::io;
use std::path::Path;

use gleaner_protocol::PlanId;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::file::{Mark, Reader, Writer, mark, seal};
use crate::manifest::Bundle;
use crate::outcome::{Outcome, View};

#[derive(Serialize, Deserialize)]
struct Contents {
    plan: PlanId,
    /// Task, whether it has failed items, size, and attachment.
    results: Vec<(u32, bool, u64, Option<Bundle>)>,
}

#[derive(Serialize, Deserialize)]
pub struct Head {
    /// Its parts and rows are empty.
    outcome: Outcome,
    parts: Vec<Mark>,
    rows: Mark,
    /// Of the parts, once it is read. The outcome then has none.
    #[serde(skip)]
    numbers: Vec<u32>,
}

impl Head {
    pub fn parts(&self) -> usize {
        self.parts.len()
    }
}

pub struct Listed {
    pub task: u32,
    pub failed: bool,
    pub offset: u64,
    pub attachment: Option<Bundle>,
}

impl Contents {
    /// The results start at `offset`. Those that reach past `end` are left out.
    fn list(self, mut offset: u64, end: u64) -> Vec<Listed> {
        let listed = self.results.into_iter().map_while(|(task, failed, size, attachment)| {
            offset += size;
            (offset <= end).then_some(Listed { task, failed, offset: offset - size, attachment })
        });
        listed.collect()
    }
}

pub fn write(
    writer: &Writer,
    path: &Path,
    plan: PlanId,
    results: Vec<(u32, Outcome)>,
) -> io::Result<Vec<Listed>> {
    let mut contents = Contents { plan, results: Vec::new() };
    let mut sections = Vec::new();
    for (task, mut outcome) in results {
        let parts: Vec<_> = outcome.parts.iter_mut().map(|part| std::mem::take(&mut part.1)).collect();
        let (rows, failed, attachment) =
            (std::mem::take(&mut outcome.rows), outcome.failed, outcome.attachment.clone());
        let head = Head {
            outcome,
            parts: parts.iter().map(|part| mark(part)).collect(),
            rows: mark(&rows),
            numbers: Vec::new(),
        };
        let first = sections.len();
        sections.extend([ByteBuf::from(seal(&head))].into_iter().chain(parts).chain([rows]));
        contents.results.push((
            task,
            failed,
            sections[first..].iter().map(|it| it.len() as u64).sum(),
            attachment,
        ));
    }
    let start = seal(&contents);
    writer.create(path, |file| {
        file.write_all(&start)?;
        sections.iter().try_for_each(|section| file.write_all(section))
    })?;
    Ok(contents.list(start.len() as u64, u64::MAX))
}

pub fn list(path: &Path) -> io::Result<(PlanId, Vec<Listed>)> {
    let mut reader = Reader::open(path)?;
    let contents: Contents = reader.value()?;
    Ok((contents.plan, contents.list(reader.offset, reader.size)))
}

/// Also gives where its sections start.
pub fn head(reader: &mut Reader, offset: u64) -> io::Result<(Head, u64)> {
    reader.offset = offset;
    let mut head: Head = reader.value()?;
    head.numbers = std::mem::take(&mut head.outcome.parts).into_iter().map(|part| part.0).collect();
    Ok((head, reader.offset))
}

pub fn read(reader: &mut Reader, (head, start): &(Head, u64), view: View) -> io::Result<Outcome> {
    let mut outcome = head.outcome.clone();
    reader.offset = *start;
    for (&number, &mark) in head.numbers.iter().zip(&head.parts) {
        if view == View::Whole || view == View::Part(number) {
            outcome.parts.push((number, reader.bytes(mark)?.into()));
        } else {
            outcome.parts.extend((view == View::Summary).then(|| (number, ByteBuf::new())));
            reader.offset += mark.0;
        }
    }
    if matches!(view, View::Whole | View::Rows) {
        outcome.rows = reader.bytes(head.rows)?.into();
    }
    Ok(outcome)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample(folder: &Path) -> (std::path::PathBuf, Vec<(u32, Outcome)>) {
        let outcome = |task: u32| Outcome {
            node: "a".into(),
            parts: vec![(0, vec![1; 9].into()), (task, vec![2; 5].into())],
            rows: vec![task as u8; 7].into(),
            ..Outcome::default()
        };
        let (path, results) = (folder.join("batch"), vec![(4, outcome(4)), (2, outcome(2))]);
        write(&Writer { drafts: folder.into(), sync: false }, &path, PlanId(7), results.clone()).unwrap();
        (path, results)
    }

    fn read_at(path: &Path, offset: u64, view: View) -> io::Result<Outcome> {
        let mut reader = Reader::open(path)?;
        head(&mut reader, offset).and_then(|head| read(&mut reader, &head, view))
    }

    #[test]
    fn a_view_has_only_what_it_names() {
        let folder = tempfile::tempdir().unwrap();
        let (path, results) = sample(folder.path());
        let (plan, listed) = list(&path).unwrap();
        assert_eq!((plan, listed[1].task), (PlanId(7), 2));
        let view = |view| read_at(&path, listed[1].offset, view).unwrap();
        let whole = results[1].1.clone();
        assert_eq!(view(View::Whole), whole);
        assert_eq!(view(View::Rows), Outcome { parts: vec![], ..whole.clone() });
        assert_eq!(view(View::Part(2)).parts, whole.parts[1..]);
        assert_eq!(view(View::Summary).parts, [(0, ByteBuf::new()), (2, ByteBuf::new())]);
    }

    #[test]
    fn no_altered_or_missing_byte_goes_unnoticed() {
        let folder = tempfile::tempdir().unwrap();
        let (path, results) = sample(folder.path());
        let bytes = std::fs::read(&path).unwrap();
        for at in 0..bytes.len() {
            let mut altered = bytes.clone();
            altered[at] ^= 0x10;
            for spoilt in [&altered[..], &bytes[..at]] {
                std::fs::write(&path, spoilt).unwrap();
                let whole = |it: Listed| Some((it.task, read_at(&path, it.offset, View::Whole).ok()?));
                let served: Vec<_> = list(&path).into_iter().flat_map(|it| it.1).filter_map(whole).collect();
                assert!(
                    served.len() < 2 && served.iter().all(|result| results.contains(result)),
                    "byte {at}"
                );
            }
        }
    }
}
