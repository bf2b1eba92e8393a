//! What the node does that is particular to Linux. A port to another system would replace these modules.

pub mod desktop;
pub mod priority;
pub mod process;
pub mod sandbox;
mod seccomp;
