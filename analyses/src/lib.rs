//! Gleaner's analyses: plan an input into tasks, run one task, and write the results as tables.
//!
//! An [`Analysis`](analysis::Analysis) is a chain of stages. Each [`Task`](task::Task) gives an
//! [`Output`](output::Output): rows, and numbered parts that become the next stage's tasks. A
//! [`Folder`](folder::Folder) turns outputs into files. Nothing here knows of peers or leases.

#[macro_use]
mod named;

mod aggregates;
pub mod analysis;
pub mod authors;
mod bytes;
pub mod changes;
pub mod clones;
pub mod cochange;
mod codedistillery;
mod commits;
pub mod entities;
mod error;
pub mod exec;
pub mod folder;
pub mod git;
pub mod group;
pub mod history;
pub mod input;
pub mod layout;
mod lives;
pub mod loc;
pub mod logs;
mod network;
pub mod output;
mod pairing;
mod recall;
pub mod scratch;
mod similarity;
mod source;
pub mod spec;
mod spool;
mod syntax;
pub mod table;
pub mod task;
mod templates;
mod threads;
mod timeline;
pub mod xml;

pub use aggregates::analysis as aggregate;
pub use error::{Error, Result};
// Linked for libgit2, which calls it in the place of zlib.
use libz_rs_sys as _;
pub use scratch::Scratch;
pub use syntax::languages::LanguageId;
pub use threads::cores;

/// Names the code that computes results, and the libraries under it. Two builds with the same
/// engine give the same bytes, so they may share a cache and a job.
pub const ENGINE: &str = env!("GLEANER_ENGINE");
