use proptest::prelude::*;

use super::forms::{Cutter, HOLE, is_in_atom, is_seed};
use super::*;

fn mine<T: AsRef<str>>(messages: impl IntoIterator<Item = T>) -> Vec<String> {
    let mut miner = Miner::new(100);
    messages.into_iter().for_each(|message| _ = miner.add(message.as_ref().as_bytes()));
    miner.finish().0.iter().map(|(template, count)| format!("{count} {}", template.text())).collect()
}

/// A word without digits.
fn name(number: usize) -> String {
    format!("q{}", number.to_string().bytes().map(|digit| char::from(digit + 55)).collect::<String>())
}

#[test]
fn values_are_masked_and_constants_kept() {
    for (messages, template) in [
        (["took 12 ms for /a/b", "took 7 ms for /c"], "took <*> ms for <*>"),
        (["IPv6 up on eth0", "IPv6 up on eth1"], "IPv6 up on <*>"),
        (["deleting 1 2 3 now", "deleting 4 now"], "deleting <*> now"),
        (["from 10.0.0.1 (a.example.org) at Fri Jun 3", "from 10.0.0.2 () at Sat Jul 4"], "from <*> at <*>"),
        (["closed for user ann", "closed for user bob"], "closed for user <*>"),
        (["login who=ann where=oslo", "login who= where=rome"], "login who=<*> where=<*>"),
        (["got /a?size=1&b=c now", "got /b now"], "got <*> now"),
        (["no key 'size'", "no key 'colour'"], "no key '<*>'"),
    ] {
        assert_eq!(mine(messages), [format!("2 {template}")]);
    }
}

#[test]
fn words_that_say_what_happened_are_kept_apart() {
    for pattern in ["request 7 {}", "the user {} at last", "id=3 event={}"] {
        let words = ["received", "checked", "started", "failed", "done", "logout", "saved"];
        assert_eq!(mine(words.map(|word| pattern.replace("{}", word))).len(), words.len(), "{pattern}");
    }
}

#[test]
fn endless_words_are_variables_even_where_several_meet() {
    let messages = (0..60_000).map(|at| format!("{} has bought one {} today", name(at), name(at * 7)));
    assert_eq!(mine(messages), ["60000 <*> has bought one <*> today"]);
}

#[test]
fn past_the_limit_the_rarest_are_counted_as_one() {
    let found =
        mine((0..500).map(|at| format!("{} {}", name(at), name(at + 500))).chain(vec!["often".into(); 2]));
    assert_eq!((found.len(), &*found[0], &*found[1]), (101, "401 (all other entries)", "2 often"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_cutter_agrees_with_a_plain_loop(message in "([a-c]{0,70}[ -@Z-a{é.]{0,3}){0,12}") {
        let (bytes, mut expected, mut atom) = (message.as_bytes(), Vec::new(), Vec::new());
        for (at, byte) in bytes.iter().copied().chain(*b" ").enumerate() {
            if is_in_atom(if at > 0 { bytes[at - 1] } else { 0 }, byte) {
                atom.push(byte);
                continue;
            }
            expected.extend(if atom.iter().copied().any(is_seed) { &[HOLE] } else { &atom[..] });
            expected.push(byte);
            atom.clear();
        }
        let mut cutter = Cutter::default();
        cutter.cut(bytes);
        prop_assert_eq!(&cutter.form, &expected[..expected.len() - 1]);
    }

    #[test]
    fn every_message_is_counted_under_its_ticket(messages in prop::collection::vec("[ab1=.:( é\\x01]{0,12}", 0..60)) {
        let mut miner = Miner::new(20);
        let tickets: Vec<_> = messages.iter().map(|message| miner.add(message.as_bytes())).collect();
        let (templates, indices) = miner.finish();
        for (index, (_, count)) in (0..).zip(templates) {
            prop_assert_eq!(tickets.iter().filter(|&&ticket| indices[ticket as usize] == index).count() as u64, count);
        }
    }
}
