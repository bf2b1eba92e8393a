//! The issues that a commit's message names.

use std::sync::LazyLock;

use regex::Regex;

/// What is written like a tracker's key, and is a standard, a licence or a cipher.
const NO_KEYS: &str = "UTF UCS ISO CP KOI8 LATIN WINDOWS EUC GB RFC IEEE ECMA ES JSR JEP PEP SHA SHA2 SHA3 MD CRC AES RSA \
    PKCS FIPS TLS SSL HTTP BASE GPL LGPL AGPL MPL EPL BSD APACHE CC BY X86 AVX UTC GMT RC BETA ALPHA";

static ISSUE: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"https?://[^\s/]+/(?<site>\S+?)(?:/-)?/(?:issues|pull|merge_requests)/(?<page>[0-9]+)",
        r"show_bug\.cgi\?id=(?<bug>[0-9]+)",
        r"\b(?<key>[A-Z][A-Z0-9_]+)-[0-9]+\b",
        r"(?:^|[^\w&/\#])(?<short>(?:[\w.-]+/[\w.-]+)?\#[1-9][0-9]*)\b",
    ];
    Regex::new(&forms.join("|").replace(r"\b", r"(?-u:\b)").replace(r"\w", "0-9A-Za-z_"))
        .expect("the pattern is valid")
});

/// Each once, in the order of the message: `KEY-1`, `#1`, or `owner/name#1` where a project is named.
pub fn issue_ids(message: &str) -> Vec<String> {
    let mut ids = indexmap::IndexSet::new();
    for found in ISSUE.captures_iter(message) {
        let part = |name| found.name(name).map(|part| part.as_str());
        ids.extend(match (part("page").or(part("bug")), part("key"), part("short")) {
            (Some(number), ..) => Some(format!("{}#{number}", part("site").unwrap_or_default())),
            (_, Some(key), _) => NO_KEYS.split_whitespace().all(|it| it != key).then(|| found[0].into()),
            (.., short) => short.map(String::from),
        });
    }
    ids.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::issue_ids;

    #[test]
    fn issues_are_found_and_their_lookalikes_are_not() {
        let message = "#7 HADOOP-123: use UTF-8 and SHA-256 (#45, #46, #7), not &#38;, #fff, #000, C#9 or a/b.html#12x\n\
            Fixes a/b#8, https://example.org/c/d/-/issues/9#note and https://example.org/browse/LOG4J2-10";
        assert_eq!(issue_ids(message), ["#7", "HADOOP-123", "#45", "#46", "a/b#8", "c/d#9", "LOG4J2-10"]);
    }
}
