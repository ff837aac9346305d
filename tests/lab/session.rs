//! The promises of a session, across hosts.
