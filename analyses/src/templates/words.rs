//! What English and the habits of programmers say about a word in a message.

use std::sync::LazyLock;

use foldhash::HashMap;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Literal,
    Date,
    Unit,
    Naming,
    Kind,
    State,
    Agent,
}

const CLASSES: [(Class, &str); 7] = [
    (Class::Literal, "true false null nil"),
    (Class::Date, "mon tue wed thu fri sat sun jan feb mar apr may jun jul aug sep oct nov dec"),
    (
        Class::Unit,
        "b kb mb gb tb kib mib gib tib byte bytes ns us ms s sec secs second seconds min mins minute minutes h \
         hour hours am pm utc gmt",
    ),
    (
        Class::Naming,
        "user username account customer owner host hostname domain name named id file directory folder table \
         database role group queue topic package",
    ),
    (
        Class::Kind,
        "event action step stage phase state status result outcome op operation type kind method level msg",
    ),
    (
        Class::State,
        "ok success successful successfully fail failure error timeout done complete start stop begin end finish \
         open close login logout up down on off in out unknown invalid valid not no is was has does found sent \
         hit miss read write retry abort commit rollback ready busy idle exists lost",
    ),
    (Class::Agent, "for by as"),
];

fn is(class: Class, word: &str) -> bool {
    static WORDS: LazyLock<HashMap<&str, Class>> = LazyLock::new(|| {
        CLASSES.iter().flat_map(|(class, words)| words.split(' ').map(|word| (word, *class))).collect()
    });
    WORDS.get(word.to_ascii_lowercase().as_str()) == Some(&class)
}

pub fn is_hex(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A literal, a number that happens to have no digit, or the name of a host or package.
pub fn is_value(word: &str) -> bool {
    is(Class::Literal, word)
        || word.len() > 6 && is_hex(word)
        || word.matches('.').count() > 1
            && !word.rsplit('.').next().is_some_and(|last| last.contains(char::is_uppercase))
}

pub fn is_date_word(word: &str) -> bool {
    is(Class::Date, word) && word.starts_with(char::is_uppercase)
}

pub fn is_unit(word: &str) -> bool {
    is(Class::Unit, word)
}

/// What follows it is likely to be a name.
pub fn is_naming(word: &str) -> bool {
    is(Class::Naming, word) || ["Name", "_name", "Id", "ID", "_id"].iter().any(|end| word.ends_with(end))
}

/// What follows it says what kind of entry this is.
pub fn is_kind(word: &str) -> bool {
    is(Class::Kind, word.rsplit(['_', '.']).next().unwrap_or(word))
}

pub fn is_agent(word: &str) -> bool {
    is(Class::Agent, word)
}

/// It says what happened, and not to whom: a verb, an outcome, or a constant in capitals.
pub fn is_state(word: &str) -> bool {
    is(Class::State, word)
        || word.len() > 5 && (word.ends_with("ed") || word.ends_with("ing"))
        || !word.contains(char::is_lowercase) && word.is_ascii()
}
