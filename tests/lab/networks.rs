//! Networks that are not a clean bridge.
