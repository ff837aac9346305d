//! The Unity package in a stand-in editor.
