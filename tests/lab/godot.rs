//! The Godot addon in a real editor.
