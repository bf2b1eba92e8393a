//! Text for people, on a page or in a terminal.

use indicatif::HumanCount;

/// Spells out the characters that would steer a terminal, or turn the text around.
pub fn plain(text: &str) -> String {
    let steers = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    text.chars()
        .map(|letter| if steers(letter) { letter.escape_default().to_string() } else { letter.into() })
        .collect()
}

pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or_default();
    format!("{} {noun}{}", HumanCount(number), if number == 1 { "" } else { "s" })
}

/// Plain, and with at most so many letters.
pub fn start(text: &str, letters: usize) -> String {
    let text = plain(&text[..text.floor_char_boundary(4 * letters + 4)]);
    if text.chars().count() <= letters { text } else { format!("{text:.0$}…", letters - 1) }
}

/// As [`start`], for a path or a qualified name, whose end says most.
pub(crate) fn end(text: &str, letters: usize) -> String {
    let text = plain(text);
    match text.chars().count().saturating_sub(letters) {
        0 => text,
        extra => format!("…{}", text.chars().skip(extra + 1).collect::<String>()),
    }
}

pub(crate) fn number(value: f64) -> String {
    match value.abs() {
        size if size >= 100.0 || size.fract() == 0.0 => {
            format!("{}{}", if value < 0.0 { "-" } else { "" }, HumanCount(size.round() as u64))
        }
        1.0.. => format!("{value:.1}"),
        _ => format!("{value:.3}"),
    }
}

pub(crate) fn percent(share: f64) -> String {
    format!("{:.1}%", if share.is_finite() { 100.0 * share } else { 0.0 })
}
