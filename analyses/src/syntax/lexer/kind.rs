//! Tokens, and their kinds.
//!
//! A token's [`Kind`] is all that a grammar can see of it: two texts with the same kinds have the
//! same syntax tree. The parser's memory of shapes rests on that.

/// A class of tokens. One punctuation mark is its own byte; operators and keywords follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kind(pub u16);

impl Kind {
    pub const NAME: Self = Self(0);
    pub const NUMBER: Self = Self(1);
    pub const STRING: Self = Self(2);
    pub const CHARACTER: Self = Self(3);
    pub const LIFETIME: Self = Self(4);
    /// A name that is spelt as macros are.
    pub const MACRO: Self = Self(5);
    /// A string that may be the argument of the name before it.
    pub const TEMPLATE: Self = Self(6);
    pub const REGEX: Self = Self(7);
    /// A word or mark of a JSX element, outside its holes.
    pub const MARKUP: Self = Self(8);
    /// What no grammar accepts: a control character, or the rest of a line on which a literal never ends.
    pub const STRAY: Self = Self(9);
    pub const LINE_COMMENT: Self = Self(10);
    pub const BLOCK_COMMENT: Self = Self(11);
    /// A line for the preprocessor, or a whole branch that could not be parsed beside the others.
    pub const DIRECTIVE: Self = Self(12);
    /// A `>` that touches a following `>` or `=`.
    pub const JOINED_GREATER: Self = Self(13);
    /// The braces of an indented block. They have no text.
    pub const INDENT: Self = Self(14);
    pub const DEDENT: Self = Self(15);
    /// To a grammar, a JSX element is an array of its holes.
    pub const ELEMENT: Self = Self(16);
    pub const ELEMENT_END: Self = Self(17);
    pub const HOLE: Self = Self(18);
    pub const HOLE_END: Self = Self(19);
    /// In a shape: all that is between two brackets, and the end of a line.
    pub const ELIDED: Self = Self(20);
    pub const LINE_END: Self = Self(21);

    /// A text of each kind above.
    pub(super) const SAMPLES: [&str; 22] = [
        "a ", "0 ", "\"\" ", "'a' ", "'a ", "a ", "`` ", "a ", "", "\\ ", "", "", "", ">", "", "", "[", "]",
        "[", "],", "a", "\n",
    ];

    pub const fn mark(byte: u8) -> Self {
        Self(byte as u16)
    }

    /// The punctuation mark that this is or acts as, or 0.
    #[inline]
    pub fn as_mark(self) -> u8 {
        static MARKS: [u8; 128] = {
            let (mut marks, mut code) = ([0; 128], 13);
            while code < 128 {
                marks[code] = match code {
                    13..20 => b">{}[][]"[code - 13],
                    33.. => code as u8,
                    _ => 0,
                };
                code += 1;
            }
            marks
        };
        MARKS.get(usize::from(self.0)).copied().unwrap_or(0)
    }

    /// A name or a literal.
    pub fn is_operand(self) -> bool {
        self.0 <= Self::STRAY.0
    }

    pub fn is_name(self) -> bool {
        self == Self::NAME || self == Self::MACRO
    }

    /// Whether it may stand between any two tokens, and is kept from the grammar.
    pub fn is_aside(self) -> bool {
        (Self::LINE_COMMENT.0..=Self::DIRECTIVE.0).contains(&self.0)
    }

    pub fn is_indentation(self) -> bool {
        self == Self::INDENT || self == Self::DEDENT
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// Whether a line has ended since the last token of code.
    pub starts_line: bool,
    pub start: u32,
    pub end: u32,
    /// Counted from 0, from where the lexer started.
    pub line: u32,
}

impl Token {
    pub fn bytes(self, text: &[u8]) -> &[u8] {
        &text[self.start as usize..self.end as usize]
    }
}
