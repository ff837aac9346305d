use serde::{Deserialize, Serialize};

use crate::Action;

/// The parameters of `lead`, which gives a session a command.
#[serde_with::skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, derive_new::new)]
#[non_exhaustive]
pub struct Lead {
    /// The command.
    #[serde(deserialize_with = "Action::deserialize_known")]
    pub action: Action,
    /// The length of a step; one frame if absent.
    #[new(default)]
    pub frames: Option<u64>,
    /// Set by an editor that has taken this step already, so that it isn't asked to.
    #[serde(default)]
    #[new(default)]
    pub stepped: bool,
    /// Whether a play starts together; the node's setting if absent.
    #[new(default)]
    pub together: Option<bool>,
    /// Whether every game of this play begins with empty saves of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[new(default)]
    pub fresh: bool,
    /// Moves this editor alone: a name, an id or `NAME@NODE`.
    #[new(default)]
    pub only: Option<String>,
    /// The session; the editor's own or the node's current one if absent.
    #[new(default)]
    pub session: Option<String>,
}

/// The result of `lead`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Led {
    /// Always true.
    pub ok: bool,
    /// The session that was given the command.
    pub session: String,
    /// The command's id, which editors' `progress` will bear.
    pub command: String,
    /// With `only`, the id of that editor.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub editor: Option<String>,
}

/// The parameters of `subscribe`, which returns the status document and then
/// sends an `event` notification for everything that happens.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Subscribe {
    /// Also send the document as a `status` notification when it changes.
    pub status: bool,
    /// Also send editors' output, as `log` events.
    pub logs: bool,
    /// Begin with the recent past.
    pub history: bool,
}
