//! The node: one small driver for each outside thing, around one loop.

mod api;
pub(crate) mod clock;
pub(crate) mod logs;
pub(crate) mod mesh;
pub(crate) mod supervisor;
pub(crate) mod team;

use crate::{Error, Settings};

/// A node that runs on a thread of its own. Dropping it stops it.
#[derive(Debug)]
pub struct Node {}

impl Node {
    /// Starts a node, and returns once it serves the local API.
    pub fn start(_settings: Settings) -> Result<Self, Error> {
        Err(Error::Settings("the node is not built yet".to_owned()))
    }

    /// Says goodbye to its peers, and stops. Editors carry on.
    pub fn stop(self) {}

    pub(crate) fn run_until_signal(self) -> std::io::Result<()> {
        Ok(())
    }
}
