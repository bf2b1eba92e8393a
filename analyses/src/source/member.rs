//! A declaration, with all that can change in it.

use super::body::Body;
use super::measures::Measures;
use crate::syntax::label::Label;
use crate::syntax::language::{Access, Words};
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
    /// Holds members that count as those of the scope around it, as `extern "C"` does. They follow it.
    Wrapper,
    /// A statement outside all functions.
    Statement,
    /// An item with a syntax error.
    Unparsed,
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

#[derive(Clone, Debug, Default)]
pub struct Parameter {
    pub name: Text,
    pub type_name: Text,
    /// Annotations, modifiers and the default value.
    pub details: Vec<Detail>,
    pub line: u32,
}

/// All that members depend on, besides their text.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub struct Setting {
    pub context: Context,
    /// Of a member that states none.
    pub access: Access,
}

/// The braces in which a member ends, if their members can be parsed one by one.
#[derive(Clone, Copy, Debug)]
pub struct Opening {
    pub setting: Setting,
    /// The `{`: its index, and the byte after it.
    pub brace: u32,
    pub end: u32,
    /// Whether they are those of a function that is passed or called.
    pub is_argument: bool,
}

#[derive(Debug)]
pub struct Member {
    pub sort: Sort,
    pub label: Label,
    pub name: Text,
    /// The type that it belongs to, where that is not the one around it.
    pub owner: Text,
    /// Tells it from its siblings: for a function, the name and the parameter types.
    pub key: Text,
    pub line: u32,
    /// Of its bytes and those before it, back to the last token. It tells members with one key apart.
    pub fingerprint: u64,
    /// Of a function, a hash of its tokens' kinds. It shows what no statement has, such as spare braces.
    pub outline: u64,
    pub access: Access,
    pub details: Vec<Detail>,
    pub parameters: Vec<Parameter>,
    pub body: Option<Body>,
    pub children: Vec<Member>,
    pub opening: Option<Opening>,
    /// If they were asked for.
    pub measures: Option<Box<Measures>>,
}

impl Member {
    pub fn new(sort: Sort, label: Label, name: Text, line: u32) -> Self {
        Self {
            sort,
            label,
            key: name.clone(),
            name,
            line,
            owner: Text::new(),
            fingerprint: 0,
            outline: 0,
            access: Access::Package,
            details: Vec::new(),
            parameters: Vec::new(),
            body: None,
            children: Vec::new(),
            opening: None,
            measures: None,
        }
    }

    /// Another member that the same declaration declares.
    pub fn sibling(&self, name: Text, line: u32) -> Self {
        Self { details: self.details.clone(), ..Self::new(self.sort, self.label, name, line) }
    }

    pub fn rename(&mut self, name: Text) {
        self.key.clone_from(&name);
        self.name = name;
    }

    /// Gives a function its key.
    pub fn name_function(&mut self, words: &Words, with_list: bool) {
        let separator = if self.owner.is_empty() { "" } else { words.separator };
        self.key = [&self.owner, separator.as_bytes(), &self.name].concat();
        if with_list {
            let types = self.parameters.iter().map(|it| &it.type_name[..]).filter(|_| words.typed_names);
            self.key.extend([b"(", &types.collect::<Vec<_>>().join(&b',')[..], b")"].concat());
        }
    }

    pub fn details(&self, label: Label) -> impl Iterator<Item = &Detail> {
        self.details.iter().filter(move |detail| detail.label == label)
    }

    pub fn detail(&self, label: Label) -> Option<&Detail> {
        self.details(label).next()
    }
}

impl From<Member> for Parameter {
    fn from(Member { name, mut details, line, .. }: Member) -> Self {
        let type_name = details.extract_if(.., |detail| detail.label == Label::Type).next();
        Self { name, type_name: type_name.map_or_default(|detail| detail.text), details, line }
    }
}
