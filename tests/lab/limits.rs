//! Limits and floods.
