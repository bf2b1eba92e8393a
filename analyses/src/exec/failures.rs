//! Sorts failed runs into kinds, by their cause and the template of their message, in bounded memory.

use foldhash::HashMap;

use crate::templates::{Miner, Template, VARIABLE};

/// So many of the commonest kinds are kept apart. The runs of the others are only counted.
const MAX_KINDS: usize = 1_000;

/// Kinds are merged when there are so many, which is enough for the miner to see which words vary.
const MAX_UNMERGED: usize = 10 * MAX_KINDS;

/// A failed run. They are ordered as they came.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Run {
    number: usize,
    pub project: String,
    /// A reducer is no item.
    pub item: Option<String>,
}

/// Failures with one cause and like messages.
pub struct Kind {
    pub cause: String,
    pub message: Template,
    pub count: usize,
    pub first: Run,
}

pub struct Failures {
    count: usize,
    messages: Miner,
    /// By cause and the ticket of the message: how many, and the first.
    kinds: HashMap<(String, u32), (usize, Run)>,
}

impl Failures {
    pub fn new() -> Self {
        Self { count: 0, messages: Miner::new(MAX_KINDS), kinds: HashMap::default() }
    }

    /// Of all runs, also those whose kinds were too rare to keep.
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn add(&mut self, cause: &str, message: &str, project: &str, item: Option<&str>) {
        if self.kinds.len() >= MAX_UNMERGED {
            for Kind { cause, message, count, first } in self.take_kinds().into_iter().take(MAX_KINDS) {
                let ticket = self.messages.add_template((message, count as u64));
                self.kinds.insert((cause, ticket), (count, first));
            }
        }
        let ticket = self.messages.add(without_item(message, item.unwrap_or_default()).as_bytes());
        let run = || Run { number: self.count, project: project.into(), item: item.map(String::from) };
        self.kinds.entry((cause.into(), ticket)).or_insert_with(|| (0, run())).0 += 1;
        self.count += 1;
    }

    /// The commonest first.
    pub fn take_kinds(&mut self) -> Vec<Kind> {
        let (templates, indices) = std::mem::replace(&mut self.messages, Miner::new(MAX_KINDS)).finish();
        let mut merged = HashMap::<_, (usize, Run)>::default();
        for ((cause, ticket), (count, run)) in self.kinds.drain() {
            let (sum, first) = merged.entry((cause, indices[ticket as usize])).or_insert((0, run.clone()));
            *sum += count;
            if run < *first {
                *first = run;
            }
        }
        let mut kinds = Vec::new();
        for ((cause, index), (count, first)) in merged {
            kinds.push(Kind { cause, message: templates[index as usize].0.clone(), count, first });
        }
        kinds.sort_by_key(|kind| (std::cmp::Reverse(kind.count), kind.first.number));
        kinds
    }
}

/// An item's name is a variable, whatever it looks like. Within a longer word it is there by chance.
fn without_item(message: &str, item: &str) -> String {
    let (mut masked, mut done) = (String::new(), 0);
    for (at, _) in message.match_indices(item).filter(|_| !item.is_empty()) {
        let (before, after) = (&message[..at], &message[at + item.len()..]);
        if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
            masked.extend([&message[done..at], VARIABLE]);
            done = at + item.len();
        }
    }
    masked + &message[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn describe(kind: &Kind) -> String {
        let first = kind.first.item.as_deref().unwrap_or("none");
        format!("{} x {}: {}, first {first}", kind.count, kind.cause, kind.message.text())
    }

    /// Another for each number, without the digits that would give it away as a variable.
    fn word(number: usize) -> String {
        number.to_string().bytes().map(|digit| char::from(digit - b'0' + b'g')).collect()
    }

    #[test]
    fn an_item_is_masked_only_as_a_whole_word() {
        let masked = |message, item| without_item(message, item).replace(VARIABLE, "*");
        assert_eq!(masked("cat: a: is a bad name", "a"), "cat: *: is * bad name");
        assert_eq!(masked("can't read my file now", "my file"), "can't read * now");
        assert_eq!(masked("é éa aé é", "é"), "* éa aé *");
        assert_eq!(masked("no item: here", ""), "no item: here");
    }

    #[test]
    fn messages_that_differ_in_items_numbers_or_paths_are_of_one_kind() {
        let mut failures = Failures::new();
        failures.add("exit code 2", "alpha: no such file", "", Some("alpha"));
        failures.add("exit code 1", "bad token in /tmp/a.py, line 12", "", Some("beta"));
        failures.add("exit code 1", "gamma: no such file", "", Some("gamma"));
        failures.add("exit code 1", "bad token in /src/b.py, line 7", "", Some("delta"));
        assert_eq!(
            failures.take_kinds().iter().map(describe).collect::<Vec<_>>(),
            [
                "2 x exit code 1: bad token in <*>, line <*>, first beta",
                "1 x exit code 2: <*>: no such file, first alpha",
                "1 x exit code 1: <*>: no such file, first gamma",
            ]
        );
    }

    #[test]
    fn endless_causes_and_messages_take_bounded_memory_and_common_kinds_stay_whole() {
        let (mut failures, rounds) = (Failures::new(), MAX_UNMERGED + 500);
        for number in 0..rounds {
            let item = number.to_string();
            failures.add(
                "exit code 1",
                &format!("the module {} is not known", word(number)),
                "",
                Some(&item),
            );
            failures.add(&format!("cannot start {item}"), "", "", Some(&item));
            assert!(failures.kinds.len() <= MAX_UNMERGED);
        }
        assert_eq!(failures.count(), 2 * rounds);
        assert_eq!(
            describe(&failures.take_kinds()[0]),
            format!("{rounds} x exit code 1: the module <*> is not known, first 0")
        );
    }
}
