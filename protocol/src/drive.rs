//! Driving games: what a node asks of a bridge by `drive`, and what a bridge tells it by `hand`.
//!
//! A bridge does each thing once and answers. Waiting, trying again and comparing are the node's.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::words::words;

const MOUSE_BUTTONS: &[&str] = &["left", "right", "middle", "wheel_up", "wheel_down"];
const PAD_BUTTONS: &[&str] = &[
    "a",
    "b",
    "x",
    "y",
    "back",
    "start",
    "guide",
    "left_stick",
    "right_stick",
    "left_shoulder",
    "right_shoulder",
    "dpad_up",
    "dpad_down",
    "dpad_left",
    "dpad_right",
];
const PAD_AXES: &[&str] =
    &["left_x", "left_y", "right_x", "right_y", "left_trigger", "right_trigger"];

/// The parameters of `drive`, as a request to a bridge.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Order {
    /// Which of an editor's games, from 1.
    #[serde(default = "first_game")]
    pub game: u8,
    /// Find the target or the input and answer, but do nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub dry: bool,
    /// What to do.
    #[serde(flatten)]
    pub act: Act,
}

/// One thing to do or to look at in a game.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "docs/reference/driving.md describes the fields")]
pub enum Act {
    /// Press an input, so that the next tick sees it.
    Hold { input: Input },
    /// Release an input, or else all that playsync holds.
    Release {
        #[serde(skip_serializing_if = "Option::is_none")]
        input: Option<Input>,
    },
    /// Hold an input for this many ticks.
    Press { input: Input, frames: u64 },
    /// Move the mouse to a target, and click.
    Click { target: String },
    /// Type where the focus is, or replace a field's text.
    Type {
        text: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        into: Option<String>,
    },
    /// Move the mouse.
    Point {
        #[serde(skip_serializing_if = "Option::is_none")]
        at: Option<[f64; 2]>,
        #[serde(skip_serializing_if = "Option::is_none")]
        by: Option<[f64; 2]>,
    },
    /// Answer after this many ticks.
    Wait { frames: u64 },
    /// Read a watched key, or `TARGET:PROPERTY`.
    Get { what: String },
    /// List what is there.
    Tree {
        #[serde(skip_serializing_if = "Option::is_none")]
        target: Option<String>,
    },
    /// List the texts on the screen.
    Texts,
    /// Read all that the game's netcode keeps the same.
    Replicated,
    /// Call a method.
    Call { target: String, method: String, args: Vec<Value> },
    /// List the game's own actions, with their keys.
    Actions,
    /// Take a PNG, or with `width` a small JPEG. With `from`, give more of the last PNG.
    Shot {
        #[serde(skip_serializing_if = "Option::is_none")]
        width: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        from: Option<usize>,
    },
    /// Whether to report the pointer's motion and secret text too.
    Mirror { on: bool },
}

/// An action, a key, a button or a stick. As text it is `jump`, `key:Space` or `pad:left_x=-1`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Input {
    /// What sort it is.
    pub kind: InputKind,
    /// Which one.
    pub name: String,
    /// For an axis: from -1 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
}

/// A bridge's answer to an [`Order`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Acted {
    /// The game's ticks since Play.
    pub frame: Option<u64>,
    /// What was read, or returned.
    pub value: Value,
    /// Whether what was typed into, called or read is a field that hides its text.
    pub secret: bool,
    /// Why nothing was done. The node may ask again.
    pub miss: Option<Miss>,
}

/// Why a target could not be used.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Miss {
    /// What is wrong with it.
    pub why: MissKind,
    /// What could have been meant.
    pub candidates: Vec<String>,
    /// What covers it; or what is missing, if that is a `property`, `method`, `action` or `key`.
    pub by: Option<String>,
}

/// The parameters of `hand`: something that the user did in a game.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hand {
    /// Which of an editor's games, from 1.
    #[serde(default = "first_game")]
    pub game: u8,
    /// The game's ticks since Play.
    pub frame: Option<u64>,
    /// What would do the same.
    pub act: Act,
    /// Whether the text went into a field that hides it.
    #[serde(default)]
    pub secret: bool,
    /// Values that held at a click, which a replay waits for.
    #[serde(default)]
    pub when: BTreeMap<String, Value>,
}

/// How far a play's scenario has come.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ScenarioStatus {
    /// Its file, as its user named it.
    pub file: String,
    /// The line that is under way, or at which it failed or was cut short.
    pub line: Option<u32>,
    /// Whether it is under way.
    pub running: bool,
    /// Whether every line has passed.
    pub passed: bool,
}

/// Whose input is repeated where.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct MirrorStatus {
    /// The game that the user plays.
    pub from: String,
    /// The games that follow it.
    pub to: Vec<String>,
    /// Inputs that a game was too far behind for.
    pub dropped: u64,
}

words! {
    /// What sort an [`Input`] is.
    InputKind {
        /// One of the game's actions.
        Action = "action",
        /// A key, by Godot's name for it.
        Key = "key",
        /// A mouse button.
        Mouse = "mouse",
        /// A pad's button.
        Button = "button",
        /// A pad's stick or trigger.
        Axis = "axis",
        /// A sort that a later release added.
        #[serde(other)]
        Unknown = "unknown",
    }
}

words! {
    /// What is wrong with a target.
    #[derive(Default)]
    MissKind {
        /// The game has no scene yet.
        Loading = "loading",
        /// Several things match.
        Ambiguous = "ambiguous",
        /// It is not visible.
        Hidden = "hidden",
        /// It takes no input.
        Disabled = "disabled",
        /// Something else would get the click.
        Covered = "covered",
        /// Nothing matches.
        #[default]
        #[serde(other)]
        Missing = "missing",
    }
}

fn first_game() -> u8 {
    1
}

impl Order {
    /// `act`, for this game of an editor.
    pub fn new(game: u8, act: Act) -> Self {
        Self { game, dry: false, act }
    }
}

impl Hand {
    /// `act`, done on this frame of an editor's only game.
    pub fn new(frame: u64, act: Act) -> Self {
        Self { game: 1, frame: Some(frame), act, secret: false, when: BTreeMap::new() }
    }
}

impl Act {
    /// Whether it changes the game, as a user or a cheat would.
    pub fn is_input(&self) -> bool {
        matches!(
            self,
            Self::Hold { .. }
                | Self::Release { .. }
                | Self::Press { .. }
                | Self::Click { .. }
                | Self::Type { .. }
                | Self::Point { .. }
                | Self::Call { .. }
        )
    }
}

impl Input {
    /// The input of this sort and name.
    pub fn new(kind: InputKind, name: impl Into<String>) -> Self {
        Self { kind, name: name.into(), value: None }
    }

    fn of_pad(text: &str) -> Result<Self, String> {
        if PAD_BUTTONS.contains(&text) {
            return Ok(Self::new(InputKind::Button, text));
        }
        let (name, value) = text.split_once('=').unwrap_or((text, "1"));
        if !PAD_AXES.contains(&name) {
            let buttons = PAD_BUTTONS.join(", ");
            return Err(format!("a pad has {buttons}, and the axes {}", PAD_AXES.join(", ")));
        }
        let value = value.parse().ok().filter(|value| (-1.0..=1.0).contains(value));
        let value = value.ok_or("an axis goes from -1 to 1, as in pad:left_x=-1")?;
        Ok(Self { value: Some(value), ..Self::new(InputKind::Axis, name) })
    }
}

impl FromStr for Input {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("key", "")) => Err("name the key, as in key:Space".to_owned()),
            Some(("key", name)) => Ok(Self::new(InputKind::Key, name)),
            Some(("mouse", name)) if MOUSE_BUTTONS.contains(&name) => {
                Ok(Self::new(InputKind::Mouse, name))
            }
            Some(("mouse", _)) => Err(format!("a mouse has {}", MOUSE_BUTTONS.join(", "))),
            Some(("pad", name)) => Self::of_pad(name),
            _ if text.is_empty() => Err("name an action, or a key as in key:Space".to_owned()),
            _ => Ok(Self::new(InputKind::Action, text)),
        }
    }
}

impl fmt::Display for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, name, value } = self;
        match kind {
            InputKind::Key | InputKind::Mouse => write!(f, "{kind}:{name}"),
            InputKind::Button => write!(f, "pad:{name}"),
            InputKind::Axis => write!(f, "pad:{name}={}", value.unwrap_or(1.0)),
            InputKind::Action | InputKind::Unknown => f.write_str(name),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_input_reads_back_as_it_was_written() {
        for text in ["jump", "ui:back", "key:Ctrl+S", "mouse:left", "pad:a", "pad:left_x=-0.5"] {
            assert_eq!(text.parse::<Input>().unwrap().to_string(), text);
        }
        for text in ["", "key:", "mouse:up", "pad:z", "pad:a=1", "pad:left_x=2", "pad:left_x=NaN"] {
            assert!(text.parse::<Input>().is_err(), "{text}");
        }
    }
}
