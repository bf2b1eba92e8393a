//! A peer outlasts garbled messages. The fuzzer in `tests/fuzz` drives the same conversation.

mod conversation;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

#[test]
fn no_garbled_message_makes_a_peer_panic_or_spin() {
    for seed in 0..2000 {
        let mut edits = [0_u8; 160];
        Xoshiro256PlusPlus::seed_from_u64(seed).fill(&mut edits);
        assert!(std::panic::catch_unwind(|| conversation::garble(&edits)).is_ok(), "seed {seed}");
    }
}
