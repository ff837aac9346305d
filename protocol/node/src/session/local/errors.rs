//! Errors and verdicts on their way into the editors' rows, and the pauses that errors cause.

use std::collections::BTreeMap;

use playsync_protocol::errors::{ErrorKind, PlayError, Verdict};
use playsync_protocol::status::PausedBy;

use super::LocalEditors;
use crate::model::{EditorId, Ignores};
use crate::supervisor::project::InstanceKind;

impl LocalEditors {
    /// Takes an editor's `error`, and returns how many of its occurrences are news.
    pub(crate) fn handle_error(&mut self, id: &EditorId, error: PlayError) -> u64 {
        let editor = self.editors.get_mut(id);
        editor.map_or(0, |editor| editor.games.add_error(error, &self.ignores))
    }

    /// Takes a `log` of level `error`, which counts during a play.
    pub(crate) fn handle_error_line(&mut self, id: &EditorId, text: &str) {
        if self.editors.get(id).is_some_and(|editor| editor.is_during_play()) {
            self.handle_error(id, PlayError::new(ErrorKind::Logged, text));
        }
    }

    /// Takes an error from a process's output. It counts during a play, unless there is a bridge
    /// that reports it. A plain program has no plays of its own, so all of its errors count.
    pub(crate) fn handle_error_output(&mut self, id: &EditorId, error: PlayError) {
        let Some(editor) = self.editors.get(id) else { return };
        let counts = match &editor.bridge {
            Some(bridge) => bridge.profile.output_errors && editor.is_during_play(),
            None => editor.is_during_play() || editor.kind() == Some(InstanceKind::Program),
        };
        if counts {
            self.handle_error(id, error);
        }
    }

    /// Takes an editor's `verdict`, and says whether it is news.
    pub(crate) fn handle_verdict(&mut self, id: &EditorId, verdict: Verdict) -> bool {
        self.editors.get_mut(id).is_some_and(|editor| editor.games.add_verdict(verdict))
    }

    /// Takes the project's `ignore_errors` and `ignore_leaks`, which also apply to what is listed already.
    pub(crate) fn set_ignores(&mut self, ignores: Ignores) {
        for editor in self.editors.values_mut() {
            editor.games.apply(&ignores);
        }
        self.ignores = ignores;
    }

    /// Tells each editor, once, why somebody else has paused it. `pauses` are by session.
    pub(in crate::session) fn explain_pauses(&mut self, pauses: &BTreeMap<String, PausedBy>) {
        for editor in self.editors.values_mut() {
            let cause = pauses.get(&editor.session);
            let cause = cause.filter(|by| by.editor != editor.id.as_str() && editor.is_in_play());
            if editor.told_of_pause.as_ref() != cause {
                editor.told_of_pause = cause.cloned();
                self.outputs.extend(cause.and_then(|cause| editor.notice(&cause.to_string())));
            }
        }
    }
}
