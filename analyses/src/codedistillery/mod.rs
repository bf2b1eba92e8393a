//! CodeDistillery's two files: a line for each change, and one for each commit.
//!
//! Fields have a `#` between them. There is no header and no quoting.

pub mod raw;
pub mod write;

use crate::table::{Table, Type};

/// What those files have of a commit, and no table of a result does.
pub static MESSAGES: Table = Table {
    name: "commit_messages",
    columns: &[
        ("project", Type::Name),
        ("commit", Type::Text),
        ("author_name", Type::Name),
        ("message", Type::Text),
    ],
    tally: "",
};

/// Stands before the name of a test case.
const TEST_MARK: &str = "@Test@.";

/// As in `Tue Mar 01 11:42:38 +0200 2016`.
const DATE: &str = "%a %b %d %H:%M:%S %z %Y";
