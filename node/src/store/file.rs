//! Files that appear whole or not at all, and values in them that cannot change unnoticed.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use gleaner_protocol::{decode, encode};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::outcome::short;

/// Makes files by way of a folder of drafts.
#[derive(Clone)]
pub struct Writer {
    pub drafts: PathBuf,
    /// Whether what is written must outlast a power cut.
    pub sync: bool,
}

impl Writer {
    pub fn create(&self, path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let draft = tempfile::NamedTempFile::new_in(&self.drafts)?;
        let mut buffer = BufWriter::with_capacity(64 << 10, draft.as_file());
        fill(&mut buffer)?;
        buffer.into_inner()?;
        self.settle(draft.path())?;
        draft.persist(path)?;
        path.parent().map_or(Ok(()), |folder| self.settle(folder))
    }

    pub fn save(&self, path: &Path, value: &impl Serialize) -> io::Result<()> {
        self.create(path, |file| file.write_all(&seal(value)))
    }

    /// Waits until a file, or the list of a folder's files, is on the disk.
    pub fn settle(&self, path: &Path) -> io::Result<()> {
        if self.sync { File::open(path)?.sync_all() } else { Ok(()) }
    }
}

/// The size and checksum of some bytes.
pub type Mark = (u64, u64);

pub fn mark(bytes: &[u8]) -> Mark {
    (bytes.len() as u64, short(blake3::hash(bytes)))
}

/// A value, led by its mark.
pub fn seal(value: &impl Serialize) -> Vec<u8> {
    let bytes = encode(value);
    let (size, checksum) = mark(&bytes);
    [&size.to_le_bytes()[..], &checksum.to_le_bytes(), &bytes].concat()
}

pub struct Reader {
    file: File,
    pub size: u64,
    pub offset: u64,
}

impl Reader {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { size: file.metadata()?.len(), file, offset: 0 })
    }

    /// The next sealed value.
    pub fn value<T: DeserializeOwned>(&mut self) -> io::Result<T> {
        let mut mark = [[0; 8]; 2];
        self.file.read_exact_at(mark.as_flattened_mut(), self.offset)?;
        self.offset += size_of_val(&mark) as u64;
        decode(&self.bytes(mark.map(u64::from_le_bytes).into())?).map_err(damaged)
    }

    /// The next bytes, which must have this mark.
    pub fn bytes(&mut self, expected: Mark) -> io::Result<Vec<u8>> {
        if expected.0 > self.size.saturating_sub(self.offset) {
            return Err(damaged("it is cut short"));
        }
        let mut bytes = vec![0; expected.0 as usize];
        self.file.read_exact_at(&mut bytes, self.offset)?;
        self.offset += expected.0;
        if mark(&bytes) == expected { Ok(bytes) } else { Err(damaged("its checksum is wrong")) }
    }
}

pub fn load<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    Reader::open(path)?.value()
}

pub fn damaged(cause: impl ToString) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause.to_string())
}

/// Tells a file that is no good from one that cannot be read just now.
pub fn is_lost(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidData, NotFound, UnexpectedEof};
    matches!(error.kind(), InvalidData | NotFound | UnexpectedEof)
        || error.raw_os_error() == Some(rustix::io::Errno::IO.raw_os_error())
}
