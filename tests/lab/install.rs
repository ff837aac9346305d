//! `playsync install`.
