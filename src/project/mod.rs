//! `playsync.toml`.
