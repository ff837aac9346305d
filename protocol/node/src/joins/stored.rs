//! What each side keeps in `state.json`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::api::Other;
use crate::supervisor::project::Environment;

/// The variables by which a later node still finds the engine.
pub(super) const KEPT_VARIABLES: [&str; 2] = ["GODOT", "PATH"];

/// A machine that may receive one project.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Invitation {
    pub(super) machine: Other,
    /// The project file.
    pub(super) project: PathBuf,
    /// What it last asked for, which keeps its players' numbers free while it is away.
    pub(super) seats: Option<Seats>,
}

/// The machine whose players this one runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Join {
    pub(super) machine: Other,
    pub(super) seats: Seats,
    pub(super) env: Environment,
}

/// The players that a joined machine asks for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Seats {
    pub(super) players: u8,
    /// Absent for the project's first entry of players.
    pub(super) entry: Option<String>,
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::session::PersistedState;

    #[test]
    fn both_sides_keep_their_shape() {
        let machine = json!({"id": "0123456789abcdef0123456789abcdef", "name": "laptop"});
        let seats = json!({"players": 2, "entry": "guest"});
        let golden = json!({
            "counters": {},
            "members": {},
            "invited": [{"machine": machine, "project": "/game/playsync.toml", "seats": seats}],
            "joined": {"machine": machine, "seats": seats, "env": {"GODOT": "/opt/godot"}},
        });
        let state: PersistedState = serde_json::from_value(golden.clone()).unwrap();
        assert_eq!(json!(state), golden);
    }
}
