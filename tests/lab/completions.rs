//! Shell completions and man pages.
