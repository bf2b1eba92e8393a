//! Which names and addresses are one person's, in the format of git's `.mailmap`.
//!
//! libgit2 has a reader too, but unlike git it minds the case of letters.

use foldhash::HashMap;

#[derive(Default)]
pub struct Mailmap {
    /// From an address, and perhaps a name, to the proper name and address. Either of those may be empty.
    entries: HashMap<(String, String), (String, String)>,
}

impl Mailmap {
    pub fn new(text: &str) -> Self {
        let mut map = Self::default();
        let person = |text: &str| {
            let (name, rest) = text.split_once('<')?;
            let (email, rest) = rest.split_once('>')?;
            Some((name.trim().to_owned(), email.trim().to_lowercase(), rest.to_owned()))
        };
        let lines =
            text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim_start().starts_with('#'));
        for (name, email, rest) in lines.filter_map(person) {
            let (key, email) = match person(&rest).filter(|_| !rest.trim_start().starts_with('#')) {
                Some((old_name, old_email, _)) => ((old_email, old_name.to_lowercase()), email),
                None => ((email, String::new()), String::new()),
            };
            let proper = map.entries.entry(key).or_default();
            for (known, new) in [(&mut proper.0, name), (&mut proper.1, email)] {
                if !new.is_empty() {
                    *known = new;
                }
            }
        }
        map
    }

    /// The proper name, and the proper address in lower case.
    pub fn resolve(&self, name: &str, email: &str) -> (String, String) {
        let email = email.trim().to_lowercase();
        let find = |name: String| self.entries.get(&(email.clone(), name));
        let (proper_name, proper_email) =
            find(name.to_lowercase()).or_else(|| find(String::new())).cloned().unwrap_or_default();
        let or = |proper: String, given: &str| if proper.is_empty() { given.into() } else { proper };
        (or(proper_name, name), or(proper_email, &email))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_line_is_read() {
        let map = Mailmap::new(
            "# <no@x> <a@x>\r\nAlpha <A@x> # <b@x>\r\n<a@x> <old@x>\nOld <old@x>\nBeta <b@x> bot <shared@x>\n",
        );
        let resolve = |name, email| <[String; 2]>::from(map.resolve(name, email)).join(" ");
        assert_eq!(resolve("a", "a@X"), "Alpha a@x");
        assert_eq!(resolve("a", "OLD@x"), "Old a@x");
        assert_eq!(
            [resolve("Bot", "shared@x"), resolve("c", "shared@x"), resolve("b", "b@x")],
            ["Beta b@x", "c shared@x", "b b@x"]
        );
    }
}
