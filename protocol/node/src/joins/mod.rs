//! Joined machines: one machine's players on another, with the files that they run.
//!
//! Each side tells the other its whole state whenever that changes, so a lost link needs no special
//! case. The files themselves go from driver to driver, on a stream of their own.

pub mod api;
mod fitness;
mod invitations;
mod io;
mod joined;
mod messages;
mod players;
mod stored;

pub(crate) use self::invitations::Invitations;
pub use self::io::{
    Input, Layout, List, Listed, Order, Progress, Scope, Sync, SyncError, Synced, Version,
};
pub(crate) use self::joined::{Change, Joined, Usage};
pub(crate) use self::messages::Message;
pub use self::players::choose_entry;
pub(crate) use self::stored::{Invitation, Join};
