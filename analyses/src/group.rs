//! Plain files that travel together: a list, and their contents one after another.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// The name of the file with a group's contents.
pub const DATA: &str = "data";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Group {
    pub files: Vec<Entry>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    #[serde(with = "serde_bytes")]
    pub path: Vec<u8>,
    /// Where its content starts in the file, of which it may be a range, and where in its group.
    #[serde(default)]
    pub start: u64,
    pub offset: u64,
    pub size: u64,
    pub mode: u32,
    /// Differs between versions of the file: it is its time, or a hash.
    pub stamp: u128,
}

impl Entry {
    pub fn new(path: &Path, metadata: &fs::Metadata) -> Self {
        let stamp = (metadata.mtime() as u128) << 32 | metadata.mtime_nsec() as u128;
        Self {
            path: path.as_os_str().as_bytes().into(),
            start: 0,
            offset: 0,
            size: metadata.len(),
            mode: metadata.mode() & 0o777,
            stamp,
        }
    }

    /// Its content in the share at `folder`.
    pub fn open(&self, folder: &Path, in_place: bool) -> Result<impl Read + use<>> {
        let path = if in_place { inside(folder, &self.path)? } else { folder.join(DATA) };
        let mut file = File::open(&path).map_err(Error::file(&path))?;
        let start = if in_place { self.start } else { self.offset };
        if file.metadata().map_err(Error::file(&path))?.len() < start + self.size {
            return Err(Error::Changed(path));
        }
        file.seek(io::SeekFrom::Start(start)).map_err(Error::file(&path))?;
        Ok(file.take(self.size))
    }

    /// Ranges of about `bytes`. Each but the first starts with a line, if possible one that `is_start`. The file is
    /// under `root`.
    pub fn split_at_lines(
        self,
        root: &Path,
        bytes: u64,
        is_start: impl Fn(&[u8]) -> bool,
    ) -> Result<Vec<Self>> {
        let (mut ranges, mut rest) = (Vec::new(), self);
        while rest.size > bytes {
            let after = Self { start: rest.start + bytes, size: rest.size - bytes, ..rest.clone() };
            let (mut reader, mut line) = (io::BufReader::new(after.open(root, true)?), Vec::new());
            let mut size = bytes + reader.skip_until(b'\n').map_err(Error::file(root))? as u64;
            while size < 2 * bytes {
                line.clear();
                (&mut reader).take(bytes).read_until(b'\n', &mut line).map_err(Error::file(root))?;
                if !line.ends_with(b"\n") || is_start(&line) {
                    break;
                }
                size += line.len() as u64;
            }
            ranges.push(Self { size, ..rest.clone() });
            (rest.start, rest.size) = (rest.start + size, rest.size - size);
        }
        ranges.push(rest);
        Ok(ranges)
    }

    /// Makes the file under `folder`, in which nothing may be a link.
    pub fn write(&self, folder: &Path, content: impl Read) -> Result<()> {
        let path = inside(folder, &self.path)?;
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            let mut file =
                File::options().write(true).create_new(true).mode(self.mode & 0o777 | 0o600).open(&path)?;
            let is_whole = io::copy(&mut content.take(self.size), &mut file)? == self.size;
            if is_whole { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
        };
        write().map_err(Error::file(&path))
    }
}

impl Group {
    pub fn size(&self) -> u64 {
        self.files.last().map_or(0, |last| last.offset + last.size)
    }

    pub fn push(&mut self, entry: Entry) -> &Entry {
        self.files.push_mut(Entry { offset: self.size(), ..entry })
    }

    /// Writes the contents, which are under `root`. A file that has grown is taken as it was.
    pub fn pack(&self, root: &Path, data: &mut impl Write) -> Result<()> {
        for entry in &self.files {
            let path = inside(root, &entry.path)?;
            if io::copy(&mut entry.open(root, true)?, data).map_err(Error::file(&path))? != entry.size {
                return Err(Error::Changed(path));
            }
        }
        Ok(())
    }

    /// Makes all files under `folder`, from their contents one after another.
    pub fn unpack(&self, mut data: impl Read, folder: &Path) -> Result<()> {
        self.files.iter().try_for_each(|entry| entry.write(folder, &mut data))
    }
}

/// Reads the files of a [`Share::Stream`](crate::layout::Share::Stream), in their order.
pub enum Stream<'a> {
    InPlace(&'a Path),
    /// With the offset at which the last file that was opened ends.
    Compressed(io::Take<zstd::Decoder<'static, io::BufReader<File>>>, u64),
}

impl<'a> Stream<'a> {
    pub(crate) fn new(folder: &'a Path, in_place: bool) -> Result<Self> {
        if in_place {
            return Ok(Self::InPlace(folder));
        }
        let data = File::open(folder.join(DATA)).and_then(zstd::Decoder::new).map_err(Error::file(folder))?;
        Ok(Self::Compressed(data.take(0), 0))
    }

    pub fn open(&mut self, entry: &Entry) -> Result<Box<dyn Read + '_>> {
        match self {
            Self::InPlace(folder) => Ok(Box::new(entry.open(folder, true)?)),
            Self::Compressed(data, end) => {
                let between =
                    entry.offset.checked_sub(*end).ok_or(Error::damaged("files are out of order"))?;
                data.set_limit(data.limit() + between);
                io::copy(data, &mut io::sink()).map_err(Error::damaged)?;
                data.set_limit(entry.size);
                *end = entry.offset + entry.size;
                Ok(Box::new(data))
            }
        }
    }
}

/// Whether a name from a peer or a repository stays where it is put, and is no part of git's own files.
pub fn is_safe_name(name: &[u8]) -> bool {
    !matches!(name, b"" | b"." | b"..") && !name.eq_ignore_ascii_case(b".git") && !name.contains(&b'/')
}

/// `path` under `folder`, unless it leads out of that.
pub fn inside(folder: &Path, path: &[u8]) -> Result<PathBuf> {
    if path.split(|byte| *byte == b'/').all(is_safe_name) {
        return Ok(folder.join(OsStr::from_bytes(path)));
    }
    Err(Error::UnsafePath(String::from_utf8_lossy(path).into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_path_leads_out_of_its_folder() {
        assert_eq!(inside(Path::new("/in"), b"a/..b/.gitignore").unwrap(), Path::new("/in/a/..b/.gitignore"));
        for path in ["", "/etc", "..", "a/../../b", "a//b", "./a", ".git/config", "a/.GIT/hooks/x", "a/"] {
            assert!(inside(Path::new("/in"), path.as_bytes()).is_err(), "{path}");
        }
    }
}
