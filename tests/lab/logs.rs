//! `playsync logs`.
