//! Editors' output.
