//! TypeScript and JavaScript. One grammar reads both, and so most of Flow's types too. JSX never reaches it.

use crate::syntax::label::Label;
use crate::syntax::language::{Access, Braces, Inside, Language, Part, Role, Tests, Words};
use crate::syntax::lexis::{Form, Lexis, Lines, Quote};

pub static TYPESCRIPT: Language = BASE;
pub static TSX: Language =
    Language { extensions: "tsx", lexis: Lexis { markup: true, ..BASE.lexis }, ..BASE };
pub static JAVASCRIPT: Language = Language {
    name: "javascript",
    extensions: "js jsx mjs cjs",
    lexis: Lexis { markup: true, ..BASE.lexis },
    ..BASE
};

const BASE: Language = Language {
    name: "typescript",
    extensions: "ts mts cts",
    unless: None,
    grammar: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
    lexis: Lexis {
        keywords: "unique",
        soft_words: "abstract accessor any assert asserts boolean declare from get global infer is meta \
            module namespace never number object of override readonly require set string symbol \
            target type unique unknown using",
        branch_words: "if for while case catch && || ? ??",
        operators: "=== !== **= <<= &&= ||= ??= ... -?: == != <= && || ++ -- << ** += -= *= /= %= &= |= ^= => \
            ?? ?.",
        letters: "$#",
        quotes: &[
            Quote::STRING,
            Quote::new("-", "'", Form::Line),
            Quote::new("-", "`", Form::Lines).with("${"),
        ],
        docs: &["/**"],
        lines: Lines::MayEnd,
        continuations: "else catch finally while instanceof in of as satisfies from extends implements is",
        item_marks: "@",
        scope_words: "class interface namespace module",
        head_words: "if for while with await",
        value_words: "any boolean never number object string symbol unknown void break continue debugger target meta",
        prefix_words: "await case default delete do else in instanceof new of return throw typeof yield",
        tight_colons: true,
        ..Lexis::PLAIN
    },
    roles: &[&[
        ("import_statement import_alias", Role::Plain(Label::Import)),
        ("internal_module module", Role::Type(Label::Module)),
        ("class_declaration abstract_class_declaration class", Role::Type(Label::Class)),
        ("interface_declaration type_alias_declaration>object_type", Role::Type(Label::Interface)),
        ("enum_declaration", Role::Type(Label::Enum)),
        ("type_alias_declaration", Role::Type(Label::TypeAlias)),
        (
            "function_declaration generator_function_declaration function_signature method_definition \
                method_signature abstract_method_signature call_signature construct_signature",
            Role::Function(Label::Method),
        ),
        ("arrow_function function_expression generator_function", Role::Lambda),
        (
            "lexical_declaration variable_declaration public_field_definition property_signature index_signature",
            Role::Field(Label::Field),
        ),
        ("enum_assignment enum_body>property_identifier enum_body>string", Role::Field(Label::EnumConstant)),
        ("class_static_block", Role::Initializer),
        ("export_statement ambient_declaration", Role::Wrapper),
        ("decorator", Role::Annotation),
        ("variable_declarator required_parameter optional_parameter pair", Role::Parts),
        ("object", Role::Positional),
        (
            "statement_block class_body interface_body enum_body switch_body formal_parameters type_parameters \
                class_heritage implements_clause extends_type_clause else_clause finally_clause empty_statement",
            Role::List,
        ),
        ("expression_statement", Role::Terminated),
        ("assignment_expression", Role::Assignment),
        ("augmented_assignment_expression", Role::Plain(Label::Assignment)),
        ("call_expression await_expression", Role::Plain(Label::Call)),
        ("new_expression", Role::Plain(Label::Creation)),
        ("update_expression", Role::Step),
        ("return_statement", Role::Jump(Label::Return)),
        ("yield_expression", Role::Jump(Label::Yield)),
        ("throw_statement", Role::Jump(Label::Throw)),
        ("break_statement", Role::Jump(Label::Break)),
        ("continue_statement", Role::Jump(Label::Continue)),
        ("if_statement", Role::If),
        ("while_statement", Role::Compound(Label::While)),
        ("do_statement", Role::Compound(Label::Do)),
        ("for_statement", Role::Compound(Label::For)),
        ("for_in_statement", Role::Compound(Label::ForEach)),
        ("switch_statement", Role::Compound(Label::Switch)),
        ("with_statement", Role::Compound(Label::With)),
        ("catch_clause", Role::Compound(Label::Catch)),
        ("switch_case switch_default", Role::Case),
        ("labeled_statement", Role::Labeled),
        ("try_statement", Role::Try),
    ]],
    parts: &[&[
        ("name pattern assignment_expression>left pair>key", Part::Name),
        ("type return_type type_alias_declaration>value", Part::Type),
        ("parameters arrow_function>parameter", Part::Parameters),
        ("variable_declarator", Part::Declarator),
        ("pair>value", Part::Value),
        ("body consequence", Part::Body),
        ("switch_case>body switch_default>body", Part::None),
        ("condition", Part::Condition),
        ("alternative", Part::Else),
        ("initializer", Part::Init),
        ("increment", Part::Step),
        ("finalizer", Part::Finally),
        ("index_type", Part::Detail(Label::TypeParameter)),
        ("type_parameters", Part::Detail(Label::TypeParameter)),
        ("extends_clause", Part::Detail(Label::Superclass)),
        ("implements_clause extends_type_clause", Part::Detail(Label::SuperInterface)),
    ]],
    braces: &[
        Braces::new("statement_block", Inside::Statements, "async function*a(){…}"),
        Braces::new("switch_body", Inside::Statements, "switch(a){default:…}"),
        Braces::new("class_body", Inside::Members, "class a{…}"),
        Braces::new("interface_body type_alias_declaration>object_type", Inside::Fields, "interface a{…}"),
        Braces::new("enum_body", Inside::Constants, "enum a{…}"),
        Braces::new("object", Inside::Values, "a={…}"),
    ],
    words: Words {
        access: &[
            ("private", Access::Private),
            ("protected", Access::Protected),
            ("public", Access::Public),
            ("export", Access::Public),
        ],
        member_access: &[("class", Access::Public), ("interface", Access::Public), ("type", Access::Public)],
        access_by_name: |name| name.starts_with(b"#").then_some(Access::Private),
        constant: "const readonly",
        declaring: "var let const function class interface enum type namespace module",
        typed_names: false,
        constructors: "constructor",
        imports: "require",
        modules: "(function (( (async !function define(",
        ..Words::PLAIN
    },
    tests: Tests {
        name_starts: "test- test_",
        name_ends: ".test .spec -test _test -spec",
        folders: "test tests __tests__",
        case_starts: "",
        suite_calls: "describe context suite xdescribe fdescribe",
        case_calls: "it test specify xit fit",
        hook_calls: "before after beforeEach afterEach beforeAll afterAll",
        ..Tests::PLAIN
    },
};
