//! Adds a bridge to a project.
