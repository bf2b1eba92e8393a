//! Whatever a member sends, a node does not panic, hang or swell.

#![no_main]

#[path = "../../../protocol/tests/hostile/conversation.rs"]
mod conversation;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| conversation::garble(bytes));
