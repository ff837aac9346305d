//! The files that people write: each input is read as `config.toml`, `playsync.toml` and a scenario.

#![no_main]

use playsync::fuzzing;
use playsync_fuzz::{Home, assert_is_text};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    for (name, read) in fuzzing::WRITTEN_BY_PEOPLE {
        let home = Home::with(name, input);
        if let Err(message) = read(home.path()) {
            assert_is_text(&message);
            assert!(message.len() < 4096, "nobody will read this: {message}");
        }
        assert!(home.still_holds(input), "reading {name} changed it");
    }
});
