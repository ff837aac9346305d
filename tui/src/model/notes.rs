//! What is worth saying about an editor beside its columns, most urgent first.

use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::network::Network;
use playsync_protocol::status::{EditorStatus, Outcome, SessionStatus, StopMethod, Transport};
use playsync_protocol::{EditorState, SessionState};

use super::odd::{Tally, is_odd_side};
use super::{Model, duration};

/// How much something should stand out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Tone {
    Quiet,
    #[default]
    Plain,
    Good,
    Accent,
    Warning,
    Bad,
}

impl Tone {
    /// The tone of a state that is trouble in itself.
    pub(crate) fn of_trouble(state: EditorState) -> Option<Self> {
        match state {
            EditorState::Frozen | EditorState::Crashed => Some(Self::Bad),
            EditorState::Unreachable => Some(Self::Warning),
            _ => None,
        }
    }

    pub(crate) fn of_verdict(passed: bool) -> Self {
        if passed { Self::Good } else { Self::Bad }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Note {
    pub(crate) tone: Tone,
    pub(crate) text: String,
    /// Whether it sums up a part of the report, which the details give in full.
    pub(crate) is_summary: bool,
}

/// Writes the notes of the editors in one session.
pub(super) struct Notes<'a> {
    model: &'a Model,
    session: &'a SessionStatus,
    scenes: Tally<'a>,
    revisions: Tally<'a>,
}

impl<'a> Notes<'a> {
    pub(super) fn new(
        model: &'a Model,
        session: &'a SessionStatus,
        editors: &[&'a EditorStatus],
    ) -> Self {
        let scenes = Tally::new(editors, |editor| editor.scene.as_deref());
        let revisions = Tally::new(editors, |editor| editor.revision.as_deref());
        Self { model, session, scenes, revisions }
    }

    pub(super) fn of(&self, editor: &'a EditorStatus, stale: bool) -> Vec<Note> {
        let note = |(tone, text)| Note { tone, text, is_summary: false };
        let summary = |(tone, text)| Note { tone, text, is_summary: true };
        let waited_for = self.session.waiting_for.contains(&editor.id);
        let findings = self.findings(editor);
        // An error that pauses an editor is also its `reason`, and is shown only once.
        let is_new = |(_, reason): &(Tone, String)| {
            let start = reason.lines().next().unwrap_or_default();
            findings.iter().all(|found| !found.text.contains(start))
        };
        let reason = reason(editor).filter(is_new);
        let others = [
            success(editor).map(summary),
            reason.map(note),
            self.desync(editor).map(note),
            stop(editor).map(summary),
            waited_for.then(|| note((Tone::Accent, "waited for".to_owned()))),
            files(editor).map(summary),
            self.odd_scene(editor).map(note),
            self.odd_revision(editor).map(note),
            clear_network(editor).map(summary),
            self.age(editor, stale).map(note),
            self.standing(editor).map(|text| note((Tone::Quiet, text.to_owned()))),
        ];
        let countdown = self.countdown(editor).map(note);
        let all = countdown.into_iter().chain(findings).chain(others.into_iter().flatten());
        let mut notes = Vec::from_iter(all);
        // A narrow screen cuts off the last ones.
        notes.sort_by_key(|note| note.tone < Tone::Warning);
        notes
    }

    /// The first finding of each kind that the node has about `editor`.
    fn findings(&self, editor: &EditorStatus) -> Vec<Note> {
        let of_play =
            self.session.findings.iter().filter(|found| found.editor.as_ref() == Some(&editor.id));
        let all: Vec<_> = of_play.chain(&editor.findings).collect();
        let kinds = all.chunk_by(|a, b| a.kind == b.kind);
        kinds.map(|of_a_kind| sum_up(of_a_kind[0], of_a_kind.len())).collect()
    }

    fn countdown(&self, editor: &EditorStatus) -> Option<(Tone, String)> {
        let left_ms = editor.kill_in_ms.filter(|_| !self.model.is_lost())?;
        let left_s = left_ms.saturating_sub(self.model.status_age_ms()).div_ceil(1000);
        Some((Tone::Warning, format!("quitting, kill in {left_s}s")))
    }

    fn desync(&self, editor: &EditorStatus) -> Option<(Tone, String)> {
        let desync = self.session.desync.as_ref().filter(|desync| is_odd_side(desync, editor))?;
        Some((Tone::Bad, format!("desync on tick {}", desync.tick)))
    }

    fn odd_scene(&self, editor: &'a EditorStatus) -> Option<(Tone, String)> {
        let odd = self.scenes.odd(editor)?;
        Some(differs("scene", odd, |path| path.rsplit(['/', '\\']).next().unwrap_or(path)))
    }

    fn odd_revision(&self, editor: &'a EditorStatus) -> Option<(Tone, String)> {
        Some(differs("revision", self.revisions.odd(editor)?, |hash| hash.get(..7).unwrap_or(hash)))
    }

    fn age(&self, editor: &EditorStatus, stale: bool) -> Option<(Tone, String)> {
        let age_ms = editor.age_ms.saturating_add(self.model.status_age_ms());
        // A legacy editor speaks only when it changes, so it may be long gone.
        let unconfirmed = editor.transport == Transport::Legacy && age_ms >= 10_000;
        (stale || unconfirmed).then(|| (Tone::Quiet, format!("heard {} ago", duration(age_ms))))
    }

    fn standing(&self, editor: &EditorStatus) -> Option<&'static str> {
        let left_out = self.session.state != SessionState::Editing
            && editor.state == EditorState::Editing
            && !editor.member;
        match () {
            () if editor.during_play && editor.state.is_absent() => Some("starts on play"),
            () if editor.follow.is_solo() => Some("solo"),
            () if left_out => Some("new: joins at the next play"),
            () => None,
        }
    }
}

fn reason(editor: &EditorStatus) -> Option<(Tone, String)> {
    let reason = editor.reason.as_ref()?;
    let failed =
        editor.progress.as_ref().is_some_and(|progress| progress.outcome == Outcome::Failed);
    let tone = match editor.state {
        // It should have started on this play.
        EditorState::Stopped if editor.during_play && failed => Tone::Bad,
        // The stop has a note of its own.
        EditorState::Stopped if editor.stop_reason.as_ref() == Some(reason) => return None,
        EditorState::Stopped if editor.stop_reason.is_some() && !editor.during_play => return None,
        EditorState::Stopped => Tone::Quiet,
        _ if failed => Tone::Bad,
        EditorState::Starting | EditorState::Running | EditorState::Exiting => Tone::Plain,
        state => Tone::of_trouble(state).unwrap_or(Tone::Warning),
    };
    Some((tone, reason.clone()))
}

fn sum_up(first: &Finding, count: usize) -> Note {
    let tone = match first.kind {
        _ if first.fails => Tone::Bad,
        FindingKind::LoggedError => Tone::Warning,
        FindingKind::Suspect => Tone::Plain,
        _ => Tone::Quiet,
    };
    // The details have the others in full.
    let is_summary =
        !matches!(first.kind, FindingKind::Error | FindingKind::ForceKill | FindingKind::Quit);
    Note { tone, text: first.message.clone() + &and_more(count as u64 - 1), is_summary }
}

fn success(editor: &EditorStatus) -> Option<(Tone, String)> {
    let verdict = editor.verdict.as_ref().filter(|verdict| verdict.passed)?;
    Some((Tone::Good, verdict.to_string()))
}

/// A `Quit` is no news once the editor has been launched again, or if every play ends with one.
/// A `ForceKill` always is.
pub(crate) fn has_stop(editor: &EditorStatus) -> bool {
    let stays_away = editor.state == EditorState::Stopped && !editor.during_play;
    editor.stop_method.is_some_and(|method| method != StopMethod::Quit || stays_away)
}

fn stop(editor: &EditorStatus) -> Option<(Tone, String)> {
    let reason = editor.stop_reason.as_ref().filter(|_| has_stop(editor))?;
    match (editor.state, editor.stop_method?) {
        (EditorState::Stopped, StopMethod::ForceKill) => Some((Tone::Bad, reason.clone())),
        (EditorState::Stopped, _) => Some((Tone::Quiet, reason.clone())),
        (_, StopMethod::ForceKill) => Some((Tone::Quiet, format!("last stop: {reason}"))),
        _ => None,
    }
}

fn files(editor: &EditorStatus) -> Option<(Tone, String)> {
    let others = editor.differs_count().checked_sub(1)?;
    let text = match (editor.differs.first(), others) {
        (Some(first), _) => format!("differs in {first}{}", and_more(others)),
        (None, 0) => "differs in 1 file".to_owned(),
        (None, _) => format!("differs in {} files", others + 1),
    };
    Some((Tone::Warning, text))
}

/// Its relay, if that has any conditions.
pub(crate) fn bad_network(editor: &EditorStatus) -> Option<Network> {
    editor.network.filter(|network| !network.conditions.is_clear())
}

/// A bad network has a line of its own instead.
fn clear_network(editor: &EditorStatus) -> Option<(Tone, String)> {
    let network = editor.network.filter(|network| network.conditions.is_clear())?;
    Some((Tone::Quiet, format!("network clear, {}", network.traffic)))
}

/// Uses the `short` forms, unless the difference lies outside them.
fn differs(fact: &str, (own, usual): (&str, &str), short: fn(&str) -> &str) -> (Tone, String) {
    let (own, usual) =
        if short(own) == short(usual) { (own, usual) } else { (short(own), short(usual)) };
    (Tone::Warning, format!("{fact} {own}, not {usual}"))
}

/// The first `most` of `names`, and how many more there are. `None` if there are none.
pub(crate) fn some_of(mut names: impl Iterator<Item = String>, most: usize) -> Option<String> {
    let list = names.by_ref().take(most).reduce(|list, name| list + ", " + &name)?;
    Some(format!("{list}{}", and_more(names.count() as u64)))
}

fn and_more(count: u64) -> String {
    if count == 0 { String::new() } else { format!(" and {count} more") }
}
