//! `playsync demo`.
