//! The guide to writing a bridge, run as written.
