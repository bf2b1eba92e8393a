//! Go, with generics.

use crate::syntax::label::Label;
use crate::syntax::language::{Access, Braces, Inside, Language, Part, Role, Tests, Words};
use crate::syntax::lexis::{Form, Lexis, Lines, Quote};

pub static GO: Language = Language {
    name: "go",
    extensions: "go",
    unless: None,
    grammar: || tree_sitter_go::LANGUAGE.into(),
    lexis: Lexis {
        // The grammar lets these take a type as an argument.
        keywords: "make new",
        soft_words: "make new",
        operators: "<<= &^= ... == != <= && || ++ -- << += -= *= /= %= &= |= ^= &^ <- :=",
        letters: "",
        quotes: &[Quote::STRING, Quote::CHARACTER, Quote::new("-", "`", Form::Raw)],
        docs: &["//", "/*"],
        lines: Lines::End,
        value_words: "break continue fallthrough return make new",
        ..Lexis::PLAIN
    },
    roles: &[&[
        ("package_clause", Role::Package),
        ("import_spec", Role::Plain(Label::Import)),
        ("type_spec type_alias", Role::Type(Label::TypeAlias)),
        ("struct_type", Role::Type(Label::Class)),
        ("interface_type", Role::Type(Label::Interface)),
        ("interface_type>type_elem", Role::Plain(Label::SuperInterface)),
        ("function_declaration method_declaration method_elem", Role::Function(Label::Method)),
        ("const_spec var_spec field_declaration", Role::Field(Label::Field)),
        ("type_declaration const_declaration var_declaration var_spec_list", Role::Wrapper),
        ("parameter_declaration variadic_parameter_declaration", Role::Parts),
        (
            "import_declaration import_spec_list field_declaration_list type_parameter_list parameter_list block \
                statement_list empty_statement",
            Role::List,
        ),
        ("expression_statement", Role::Terminated),
        ("call_expression go_statement defer_statement", Role::Plain(Label::Call)),
        ("assignment_statement send_statement", Role::Plain(Label::Assignment)),
        ("short_var_declaration", Role::Plain(Label::Variable)),
        ("inc_statement dec_statement", Role::Step),
        ("return_statement", Role::Jump(Label::Return)),
        ("break_statement", Role::Jump(Label::Break)),
        ("continue_statement", Role::Jump(Label::Continue)),
        ("goto_statement fallthrough_statement", Role::Jump(Label::Goto)),
        ("if_statement", Role::If),
        ("for_statement", Role::Compound(Label::While)),
        ("for_clause", Role::Compound(Label::For)),
        ("range_clause", Role::Compound(Label::ForEach)),
        ("expression_switch_statement type_switch_statement select_statement", Role::Compound(Label::Switch)),
        ("expression_case type_case communication_case default_case", Role::Case),
        ("labeled_statement", Role::Labeled),
    ]],
    parts: &[&[
        ("name package_identifier", Part::Name),
        ("receiver", Part::Owner),
        ("type result", Part::Type),
        ("parameters", Part::Parameters),
        ("for_clause range_clause", Part::Inner),
        ("body consequence field_declaration_list", Part::Body),
        ("condition", Part::Condition),
        ("alternative", Part::Else),
        ("if_statement>initializer for_clause>initializer", Part::Init),
        ("update", Part::Step),
        ("tag", Part::Detail(Label::Annotation)),
        ("type_parameters", Part::Detail(Label::TypeParameter)),
    ]],
    braces: &[
        Braces::new("block", Inside::Statements, "{…}"),
        Braces::new("expression_switch_statement", Inside::Statements, "switch{default:…}"),
        Braces::new("type_switch_statement", Inside::Statements, "switch a.(type){default:…}"),
        Braces::new("select_statement", Inside::Statements, "select{default:…}"),
        Braces::new("field_declaration_list", Inside::Fields, "type a struct{…}"),
        Braces::new("interface_type", Inside::Fields, "type a interface{…}"),
        Braces::new("literal_value", Inside::Values, "var a=a{…}"),
    ],
    words: Words {
        access: &[],
        access_by_name: |name| {
            let first = name.utf8_chunks().next()?.valid().chars().next()?;
            first.is_uppercase().then_some(Access::Public)
        },
        constant: "const",
        pieces_before_package: 1,
        declaring: "func var const struct interface",
        void: "()",
        ..Words::PLAIN
    },
    tests: Tests {
        name_starts: "",
        name_ends: "_test Suite",
        folders: "testdata",
        case_starts: "Test Benchmark Example Fuzz",
        ..Tests::PLAIN
    },
};
