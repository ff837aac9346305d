//! Quitting and killing editors.
