//! Discovery and links between nodes.
