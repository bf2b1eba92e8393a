//! Java, up to version 25.

use crate::syntax::label::Label;
use crate::syntax::language::{Braces, Inside, Language, Part, Role, Tests, Words};
use crate::syntax::lexis::{Form, Lexis, Quote};

pub static JAVA: Language = Language {
    name: "java",
    extensions: "java",
    unless: None,
    grammar: || tree_sitter_java_orchard::LANGUAGE.into(),
    lexis: Lexis {
        keywords: "_ boolean false null super this true void",
        soft_words: "exports module open opens permits provides record requires sealed to transitive uses \
            when with",
        operators: "<<= ... == != <= && || ++ -- << += -= *= /= %= &= |= ^= -> ::",
        continuations: "else catch finally while instanceof",
        scope_words: "class interface record",
        item_marks: "@",
        quotes: &[Quote::new("-", "\"\"\"", Form::Lines), Quote::STRING, Quote::CHARACTER],
        ..Lexis::PLAIN
    },
    roles: &[&[
        ("package_declaration", Role::Package),
        ("import_declaration", Role::Plain(Label::Import)),
        ("module_declaration", Role::Type(Label::Module)),
        ("class_declaration record_declaration", Role::Type(Label::Class)),
        ("interface_declaration annotation_type_declaration", Role::Type(Label::Interface)),
        ("enum_declaration", Role::Type(Label::Enum)),
        ("method_declaration annotation_type_element_declaration", Role::Function(Label::Method)),
        ("constructor_declaration compact_constructor_declaration", Role::Function(Label::Constructor)),
        ("field_declaration constant_declaration local_variable_declaration", Role::Field(Label::Field)),
        ("enum_constant", Role::Field(Label::EnumConstant)),
        ("static_initializer", Role::Initializer),
        ("annotation marker_annotation", Role::Annotation),
        ("variable_declarator formal_parameter spread_parameter", Role::Parts),
        ("receiver_parameter", Role::Receiver),
        (
            "module_body class_body interface_body annotation_type_body enum_body \
                enum_body_declarations modifiers type_parameters superclass super_interfaces \
                extends_interfaces permits type_list throws formal_parameters block constructor_body \
                switch_block switch_block_statement_group switch_rule resource_specification \
                finally_clause",
            Role::List,
        ),
        ("expression_statement", Role::Terminated),
        ("method_invocation", Role::Plain(Label::Call)),
        ("assignment_expression", Role::Plain(Label::Assignment)),
        ("object_creation_expression", Role::Plain(Label::Creation)),
        ("explicit_constructor_invocation", Role::Plain(Label::ConstructorCall)),
        ("resource", Role::Plain(Label::Variable)),
        ("update_expression", Role::Step),
        ("return_statement", Role::Jump(Label::Return)),
        ("yield_statement", Role::Jump(Label::Yield)),
        ("throw_statement", Role::Jump(Label::Throw)),
        ("break_statement", Role::Jump(Label::Break)),
        ("continue_statement", Role::Jump(Label::Continue)),
        ("assert_statement", Role::Jump(Label::Assert)),
        ("switch_label", Role::Jump(Label::Case)),
        ("if_statement", Role::If),
        ("while_statement", Role::Compound(Label::While)),
        ("do_statement", Role::Compound(Label::Do)),
        ("for_statement", Role::Compound(Label::For)),
        ("enhanced_for_statement", Role::Compound(Label::ForEach)),
        ("switch_expression", Role::Compound(Label::Switch)),
        ("synchronized_statement", Role::Compound(Label::Synchronized)),
        ("catch_clause", Role::Compound(Label::Catch)),
        ("labeled_statement", Role::Labeled),
        ("try_statement try_with_resources_statement", Role::Try),
    ]],
    parts: &[&[
        ("name", Part::Name),
        ("type", Part::Type),
        ("dimensions", Part::Dimensions),
        ("parameters", Part::Parameters),
        ("variable_declarator", Part::Declarator),
        ("value arguments", Part::Value),
        ("body consequence block", Part::Body),
        ("condition", Part::Condition),
        ("alternative", Part::Else),
        ("init resources", Part::Init),
        ("update", Part::Step),
        ("finally_clause", Part::Finally),
        ("modifiers", Part::Detail(Label::Modifier)),
        ("visibility", Part::Detail(Label::Access)),
        ("type_parameters", Part::Detail(Label::TypeParameter)),
        ("superclass", Part::Detail(Label::Superclass)),
        ("interfaces extends_interfaces", Part::Detail(Label::SuperInterface)),
        ("permits", Part::Detail(Label::Constraint)),
        ("throws", Part::Detail(Label::Throws)),
    ]],
    braces: &[
        Braces::new("block", Inside::Statements, "{…}"),
        Braces::new("constructor_body", Inside::Statements, "class a{a(){…}}"),
        Braces::new("class_body", Inside::Members, "class a{…}"),
        Braces::new("interface_body", Inside::Members, "interface a{…}"),
        Braces::new("annotation_type_body", Inside::Members, "@interface a{…}"),
        Braces::new("module_body", Inside::Members, "module a{…}"),
        Braces::new("enum_body", Inside::Constants, "enum a{…}"),
        Braces::new("switch_block", Inside::Arms, "switch(a){…}"),
        Braces::new("array_initializer", Inside::Values, "int a={…};"),
    ],
    words: Words {
        closing: "final",
        constant: "final",
        pieces_before_package: 1,
        declaring: "class interface enum record",
        ..Words::PLAIN
    },
    tests: Tests {
        folders: "",
        annotations: "Test ParameterizedTest RepeatedTest TestFactory",
        ..Tests::PLAIN
    },
};
