//! An object database, opened without the repository around it.

use std::cell::{Cell, RefCell};
use std::path::Path;

use git2::{ObjectFormat, ObjectType, Odb, Oid, Repository, opts};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::packs::Packs;
use crate::bytes::{Content, without_bom};
use crate::{Error, Result};

/// A larger file is skipped. The largest sources that people write by hand have under a tenth of it.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// A damaged size must not end the process, so a larger object is left to libgit2, which survives a failed allocation.
const MAX_PACKED_BYTES: usize = 256 << 20;

/// Sets libgit2's options, which hold for the whole process.
#[expect(unsafe_code, reason = "git2 marks its process-wide setters so")]
pub fn configure() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    // SAFETY: every way into libgit2 in this crate calls this first, and waits until it is done.
    ONCE.call_once(|| unsafe {
        // zlib's own checksum already guards each object, at a fraction of the cost.
        opts::strict_hash_verification(false);
        // Each tree is read twice, as a commit's and as its child's parent's.
        _ = opts::set_cache_object_limit(ObjectType::Tree, 1 << 20);
        _ = opts::set_cache_max_size(4 << 20);
        _ = opts::set_extensions(&["partialclone"]);
        // Nothing that a repository configures is ever run, so another user's is safe to read.
        _ = opts::set_verify_owner_validation(false);
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ObjectId(pub Oid);

impl std::fmt::Display for ObjectId {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.0.fmt(formatter)
    }
}

impl Serialize for ObjectId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0.as_bytes())
    }
}

impl<'de> Deserialize<'de> for ObjectId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes: std::borrow::Cow<[u8]> = serde_bytes::deserialize(deserializer)?;
        Oid::from_bytes(&bytes).map(Self).map_err(serde::de::Error::custom)
    }
}

/// Why an object's content is not at hand.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("the file has {0} bytes, past the limit of {1}")]
    TooLarge(usize, usize),
    #[error("object {0} is missing from the repository (a partial clone?)")]
    Missing(ObjectId),
    #[error("object {0} is damaged: {1}")]
    Damaged(ObjectId, String),
}

pub struct Objects {
    odb: Odb<'static>,
    repository: Repository,
    packs: RefCell<Packs>,
    /// Versions come newest first, so one change's old side is the next one's new side.
    last: Cell<Option<(ObjectId, Content)>>,
    missed: Cell<bool>,
}

impl Objects {
    /// Opens a folder such as `.git/objects`.
    pub fn open(folder: &Path, sha256: bool) -> Result<Self> {
        configure();
        let open = || {
            let odb = Odb::new_ext(if sha256 { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 })?;
            odb.add_disk_alternate(folder.to_str().ok_or_else(|| Error::UnusableName(folder.into()))?)?;
            Ok::<_, Error>(odb)
        };
        Ok(Self {
            odb: open()?,
            repository: Repository::from_odb(open()?)?,
            packs: Packs::open(folder, sha256).into(),
            last: Cell::new(None),
            missed: Cell::new(false),
        })
    }

    /// Whether any object could not be read since the last call. Another copy may have it.
    pub fn take_missed(&self) -> bool {
        self.missed.take()
    }

    pub fn commit(&self, id: ObjectId) -> Result<git2::Commit<'_>, Unreadable> {
        self.repository.find_commit(id.0).map_err(|error| self.unreadable(id, error))
    }

    pub fn tree(&self, id: ObjectId) -> Result<git2::Tree<'_>, Unreadable> {
        self.repository.find_tree(id.0).map_err(|error| self.unreadable(id, error))
    }

    pub fn read(&self, id: ObjectId) -> Result<Content, Unreadable> {
        self.file_within(id, usize::MAX)
    }

    pub fn size(&self, id: ObjectId) -> Result<usize, Unreadable> {
        Ok(self.odb.read_header(id.0).map_err(|error| self.unreadable(id, error))?.0)
    }

    /// Reads a file, unless it is past the limit.
    pub fn file(&self, id: ObjectId) -> Result<Content, Unreadable> {
        self.file_within(id, MAX_FILE_BYTES)
    }

    pub fn file_within(&self, id: ObjectId, limit: usize) -> Result<Content, Unreadable> {
        let last = self.last.take().filter(|last| last.0 == id && last.1.len() <= limit).map(|last| last.1);
        let packed = || self.packs.borrow_mut().read(id.0.as_bytes(), limit.min(MAX_PACKED_BYTES));
        let content = match last.or_else(packed) {
            Some(content) => content,
            None => match self.size(id)? {
                size if size > limit => return Err(Unreadable::TooLarge(size, limit)),
                _ => self.odb.read(id.0).map_err(|error| self.unreadable(id, error))?.data().to_vec().into(),
            },
        };
        self.last.set(Some((id, content.clone())));
        Ok(content)
    }

    /// A file without its byte order mark.
    pub fn text(&self, id: ObjectId) -> Result<Content, Unreadable> {
        let file = self.file(id)?;
        Ok(if encoding_rs::Encoding::for_bom(&file).is_some() {
            without_bom(&file).into_owned().into()
        } else {
            file
        })
    }

    fn unreadable(&self, id: ObjectId, error: git2::Error) -> Unreadable {
        self.missed.set(true);
        match error.code() {
            git2::ErrorCode::NotFound => Unreadable::Missing(id),
            _ => Unreadable::Damaged(id, error.message().into()),
        }
    }
}
