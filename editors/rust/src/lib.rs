//! The playsync bridge and play controller for Rust editors.
