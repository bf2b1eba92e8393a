//! A declaration, with all that can change in it.

use super::body::Body;
use crate::syntax::label::Label;
use crate::syntax::tokens::Text;
use crate::syntax::tree::Context;

/// Two members can be versions of each other only if they are of one sort.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sort {
    Type,
    /// Adds members to a type that is declared elsewhere, as Rust's `impl` does.
    Extension,
    Function,
    Field,
    Initializer,
    Package,
    /// An import or any other directive, known only by its text.
    Directive,
    /// A comment outside all bodies.
    Comment,
}

/// A piece of a declaration. Lines count from 0, from the start of the parsed text.
#[derive(Clone, Debug)]
pub struct Detail {
    pub label: Label,
    pub text: Text,
    pub line: u32,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: Text,
    pub type_name: Text,
    /// Annotations and modifiers.
    pub extras: Text,
    pub line: u32,
}

#[derive(Debug)]
pub struct Member {
    pub sort: Sort,
    pub label: Label,
    pub name: Text,
    /// Tells it from its siblings: for a function, the name and the parameter types.
    pub key: Text,
    pub line: u32,
    /// Of its bytes and those before it, back to the last token. It tells members with one key apart.
    pub fingerprint: u64,
    pub details: Vec<Detail>,
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    pub children: Vec<Member>,
    /// Set if it ends in braces whose members can be parsed one by one.
    pub scope: Option<Context>,
}

impl Member {
    pub fn new(sort: Sort, label: Label, name: Text, line: u32) -> Self {
        Self {
            sort,
            label,
            key: name.clone(),
            name,
            line,
            fingerprint: 0,
            details: Vec::new(),
            parameters: Vec::new(),
            body: None,
            children: Vec::new(),
            scope: None,
        }
    }

    pub fn details(&self, label: Label) -> impl Iterator<Item = &Detail> {
        self.details.iter().filter(move |detail| detail.label == label)
    }

    pub fn detail(&self, label: Label) -> Option<&Detail> {
        self.details(label).next()
    }
}
