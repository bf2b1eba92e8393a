//! Where a run of members or statements may be cut.
//!
//! A missed cut costs only time. A wrong cut leaves a piece that does not parse, and the whole file
//! is parsed instead.

use super::lexer::{Kind, Lexicon};

/// Whether an item ends at `last`, a token outside all brackets, when `next` follows it.
pub fn ends_item(lexicon: &Lexicon, last: Kind, next: Kind) -> bool {
    let traits = lexicon.traits(next);
    match last.as_mark() {
        b';' => !traits.continuation,
        b'}' => {
            let starts_item = traits.keyword || next == Kind::NAME || b"@#}".contains(&next.as_mark());
            starts_item && !traits.continuation
        }
        _ => false,
    }
}
