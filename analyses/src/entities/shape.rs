//! Figures that follow from a member's statements.

use std::hash::BuildHasher;

use crate::bytes::HASHER;
use crate::source::body::Body;
use crate::source::member::{Member, Sort};
use crate::syntax::label::Label;

/// The most branches, loops and `try`s around a statement. An `else if` adds none.
pub fn nesting(body: &Body) -> u32 {
    let (mut depths, mut deepest) = (Vec::<u32>::with_capacity(body.nodes.len()), 0);
    for node in &body.nodes {
        let parent = &body.nodes[node.parent as usize];
        let is_else_if = node.label == Label::If
            && parent.label == Label::Else
            && node.end == parent.end
            && depths.len() == node.parent as usize + 1;
        let nests =
            !is_else_if && (node.label.has_condition() || matches!(node.label, Label::Switch | Label::Try));
        let depth = depths.get(node.parent as usize).copied().unwrap_or(0) + u32::from(nests);
        deepest = deepest.max(depth + node.nested.as_deref().map_or(0, nesting));
        depths.push(depth);
    }
    deepest
}

/// Eight bytes, of which two members share about as many as they share eighths of their statements. Of a field
/// its type and value count, and all types have the same.
pub fn sketch(member: &Member) -> i64 {
    let statements = member.body.iter().flat_map(|body| (1..body.nodes.len()).map(|index| body.head(index)));
    let details =
        member.details.iter().filter(|_| member.sort == Sort::Field).map(|it| (it.label, &it.text[..]));
    let mut least = [u64::MAX; 8];
    for part in statements
        .chain(details)
        .filter(|(label, _)| !label.is_comment() && !matches!(label, Label::Doc | Label::Access))
    {
        let hash = HASHER.hash_one(part);
        for (least, turn) in least.iter_mut().zip(0..) {
            *least = hash.rotate_left(8 * turn).min(*least);
        }
    }
    i64::from_le_bytes(least.map(|hash| hash as u8))
}
