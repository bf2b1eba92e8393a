//! C, with its preprocessor's lines kept aside.

use crate::syntax::label::Label;
use crate::syntax::language::{Access, Braces, Inside, Language, Part, Role, Tests, Words};
use crate::syntax::lexis::{Form, Lexis, Quote};

pub static C: Language = Language {
    name: "c",
    extensions: "c",
    unless: None,
    grammar: || tree_sitter_c::LANGUAGE.into(),
    lexis: LEXIS,
    roles: &[ROLES],
    parts: &[PARTS, &[("underlying_type", Part::Detail(Label::Superclass))]],
    braces: BRACES,
    words: Words { access: &[("static", Access::Private)], ..WORDS },
    tests: TESTS,
};

pub const STRING: Quote = Quote::new("- L u u8", "\"", Form::Line);
pub const CHARACTER: Quote = Quote::new("- L u u8", "'", Form::Character);

pub const LEXIS: Lexis = Lexis {
    keywords: "char double float int void",
    not_keywords: "defined",
    operators: "<<= ... == != <= && || ++ -- << += -= *= /= %= &= |= ^= -> ::",
    quotes: &[STRING, CHARACTER],
    docs: &["/**", "///", "/*!", "//!"],
    continuations: "else while __except __finally",
    scope_words: "extern",
    aggregate_words: "struct union enum",
    directives: true,
    macros: true,
    old_style: true,
    ..Lexis::PLAIN
};

pub const ROLES: &[(&str, Role)] = &[
    ("function_definition", Role::Declaration(Label::Method)),
    ("declaration field_declaration parameter_declaration", Role::Declaration(Label::Field)),
    ("type_definition", Role::Declaration(Label::TypeAlias)),
    ("struct_specifier union_specifier", Role::Type(Label::Class)),
    ("enum_specifier", Role::Type(Label::Enum)),
    ("enumerator", Role::Field(Label::EnumConstant)),
    ("linkage_specification", Role::Wrapper),
    ("attribute_specifier attribute_declaration ms_declspec_modifier", Role::Annotation),
    (
        "init_declarator pointer_declarator array_declarator function_declarator parenthesized_declarator \
            attributed_declarator",
        Role::Parts,
    ),
    (
        "abstract_pointer_declarator abstract_array_declarator abstract_function_declarator \
            abstract_parenthesized_declarator",
        Role::Plain(Label::Type),
    ),
    (
        "compound_statement declaration_list field_declaration_list enumerator_list parameter_list else_clause \
            attributed_statement",
        Role::List,
    ),
    ("expression_statement", Role::Terminated),
    ("call_expression", Role::Plain(Label::Call)),
    ("assignment_expression", Role::Plain(Label::Assignment)),
    ("update_expression", Role::Step),
    ("return_statement", Role::Jump(Label::Return)),
    ("break_statement", Role::Jump(Label::Break)),
    ("continue_statement", Role::Jump(Label::Continue)),
    ("goto_statement", Role::Jump(Label::Goto)),
    ("if_statement", Role::If),
    ("while_statement", Role::Compound(Label::While)),
    ("do_statement", Role::Compound(Label::Do)),
    ("for_statement", Role::Compound(Label::For)),
    ("switch_statement", Role::Compound(Label::Switch)),
    ("seh_except_clause", Role::Compound(Label::Catch)),
    ("seh_finally_clause", Role::List),
    ("seh_try_statement", Role::Try),
    ("case_statement", Role::Case),
    ("labeled_statement", Role::Labeled),
];

pub const PARTS: &[(&str, Part)] = &[
    ("name", Part::Name),
    ("type", Part::Type),
    ("declarator", Part::Declarator),
    ("parameters", Part::Parameters),
    ("init_declarator>value", Part::Value),
    ("body consequence", Part::Body),
    ("condition", Part::Condition),
    ("alternative", Part::Else),
    ("initializer", Part::Init),
    ("update", Part::Step),
    ("seh_finally_clause", Part::Finally),
    ("bitfield_clause", Part::Dimensions),
    ("type_qualifier storage_class_specifier ms_call_modifier", Part::Detail(Label::Modifier)),
];

pub const BRACES: &[Braces] = &[
    Braces::new("compound_statement", Inside::Statements, "void a(){;…}"),
    Braces::new("declaration_list", Inside::Members, "extern\"\"{…}"),
    Braces::new("field_declaration_list", Inside::Fields, "struct a{…};"),
    Braces::new("enumerator_list", Inside::Constants, "enum a{…};"),
];

pub const WORDS: Words = Words {
    default_access: Access::Public,
    constant: "const",
    declaring: "struct union enum class namespace typedef using",
    ..Words::PLAIN
};

pub const TESTS: Tests = Tests {
    name_starts: "test_ test- Test",
    name_ends: "_test _tests _unittest -test Test Tests",
    case_starts: "test Test",
    case_calls: "TEST TEST_F TEST_P TYPED_TEST TYPED_TEST_P TEST_CASE TEST_CASE_METHOD SCENARIO START_TEST \
        BOOST_AUTO_TEST_CASE BOOST_FIXTURE_TEST_CASE",
    ..Tests::PLAIN
};
