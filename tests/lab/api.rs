//! The local API, as a bridge or a script meets it.
