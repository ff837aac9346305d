//! Pairing and teams.
