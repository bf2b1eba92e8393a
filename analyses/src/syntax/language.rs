//! What an entry of the language table says. Lists of words and node kinds are separated by spaces.

use super::label::Label;
use super::lexis::Lexis;

/// Everything that is particular to one language.
pub struct Language {
    pub name: &'static str,
    pub extensions: &'static str,
    /// For an extension that two languages share: the other one, and a pattern that only it has.
    pub unless: Option<(&'static str, &'static str)>,
    pub grammar: fn() -> tree_sitter::Language,
    pub lexis: Lexis,
    /// The role of each named node kind. A kind that is not listed is [`Role::Opaque`].
    pub roles: Rules<Role>,
    /// The part that a child plays in its parent, by field name or else by node kind.
    pub parts: Rules<Part>,
    /// The first is a plain block of statements.
    pub braces: &'static [Braces],
    pub words: Words,
    pub tests: Tests,
}

/// A name holds everywhere. `parent>name` holds for the children of one kind, and goes first.
pub type Rules<T> = &'static [&'static [(&'static str, T)]];

/// What the words of declarations mean.
pub struct Words {
    /// Access modifiers by how their text starts; the first that fits counts.
    pub access: &'static [(&'static str, Access)],
    pub default_access: Access,
    /// The default inside a type that is declared with this keyword.
    pub member_access: &'static [(&'static str, Access)],
    pub access_by_name: fn(&[u8]) -> Option<Access>,
    /// Modifiers that forbid overriding or deriving, and those that forbid assigning.
    pub closing: &'static str,
    pub constant: &'static str,
    /// Modifiers that allow one of the three.
    pub opening: &'static str,
    /// Keywords that say what is declared. A declaration has one.
    pub declaring: &'static str,
    /// The return type that means "nothing".
    pub void: &'static str,
    /// Stands between the parts of a qualified name.
    pub separator: &'static str,
    /// Whether the types of its parameters are part of a function's name.
    pub typed_names: bool,
    pub constructors: &'static str,
    /// Functions whose result is an import.
    pub imports: &'static str,
    /// The first two tokens of a statement that only wraps a module in a function.
    pub modules: &'static str,
    /// Whether a class lists its superclass among its interfaces.
    pub mixed_parents: bool,
    /// Among how many of its first items a file may declare its package.
    pub pieces_before_package: usize,
}

/// A node kind that ends in a pair of braces, or is an indented block, whose inside can be parsed on its own.
pub struct Braces {
    /// As in [`Rules`].
    pub kinds: &'static str,
    pub inside: Inside,
    /// A text with such a node, in which `…` stands for the inside.
    pub frame: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Inside {
    Statements,
    Members,
    /// The members of a type that may be written inside a statement.
    Fields,
    /// The arms of a switch, which parse only together.
    Arms,
    /// Members that parse only together.
    Constants,
    /// Expressions with commas between them. Only their closures matter.
    Values,
}

/// How test code is recognised.
pub struct Tests {
    /// Starts and ends of the name of a test file (without extension) or a test suite.
    pub name_starts: &'static str,
    pub name_ends: &'static str,
    /// Folders that hold only tests, in any case, and also after a dot.
    pub folders: &'static str,
    /// Annotations, without arguments or qualifier, that mark a member as a test.
    pub annotations: &'static str,
    /// Starts of the name of a test case among test code.
    pub case_starts: &'static str,
    /// Whether a module of tests is a suite, as a type is.
    pub module_suites: bool,
    /// Functions and macros that declare a suite, a case, or a helper of cases.
    pub suite_calls: &'static str,
    pub case_calls: &'static str,
    pub hook_calls: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// The fields of a tuple, which are named by position, or the entries of an object.
    Positional,
    /// Annotates the next sibling or the parent.
    Annotation,
    /// Adds modifiers or annotations to each [`Part::Inner`].
    Wrapper,
    /// A declaration with members of its own.
    Type(Label),
    /// Adds members to a type that is declared elsewhere.
    Extension,
    Function(Label),
    /// A function that is a value.
    Lambda,
    /// One member, or in a body one statement, for each declarator.
    Field(Label),
    /// As in C: only its declarators say whether it declares fields or functions. With
    /// [`Label::TypeAlias`] it declares types.
    Declaration(Label),
    /// A child of a declaration that has parts of its own: a parameter or a declarator.
    Parts,
    /// A parameter such as `&mut self`: its last word names it, and all of it is its type.
    Receiver,
    /// Outside bodies, it may declare a field or a function.
    Assignment,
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
    /// A keyword, a pattern, a colon and statements.
    Case,
    /// A name, a colon and one statement.
    Labeled,
    Try,
    /// `public:`. This role and the next two are given without the grammar.
    Section,
    /// The use of a macro, maybe with a block.
    Macro,
    Unparsed,
}

/// What a child is to its parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    None,
    Name,
    /// The type that a function belongs to, where that is not the one around it.
    Owner,
    Type,
    /// Array brackets after a name, which belong to the type.
    Dimensions,
    Parameters,
    Declarator,
    /// Stands for its parent: the declaration in a wrapper, or the clause of a loop.
    Inner,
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

pub fn among(list: &str, word: &[u8]) -> bool {
    list.split_ascii_whitespace().any(|known| known.as_bytes() == word)
}

fn starts_among(list: &str, word: &[u8]) -> bool {
    list.split_ascii_whitespace().any(|start| word.starts_with(start.as_bytes()))
}

impl Braces {
    pub const fn new(kinds: &'static str, inside: Inside, frame: &'static str) -> Self {
        Self { kinds, inside, frame }
    }
}

impl Inside {
    /// Whether it is a run of items that parse one by one.
    pub fn has_items(self) -> bool {
        matches!(self, Self::Statements | Self::Members | Self::Fields)
    }

    /// Whether a statement that holds such braces has statements inside it.
    pub fn is_closure(self) -> bool {
        matches!(self, Self::Statements | Self::Members | Self::Arms)
    }
}

impl Role {
    /// Whether the builders look at the children of such a node.
    pub fn is_open(self) -> bool {
        use Role::*;
        !matches!(self, Opaque | Annotation | Receiver | Plain(_) | Jump(_) | Step)
    }
}

impl Language {
    /// For a text as it is written, JSX and all.
    pub fn whole_grammar(&self) -> tree_sitter::Language {
        if self.lexis.markup { tree_sitter_typescript::LANGUAGE_TSX.into() } else { (self.grammar)() }
    }
}

impl Words {
    pub const PLAIN: Self = Self {
        access: &[("private", Access::Private), ("protected", Access::Protected), ("public", Access::Public)],
        default_access: Access::Package,
        member_access: &[],
        access_by_name: |_| None,
        closing: "",
        constant: "",
        opening: "",
        declaring: "",
        void: "void",
        separator: ".",
        typed_names: true,
        constructors: "",
        imports: "",
        modules: "",
        mixed_parents: false,
        pieces_before_package: 0,
    };

    pub fn access_of(&self, modifier: &[u8]) -> Option<Access> {
        self.access.iter().find(|(text, _)| modifier.starts_with(text.as_bytes())).map(|known| known.1)
    }
}

impl Tests {
    pub const PLAIN: Self = Self {
        name_starts: "Test",
        name_ends: "Test Tests TestCase",
        folders: "test tests",
        annotations: "",
        case_starts: "test",
        module_suites: false,
        suite_calls: "",
        case_calls: "",
        hook_calls: "",
    };

    pub fn is_test_name(&self, name: &[u8]) -> bool {
        starts_among(self.name_starts, name)
            || self.name_ends.split_ascii_whitespace().any(|end| name.ends_with(end.as_bytes()))
    }

    pub fn is_case_name(&self, name: &[u8]) -> bool {
        starts_among(self.case_starts, name)
    }

    pub fn is_test_path(&self, path: &[u8]) -> bool {
        let mut parts = path.rsplit(|&byte| byte == b'/');
        let stem = parts.next().and_then(|file| file.rsplitn(2, |&byte| byte == b'.').last());
        let is_for_tests = |folder: &[u8]| {
            let last = folder.rsplit(|&byte| byte == b'.').next().unwrap_or(folder);
            self.folders.split_ascii_whitespace().any(|name| name.as_bytes().eq_ignore_ascii_case(last))
        };
        stem.is_some_and(|stem| self.is_test_name(stem)) || parts.any(is_for_tests)
    }

    /// Whether an annotation, as in `@org.junit.Test(timeout = 1)` or `#[cfg(test)]`, marks a test.
    pub fn is_test_annotation(&self, text: &[u8]) -> bool {
        let whole = text.trim_suffix(b"]");
        let head = whole.split(|&byte| byte == b'(').next().unwrap_or(whole);
        [whole, head].into_iter().any(|text| {
            among(self.annotations, text.rsplit(|byte| b"@[.:".contains(byte)).next().unwrap_or(text))
        })
    }
}
