//! The `setup` notification and the `follow` request. Rust bridges need neither as a type.

use std::collections::BTreeMap;

use playsync_protocol::status::Offer;
use serde::{Deserialize, Serialize};

use playsync_protocol::api::{Playtest, Server};

/// What an editor needs when its own user starts a play, since no `play` need come then.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Setup {
    /// The entry that it counts as.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub entry: Option<SetupEntry>,
    /// Who would take part.
    #[serde(flatten)]
    pub playtest: Playtest,
    /// Where it reaches each server, by that one's name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub servers: BTreeMap<String, Server>,
    /// A play that its user may want to follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offer: Option<Offer>,
}

/// One instance of an entry of `playsync.toml`.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[allow(missing_docs, reason = "the fields are the entry's keys")]
pub struct SetupEntry {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    pub index: usize,
    pub count: usize,
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub args: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scene: Option<String>,
}

/// The parameters of `follow`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Consent {
    /// An offer's `node`, or a machine's name, id or the start of its id.
    pub node: String,
    /// What to do with its plays.
    #[serde(default)]
    pub answer: Choice,
}

/// The result of `follow`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Consented {
    /// Always true.
    pub ok: bool,
    /// The machine, as an offer names it.
    pub node: String,
    /// Its label.
    pub name: String,
    /// What was chosen.
    pub answer: Choice,
}

/// Whether to follow a machine.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// For the play that is on offer.
    Once,
    /// From now on.
    #[default]
    Always,
    /// No, and offer its plays no more.
    Never,
    /// Ask again.
    Forget,
}
