//! The kinds of declaration and statement, named alike in every language.

named_enum! {
    /// What a member, a part of its declaration or a node of its body is.
    pub enum Label {
        File = "FILE",
        Package = "PACKAGE",
        Import = "IMPORT",
        Directive = "DIRECTIVE",
        Module = "MODULE",
        Suite = "TEST_SUITE",
        Class = "CLASS",
        Interface = "INTERFACE",
        Enum = "ENUM",
        TypeAlias = "TYPE_ALIAS",
        Implementation = "IMPLEMENTATION",
        Method = "METHOD",
        Constructor = "CONSTRUCTOR",
        TestCase = "TEST_CASE",
        Macro = "MACRO",
        Field = "FIELD",
        Property = "PROPERTY",
        EnumConstant = "ENUM_CONSTANT",
        Initializer = "INITIALIZER",

        Doc = "DOC",
        Access = "ACCESS",
        Keyword = "KEYWORD",
        Modifier = "MODIFIER",
        Receiver = "RECEIVER",
        Annotation = "ANNOTATION",
        TypeParameter = "TYPE_PARAMETER",
        Constraint = "CONSTRAINT",
        Superclass = "SUPERCLASS",
        SuperInterface = "SUPER_INTERFACE",
        Type = "TYPE",
        Parameter = "PARAMETER",
        Throws = "THROWS",
        Value = "VALUE",

        Call = "METHOD_INVOCATION",
        Assignment = "ASSIGNMENT",
        Creation = "CLASS_INSTANCE_CREATION",
        Prefix = "PREFIX_EXPRESSION",
        Postfix = "POSTFIX_EXPRESSION",
        Expression = "EXPRESSION",
        Variable = "VARIABLE_DECLARATION_STATEMENT",
        ConstructorCall = "CONSTRUCTOR_INVOCATION",
        Return = "RETURN_STATEMENT",
        Yield = "YIELD_STATEMENT",
        Throw = "THROW_STATEMENT",
        Break = "BREAK_STATEMENT",
        Continue = "CONTINUE_STATEMENT",
        Goto = "GOTO_STATEMENT",
        Assert = "ASSERT_STATEMENT",
        If = "IF_STATEMENT",
        Then = "THEN_STATEMENT",
        Else = "ELSE_STATEMENT",
        While = "WHILE_STATEMENT",
        Do = "DO_STATEMENT",
        ForEach = "FOREACH_STATEMENT",
        For = "FOR_STATEMENT",
        ForInit = "FOR_INIT",
        ForStep = "FOR_INCR",
        Switch = "SWITCH_STATEMENT",
        Case = "SWITCH_CASE",
        Try = "TRY_STATEMENT",
        Body = "BODY",
        Catches = "CATCH_CLAUSES",
        Catch = "CATCH_CLAUSE",
        Finally = "FINALLY",
        Synchronized = "SYNCHRONIZED_STATEMENT",
        With = "WITH_STATEMENT",
        Labeled = "LABELED_STATEMENT",
        Block = "BLOCK_STATEMENT",
        Closure = "CLOSURE",
        Unparsed = "SYNTAX_ERROR",
        LineComment = "LINE_COMMENT",
        BlockComment = "BLOCK_COMMENT",
    }
}

impl Label {
    pub fn is_comment(self) -> bool {
        matches!(self, Self::LineComment | Self::BlockComment)
    }

    /// A fixed slot of its parent, such as the `else` of an `if`: not a statement itself.
    pub fn is_slot(self) -> bool {
        use Label::*;
        matches!(self, Then | Else | Body | Catches | Finally | ForInit | ForStep)
    }

    /// Its value decides whether, or how often, its children run.
    pub fn has_condition(self) -> bool {
        matches!(self, Self::If | Self::While | Self::Do | Self::For | Self::ForEach)
    }
}
