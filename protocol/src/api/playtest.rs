use std::net::{IpAddr, Ipv4Addr};

use serde::{Deserialize, Serialize};

/// What a game needs to know of the others before it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Playtest {
    /// How many take part, the server included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub players: Option<u32>,
    /// The session's server, if it has exactly one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<Server>,
    /// The place of its window, if windows are tiled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tile: Option<Tile>,
}

/// Where a server is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Server {
    /// An address at which this machine reaches it.
    pub address: IpAddr,
    /// The port that it serves on, if it has said.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
}

impl Server {
    /// A server at `address`.
    pub fn new(address: IpAddr, port: Option<u16>) -> Self {
        Self { address, port }
    }

    /// A server on this machine.
    pub fn local(port: Option<u16>) -> Self {
        Self::new(Ipv4Addr::LOCALHOST.into(), port)
    }
}

/// A window's place among the windows of its session on one machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Tile {
    /// Its number, from 1. An editor's further games take the next ones.
    pub index: u32,
    /// The number of windows.
    pub count: u32,
}

impl Tile {
    /// The window `index` of `count`.
    pub fn new(index: u32, count: u32) -> Self {
        Self { index, count }
    }
}
