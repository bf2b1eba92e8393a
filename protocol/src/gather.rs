//! Decides whom to ask for some results, until all are there or none is left to ask.

use crate::{Indices, NodeId};

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Shortfall {
    #[error("no node that holds a result can be reached")]
    Unreachable,
    /// The plan that names the result is void.
    #[error("a result was lost, and came out otherwise when it was computed again")]
    Changed,
}

pub struct Gather {
    missing: Indices,
    /// What each may still be asked for. The first is asked first.
    holders: Vec<(NodeId, Indices)>,
    /// Some node had another result than the one that is wanted.
    changed: Indices,
    /// Some node that listed it gave no answer.
    unanswered: Indices,
}

impl Gather {
    pub(crate) fn new(wanted: Indices, holders: Vec<(NodeId, Indices)>) -> Self {
        Self { missing: wanted, holders, changed: Indices::EMPTY, unanswered: Indices::EMPTY }
    }

    /// The next request. It asks for the first missing result, so that they arrive nearly in order.
    pub fn poll_request(&self) -> Result<Option<(NodeId, Indices)>, Shortfall> {
        let Some(first) = self.missing.first() else { return Ok(None) };
        match self.holders.iter().find(|(_, held)| held.contains(first)) {
            Some((node, held)) => Ok(Some((*node, held.within(&self.missing)))),
            None if self.changed.contains(first) && !self.unanswered.contains(first) => {
                Err(Shortfall::Changed)
            }
            None => Err(Shortfall::Unreachable),
        }
    }

    /// `node` sent a result, which may be another than the wanted one.
    pub fn handle_result(&mut self, node: NodeId, index: u32, is_wanted: bool) {
        if is_wanted {
            self.missing.remove(index);
        } else {
            self.changed.insert(index);
            self.holders
                .iter_mut()
                .filter(|holder| holder.0 == node)
                .for_each(|holder| holder.1.remove(index));
        }
    }

    /// `node` did not answer, or sent nothing.
    pub fn handle_failure(&mut self, node: NodeId) {
        for (_, held) in self.holders.extract_if(.., |holder| holder.0 == node) {
            self.unanswered.add(&held);
        }
    }

    pub fn is_missing(&self, index: u32) -> bool {
        self.missing.contains(index)
    }
}
