//! What `--wait` makes of a status document.

use std::time::Duration;

use playsync_protocol::api::Led;
use playsync_protocol::errors::{PlayError, Verdict};
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::report::Leak;
use playsync_protocol::status::{EditorStatus, Outcome, SessionStatus, Status};
use playsync_protocol::values::Desync;
use playsync_protocol::{Action, EditorState, SessionState};
use serde::Serialize;

use crate::cli::context::one_a_line;
use crate::cli::findings::{describe, describe_error};

/// Where a command stands for the editors that it concerns.
#[derive(Debug, Serialize)]
pub(crate) struct Standings {
    pub ok: bool,
    action: Action,
    session: String,
    command: String,
    pub editors: Vec<Standing>,
    /// Those of the play that the command began or ended.
    findings: Vec<Finding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    desync: Option<Desync>,
    #[serde(skip_serializing_if = "Option::is_none")]
    uncompared: Option<String>,
    /// For a play: whether files are still being compared.
    #[serde(skip)]
    pub is_comparing: bool,
    /// Whether a later command has come first.
    #[serde(skip)]
    pub is_superseded: bool,
    /// For a stop: whether the last checks have yet to be judged.
    #[serde(skip)]
    is_judging: bool,
    /// The findings as they are printed.
    #[serde(skip)]
    lines: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Standing {
    pub id: String,
    pub name: String,
    #[serde(skip)]
    label: String,
    pub state: EditorState,
    pub outcome: Outcome,
    pub reason: Option<String>,
    #[serde(flatten)]
    play: OfPlay,
}

/// What an editor has reported of the play that the command began or ended.
#[serde_with::apply(Vec => #[serde(skip_serializing_if = "Vec::is_empty")])]
#[derive(Debug, Default, Serialize)]
struct OfPlay {
    leaks: Vec<Leak>,
    errors: Vec<PlayError>,
    #[serde(skip_serializing_if = "Option::is_none")]
    verdict: Option<Verdict>,
    differs: Vec<String>,
}

impl Standings {
    /// Reads `now`, given the document from just `before` the command was `led`.
    pub(super) fn new(action: Action, led: &Led, before: &Status, now: &Status) -> Self {
        let unknown = SessionStatus::default();
        let session =
            now.sessions.iter().find(|session| session.name == led.session).unwrap_or(&unknown);
        let is_for_all = led.editor.is_none();
        // A game that ends by itself may stop the session again, which is as good as this stop.
        let is_stopped =
            is_for_all && action == Action::Stop && session.state == SessionState::Editing;
        let command = session.command.as_ref().filter(|_| is_stopped).unwrap_or(&led.command);
        let is_superseded =
            is_for_all && session.command.as_ref().is_some_and(|latest| latest != command);
        let concerns_play = matches!(action, Action::Play | Action::Stop);
        let is_in_play = |id: &String| {
            concerns_play
                && (!is_for_all
                    || session.play.as_ref().is_some_and(|play| play.editors.contains(id)))
        };
        // A play may itself ask for the project's players.
        let is_expected = |was: &EditorStatus| {
            was.is_expected()
                || action == Action::Play && now.editor(&was.id).is_some_and(|is| is.during_play)
        };
        let is_concerned = |was: &&EditorStatus| match &led.editor {
            Some(id) => was.id == *id,
            None if was.session != led.session => false,
            None => is_expected(was) || is_in_play(&was.id) && !was.errors.is_empty(),
        };
        let stand = |was: &EditorStatus| {
            let is = now.editor(&was.id);
            let (outcome, reason) = match is_expected(was) {
                true => outcome(is, command, is_superseded),
                false => (Outcome::Exempt, was.reason.clone()),
            };
            let is_given_up = |found: &Finding| {
                found.kind == FindingKind::Error && found.editor.as_ref() == Some(&was.id)
            };
            let is_hopeless = action == Action::Play
                && outcome == Outcome::Pending
                && session.findings.iter().any(is_given_up);
            let outcome = if is_hopeless { Outcome::Failed } else { outcome };
            let play = is.filter(|is| is_in_play(&is.id)).map(|is| OfPlay::new(action, is));
            Standing {
                id: was.id.clone(),
                name: was.name.clone(),
                label: before.label(was),
                state: is.map_or(EditorState::Unreachable, |is| is.state),
                outcome,
                reason,
                play: play.unwrap_or_default(),
            }
        };
        let editors: Vec<_> = before.editors.iter().filter(is_concerned).map(stand).collect();

        let alone = led.editor.as_ref().and_then(|id| now.editor(id));
        let findings = session.findings.iter().chain(alone.iter().flat_map(|row| &row.findings));
        let findings =
            findings.filter(|found| concerns_play && (is_for_all || found.editor == led.editor));
        // What an editor reports of itself fails the play only when the play is stopped.
        let is_early = |found: &Finding| {
            action == Action::Play && matches!(found.kind, FindingKind::Leak | FindingKind::Refusal)
        };
        let weigh = |found: &Finding| {
            if is_early(found) { found.clone().into_note() } else { found.clone() }
        };
        let findings: Vec<_> = findings.map(weigh).collect();
        let is_play = action == Action::Play && is_for_all;
        Self {
            ok: findings.iter().all(|found| !found.fails)
                && editors.iter().all(Standing::has_followed),
            action,
            session: led.session.clone(),
            command: led.command.clone(),
            editors,
            lines: findings.iter().map(|found| describe(now, found)).collect(),
            findings,
            desync: session.desync.clone().filter(|_| concerns_play && is_for_all),
            uncompared: session.uncompared.clone().filter(|_| is_play),
            is_superseded,
            is_comparing: is_play && session.comparing,
            is_judging: action == Action::Stop
                && session.play.as_ref().is_some_and(|play| play.judging),
        }
    }

    pub(super) fn is_final(&self) -> bool {
        !self.is_judging && self.editors.iter().all(|editor| editor.outcome != Outcome::Pending)
    }

    pub(super) fn out_of_time(mut self, waited: Duration) -> Self {
        for editor in self.editors.iter_mut().filter(|editor| editor.outcome == Outcome::Pending) {
            editor.outcome = Outcome::Failed;
            let doing =
                editor.reason.as_ref().map(|reason| format!("{reason}; ")).unwrap_or_default();
            let waited = humantime::format_duration(waited);
            editor.reason = Some(format!("{doing}still so after {waited}"));
        }
        self.ok &= !self.is_judging;
        self
    }

    /// How many followed, and then the findings that fail nothing.
    pub(super) fn summary(&self) -> String {
        let count =
            |outcome| self.editors.iter().filter(|editor| editor.outcome == outcome).count();
        let reached = count(Outcome::Reached);
        let exempt = count(Outcome::Exempt);
        let asked = self.editors.len() - exempt;
        let mut first =
            format!("{} in {}: {reached} of {asked} editors followed", self.action, self.session);
        if exempt > 0 {
            first += &format!(", {exempt} left alone");
        }
        let mut lines = vec![first];
        lines.extend(self.described(false));
        for Standing { label, play, .. } in &self.editors {
            let ignored = play.errors.iter().filter(|error| error.ignored);
            lines.extend(ignored.map(|error| format!("{label}: {}", describe_error(error))));
        }
        lines.extend(self.uncompared.clone());
        let comparing = "the projects' files are still being compared; see `playsync status`";
        lines.extend((self.is_comparing && reached == asked).then(|| comparing.to_owned()));
        one_a_line(&lines)
    }

    /// One line for each finding that fails the play, and for each editor that did not get there.
    pub(crate) fn failure(&self) -> Option<String> {
        let mut lines: Vec<_> = self.described(true).collect();
        let laggards = self.editors.iter().filter(|editor| !editor.has_followed());
        for Standing { label, state, reason, .. } in laggards {
            let reason = reason.as_deref().unwrap_or("it did not follow");
            lines.push(format!("{label} is {state}: {reason}"));
        }
        if self.is_judging {
            lines.push("the last checks have not been judged yet; raise --timeout".to_owned());
        }
        (!lines.is_empty()).then(|| one_a_line(&lines))
    }

    fn described(&self, fails: bool) -> impl Iterator<Item = String> {
        let all = self.findings.iter().zip(&self.lines);
        all.filter(move |(found, _)| found.fails == fails).map(|(_, line)| line.clone())
    }
}

impl Standing {
    fn has_followed(&self) -> bool {
        !matches!(self.outcome, Outcome::Pending | Outcome::Failed)
    }
}

impl OfPlay {
    fn new(action: Action, row: &EditorStatus) -> Self {
        let leaks = row.report.leaks.iter().flatten();
        let leaks = leaks.filter(|leak| leak.count > 0 && action == Action::Stop);
        Self {
            leaks: leaks.cloned().collect(),
            errors: row.errors.clone(),
            verdict: row.verdict.clone(),
            differs: if action == Action::Play { row.differs.clone() } else { Vec::new() },
        }
    }
}

fn outcome(
    editor: Option<&EditorStatus>,
    command: &str,
    superseded: bool,
) -> (Outcome, Option<String>) {
    let failed = |why: &str| (Outcome::Failed, Some(why.to_owned()));
    let Some(editor) = editor else { return failed("it is no longer there") };
    let progress = editor.progress.as_ref().filter(|progress| progress.command == command);
    match progress.map_or(Outcome::Pending, |progress| progress.outcome) {
        Outcome::Pending if !editor.is_expected() => (Outcome::Failed, editor.reason.clone()),
        Outcome::Pending if superseded => failed("a later command came first"),
        outcome => (outcome, editor.reason.clone()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_stop_is_followed_through_a_later_stop_and_not_through_a_later_play() {
        let led: Led = from_value(json!({"session": "game", "command": "ours"})).unwrap();
        for (state, is_followed) in [("editing", true), ("playing", false)] {
            let status: Status = from_value(json!({
                "sessions": [{"name": "game", "state": state, "command": "later"}],
                "editors": [{"id": "a", "session": "game", "state": state,
                             "progress": {"command": "later", "outcome": "reached"}}],
            }))
            .unwrap();
            assert_eq!(Standings::new(Action::Stop, &led, &status, &status).ok, is_followed);
        }
    }
}
