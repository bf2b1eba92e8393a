//! The changes between two versions of a body.

use super::change::{Parent, Recorder, Side};
use super::matcher::{Half, Matching};
use super::types::{ChangeType, Family};
use crate::pairing::in_order;
use crate::source::body::Body;
use crate::source::comments::same_words;
use crate::syntax::label::Label;

/// A body, and the line from which its own lines count.
pub type Placed<'a> = (&'a Body, u32);

const ALTERNATIVE: Family = Family(
    ChangeType::AlternativePartInsert,
    ChangeType::AlternativePartDelete,
    ChangeType::UnclassifiedChange,
);

/// If `is_top_level`, the bodies are those of a statement outside all functions.
pub fn compare<'a>(
    old: Option<Placed<'a>>,
    new: Option<Placed<'a>>,
    is_top_level: bool,
    recorder: &mut Recorder<'a, '_>,
) {
    let mut script = Script { old, new, is_top_level, recorder };
    match (old, new) {
        (Some((old, _)), Some((new, _))) if old.hash == new.hash => {}
        (Some((old, _)), Some((new, _))) => script.edits(&Matching::new(old, new)),
        // An abstract function got a body, or the reverse.
        (Some((body, _)), None) => (1..body.nodes.len()).for_each(|index| script.alone(Some(index), None)),
        (None, Some((body, _))) => (1..body.nodes.len()).for_each(|index| script.alone(None, Some(index))),
        (None, None) => {}
    }
}

struct Script<'a, 'b, 'c> {
    old: Option<Placed<'a>>,
    new: Option<Placed<'a>>,
    is_top_level: bool,
    recorder: &'c mut Recorder<'a, 'b>,
}

impl<'a> Script<'a, '_, '_> {
    fn edits(&mut self, Matching { old, new }: &Matching) {
        for index in (0..old.partners.len()).filter(|&index| old.partners[index].is_none()) {
            self.alone(Some(index), None);
        }
        for (index, &partner) in new.partners.iter().enumerate() {
            let Some(partner) = partner else {
                self.alone(None, Some(index));
                continue;
            };
            if !new.body.nodes[index].is_leaf {
                for child in reordered(old, new, partner, index) {
                    self.moved(old, new, child);
                }
            }
            let ((was, before), (label, after)) = (old.body.head(partner), new.body.head(index));
            let is_broken = was != label && [was, label].contains(&Label::Unparsed);
            if (before != after || is_broken) && !(label.is_comment() && same_words(before, after)) {
                let family =
                    label.has_condition().then_some(Family::only(ChangeType::ConditionExpressionChange));
                if let Some(family) = family.or(self.family(new.body, index)) {
                    self.note(family, Some(partner), Some(index));
                }
            }
            let nested = |((body, base), index): (Placed<'a>, usize)| {
                Some((body.nodes[index].nested.as_deref()?, base))
            };
            if let [old @ Some(_), new @ Some(_)] =
                [self.old.zip(Some(partner)), self.new.zip(Some(index))].map(|it| it.and_then(nested))
            {
                compare(old, new, false, self.recorder);
            }
            if new.partners[new.parent(index)] != Some(old.parent(partner)) {
                self.moved(old, new, index);
            }
        }
    }

    /// Notes a node that only one version has.
    fn alone(&mut self, old: Option<usize>, new: Option<usize>) {
        let (body, index) = self.main(old, new);
        if let Some(family) = self.family(body, index) {
            self.note(family, old, new);
        }
    }

    /// None for a node that only holds others.
    fn family(&self, body: &Body, index: usize) -> Option<Family> {
        Some(match body.nodes[index].label {
            Label::Else => ALTERNATIVE,
            label if label.is_slot() || label == Label::Closure => return None,
            label if label.is_comment() => Family::COMMENT,
            Label::Directive => Family::DIRECTIVE,
            _ if self.is_top_level && body.nodes[index].parent == 0 => Family::TOP_LEVEL_STATEMENT,
            _ => Family::STATEMENT,
        })
    }

    fn moved(&mut self, old: &Half, new: &Half, index: usize) {
        let Some(partner) = new.partners[index] else { return };
        let (from, to) = (old.parent(partner), new.parent(index));
        let change_type = match new.body.nodes[index].label {
            label if label.is_slot() || label == Label::Closure => return,
            label if label.is_comment() => ChangeType::CommentMove,
            _ if new.partners[to] == Some(from) || old.body.context(from) == new.body.context(to) => {
                ChangeType::StatementOrderingChange
            }
            _ => ChangeType::StatementParentChange,
        };
        self.note(Family::only(change_type), Some(partner), Some(index));
    }

    /// The version of a node that a row describes: the old one if there is one.
    fn main(&self, old: Option<usize>, new: Option<usize>) -> (&'a Body, usize) {
        let ((body, _), index) = self.old.zip(old).or(self.new.zip(new)).expect("a node is on some side");
        (body, index)
    }

    fn note(&mut self, family: Family, old: Option<usize>, new: Option<usize>) {
        let side = |((body, base), index): (Placed<'a>, usize)| Side {
            line: base + body.nodes[index].line,
            text: body.context(index).1,
        };
        let (body, index) = self.main(old, new);
        let parent = match body.nodes[index].parent as usize {
            0 => Parent::Member(self.recorder.site.clone()),
            parent => Parent::Statement(body.nodes[parent].label, body.context(parent).1),
        };
        let broken = self
            .new
            .zip(new)
            .map(|((body, _), index)| body.nodes[index].label)
            .filter(|&it| it == Label::Unparsed);
        let (old, new) = (self.old.zip(old).map(side), self.new.zip(new).map(side));
        self.recorder.note_under(parent, family, broken.unwrap_or(body.nodes[index].label), old, new);
    }
}

/// The children of `to` that were children of `from` too, and changed their place among those.
fn reordered(old: &Half, new: &Half, from: usize, to: usize) -> Vec<usize> {
    let stayed = new.body.children(to).filter_map(|child| {
        new.partners[child].filter(|&partner| old.parent(partner) == from).map(|partner| (child, partner))
    });
    let stayed: Vec<(usize, usize)> = stayed.collect();
    if stayed.is_sorted_by_key(|&(_, partner)| partner) {
        return Vec::new();
    }
    let mut moved = Vec::new();
    let mut keep_in_order = |nodes: Vec<(usize, usize)>| {
        let mut kept = in_order(&nodes.iter().map(|node| node.1).collect::<Vec<_>>()).into_iter();
        let (kept, others): (Vec<_>, Vec<_>) = nodes.into_iter().partition(|_| kept.next() == Some(true));
        moved.extend(others.into_iter().map(|(child, _)| child));
        kept
    };
    // Code is settled first, so that comments never outvote it.
    let (comments, code) =
        stayed.into_iter().partition(|&(child, _)| new.body.nodes[child].label.is_comment());
    let code = keep_in_order(code);
    let (between_the_same, elsewhere): (Vec<_>, Vec<_>) =
        Vec::into_iter(comments).partition(|&(child, partner)| {
            code.partition_point(|node| node.0 < child) == code.partition_point(|node| node.1 < partner)
        });
    keep_in_order(between_the_same);
    moved.extend(elsewhere.into_iter().map(|(child, _)| child));
    moved
}
