//! Beside editors that run the legacy script.
