//! Gleaner's wire messages and cluster rules, as state machines without I/O.
//!
//! A [`Peer`] is one node's part in the cluster. Events go in through `handle_*`, what it wants done
//! comes out of [`Peer::poll_action`], and the caller supplies the time. Each node speaks only for
//! itself, in a record that all others copy; which tasks are done, leased or free is derived from
//! the records of the nodes that live. Nothing here knows what a task computes.

mod action;
mod collect;
mod failures;
mod fetches;
mod gather;
mod gossip;
mod ids;
mod indices;
mod lease;
mod ledger;
mod members;
mod message;
mod origin;
mod peer;
mod plan;
mod progress;
mod record;
mod replicas;
mod room;
mod sabotage;
mod schedule;
mod steal;
mod stock;
mod waves;
mod work;

pub use action::{Action, Assignment, End, Transfer};
pub use collect::{Cursor, Step};
pub use gather::{Gather, Shortfall};
pub use ids::{Digest, JobId, NodeId, PlanId, TaskId};
pub use indices::Indices;
pub use ledger::{Entry, Job, Status};
pub use message::{Message, WIRE_VERSION, decode, encode};
pub use origin::Handover;
pub use peer::Peer;
pub use plan::{Head, Plan, Route, Sealer, Summary};
pub use progress::{Progress, State};
pub use record::{Activity, Presence, Profile, Rest, Topic};
pub use sabotage::Rule;
pub use waves::wave_sizes;

/// Monotonic time since some moment of the caller's choice. It never leaves the node.
pub type Time = std::time::Duration;
