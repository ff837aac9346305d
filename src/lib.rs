//! Makes game editors on a network play, pause, step and stop as one.
