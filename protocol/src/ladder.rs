//! The stop ladder: how an editor is asked to exit, and when it is killed.
