//! The Godot addon in real, headless editors.
//!
//! An editor takes seconds to open, so each test takes one through several scenes.

mod alone;
mod project;
mod team;
mod troubles;
