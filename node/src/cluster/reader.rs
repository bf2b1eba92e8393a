//! Reads results in the order of their tasks, from whichever nodes hold them.
//!
//! A holder is asked again only when all that it sent has been handed on, so memory is bounded by one
//! answer from each.

use std::collections::BTreeMap;
use std::sync::Arc;

use gleaner_protocol::{Gather, Indices, JobId, NodeId, Plan, PlanId, Shortfall};

use super::Node;
use super::serve::{Answer, Query};
use crate::outcome::{Outcome, View};

/// So many results are asked for at once.
const STRIDE: u32 = 4096;

pub struct Reader {
    node: Node,
    from: (JobId, PlanId),
    view: View,
    /// The plan that says which result of a task is the wanted one. Without it, any will do.
    seal: Option<Arc<Plan>>,
    gather: Gather,
    arrived: BTreeMap<u32, Arrival>,
}

pub struct Arrival {
    pub task: u32,
    /// It has the attachment too.
    pub holder: NodeId,
    pub outcome: Outcome,
}

impl Reader {
    pub async fn new(
        node: &Node,
        from: (JobId, PlanId),
        tasks: Indices,
        view: View,
        seal: Option<Arc<Plan>>,
    ) -> Self {
        let gather = node.ask(move |peer| peer.gather(from.0, from.1, tasks)).await;
        Self { seal, ..Self::over(node, from, gather, view) }
    }

    pub fn over(node: &Node, from: (JobId, PlanId), gather: Gather, view: View) -> Self {
        Self { node: node.clone(), from, view, seal: None, gather, arrived: BTreeMap::new() }
    }

    /// Some more results, or none if all have been given.
    pub async fn next(&mut self) -> Result<Option<Vec<Arrival>>, Shortfall> {
        loop {
            let request = self.gather.poll_request().inspect_err(|shortfall| self.give_up(*shortfall))?;
            let missing = request.as_ref().and_then(|(_, tasks)| tasks.first()).unwrap_or(u32::MAX);
            let ready: Vec<_> = self.arrived.extract_if(..missing, |_, _| true).map(|(_, it)| it).collect();
            if !ready.is_empty() {
                return Ok(Some(ready));
            }
            let Some((holder, tasks)) = request else { return Ok(None) };
            let tasks = tasks.slice(0..STRIDE);
            let (job, plan) = self.from;
            let query = Query::Results { job, plan, tasks: tasks.clone(), view: self.view };
            let mut results = match self.node.query(holder, query).await {
                Answer::Results(results) => results,
                _ => Vec::new(),
            };
            results.retain(|(task, _)| tasks.contains(*task));
            if results.is_empty() {
                self.gather.handle_failure(holder);
            }
            for (task, outcome) in results {
                let is_wanted =
                    self.seal.as_ref().is_none_or(|seal| seal.digest(task) == Some(outcome.digest));
                self.gather.handle_result(holder, task, is_wanted);
                self.arrived.extend(is_wanted.then_some((task, Arrival { task, holder, outcome })));
            }
        }
    }

    fn give_up(&self, shortfall: Shortfall) {
        if let (Shortfall::Changed, Some(seal)) = (shortfall, &self.seal) {
            let (job, plan) = (self.from.0, seal.head().id);
            self.node.tell(move |peer, _| peer.handle_void(job, plan));
        }
    }
}
