use serde::de::{Deserialize, Deserializer, Error};

use crate::words::words;

words! {
    /// What a user asks of a session.
    Action {
        /// Enter Play, or resume if paused.
        Play = "play",
        /// Pause the editors that are playing.
        Pause = "pause",
        /// Carry on after a pause.
        Resume = "resume",
        /// Advance by some frames, and stay paused.
        Step = "step",
        /// Leave Play.
        Stop = "stop",
        /// An action that a later release added. It can be told of, and not asked for.
        #[serde(other)]
        Unknown = "unknown",
    }
}

words! {
    /// The state that the editors of a session share.
    #[derive(Default)]
    SessionState or Unknown {
        /// Nobody should be in Play.
        #[default]
        Editing = "editing",
        /// Everybody should be in Play.
        Playing = "playing",
        /// Everybody should be in Play, and paused.
        Paused = "paused",
    }
}

words! {
    /// The state of one editor. Editors report the first six; nodes observe the rest.
    #[derive(Default)]
    EditorState or Unknown {
        /// Not in Play.
        #[default]
        Editing = "editing",
        /// On its way into Play.
        Entering = "entering",
        /// In Play, waiting at frame 0 for the others.
        Held = "held",
        /// In Play and running.
        Playing = "playing",
        /// In Play and paused.
        Paused = "paused",
        /// On its way out of Play.
        Exiting = "exiting",
        /// Launched, and not ready yet.
        Starting = "starting",
        /// A launched program that has no bridge, and so no play state.
        Running = "running",
        /// Away for a script reload.
        Reloading = "reloading",
        /// Connected, but not answering.
        Frozen = "frozen",
        /// Not connected.
        Unreachable = "unreachable",
        /// Its process ended on request.
        Stopped = "stopped",
        /// Its process ended unasked.
        Crashed = "crashed",
    }
}

impl Action {
    /// Reads the action of a command, which cannot be carried out unless it is known.
    pub fn deserialize_known<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let why = "unknown action, expected one of `play`, `pause`, `resume`, `step`, `stop`";
        match Self::deserialize(from)? {
            Self::Unknown => Err(Error::custom(why)),
            action => Ok(action),
        }
    }
}

impl SessionState {
    /// The state that `action` leaves a session in.
    pub fn after(action: Action) -> Self {
        match action {
            Action::Play | Action::Resume => Self::Playing,
            Action::Pause | Action::Step => Self::Paused,
            Action::Stop => Self::Editing,
            Action::Unknown => Self::Unknown,
        }
    }
}

impl EditorState {
    /// Whether an editor may report this state itself.
    pub fn is_reported(self) -> bool {
        self <= Self::Exiting
    }

    /// Whether the editor has ended or cannot be reached, so that nobody waits for it.
    pub fn is_absent(self) -> bool {
        matches!(self, Self::Unreachable | Self::Stopped | Self::Crashed)
    }

    /// Whether the editor is in Play, running or not.
    pub fn is_in_play(self) -> bool {
        matches!(self, Self::Held | Self::Playing | Self::Paused)
    }
}
