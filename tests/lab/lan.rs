//! Editors on a LAN play together with no configuration.
