//! What a [`Peer`](crate::Peer) asks of the node around it.

use std::sync::Arc;

use crate::{Entry, Gather, Handover, Indices, JobId, Message, NodeId, Plan, Profile, TaskId, Topic};

#[derive(Debug)]
pub enum Action {
    Send(NodeId, Message),
    /// To all nodes. It only hurries what gossip would bring.
    Broadcast(Message),
    /// Try an address at which a node once was, so that a split cluster finds itself again.
    Search,
    /// A node lives, and is reached so.
    Meet(NodeId, Profile),
    /// A node is taken for dead: nothing should wait for it.
    Lose(NodeId),
    /// A job is new or has changed. Keep the entry on disk; if it is forgotten, delete the rest.
    Save(Entry),
    /// Ends with `handle_end`.
    Run(Assignment),
    /// A running task is of no more use. It still ends with `handle_end`.
    Abort(TaskId),
    /// Put the finished results on disk, and report each with `handle_stored`.
    Flush,
    /// Report what arrives with `handle_stored`, and the end with `handle_fetched`.
    Fetch(Transfer),
}

/// A task whose manifest, plan and input are on this node.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub task: TaskId,
    /// The first of its waves, which may all share their worker processes.
    pub job: JobId,
    pub plan: Arc<Plan>,
    /// The input that every task needs.
    pub common: Option<u32>,
    /// This node's name, for the result.
    pub node: String,
    /// A failure is to be kept as the task's result. Otherwise another node will try.
    pub last_try: bool,
    /// If it is the last try, so many more may be made here at once, for lack of other nodes.
    pub spare_tries: u32,
    /// If it was another node's first.
    pub handover: Option<Handover>,
}

impl Assignment {
    /// Whether it is to plan the next stage from the results of this one.
    pub fn is_seal(&self) -> bool {
        self.task.index == self.plan.head().tasks
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    /// The result waits for the next flush, or the new plan has been stored.
    Finished,
    /// As `Finished`, but the result has failed items.
    Reported,
    /// There is no result, and another node is to try.
    Failed,
    /// Through no fault of the task: it was aborted, or what it needs could not be had.
    Dropped,
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub job: JobId,
    pub topic: Topic,
    /// One input, or any number of results.
    pub indices: Indices,
    /// Who holds what of it, in random order.
    pub holders: Vec<(NodeId, Indices)>,
    /// Another node wants it kept here. Otherwise this node needs it.
    pub is_asked: bool,
}

impl Transfer {
    pub fn gather(&self) -> Gather {
        Gather::new(self.indices.clone(), self.holders.clone())
    }
}
