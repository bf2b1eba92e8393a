//! What the language table says of tokens. Word lists are separated by spaces.

pub struct Lexis {
    /// Keywords beyond those that the grammar spells out: the words that it has nodes or patterns for.
    pub keywords: &'static str,
    /// Words that the grammar spells out, but only in what the lexer keeps from it.
    pub not_keywords: &'static str,
    /// Keywords that may be names too.
    pub soft_words: &'static str,
    /// Words and operators that each add one to McCabe's complexity.
    pub branch_words: &'static str,
    /// Operators of several characters. None starts with `>`, which may close type arguments.
    pub operators: &'static str,
    /// Marks that count as letters.
    pub letters: &'static str,
    pub quotes: &'static [Quote],
    pub comments: Comments,
    /// Starts of comments that document the next member.
    pub docs: &'static [&'static str],
    /// Starts of comments that document the enclosing member or file.
    pub inner_docs: &'static [&'static str],
    pub lines: Lines,
    /// Keywords that carry a statement on after a `}`, a `;` or a line's end.
    pub continuations: &'static str,
    /// Marks that start a new item after a `}`.
    pub item_marks: &'static str,
    /// Keywords that announce a declaration with members in it.
    pub scope_words: &'static str,
    /// Keywords of types after whose `}` the declaration goes on.
    pub aggregate_words: &'static str,
    /// Keywords that end an item with the colon after them.
    pub section_words: &'static str,
    /// Keywords with a head and then a statement, which a line's end does not part.
    pub head_words: &'static str,
    /// Keywords with which an item may end at the end of a line.
    pub value_words: &'static str,
    /// If there are any: keywords after which a `/` starts a regular expression.
    pub prefix_words: &'static str,
    /// Keywords that are the names of macros where a `!` follows, as in Rust's older editions.
    pub macro_names: &'static str,
    pub lifetimes: bool,
    /// Whether `1.max` is a number and a name.
    pub number_members: bool,
    /// Whether a colon is printed with no space before it.
    pub tight_colons: bool,
    /// Whether a line that starts with `#` is for a preprocessor.
    pub directives: bool,
    /// Whether a name may be a macro, which stands for anything.
    pub macros: bool,
    /// Whether the types of parameters may follow their list.
    pub old_style: bool,
    /// Whether an expression may be a JSX element.
    pub markup: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    Slashes,
    NestedSlashes,
    Hash,
}

/// What the end of a line means.
#[derive(Clone, Copy, PartialEq)]
pub enum Lines {
    Nothing,
    /// After an operand it ends the item.
    End,
    /// After an operand it ends the item, unless the next line can go on with it.
    MayEnd,
    /// Outside brackets it ends the item, and indentation makes blocks.
    Indent,
}

/// One way to write a string or character.
pub struct Quote {
    /// What may stand before it, in any case. `-` is for nothing.
    pub prefixes: &'static str,
    pub open: &'static str,
    pub form: Form,
    /// What starts code inside it.
    pub hole: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Character,
    /// With escapes, on one line.
    Line,
    /// With escapes.
    Lines,
    /// With no escapes.
    Raw,
    /// A quote inside is doubled.
    Doubled,
    /// Closed by as many quotes as opened it.
    Counted,
    /// `r#"…"#`.
    Fenced,
    /// `R"tag(…)tag"`.
    Tagged,
}

impl Quote {
    pub const CHARACTER: Self = Self::new("-", "'", Form::Character);
    pub const STRING: Self = Self::new("-", "\"", Form::Line);

    pub const fn new(prefixes: &'static str, open: &'static str, form: Form) -> Self {
        Self { prefixes, open, form, hole: "" }
    }

    pub const fn with(self, hole: &'static str) -> Self {
        Self { hole, ..self }
    }
}

impl Lexis {
    pub const PLAIN: Self = Self {
        keywords: "",
        not_keywords: "",
        soft_words: "",
        branch_words: "if for while case catch && || ?",
        operators: "",
        letters: "$",
        quotes: &[],
        comments: Comments::Slashes,
        docs: &["/**", "///"],
        inner_docs: &[],
        lines: Lines::Nothing,
        continuations: "",
        item_marks: "",
        scope_words: "",
        aggregate_words: "",
        section_words: "",
        head_words: "",
        value_words: "",
        prefix_words: "",
        macro_names: "",
        lifetimes: false,
        number_members: false,
        tight_colons: false,
        directives: false,
        macros: false,
        old_style: false,
        markup: false,
    };
}
