//! Reads histories from a repository's objects alone.
//!
//! No config, graft, replacement or hook reaches a result: a [`History`] says all that a task needs
//! besides the objects.

mod command;
mod commits;
pub mod cvs;
mod delta;
mod issues;
mod mailmap;
mod objects;
mod pack;
mod packs;
mod remote;
mod renames;
mod trees;

pub use commits::{Commit, Gap, History, Node, Step, Walk, printable};
pub use issues::issue_ids;
pub use mailmap::Mailmap;
pub use objects::{MAX_FILE_BYTES, ObjectId, Objects, Unreadable, configure};
pub use pack::{borrow, pack};
pub use remote::{Url, mirror};
pub use renames::join_renames;
pub use trees::{FileChange, MAX_FOLDER_DEPTH, changed_files};
