use std::net::{IpAddr, Ipv4Addr};

use derive_new::new;
use serde::{Deserialize, Serialize};

/// What a game needs to know of the others before it runs.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Playtest {
    /// How many take part, the server included.
    pub players: Option<u32>,
    /// The session's server, if it has exactly one.
    pub server: Option<Server>,
    /// The place of its window, if windows are tiled.
    pub tile: Option<Tile>,
    /// In a play with fresh saves: they are kept in `fresh/NUMBER` in the node's home.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fresh: Option<u32>,
}

/// Where a server is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, new)]
#[non_exhaustive]
pub struct Server {
    /// An address at which this machine reaches it.
    pub address: IpAddr,
    /// The port that it serves on, if it has said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
}

impl Server {
    /// A server on this machine.
    pub fn local(port: Option<u16>) -> Self {
        Self::new(Ipv4Addr::LOCALHOST.into(), port)
    }
}

/// A window's place among the windows of its session on one machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, new)]
#[non_exhaustive]
pub struct Tile {
    /// Its number, from 1. An editor's further games take the next ones.
    pub index: u32,
    /// The number of windows.
    pub count: u32,
}
