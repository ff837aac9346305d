//! `playsync run`.
