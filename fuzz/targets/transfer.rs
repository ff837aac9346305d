//! The stream of a game's files. After `r` the input is what a sender says, and after any other byte
//! what a receiver does.

#![no_main]

use playsync::fuzzing;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let folder = tempfile::tempdir().expect("a temporary folder can be made");
    match input {
        [b'r', rest @ ..] => fuzzing::receive(folder.path(), rest),
        [_, rest @ ..] => fuzzing::send(folder.path(), rest),
        [] => {}
    }
});
