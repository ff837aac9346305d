//! Today's binary beside a released one: what that stored still opens, and the scripts and
//! games that were written against it still work. `.ci/compat` builds each release, and runs these tests against it.
//!
//! In them, `old` is a host whose commands and nodes are the release's, and `new` one with today's.
#![cfg(target_os = "linux")]

#[path = "../lab/harness/mod.rs"]
mod harness;

mod bridges;
mod commands;
mod home;
mod release;
