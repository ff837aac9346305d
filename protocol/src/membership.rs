//! Which peers are there, how far away, and what their clocks read.
