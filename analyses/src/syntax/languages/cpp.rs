//! C++: what it adds to C.

use super::c;
use crate::syntax::label::Label;
use crate::syntax::language::{Access, Language, Part, Role, Words};
use crate::syntax::lexis::{Form, Lexis, Quote};

pub static CPP: Language = BASE;

/// A `.h` file is read as C++, and called C unless it has something that C lacks.
pub static HEADER: Language = Language {
    name: "c",
    extensions: "h",
    unless: Some((
        "cpp",
        r"(?m-u)^[ \t]*(template[ \t]*<|namespace[ \t]+[\w{]|(public|private|protected):|class[ \t]+\w+[\w \t]*[:;{\r\n]|using[ \t]+[\w:]+[ \w:]*[;=]|#[ \t]*include[ \t]*<[a-z_]+>)",
    )),
    ..BASE
};

const BASE: Language = Language {
    name: "cpp",
    extensions: "cc cpp cxx c++ hh hpp hxx h++ ipp tpp inl",
    unless: None,
    grammar: || tree_sitter_cpp::LANGUAGE.into(),
    lexis: Lexis {
        keywords: "auto char double float int void this signals slots Q_SIGNALS Q_SLOTS",
        soft_words: "final override signals slots",
        operators: "<<= <=> ->* ... == != <= && || ++ -- << += -= *= /= %= &= |= ^= -> :: .*",
        quotes: &[c::STRING, c::CHARACTER, Quote::new("R LR uR u8R", "\"", Form::Tagged)],
        continuations: "else while catch __except __finally",
        item_marks: "~",
        scope_words: "extern namespace class struct",
        aggregate_words: "class struct union enum",
        section_words: "public protected private signals slots Q_SIGNALS Q_SLOTS",
        old_style: false,
        ..c::LEXIS
    },
    roles: &[
        c::ROLES,
        &[
            ("using_declaration namespace_alias_definition", Role::Plain(Label::Import)),
            ("namespace_definition", Role::Type(Label::Module)),
            ("class_specifier", Role::Type(Label::Class)),
            ("alias_declaration concept_definition", Role::Type(Label::TypeAlias)),
            ("template_declaration friend_declaration", Role::Wrapper),
            (
                "optional_parameter_declaration variadic_parameter_declaration",
                Role::Declaration(Label::Field),
            ),
            ("reference_declarator variadic_declarator", Role::Parts),
            ("abstract_reference_declarator", Role::Plain(Label::Type)),
            ("template_parameter_list base_class_clause field_initializer_list", Role::List),
            ("field_declaration_list>access_specifier", Role::Section),
            ("field_initializer", Role::Plain(Label::ConstructorCall)),
            ("new_expression", Role::Plain(Label::Creation)),
            ("co_return_statement", Role::Jump(Label::Return)),
            ("co_yield_statement", Role::Jump(Label::Yield)),
            ("throw_statement", Role::Jump(Label::Throw)),
            ("for_range_loop", Role::Compound(Label::ForEach)),
            ("catch_clause", Role::Compound(Label::Catch)),
            ("try_statement", Role::Try),
        ],
    ],
    parts: &[
        c::PARTS,
        &[
            ("default_value declaration>value", Part::Value),
            ("field_initializer_list", Part::Body),
            ("for_range_loop>initializer", Part::None),
            ("trailing_return_type", Part::Type),
            ("base base_class_clause", Part::Detail(Label::Superclass)),
            ("base_class_clause>access_specifier", Part::Detail(Label::Modifier)),
            ("template_declaration>parameters", Part::Detail(Label::TypeParameter)),
            ("requires_clause", Part::Detail(Label::Constraint)),
            ("noexcept throw_specifier", Part::Detail(Label::Throws)),
        ],
    ],
    braces: c::BRACES,
    words: Words {
        member_access: &[("class", Access::Private)],
        closing: "final",
        opening: "virtual mutable",
        separator: "::",
        ..c::WORDS
    },
    tests: c::TESTS,
};
