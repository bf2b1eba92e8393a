//! One change, and the member in which it was found.

use std::rc::Rc;

use super::entries::Entry;
pub use super::site::Site;
use super::types::{ChangeType, Family, Significance};
use crate::syntax::label::Label;

/// One version of what changed. Lines count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Side<'a> {
    pub line: u32,
    pub text: &'a [u8],
}

/// The node above what changed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Parent<'a> {
    Member(Rc<Site>),
    Statement(Label, &'a [u8]),
}

/// The order of fields is the order of rows: deletions first, then by the new line.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Change<'a> {
    pub new: Option<Side<'a>>,
    pub old: Option<Side<'a>>,
    pub change_type: ChangeType,
    pub label: Label,
    pub site: Rc<Site>,
    pub parent: Parent<'a>,
    /// The line of a syntax error in what changed.
    pub broken: Option<u32>,
}

impl Change<'_> {
    pub fn significance(&self) -> Significance {
        self.change_type.significance(self.site.exposed)
    }
}

/// A member that came, went or changed, be it only inside.
pub struct Touch<'a> {
    pub site: Rc<Site>,
    /// 1 for a member of the file.
    pub depth: usize,
    pub old: Option<Entry<'a>>,
    pub new: Option<Entry<'a>>,
}

/// Notes changes at one site.
pub struct Recorder<'a, 'b> {
    pub site: &'b Rc<Site>,
    pub changes: &'b mut Vec<Change<'a>>,
}

impl<'a> Recorder<'a, '_> {
    /// Notes a change to a direct part of the member.
    pub fn note(&mut self, family: Family, label: Label, old: Option<Side<'a>>, new: Option<Side<'a>>) {
        self.note_under(Parent::Member(self.site.clone()), family, label, old, new);
    }

    pub fn note_under(
        &mut self,
        parent: Parent<'a>,
        family: Family,
        label: Label,
        old: Option<Side<'a>>,
        new: Option<Side<'a>>,
    ) {
        let change_type = family.pick(old.is_some(), new.is_some());
        let broken = new.or(old).filter(|_| label == Label::Unparsed).map(|side| side.line);
        self.changes.push(Change { new, old, change_type, label, site: self.site.clone(), parent, broken });
    }
}
