//! Starting together, servers first, and pausing on one frame.
