//! What a recording holds. These types are stored, so a change must keep the golden files readable.
//!
//! Every `t` is in milliseconds since the play began, on the clock of the node that recorded it.

#![allow(
    missing_docs,
    reason = "fields without a comment mean what they do in the status document"
)]

use std::collections::BTreeMap;

use playsync_certs::stored::Stored;
use playsync_protocol::errors::{PlayError, Verdict};
use playsync_protocol::findings::Finding;
use playsync_protocol::network::{Conditions, Traffic};
use playsync_protocol::values::{CheckedValue, Desync};
use playsync_protocol::{Action, EditorState, NodeId};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::model::EditorId;

/// A play as a whole: `play.json`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub id: String,
    pub session: String,
    /// The name of the machine that recorded it.
    pub node: String,
    /// When it began, on the wall clock.
    pub started_ms: u64,
    /// When it was stopped.
    pub ended: Option<u64>,
    /// When the disk refused to take more, and why.
    pub cut: Option<(u64, String)>,
    pub editors: Vec<Participant>,
    pub findings: Vec<Found>,
    /// The scenario that repeats its input.
    pub scenario: Option<String>,
}

impl Stored for Summary {
    const VERSION: u32 = 1;
    const FIX: &'static str = "delete its folder";
}

/// An editor that took part.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Participant {
    pub id: EditorId,
    pub name: String,
    pub node: NodeId,
    pub node_name: String,
    pub role: Option<String>,
    pub engine: Option<String>,
    pub revision: Option<String>,
    pub games: Option<u8>,
    /// Its process, if that is on this machine.
    pub pid: Option<u32>,
    /// Its project's folder, if that is on this machine.
    pub folder: Option<String>,
    /// Whether its machine keeps its game's text and data from this one.
    pub is_withheld: bool,
    /// Whether its machine is another, and the two are not paired, so that its logs, input and pictures are missing.
    pub is_unpaired: bool,
    /// The machine that led, if the play was so large that those were left to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_to: Option<String>,
    pub differs: Vec<String>,
    pub differs_more: Option<u64>,
}

/// A finding, and when it was first known.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub finding: Finding,
    pub t: u64,
    /// How often its error happened.
    pub count: Option<u64>,
    pub source: Option<Excerpt>,
}

/// The lines around a finding's, as they were during the play.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub first_line: u32,
    pub lines: Vec<String>,
}

/// One line of a [`Track`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub t: u64,
    /// Whom it is about, unless that is the whole play.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub editor: Option<EditorId>,
    /// Which of that editor's several games, from 2.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub game: Option<u8>,
    /// Whether `t` is only when this node heard of it from another.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub heard: bool,
    pub what: What,
}

/// What an entry says.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum What {
    /// A node has begun to record. There is another after each restart.
    Opened,
    /// A command, and the name of the machine that gave it.
    Session {
        action: Action,
        by: String,
    },
    State {
        state: EditorState,
        reason: Option<String>,
        frame: Option<u64>,
    },
    /// The first occurrence of an error.
    Error(PlayError),
    Verdict(Verdict),
    /// A desync, and each game's value on the ticks around it.
    Desync {
        desync: Desync,
        ticks: Vec<(u64, Vec<CheckedValue>)>,
    },
    Network(Conditions),
    /// Another machine has fallen silent, or answers again.
    Link {
        node: NodeId,
        is_up: bool,
    },
    /// A machine that sent its own entries no longer does, or does again.
    Sharing {
        node: NodeId,
        is_on: bool,
    },
    /// A machine has sent what it recorded since `from`, while it was silent or not sharing.
    CaughtUp {
        node: NodeId,
        from: u64,
    },
    /// How good the link to another machine is from now on.
    Quality(NodeId, Quality),
    /// Nothing was recorded since `from`, of one machine or of all.
    Gap {
        from: u64,
        node: Option<NodeId>,
        why: String,
    },
    Notice(String),
    /// The start of a scenario's step, or with `ok` its end. Only the end has its values.
    Step {
        file: String,
        line: u32,
        text: String,
        ok: Option<bool>,
        error: Option<String>,
    },
    /// `act` is as a bridge is sent it, without the text or the arguments for a secret field.
    Input {
        by: String,
        frame: Option<u64>,
        act: Value,
        secret: bool,
        /// How long a `press` took.
        held_ms: Option<u64>,
    },
    Log {
        level: String,
        text: String,
    },
    /// This many log lines came too fast.
    LostLines(u64),
    /// Watched values: those that have changed, and now and then all.
    Values(BTreeMap<String, Value>),
    Gauges(Gauges),
    /// A picture. Without `why`, it is one of the filmstrip.
    Picture {
        why: Option<Occasion>,
        frame: Option<u64>,
        sight: Sight,
    },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gauges {
    pub frame: Option<u64>,
    pub fps: Option<f64>,
    pub memory_mb: Option<f64>,
    pub cpu: Option<f64>,
    pub traffic: Option<Traffic>,
}

/// The real network between two machines.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Quality {
    pub round_trip_ms: u64,
    /// The share of the latest heartbeats that were lost or late, in percent.
    pub missed: Option<u8>,
}

/// Why every game's picture was taken.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    Error,
    Step,
    Desync,
    End,
}

/// What a game showed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sight {
    /// In base64.
    Jpeg(String),
    /// What a headless game would have on its screen.
    Texts(Vec<String>),
    /// Why there is nothing.
    Missing(String),
}

/// A series of files. Each keeps its start and its end, so a flood in one costs the others nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Track {
    Events,
    Details,
    Film,
}

impl Track {
    pub const ALL: [Self; 3] = [Self::Events, Self::Details, Self::Film];

    /// What its files' names begin with.
    pub fn name(self) -> &'static str {
        match self {
            Self::Events => "events",
            Self::Details => "details",
            Self::Film => "film",
        }
    }
}

impl Entry {
    /// An entry about the whole play.
    pub fn new(t: u64, what: What) -> Self {
        Self { t, editor: None, game: None, heard: false, what }
    }

    /// The same entry, about one of the games of `editor`, from 1.
    #[must_use]
    pub fn about(self, editor: &EditorId, game: u8) -> Self {
        Self { editor: Some(editor.clone()), game: (game > 1).then_some(game), ..self }
    }

    pub fn track(&self) -> Track {
        match self.what {
            What::Picture { why: None, .. } => Track::Film,
            What::Input { .. }
            | What::Log { .. }
            | What::LostLines(_)
            | What::Values(_)
            | What::Quality(..)
            | What::Gauges(_) => Track::Details,
            _ => Track::Events,
        }
    }

    /// Its JSON, without a line break.
    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("entries are plain data")
    }
}

impl Found {
    /// Whether `other` is the same finding, whatever is made of it.
    pub fn is(&self, other: &Finding) -> bool {
        let own = &self.finding;
        (own.kind, &own.editor, &own.message) == (other.kind, &other.editor, &other.message)
    }
}
