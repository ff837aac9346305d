//! Editors' processes.
