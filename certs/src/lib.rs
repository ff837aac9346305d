//! Identity, team trust, pairing and TLS configurations for playsync.
