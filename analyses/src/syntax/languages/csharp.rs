//! C#, up to version 14.

use crate::syntax::label::Label;
use crate::syntax::language::{Access, Braces, Inside, Language, Part, Role, Tests, Words};
use crate::syntax::lexis::{Form, Lexis, Quote};

pub static CSHARP: Language = Language {
    name: "csharp",
    extensions: "cs",
    unless: None,
    grammar: || tree_sitter_c_sharp::LANGUAGE.into(),
    lexis: Lexis {
        keywords: "_ null",
        not_keywords: "annotations checksum define disable enable endif endregion error hidden line nullable \
            pragma region restore undef warning warnings",
        soft_words: "add alias assembly by closed descending ascending equals extension field file from get \
            global group init into join let method module on orderby param property record remove \
            required safe select set type union where with",
        branch_words: "if for foreach while case catch && || ? ??",
        operators: "<<= ??= == != <= && || ++ -- << += -= *= /= %= &= |= ^= -> => :: ?? ..",
        letters: "$@",
        quotes: &[
            Quote::new("- $ $$ $$$ $$$$", "\"\"\"", Form::Counted),
            Quote::STRING,
            Quote::CHARACTER,
            Quote::new("@", "\"", Form::Doubled),
            Quote::new("$", "\"", Form::Line).with("{"),
            Quote::new("$@ @$", "\"", Form::Doubled).with("{"),
        ],
        continuations: "else catch finally while is as with",
        item_marks: "[ ~ (",
        scope_words: "class struct interface record namespace",
        number_members: true,
        directives: true,
        ..Lexis::PLAIN
    },
    roles: &[&[
        ("file_scoped_namespace_declaration", Role::Package),
        ("using_directive extern_alias_directive", Role::Plain(Label::Import)),
        ("global_attribute", Role::Plain(Label::Annotation)),
        ("namespace_declaration", Role::Type(Label::Module)),
        (
            "class_declaration struct_declaration record_declaration union_declaration",
            Role::Type(Label::Class),
        ),
        ("interface_declaration", Role::Type(Label::Interface)),
        ("enum_declaration", Role::Type(Label::Enum)),
        (
            "method_declaration local_function_statement delegate_declaration destructor_declaration \
                operator_declaration conversion_operator_declaration indexer_declaration",
            Role::Function(Label::Method),
        ),
        ("constructor_declaration", Role::Function(Label::Constructor)),
        ("field_declaration event_field_declaration local_declaration_statement", Role::Wrapper),
        ("variable_declaration", Role::Field(Label::Field)),
        ("property_declaration event_declaration", Role::Field(Label::Property)),
        ("enum_member_declaration", Role::Field(Label::EnumConstant)),
        ("extension_declaration", Role::Extension),
        ("attribute", Role::Annotation),
        ("variable_declarator parameter", Role::Parts),
        (
            "declaration_list enum_member_declaration_list extension_body attribute_list base_list \
                type_parameter_list parameter_list bracketed_parameter_list accessor_list \
                arrow_expression_clause block switch_body finally_clause empty_statement global_statement",
            Role::List,
        ),
        ("expression_statement", Role::Terminated),
        ("invocation_expression await_expression conditional_access_expression", Role::Plain(Label::Call)),
        ("assignment_expression", Role::Plain(Label::Assignment)),
        ("object_creation_expression", Role::Plain(Label::Creation)),
        ("constructor_initializer", Role::Plain(Label::ConstructorCall)),
        ("prefix_unary_expression postfix_unary_expression", Role::Step),
        ("return_statement", Role::Jump(Label::Return)),
        ("yield_statement", Role::Jump(Label::Yield)),
        ("throw_statement", Role::Jump(Label::Throw)),
        ("break_statement", Role::Jump(Label::Break)),
        ("continue_statement", Role::Jump(Label::Continue)),
        ("goto_statement", Role::Jump(Label::Goto)),
        ("if_statement", Role::If),
        ("while_statement", Role::Compound(Label::While)),
        ("do_statement", Role::Compound(Label::Do)),
        ("for_statement", Role::Compound(Label::For)),
        ("foreach_statement", Role::Compound(Label::ForEach)),
        ("switch_statement", Role::Compound(Label::Switch)),
        ("lock_statement", Role::Compound(Label::Synchronized)),
        ("using_statement fixed_statement", Role::Compound(Label::With)),
        ("accessor_declaration checked_statement unsafe_statement", Role::Compound(Label::Block)),
        ("catch_clause", Role::Compound(Label::Catch)),
        ("switch_section", Role::Case),
        ("labeled_statement", Role::Labeled),
        ("try_statement", Role::Try),
    ]],
    parts: &[&[
        ("name", Part::Name),
        ("explicit_interface_specifier", Part::Owner),
        ("type returns receiver_parameter", Part::Type),
        ("parameters parameter_list", Part::Parameters),
        ("variable_declarator", Part::Declarator),
        (
            "body consequence accessors block arrow_expression_clause constructor_initializer extension_body",
            Part::Body,
        ),
        ("condition switch_statement>value", Part::Condition),
        ("alternative", Part::Else),
        ("initializer", Part::Init),
        ("update", Part::Step),
        ("finally_clause", Part::Finally),
        ("type_parameter_list", Part::Detail(Label::TypeParameter)),
        ("type_parameter_constraints_clause", Part::Detail(Label::Constraint)),
        ("base_list", Part::Detail(Label::SuperInterface)),
    ]],
    braces: &[
        Braces::new("block", Inside::Statements, "{…}"),
        Braces::new("switch_body", Inside::Statements, "switch(a){default:…}"),
        Braces::new("declaration_list", Inside::Members, "class a{…}"),
        Braces::new("extension_body", Inside::Members, "class a{extension(a a){…}}"),
        Braces::new("accessor_list", Inside::Arms, "class a{a a{…}}"),
        Braces::new("enum_member_declaration_list", Inside::Constants, "enum a{…}"),
        Braces::new("initializer_expression", Inside::Values, "a=new a{…};"),
    ],
    words: Words {
        access: &[
            ("private protected", Access::Parent),
            ("private", Access::Private),
            ("internal", Access::Package),
            ("protected", Access::Protected),
            ("public", Access::Public),
        ],
        member_access: &[
            ("class", Access::Private),
            ("struct", Access::Private),
            ("record", Access::Private),
            ("interface", Access::Public),
        ],
        closing: "sealed",
        constant: "readonly const",
        pieces_before_package: usize::MAX,
        opening: "virtual",
        declaring: "class struct interface enum record namespace",
        mixed_parents: true,
        ..Words::PLAIN
    },
    tests: Tests {
        folders: "test tests unittests",
        annotations: "Test TestCase TestCaseSource TestFixture TestMethod DataTestMethod TestClass Fact Theory",
        case_starts: "",
        ..Tests::PLAIN
    },
};
