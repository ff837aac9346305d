//! Secure mode.
