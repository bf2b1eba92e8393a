//! Finds the logs among the inputs: unpacks what is compressed, and puts each rotated set in its order.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::bytes::text;
use crate::group::Entry;
use crate::input::Input;
use crate::input::files::{self, Globs};
use crate::output::{Problem, Sink};
use crate::{Error, Result};

/// A file may unpack to so many times its size, and so many bytes more. gzip cannot pass 1,032.
const MAX_RATIO: u64 = 10_000;
const SPARE_BYTES: u64 = 64 << 20;

const BUFFER_BYTES: usize = 256 << 10;

/// As plain text.
pub struct File {
    pub project: String,
    pub path: String,
    pub root: PathBuf,
    pub entry: Entry,
}

impl File {
    /// So many bytes from `start` on.
    pub fn read(&self, start: u64, size: u64) -> Result<Vec<u8>> {
        let (range, mut bytes) =
            (Entry { start, size: size.min(self.entry.size - start), ..self.entry.clone() }, Vec::new());
        range.open(&self.root, true)?.read_to_end(&mut bytes).map_err(Error::file(self.path.as_ref()))?;
        Ok(bytes)
    }

    pub fn place<'a>(&'a self, problem: Problem<'a>) -> Problem<'a> {
        problem.of(&self.project).within(None, Some(self.path.as_bytes()))
    }

    /// Takes the place of a file that is compressed or in UTF-16. If it is damaged, what came before that stays.
    fn unpack(&mut self, copy: PathBuf) -> Result<Option<Problem<'static>>> {
        let mut file = BufReader::new(self.entry.open(&self.root, true)?);
        let unreadable = || Error::file(self.path.as_ref());
        let content: Box<dyn Read> = match file.fill_buf().map_err(unreadable())? {
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(file).map_err(unreadable())?),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => Box::new(file),
            _ => return Ok(None),
        };
        let limit = self.entry.size.saturating_mul(MAX_RATIO) + SPARE_BYTES;
        let decoded = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).build(content);
        let (mut content, mut out) =
            (BufReader::with_capacity(BUFFER_BYTES, decoded.take(limit)), crate::scratch::create(&copy)?);
        let mut size = 0;
        let fault = loop {
            match content.fill_buf() {
                Ok([]) => {
                    break (size == limit).then(|| format!("it unpacks to over {MAX_RATIO} times its size"));
                }
                Ok(bytes) => io::Write::write_all(&mut out, bytes).map_err(Error::file(&copy))?,
                Err(error) => break Some(format!("it is truncated or damaged ({error})")),
            }
            size += content.buffer().len() as u64;
            content.consume(usize::MAX);
        };
        self.entry = Entry {
            path: copy.file_name().unwrap_or_default().as_encoded_bytes().into(),
            size,
            ..self.entry.clone()
        };
        self.root = copy.parent().unwrap_or(&copy).into();
        Ok(fault.map(|fault| Problem::failed(format!("{fault}; only its first {size} bytes are read"))))
    }

    /// NUL bytes do not count, since a crash or a rotation leaves them in a log.
    fn is_binary(&self) -> Result<bool> {
        let head = self.read(0, 8 << 10)?;
        let is_control = |byte: &&u8| matches!(byte, 1..=7 | 14..=26 | 28..=31);
        Ok(20 * head.iter().filter(is_control).count() > head.iter().filter(|byte| **byte != 0).count())
    }
}

/// The name that a file has in common with the rest of its set, and what sorts it among them, oldest first.
fn rotation(path: &str) -> (String, (String, Reverse<u32>)) {
    static END: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?:\.(\d{1,3}))?(?:\.gz|\.GZ|\.zstd?)?$").expect("it is valid"));
    static DATE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[-._]((?:19|20)\d\d-?\d\d-?\d\d(?:[-_T.]\d+)*)([^/]*)$").expect("it is valid")
    });
    let number = END.captures(path).and_then(|end| end.get(1)?.as_str().parse().ok()).unwrap_or(0);
    let path = END.replace(path, "");
    let date = DATE.captures(&path).map_or("now".into(), |date| date[1].to_owned());
    (DATE.replace(&path, "$2").into(), (date, Reverse(number)))
}

/// Each log's files, oldest first. What has to be unpacked goes to `scratch`, under names that start with `side`.
pub fn logs(
    inputs: &[Input],
    globs: &Globs,
    (scratch, side): (&Path, &str),
    sink: &mut Sink,
) -> Result<Vec<Vec<File>>> {
    let mut all = Vec::new();
    for input in inputs {
        let (root, entries) = files::list(input, &|path| globs.matches(path), sink)?;
        all.extend(entries.into_iter().map(|entry| {
            let (project, path) = (input.project.clone(), text(&entry.path).into_owned());
            (rotation(&root.join(&path).to_string_lossy()), File { project, path, root: root.clone(), entry })
        }));
    }
    let checked =
        crate::threads::map(all.iter_mut().enumerate(), crate::threads::cores(), |(number, (_, file))| {
            let damage = file.unpack(scratch.join(format!("{side}-{number}")))?;
            Ok::<_, Error>((damage, file.is_binary()?))
        });
    let mut logs = BTreeMap::<String, Vec<_>>::new();
    for (((name, age), file), checked) in all.into_iter().zip(checked) {
        let (damage, is_binary) = checked?;
        let binary =
            is_binary.then(|| Problem::skipped("it is binary, or packed with neither gzip nor zstd"));
        damage.into_iter().chain(binary).for_each(|problem| sink.problem(file.place(problem)));
        if !is_binary && file.entry.size > 0 {
            logs.entry(name).or_default().push((age, file));
        }
    }
    let in_order = |mut files: Vec<(_, File)>| {
        files.sort_by(|a: &((String, Reverse<u32>), _), b| a.0.cmp(&b.0));
        files.into_iter().map(|it| it.1).collect()
    };
    Ok(logs.into_values().map(in_order).collect())
}

#[cfg(test)]
mod tests {
    use super::rotation;

    #[test]
    fn a_rotated_set_has_one_name_and_sorts_oldest_first() {
        for set in [
            &["a.log.10.gz", "a.log.2.zst", "a.log.1", "a.log"][..],
            &["a.log-20231231.gz", "a.log-20240101", "a.log"],
            &["a-2023-12-31.log.gz", "a-2024-01-01.1.log", "a.log"],
        ] {
            let keys: Vec<_> = set.iter().map(|name| rotation(name)).collect();
            assert!(keys.iter().all(|key| key.0 == "a.log") && keys.is_sorted(), "{keys:?}");
        }
        assert_ne!(rotation("node.1.log").0, rotation("node.2.log").0);
    }
}
