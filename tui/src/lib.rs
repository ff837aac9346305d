//! The terminal dashboard of playsync.
