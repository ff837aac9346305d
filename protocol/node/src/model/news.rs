//! The events that a change of an editor's record makes, the same on every node.

use playsync_protocol::EditorState;
use playsync_protocol::event::EventKind;
use playsync_protocol::report::Report;

use super::Record;

impl Record {
    /// What has happened since `old`.
    pub(crate) fn news(&self, old: Option<&Self>, report: &Report) -> Vec<EventKind> {
        let id = || self.id.to_string();
        let name = || self.about.name.clone();
        let Self { about, activity, .. } = self;
        let ledger = &about.ledger;
        let mut news = Vec::new();

        if activity.reports != old.map_or(0, |old| old.activity.reports) {
            let counted = ledger.errors.iter().filter(|error| !error.ignored);
            let errors = counted.fold(0, |sum, error| error.count.saturating_add(sum));
            let report = Box::new(report.clone());
            news.push(EventKind::new_report(id(), name(), report, errors, ledger.verdict.clone()));
        }

        let same_play = old.filter(|old| old.activity.play_number == activity.play_number);
        let earlier = same_play.map(|old| &old.about.ledger);
        let known = earlier.map_or(&[][..], |earlier| &earlier.errors);
        let is_known = |error| known.iter().any(|old| old.is_same(error));
        for error in ledger.errors.iter().filter(|error| !is_known(error)) {
            news.push(EventKind::new_error(id(), name(), error.clone()));
        }
        if let Some(verdict) = ledger.verdict.clone()
            && earlier.is_none_or(|earlier| earlier.verdict != ledger.verdict)
        {
            news.push(EventKind::new_verdict(id(), name(), verdict));
        }

        if let Some(stop_method) = about.stop_method
            && old.is_some_and(|old| about.stops > old.about.stops)
        {
            let reason = about.stop_reason.clone().unwrap_or_default();
            news.push(EventKind::new_stopped(id(), name(), stop_method, reason));
        }

        let was = old.map(|old| old.activity.state);
        if was != Some(activity.state) || old.is_some_and(|old| old.about.reason != about.reason) {
            let is_timed_anew = old.is_some_and(|old| old.activity.enter_ms != activity.enter_ms);
            let was_out = matches!(was, Some(EditorState::Editing | EditorState::Entering));
            let has_entered = activity.state.is_in_play() && (was_out || is_timed_anew);
            let super::Activity { state, frame, enter_ms, .. } = *activity;
            let took = enter_ms.filter(|_| has_entered);
            let reason = about.reason.clone();
            news.push(EventKind::new_editor(id(), name(), state, reason, frame, took));
        }
        news
    }
}
