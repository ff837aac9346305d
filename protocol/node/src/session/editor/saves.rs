//! Plays with fresh saves: which games are given them, and what becomes of the others.

use playsync_protocol::EditorState;
use playsync_protocol::api::{Capability, Request};

use super::Editor;
use crate::model::{Incident, IncidentKind, Intent};
use crate::supervisor::project::InstanceKind;

/// Why an editor that cannot keep its game off the usual saves stays out of the play.
pub(super) const REFUSAL: &str = "this editor cannot give its game fresh saves; play a build \
    with `player = true`, or let it use its usual saves with `fresh = false` in its entry";

/// Fresh saves, each by the number of its folder.
#[derive(Debug, Default)]
pub(crate) struct Saves {
    /// Those of a game that starts now.
    pub due: Option<u32>,
    /// Those of its latest game.
    pub given: Option<u32>,
}

impl Editor {
    /// Takes the intent that it goes by.
    pub(crate) fn choose_saves(&mut self, intent: Option<&Intent>) {
        let keeps_saves = self.settings().is_some_and(|entry| entry.keeps_saves);
        let takes_them = !keeps_saves && !self.follow().is_solo();
        self.saves.due = intent.and_then(|intent| intent.fresh).filter(|_| takes_them);
    }

    /// Notes the saves of a game that has just begun. A newcomer's began before it could be told.
    pub(super) fn note_saves(&mut self, is_member: bool) {
        let was_told = is_member || self.starts_on_play() || self.following.alone.is_some();
        self.saves.given = self.saves.due.filter(|_| was_told && self.can_be_fresh());
    }

    /// Whether `request` would start its game on the usual saves, in a play with fresh ones.
    pub(super) fn would_use_usual_saves(&self, request: Request) -> bool {
        matches!(request, Request::Play { .. })
            && self.play_state() == Some(EditorState::Editing)
            && self.saves.due.is_some()
            && !self.can_be_fresh()
    }

    /// Notes that it runs on its usual saves in the play of `intent`, if it should not.
    pub(super) fn watch_saves(&mut self, intent: &Intent) {
        if self.saves.due.is_none() || self.saves.due == self.saves.given {
            return;
        }
        // What a game was told by this node's last run is not known.
        let is_inherited = self.following.is_member && intent.round.began < self.following.joined;
        let runs_all_day = self.kind() == Some(InstanceKind::Program)
            && self.play_state().is_none()
            && self.runs_a_game();
        let incident = if runs_all_day {
            let text = "runs all day, so it has kept its data; \
                        give it `during_play = true`, or else `fresh = false`";
            Incident::new(IncidentKind::KeptData, text)
        } else if self.is_in_play() && !is_inherited {
            let text = "plays on its usual saves, since this play did not start its game; \
                        stop it, and play again";
            Incident::new(IncidentKind::UsualSaves, text)
        } else {
            return;
        };
        self.games.latest.add_incident(incident);
    }

    fn can_be_fresh(&self) -> bool {
        self.starts_on_play() || self.capabilities().contains(&Capability::Fresh)
    }
}
