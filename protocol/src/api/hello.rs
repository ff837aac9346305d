use serde::{Deserialize, Serialize};

use super::StateReport;
use crate::status::Mode;
use crate::words::words;

/// The value of [`Welcome::api`].
pub const VERSION: u32 = 1;

/// `node.json` in a node's home: how to reach it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, derive_new::new)]
#[non_exhaustive]
pub struct NodeFile {
    /// The version of this file.
    #[serde(default)]
    #[new(value = "1")]
    pub version: u32,
    /// The TCP port on 127.0.0.1.
    pub port: u16,
    /// The secret to send in `hello`.
    pub token: String,
    /// The node's process.
    pub pid: u32,
    /// The name of the node's machine, for other machines that share the home.
    #[new(default)]
    pub host: Option<String>,
}

impl NodeFile {
    /// The file's name within the home.
    pub const NAME: &str = "node.json";
}

/// The parameters of `hello`, the first request on a connection.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Hello {
    /// The token from [`NodeFile`].
    pub token: String,
    /// Set by observers and commands, which register no editor.
    pub client: bool,
    /// Who the editor is.
    #[serde(flatten)]
    pub profile: EditorProfile,
    /// Where the editor is now. It never leads.
    #[serde(flatten)]
    pub state: StateReport,
}

/// What an editor says about itself in `hello`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct EditorProfile {
    /// Its label.
    pub name: String,
    /// Random for each editor process, and kept across reloads.
    pub instance: String,
    /// Its session, if not the node's.
    pub session: Option<String>,
    /// Its engine.
    pub engine: Option<String>,
    /// Its process.
    pub pid: Option<u32>,
    /// Its project's folder.
    pub project: Option<String>,
    /// Its role. Editors with the role `server` enter Play first.
    pub role: Option<String>,
    /// Its tags.
    pub tags: Vec<String>,
    /// What its bridge can do beside play and stop.
    pub can: Vec<Capability>,
    /// What it follows.
    pub follow: Follow,
    /// Whether its project also has the legacy script, which obeys anyone.
    pub legacy_script: bool,
    /// Whether it is the game of a `player = true` entry, which runs from Play to Stop.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub player: bool,
    /// The port that its game serves on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<u16>,
    /// How many games it starts for a play, if not one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub games: Option<u8>,
    /// Whether its games have no window.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub headless: bool,
    /// Whether its user is asked before it follows another machine.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub ask: bool,
    /// Whether the node should read errors from its output, as it does without a bridge.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub output_errors: bool,
}

/// Which commands an editor follows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Follow {
    /// Entering Play.
    pub enter: bool,
    /// Leaving Play.
    pub exit: bool,
    /// Pausing, resuming and stepping.
    pub pause: bool,
}

impl Follow {
    /// Follows everything.
    pub const ALL: Self = Self { enter: true, exit: true, pause: true };
    /// Follows nothing, and so leads nothing.
    pub const SOLO: Self = Self { enter: false, exit: false, pause: false };

    /// Whether the editor neither follows nor leads.
    pub fn is_solo(self) -> bool {
        !self.enter && !self.exit
    }
}

impl Default for Follow {
    fn default() -> Self {
        Self::ALL
    }
}

words! {
    /// Something that a bridge can do beside play and stop.
    Capability or Unknown {
        /// `pause` and `resume`.
        Pause = "pause",
        /// `step`.
        Step = "step",
        /// `play` with `hold`, and then `resume`.
        Hold = "hold",
        /// `halt`, the first step of a stop.
        Halt = "halt",
        /// `quit`.
        Quit = "quit",
        /// Printing a `notice` in the editor's console.
        Notice = "notice",
        /// Taking `setup`, which says what a play that is pressed there will need.
        Setup = "setup",
        /// `drive`: input, values and pictures of its games.
        Drive = "drive",
        /// Keeping its games off their usual saves in a play that has `fresh`.
        Fresh = "fresh",
    }
}

/// The result of `hello`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Welcome {
    /// The version of the local API.
    pub api: u32,
    /// The editor's id, or for a client the node's.
    pub id: String,
    /// The node's mode.
    pub mode: Mode,
    /// Why this editor will not lead, if that is not its own choice.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub never_leads: Option<String>,
}
