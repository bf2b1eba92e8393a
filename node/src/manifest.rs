//! What a node must hold of a job to work on it or to collect it.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Result, ensure};
use gleaner_analyses::spec::Spec;
use gleaner_protocol::{Plan, Route, encode};
use serde::{Deserialize, Serialize};
use serde_bytes::{ByteArray, ByteBuf};

/// Inputs travel in pieces of this size, each from any node that has it.
pub const CHUNK_BYTES: u64 = 1 << 20;

/// Many small files travel inside one.
const MAX_FILES: usize = 16;

pub type Hash = ByteArray<32>;

#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    /// An encoded [`Spec`]. A node of another release can keep it without understanding it.
    pub spec: ByteBuf,
    /// One for each input. Those of a local run are empty, since it reads its inputs where they are.
    pub bundles: Vec<Bundle>,
    /// Of the first stage, each with its number of tasks.
    routes: Vec<(Route, u32)>,
    /// Whether tasks may use the cache.
    pub cache: bool,
    #[serde(skip)]
    decoded: OnceLock<gleaner_analyses::Result<Spec>>,
}

/// The files that make up an input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    pub files: Vec<Member>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    pub name: String,
    pub size: u64,
    pub chunks: Vec<Hash>,
}

/// A place in a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Chunk {
    pub file: usize,
    pub index: usize,
}

impl Manifest {
    pub fn new(spec: ByteBuf, bundles: Vec<Bundle>, routes: Vec<(Route, u32)>, cache: bool) -> Self {
        Self { spec, bundles, routes, cache, decoded: OnceLock::new() }
    }

    pub fn spec(&self) -> Result<&Spec, &gleaner_analyses::Error> {
        self.decoded.get_or_init(|| Spec::decode(&self.spec)).as_ref()
    }

    pub fn root(&self) -> Plan {
        Plan::root(self.routes.iter().copied())
    }

    /// A job's entry names this, so that no member can pass another manifest off as the job's.
    pub fn hash(&self) -> Hash {
        Hash::new(blake3::hash(&encode(self)).into())
    }
}

impl Bundle {
    /// Each file comes with its name in the bundle.
    pub fn describe(files: &[(String, PathBuf)]) -> io::Result<Self> {
        let describe = |(name, path): &(String, PathBuf)| {
            let (file, mut member) =
                (File::open(path)?, Member { name: name.clone(), size: 0, chunks: vec![] });
            loop {
                let mut hasher = blake3::Hasher::new();
                if hasher.update_reader((&file).take(CHUNK_BYTES))?.count() == 0 {
                    return Ok(member);
                }
                member.size += hasher.count();
                member.chunks.push(Hash::new(hasher.finalize().into()));
            }
        };
        Ok(Self { files: files.iter().map(describe).collect::<io::Result<_>>()? })
    }

    /// Names its content, so that jobs with the same input share one copy.
    pub fn id(&self) -> String {
        blake3::hash(&encode(self)).to_hex()[..32].into()
    }

    /// Refuses names that lead out of the bundle's folder, be it by way of git's `info/alternates`.
    pub fn check(&self) -> Result<()> {
        ensure!(self.files.len() <= MAX_FILES, "an input has more than {MAX_FILES} files");
        for Member { name, size, chunks } in &self.files {
            let plain = name.trim_prefix("pack/");
            let is_plain = plain.starts_with(|first: char| first.is_ascii_alphanumeric())
                && plain.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
            ensure!(is_plain, "an input has a file with the forbidden name {name:?}");
            ensure!(size.div_ceil(CHUNK_BYTES) == chunks.len() as u64, "{name} of an input has a false size");
        }
        Ok(())
    }

    pub fn size(&self) -> u64 {
        self.files.iter().map(|file| file.size).fold(0, u64::saturating_add)
    }

    pub fn chunks(&self) -> Vec<Chunk> {
        let of_file =
            |(file, it): (usize, &Member)| (0..it.chunks.len()).map(move |index| Chunk { file, index });
        self.files.iter().enumerate().flat_map(of_file).collect()
    }

    /// The file that has this chunk.
    pub fn file_of(&self, chunk: Chunk) -> Option<&Member> {
        self.files.get(chunk.file).filter(|file| chunk.index < file.chunks.len())
    }

    pub fn matches(&self, chunk: Chunk, bytes: &[u8]) -> bool {
        self.file_of(chunk).is_some_and(|file| blake3::hash(bytes) == *file.chunks[chunk.index])
    }
}

impl Chunk {
    pub fn offset(self) -> u64 {
        self.index as u64 * CHUNK_BYTES
    }

    pub fn read(self, path: &Path) -> io::Result<Vec<u8>> {
        let mut file = File::open(path)?;
        io::Seek::seek(&mut file, io::SeekFrom::Start(self.offset()))?;
        let mut bytes = Vec::with_capacity(CHUNK_BYTES as usize);
        file.take(CHUNK_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_out_of_the_folder() {
        let check = |name: &str| {
            Bundle { files: vec![Member { name: name.into(), size: 0, chunks: vec![] }] }.check()
        };
        assert!(check("pack/pack-12ab.idx").is_ok());
        for name in ["", "..", "../x", "/etc/passwd", "pack/../../x", "pack//x", "info/alternates", ".git"] {
            assert!(check(name).is_err(), "{name}");
        }
    }
}
