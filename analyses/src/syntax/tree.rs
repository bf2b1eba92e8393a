//! A syntax tree cut down to what the builders of members and bodies look at.

use super::language::{Inside, Language, Part, Role};
use super::tokens::Span;

/// Which of a language's `braces` a node is, or what a text stands inside of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Context(pub u8);

impl Context {
    pub const FILE: Self = Self(u8::MAX);
    pub const BLOCK: Self = Self(0);

    pub fn inside(self, language: &Language) -> Inside {
        language.braces.get(usize::from(self.0)).map_or(Inside::Members, |braces| braces.inside)
    }
}

/// Below a node whose role is not open, only the nodes that own braces are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub role: Role,
    pub part: Part,
    pub braces: Option<Context>,
    pub start: u32,
    pub end: u32,
    pub descendants: u32,
}

/// Nodes in pre-order. There may be many at the top.
pub type Tree = Vec<Entry>;

/// A node with its descendants.
#[derive(Clone, Copy)]
pub struct Node<'a>(&'a [Entry]);

/// A run of siblings.
#[derive(Clone)]
pub struct Nodes<'a>(pub &'a [Entry]);

impl<'a> Iterator for Nodes<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let (node, rest) = self.0.split_at(self.0.first()?.descendants as usize + 1);
        self.0 = rest;
        Some(Node(node))
    }
}

impl std::ops::Deref for Node<'_> {
    type Target = Entry;

    fn deref(&self) -> &Entry {
        &self.0[0]
    }
}

impl<'a> Node<'a> {
    pub fn span(self) -> Span {
        self.start..self.end
    }

    pub fn children(self) -> Nodes<'a> {
        Nodes(&self.0[1..])
    }

    pub fn parts(self, part: Part) -> impl Iterator<Item = Node<'a>> {
        self.children().filter(move |child| child.part == part)
    }

    pub fn part(self, part: Part) -> Option<Node<'a>> {
        self.parts(part).next()
    }
}
