//! Drives the real [`gleaner_protocol::Peer`] with a fake clock, network and disk.
//!
//! One seed decides a whole run. Faults strike for a while and then stop. From then on every job
//! must end and be collected with each task exactly once, and all views must converge.

mod check;
mod collector;
mod faults;
mod machine;
mod network;
mod scenario;
mod shell;
mod workload;
mod world;

pub use scenario::Scenario;
pub use world::{Report, simulate};

type Random = rand::rngs::Xoshiro256PlusPlus;
