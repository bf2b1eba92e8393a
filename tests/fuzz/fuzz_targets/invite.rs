//! Whatever is pasted, the parser does not panic, and what it takes it can write again.

#![no_main]

#[expect(dead_code, reason = "only the parser is fuzzed")]
#[path = "../../../node/src/invite.rs"]
mod invite;

use invite::Invite;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The second has the right checksum, so that the fields behind it are reached.
    let sealed = [bytes, &blake3::hash(bytes).as_bytes()[..4]].concat();
    let sealed = format!("gleaner-{}", data_encoding::BASE32_NOPAD.encode(&sealed));
    for invite in [&*String::from_utf8_lossy(bytes), &sealed].map(Invite::parse).into_iter().flatten() {
        assert!(Invite::parse(&invite.reveal()) == Ok(invite));
    }
});
