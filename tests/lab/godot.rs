//! The Godot addon in real, headless editors.
//!
//! An editor takes seconds to open, so each test takes one through several scenes.

mod alone;
mod checks;
mod clocks;
mod debugging;
mod driving;
mod engines;
mod errors;
mod macos;
mod names;
mod outcomes;
mod players;
mod playtest;
mod presses;
pub(crate) mod project;
mod report;
mod run;
mod saves;
mod team;
mod troubles;
mod tutorial;
mod warnings;
mod windows;
