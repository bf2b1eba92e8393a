//! The statement tree of a function. Expressions are never opened, but their closures have trees too.

use std::borrow::Cow;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use crate::syntax::label::Label;
use crate::syntax::tokens::Text;

#[derive(Debug)]
pub struct Statement {
    pub label: Label,
    /// False for a node that can have children, even if it has none.
    pub is_leaf: bool,
    pub parent: u32,
    /// The index after its last descendant.
    pub end: u32,
    pub line: u32,
    pub value: Range<u32>,
    /// The closures of a leaf, whose value has an ellipsis for each.
    pub nested: Option<Box<Body>>,
}

/// Nodes in pre-order; the first is the function itself.
#[derive(Debug, Default)]
pub struct Body {
    pub nodes: Vec<Statement>,
    /// The values of all nodes.
    pub text: Text,
    /// Of all but the lines.
    pub hash: u64,
    /// The line of the first statement that does not parse.
    pub broken: Option<u32>,
}

impl Body {
    pub fn of_one(label: Label, text: Text, line: u32) -> Self {
        let node = |label, is_leaf, value| Statement {
            label,
            is_leaf,
            parent: 0,
            end: 2,
            line,
            value,
            nested: None,
        };
        let nodes = vec![node(Label::Method, false, 0..0), node(label, true, 0..text.len() as u32)];
        Self { nodes, text, ..Self::default() }.sealed()
    }

    /// Adds to the value of the last node.
    pub fn extend_last(&mut self, text: &[u8]) {
        self.text.extend(text);
        self.nodes.last_mut().into_iter().for_each(|last| last.value.end = self.text.len() as u32);
    }

    /// With its hash, once all nodes are there.
    pub fn sealed(self) -> Self {
        let mut hasher = crate::bytes::HASHER.build_hasher();
        self.text.hash(&mut hasher);
        for node in &self.nodes {
            (node.label, node.end, node.value.end, node.nested.as_ref().map_or(0, |it| it.hash))
                .hash(&mut hasher);
        }
        Self { hash: hasher.finish(), broken: self.first_broken(), ..self }
    }

    pub fn first_broken(&self) -> Option<u32> {
        let broken = |node: &Statement| {
            if node.label == Label::Unparsed { Some(node.line) } else { node.nested.as_ref()?.broken }
        };
        self.nodes.iter().find_map(broken)
    }

    /// Adds the nodes of `other` from `first` on, so many `lines` further down. Those whose parent is not among them get `parent`.
    pub fn append(&mut self, other: &Self, first: usize, parent: u32, lines: i32) {
        let Some(start) = other.nodes.get(first).map(|node| node.value.start) else { return };
        let (first, nodes, bytes) = (first as u32, self.nodes.len() as u32, self.text.len() as u32);
        let moved = |nested: &Self| {
            let mut moved = Self {
                hash: nested.hash,
                broken: nested.broken.map(|line| line.wrapping_add_signed(lines)),
                ..Self::default()
            };
            moved.append(nested, 0, 0, lines);
            Box::new(moved)
        };
        self.text.extend_from_slice(&other.text[start as usize..]);
        self.nodes.extend((first..).zip(&other.nodes[first as usize..]).map(|(index, node)| Statement {
            parent: if (first..index).contains(&node.parent) { node.parent - first + nodes } else { parent },
            end: node.end - first + nodes,
            line: node.line.wrapping_add_signed(lines),
            value: node.value.start - start + bytes..node.value.end - start + bytes,
            nested: node.nested.as_deref().map(moved),
            ..*node
        }));
    }

    /// The values of some nodes in a row, and of all their closures.
    pub fn full_text(&self, nodes: Range<usize>) -> Cow<'_, [u8]> {
        let nodes = &self.nodes[nodes];
        let ends =
            nodes.first().zip(nodes.last()).map_or(0..0, |(first, last)| first.value.start..last.value.end);
        let mut text = Cow::from(&self.text[ends.start as usize..ends.end as usize]);
        let mut rest: Vec<&Self> = nodes.iter().filter_map(|node| node.nested.as_deref()).collect();
        while let Some(nested) = rest.pop() {
            text.to_mut().extend(&nested.text);
            rest.extend(nested.nodes.iter().filter_map(|node| node.nested.as_deref()));
        }
        text
    }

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
}
