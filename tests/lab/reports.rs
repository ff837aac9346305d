//! Leaks, refusals and other reports of the sample editor.
