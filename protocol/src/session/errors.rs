//! Errors and verdicts on their way into the editors' rows, and the pauses that errors cause.

use super::{EditorId, Ignores, Output, Sessions};
use crate::api::Capability;
use crate::errors::{ErrorKind, PlayError, Verdict};
use crate::model::{Record, WITHHELD};
use crate::status::PausedBy;
use crate::{SessionState, text};

impl Sessions {
    /// Takes an editor's `error`, and returns how many of its occurrences are news.
    pub fn handle_error(&mut self, id: &EditorId, error: PlayError) -> u64 {
        let editor = self.editors.get_mut(id);
        editor.map_or(0, |editor| editor.games.add_error(error, &self.replication.ignores))
    }

    /// Takes a `log` of level `error`, which counts during a play.
    pub fn handle_error_line(&mut self, id: &EditorId, text: &str) {
        if self.editors.get(id).is_some_and(|editor| editor.is_during_play()) {
            self.handle_error(id, PlayError::new(ErrorKind::Logged, text));
        }
    }

    /// Takes an error from a process's output. It counts during a play, unless there is a
    /// bridge that reports it.
    pub fn handle_error_output(&mut self, id: &EditorId, error: PlayError) {
        let editor = self.editors.get(id).filter(|editor| editor.is_during_play());
        if editor.is_some_and(|it| it.bridge.as_ref().is_none_or(|it| it.profile.output_errors)) {
            self.handle_error(id, error);
        }
    }

    /// Takes an editor's `verdict`, and says whether it is news.
    pub fn handle_verdict(&mut self, id: &EditorId, verdict: Verdict) -> bool {
        self.editors.get_mut(id).is_some_and(|editor| editor.games.add_verdict(verdict))
    }

    /// Takes the project's `ignore_errors` and `ignore_leaks`, which also apply to what is listed already.
    pub fn set_ignores(&mut self, ignores: Ignores) {
        for editor in self.editors.values_mut() {
            editor.games.apply(&ignores);
        }
        self.replication.ignores = ignores;
    }

    /// The editor whose error or breakpoint holds `session`. Of several, that on the node that led.
    pub(super) fn paused_by(&self, session: &str) -> Option<PausedBy> {
        let intent = self.shown_intent(session);
        let leader = intent.filter(|intent| intent.state == SessionState::Paused)?.command.by;
        let halted = self
            .replication
            .records(session)
            .filter(|record| record.is_paused_by_error() && !record.is_elsewhere(intent));
        let Record { id, node, about, .. } = halted.min_by_key(|record| record.node != leader)?;
        Some(PausedBy {
            editor: id.to_string(),
            name: about.name.clone(),
            reason: match about.reason.as_deref()? {
                WITHHELD if about.is_withheld => self.how_to_share(*node),
                reason => reason.to_owned(),
            },
        })
    }

    /// Tells each editor, once, why somebody else has paused it.
    pub(super) fn explain_pauses(&mut self) {
        let paused = self.sessions.keys().filter_map(|name| Some((name, self.paused_by(name)?)));
        let paused: Vec<_> = paused.collect();
        for editor in self.editors.values_mut() {
            let cause = paused.iter().find(|(name, _)| **name == editor.session).map(|it| &it.1);
            let cause = cause.filter(|it| it.editor != editor.id.as_str() && editor.is_in_play());
            if editor.told_of_pause.as_ref() == cause {
                continue;
            }
            editor.told_of_pause = cause.cloned();
            let bridge = editor.bridge.as_ref();
            let bridge = bridge.filter(|it| it.profile.can.contains(&Capability::Notice));
            if let Some((connection, cause)) = bridge.and_then(|it| it.connection).zip(cause) {
                let text = text::printable(&cause.to_string()).into_owned();
                self.outputs.push_back(Output::Notice(connection, text));
            }
        }
    }
}
