//! The `playsync` command.

fn main() {}
