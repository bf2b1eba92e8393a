//! The statement tree of a function. Expressions are never opened.

use std::ops::Range;

use crate::syntax::label::Label;
use crate::syntax::tokens::Text;

#[derive(Clone, Debug)]
pub struct Statement {
    pub label: Label,
    /// False for a node that can have children, even if it has none.
    pub is_leaf: bool,
    pub parent: u32,
    /// The index after its last descendant.
    pub end: u32,
    pub line: u32,
    pub value: Range<u32>,
}

/// Nodes in pre-order; the first is the function itself.
#[derive(Debug, Default)]
pub struct Body {
    pub nodes: Vec<Statement>,
    /// The values of all nodes.
    pub text: Text,
}

impl Body {
    pub fn value(&self, index: usize) -> &[u8] {
        let value = &self.nodes[index].value;
        &self.text[value.start as usize..value.end as usize]
    }

    pub fn head(&self, index: usize) -> (Label, &[u8]) {
        (self.nodes[index].label, self.value(index))
    }

    /// As [`Self::head`], but a slot has the value of the statement that it belongs to.
    pub fn context(&self, index: usize) -> (Label, &[u8]) {
        let node = &self.nodes[index];
        (node.label, self.value(if node.label.is_slot() { node.parent as usize } else { index }))
    }

    pub fn children(&self, index: usize) -> impl Iterator<Item = usize> {
        let end = self.nodes[index].end as usize;
        let within = move |child: usize| (child < end).then_some(child);
        std::iter::successors(within(index + 1), move |&child| within(self.nodes[child].end as usize))
    }

    /// Whether both have the same nodes and values, on whatever lines.
    pub fn same_as(&self, other: &Self) -> bool {
        let outline = |node: &Statement| (node.label, node.end, node.value.clone());
        self.text == other.text && self.nodes.iter().map(outline).eq(other.nodes.iter().map(outline))
    }
}
