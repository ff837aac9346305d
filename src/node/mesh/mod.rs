//! The links to other nodes.
