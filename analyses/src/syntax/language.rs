//! What an entry of the language table says.

use super::label::Label;

/// Everything that is particular to one language.
pub struct Language {
    pub name: &'static str,
    pub extensions: &'static [&'static str],
    pub grammar: fn() -> tree_sitter::Language,
    pub lexis: Lexis,
    /// The role of each named node kind. A kind that is not listed is [`Role::Opaque`].
    pub roles: &'static [(&'static str, Role)],
    /// The part that a child plays in its parent, by field name or else by node kind.
    pub parts: &'static [(&'static str, Part)],
    pub braces: &'static [Braces],
    /// Access modifiers by how their text starts; the first that fits counts.
    pub access: &'static [(&'static str, Access)],
    pub default_access: Access,
    /// The modifier that forbids assigning, overriding or deriving.
    pub final_word: Option<&'static str>,
    /// The modifier that allows assigning.
    pub mutable_word: Option<&'static str>,
    /// The return type that means "nothing".
    pub void: &'static str,
    /// Stands between the parts of a qualified name.
    pub separator: &'static str,
    pub tests: Tests,
}

/// How text is cut into tokens. Word lists are separated by spaces.
pub struct Lexis {
    /// Every word that the grammar spells out, contextual keywords included.
    pub keywords: &'static str,
    /// Operators of several characters. None starts with `>`, which may close type arguments.
    pub operators: &'static str,
    /// Keywords that carry a statement on after a `}` or `;`.
    pub continuations: &'static str,
    /// Keywords that announce a declaration with members in it.
    pub scope_words: &'static str,
    /// Letters that may stand before a quote, as in `b"bytes"`.
    pub string_prefixes: &'static str,
    /// Prefixes of strings that have no escapes and are fenced by `#`.
    pub raw_prefixes: &'static str,
    /// Keywords that are the names of macros where a `!` follows, as in older editions.
    pub macro_names: &'static str,
    /// Starts of comments that document the next member.
    pub docs: &'static [&'static str],
    /// Starts of comments that document the enclosing member or file.
    pub inner_docs: &'static [&'static str],
    pub nested_comments: bool,
    pub lifetimes: bool,
    pub text_blocks: bool,
    pub multiline_strings: bool,
}

/// A node kind that ends in a pair of braces, whose inside can be parsed on its own.
pub struct Braces {
    pub kind: &'static str,
    /// Text to put before `{` and after `}` so that the braces are of this kind.
    pub before: &'static str,
    pub after: &'static str,
    /// The inside is a run of items that each end in `;` or `}`, and parse one by one.
    pub items: bool,
}

/// How test code is recognised.
pub struct Tests {
    /// Starts and ends of the name of a test file (without extension) or a test suite.
    pub name_starts: &'static [&'static str],
    pub name_ends: &'static [&'static str],
    /// Folders that hold only tests.
    pub folders: &'static [&'static str],
    /// Annotations, without arguments or qualifier, that mark a member as a test.
    pub annotations: &'static [&'static str],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Private,
    Parent,
    Package,
    Protected,
    Public,
}

/// What a node means to the builders of members and bodies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Only its tokens matter.
    Opaque,
    /// Its children stand in its place.
    List,
    /// The fields of a tuple, which are named by position.
    Positional,
    /// Annotates the next sibling or the parent.
    Annotation,
    /// A declaration with members of its own.
    Type(Label),
    /// Adds members to a type that is declared elsewhere.
    Extension,
    Function(Label),
    /// One member, or in a body one statement, for each declarator.
    Field(Label),
    /// A child of a declaration that has parts of its own: a parameter or a declarator.
    Parts,
    Initializer,
    Package,
    /// A statement or directive that is compared as one text.
    Plain(Label),
    /// A keyword and maybe an operand, such as `return x`.
    Jump(Label),
    /// `++x` or `x++`.
    Step,
    /// An expression and its semicolon.
    Terminated,
    If,
    /// A keyword, a head and a body: a loop, a switch, a `catch`.
    Compound(Label),
    /// A name, a colon and one statement.
    Labeled,
    Try,
}

/// What a child is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    None,
    Name,
    Type,
    /// Array brackets after a name, which belong to the type.
    Dimensions,
    Parameters,
    Declarator,
    Value,
    Body,
    Condition,
    Else,
    Init,
    Step,
    Finally,
    /// The name that a `break` can refer to.
    LoopName,
    /// A piece of a declaration that is compared as text. A [`Role::List`] gives one for each child.
    Detail(Label),
}

impl Braces {
    pub const fn items(kind: &'static str, before: &'static str, after: &'static str) -> Self {
        Self { kind, before, after, items: true }
    }

    pub const fn whole(kind: &'static str, before: &'static str, after: &'static str) -> Self {
        Self { kind, before, after, items: false }
    }
}

impl Role {
    /// Whether the builders look at the children of such a node.
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Opaque | Self::Annotation | Self::Plain(_) | Self::Jump(_) | Self::Step)
    }
}

impl Language {
    pub fn access_of(&self, modifier: &[u8]) -> Access {
        let known = self.access.iter().find(|(text, _)| modifier.starts_with(text.as_bytes()));
        known.map_or(self.default_access, |&(_, access)| access)
    }
}

impl Tests {
    pub fn is_test_name(&self, name: &[u8]) -> bool {
        self.name_starts.iter().any(|start| name.starts_with(start.as_bytes()))
            || self.name_ends.iter().any(|end| name.ends_with(end.as_bytes()))
    }

    pub fn is_test_path(&self, path: &[u8]) -> bool {
        let mut parts = path.rsplit(|&byte| byte == b'/');
        let stem = parts.next().and_then(|file| file.split(|&byte| byte == b'.').next());
        stem.is_some_and(|stem| self.is_test_name(stem))
            || parts.any(|folder| self.folders.iter().any(|name| name.as_bytes() == folder))
    }

    /// Whether an annotation, as in `@org.junit.Test(timeout = 1)` or `#[cfg(test)]`, marks a test.
    pub fn is_test_annotation(&self, text: &[u8]) -> bool {
        let whole = text.strip_suffix(b"]").unwrap_or(text);
        let head = whole.split(|&byte| byte == b'(').next().unwrap_or(whole);
        [whole, head].into_iter().any(|text| {
            let name = text.rsplit(|byte| b"@[.:".contains(byte)).next().unwrap_or(text);
            self.annotations.iter().any(|known| known.as_bytes() == name)
        })
    }
}
