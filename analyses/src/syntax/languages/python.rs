//! Python 2 and 3.

use crate::syntax::label::Label;
use crate::syntax::language::{Access, Braces, Inside, Language, Part, Role, Tests, Words};
use crate::syntax::lexis::{Comments, Form, Lexis, Lines, Quote};

const PLAIN: &str = "- r b u rb br ur";
const FORMATTED: &str = "f rf fr t rt tr";

pub static PYTHON: Language = Language {
    name: "python",
    extensions: "py pyi pyw",
    unless: None,
    grammar: || tree_sitter_python::LANGUAGE.into(),
    lexis: Lexis {
        soft_words: "_ case exec match print type",
        branch_words: "if elif for while except finally and or",
        operators: "**= //= <<= ... == != <= <> << ** // += -= *= /= %= &= |= ^= @= -> :=",
        letters: "",
        quotes: &[
            Quote::new(PLAIN, "\"\"\"", Form::Lines),
            Quote::new(PLAIN, "'''", Form::Lines),
            Quote::new(PLAIN, "\"", Form::Line),
            Quote::new(PLAIN, "'", Form::Line),
            Quote::new(FORMATTED, "\"\"\"", Form::Lines).with("{"),
            Quote::new(FORMATTED, "'''", Form::Lines).with("{"),
            Quote::new(FORMATTED, "\"", Form::Line).with("{"),
            Quote::new(FORMATTED, "'", Form::Line).with("{"),
            Quote::new("-", "`", Form::Line),
        ],
        comments: Comments::Hash,
        docs: &[],
        lines: Lines::Indent,
        continuations: "elif else except finally",
        scope_words: "class",
        head_words: "if elif else for while try except finally with def class async case",
        tight_colons: true,
        ..Lexis::PLAIN
    },
    roles: &[&[
        ("import_statement import_from_statement future_import_statement", Role::Plain(Label::Import)),
        ("class_definition", Role::Type(Label::Class)),
        ("type_alias_statement", Role::Type(Label::TypeAlias)),
        ("function_definition", Role::Function(Label::Method)),
        ("decorated_definition", Role::Wrapper),
        ("decorator", Role::Annotation),
        ("typed_parameter default_parameter typed_default_parameter", Role::Parts),
        (
            "block parameters type_parameter class_definition>argument_list else_clause finally_clause \
                pass_statement",
            Role::List,
        ),
        ("expression_statement", Role::Terminated),
        ("assignment", Role::Assignment),
        ("augmented_assignment", Role::Plain(Label::Assignment)),
        ("call await print_statement exec_statement", Role::Plain(Label::Call)),
        ("return_statement", Role::Jump(Label::Return)),
        ("yield", Role::Jump(Label::Yield)),
        ("raise_statement", Role::Jump(Label::Throw)),
        ("break_statement", Role::Jump(Label::Break)),
        ("continue_statement", Role::Jump(Label::Continue)),
        ("assert_statement", Role::Jump(Label::Assert)),
        ("if_statement elif_clause", Role::If),
        ("while_statement", Role::Compound(Label::While)),
        ("for_statement", Role::Compound(Label::ForEach)),
        ("match_statement", Role::Compound(Label::Switch)),
        ("with_statement", Role::Compound(Label::With)),
        ("except_clause", Role::Compound(Label::Catch)),
        ("case_clause", Role::Case),
        ("try_statement", Role::Try),
    ]],
    parts: &[&[
        (
            "name assignment>left type_alias_statement>left typed_parameter>identifier \
                typed_parameter>list_splat_pattern typed_parameter>dictionary_splat_pattern",
            Part::Name,
        ),
        ("type return_type type_alias_statement>right", Part::Type),
        ("parameters", Part::Parameters),
        ("body consequence block", Part::Body),
        ("condition", Part::Condition),
        ("alternative else_clause", Part::Else),
        ("finally_clause", Part::Finally),
        ("type_parameters", Part::Detail(Label::TypeParameter)),
        ("superclasses", Part::Detail(Label::Superclass)),
    ]],
    braces: &[
        Braces::new("block", Inside::Statements, "…"),
        Braces::new("match_statement>block", Inside::Statements, "match a:\n …"),
    ],
    words: Words {
        access: &[],
        default_access: Access::Public,
        access_by_name: |name| match name {
            [b'_', b'_', .., b'_', b'_'] => None,
            [b'_', b'_', ..] => Some(Access::Private),
            [b'_', ..] => Some(Access::Package),
            _ => None,
        },
        declaring: "def class type",
        void: "None",
        typed_names: false,
        constructors: "__init__",
        ..Words::PLAIN
    },
    tests: Tests {
        name_starts: "test_ Test conftest",
        name_ends: "_test tests Test Tests TestCase",
        ..Tests::PLAIN
    },
};
