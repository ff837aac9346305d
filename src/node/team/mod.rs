//! Trust and pairing.
