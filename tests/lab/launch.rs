//! Launching the editors of a `playsync.toml`.
