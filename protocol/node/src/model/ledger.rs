//! What has gone wrong in one editor's play, and what its game made of that play.

use playsync_protocol::errors::{ErrorKind, PlayError, Verdict};
use playsync_protocol::findings::FindingKind;
use playsync_protocol::{limits, text};
use serde::{Deserialize, Serialize};

/// Bytes kept of the name of an error's file, and of each of its callers.
const PLACE_BYTES: usize = 256;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ledger {
    pub errors: Vec<PlayError>,
    /// Occurrences that found no room among the errors.
    pub dropped: u64,
    pub verdict: Option<Verdict>,
    pub incidents: Vec<Incident>,
}

/// Something wrong that is no error of the game's code.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Incident {
    pub kind: IncidentKind,
    /// In the node's own words, which anybody may read.
    pub text: String,
    /// The game's or the bridge's own words, with the punctuation that joins them to the message.
    pub detail: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum IncidentKind {
    Leaked,
    Quit,
    /// A player was still loading when the play was stopped.
    StoppedEarly,
    Killed,
    /// A judge quit, and had given no verdict.
    NoVerdict,
    DidNotPlay,
    DidNotStop,
    /// A server whose `ready` check has not passed.
    NeverListened,
    ToldNoServer,
    /// It went out of reach while its game ran.
    Lost,
    /// Its game began before a `prepare` of its folder had ended.
    OldFiles,
    /// Its game runs on its usual saves, in a play with fresh ones.
    UsualSaves,
    /// The same, of a program that runs all day.
    KeptData,
}

impl Ledger {
    pub(crate) fn is_empty(&self) -> bool {
        self.errors.is_empty() && self.verdict.is_none() && self.incidents.is_empty()
    }

    /// Lists or counts `error`. In a full list it displaces the latest error of the kind that
    /// matters least, but never the only one of its kind.
    pub(crate) fn add_error(&mut self, error: PlayError) {
        if let Some(known) = self.errors.iter_mut().find(|known| known.is_same(&error)) {
            known.count = known.count.saturating_add(error.count);
            return;
        }
        self.errors.push(error);
        if self.errors.len() <= limits::ERRORS {
            return;
        }
        let has_company = |(index, error): &(usize, &PlayError)| {
            error.ignored
                || self.errors[..*index].iter().any(|other| weight(other) == weight(error))
        };
        let spare = self.errors.iter().enumerate().rev().filter(has_company);
        if let Some((index, _)) = spare.min_by_key(|(_, error)| weight(error)) {
            self.dropped = self.dropped.saturating_add(self.errors.remove(index).count);
        }
    }

    /// Takes a verdict, and says whether that is news. The first failure stands.
    pub(crate) fn judge(&mut self, verdict: Verdict) -> bool {
        let is_news = self.verdict.as_ref().is_none_or(|earlier| earlier.passed && !verdict.passed);
        if is_news {
            self.verdict = Some(verdict);
        }
        is_news
    }

    pub(crate) fn add_incident(&mut self, incident: Incident) {
        let of_its_kind = self.incidents.iter().filter(|known| known.kind == incident.kind);
        if of_its_kind.count() < limits::INCIDENTS && !self.incidents.contains(&incident) {
            self.incidents.push(incident);
        }
    }

    pub(crate) fn has(&self, kind: IncidentKind) -> bool {
        self.incidents.iter().any(|incident| incident.kind == kind)
    }

    pub(crate) fn withdraw(&mut self, kind: IncidentKind) {
        self.incidents.retain(|incident| incident.kind != kind);
    }

    /// Adds what a later game of the same play has.
    pub(crate) fn append(&mut self, later: &Self) {
        for error in &later.errors {
            self.add_error(error.clone());
        }
        self.dropped = self.dropped.saturating_add(later.dropped);
        if let Some(verdict) = &later.verdict {
            self.judge(verdict.clone());
        }
        for incident in &later.incidents {
            self.add_incident(incident.clone());
        }
    }

    /// Whether it has a script error or a crash, which explains whatever else went wrong.
    pub(crate) fn is_broken(&self) -> bool {
        self.errors.iter().any(|error| !error.ignored && error.kind != ErrorKind::Logged)
    }

    /// Cuts it to the limits, whoever wrote it.
    pub(crate) fn trim(&mut self) {
        self.errors.truncate(limits::ERRORS);
        self.errors.shrink_to_fit();
        for error in &mut self.errors {
            trim_error(error);
        }
        if let Some(text) = self.verdict.as_mut().and_then(|verdict| verdict.text.as_mut()) {
            text::shorten(text, limits::ERROR_BYTES);
        }
        for mut incident in std::mem::take(&mut self.incidents) {
            text::shorten(&mut incident.text, limits::ERROR_BYTES);
            text::shorten(&mut incident.detail, limits::ERROR_BYTES);
            self.add_incident(incident);
        }
    }
}

impl Incident {
    pub(crate) fn new(kind: IncidentKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), detail: String::new() }
    }

    /// The same incident, with the `reason` that a bridge or a process gave for it.
    pub(crate) fn because(self, reason: Option<&str>) -> Self {
        let reason = reason.filter(|reason| *reason != self.text);
        Self { detail: reason.map(|reason| format!(": {reason}")).unwrap_or_default(), ..self }
    }
}

impl IncidentKind {
    pub(crate) fn finding_kind(self) -> FindingKind {
        match self {
            Self::Leaked => FindingKind::Leak,
            Self::Quit | Self::StoppedEarly => FindingKind::Quit,
            Self::Killed => FindingKind::ForceKill,
            Self::NoVerdict => FindingKind::Verdict,
            Self::OldFiles => FindingKind::Differs,
            Self::KeptData => FindingKind::Saves,
            Self::DidNotPlay
            | Self::UsualSaves
            | Self::DidNotStop
            | Self::NeverListened
            | Self::ToldNoServer
            | Self::Lost => FindingKind::Error,
        }
    }

    /// Whether what happens later in the play can undo it.
    pub(crate) fn can_pass(self) -> bool {
        matches!(self, Self::DidNotPlay | Self::DidNotStop | Self::NeverListened | Self::Lost)
    }
}

/// Cuts `error` to the limits, and drops what only stands for "unknown".
pub(crate) fn trim_error(error: &mut PlayError) {
    error.text = error.text.trim().to_owned();
    text::shorten(&mut error.text, limits::ERROR_BYTES);
    error.file.take_if(|file| file.is_empty());
    error.stack.truncate(limits::CALLERS);
    error.stack.shrink_to_fit();
    for place in error.file.iter_mut().chain(&mut error.stack) {
        text::shorten(place, PLACE_BYTES);
    }
    error.line.take_if(|line| *line == 0);
    error.count = error.count.max(1);
}

/// Which errors a full list keeps: the heavier ones.
fn weight(error: &PlayError) -> u8 {
    match error.kind {
        _ if error.ignored => 0,
        ErrorKind::Logged => 1,
        ErrorKind::Crash => 3,
        _ => 2,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_list_keeps_the_first_errors_and_makes_room_for_worse_ones() {
        let mut ledger = Ledger::default();
        for number in (0..20).chain(0..2) {
            ledger.add_error(PlayError::new(ErrorKind::Logged, number.to_string()));
        }
        ledger.add_error(PlayError::new(ErrorKind::Crash, "status 1"));
        let listed: Vec<_> =
            ledger.errors.iter().map(|error| (error.text.as_str(), error.count)).collect();
        assert_eq!(listed[..3], [("0", 2), ("1", 2), ("2", 1)]);
        assert_eq!(listed[14..], [("14", 1), ("status 1", 1)]);
        assert_eq!(ledger.dropped, 5);
    }

    #[test]
    fn a_flood_of_one_kind_displaces_no_other_kind() {
        let mut ledger = Ledger::default();
        for number in 0..100 {
            ledger.add_error(PlayError::new(ErrorKind::Script, number.to_string()));
        }
        ledger.add_error(PlayError::new(ErrorKind::Logged, "no spawn point"));
        assert_eq!(ledger.errors.last().unwrap().text, "no spawn point");
        assert_eq!((ledger.errors.len(), ledger.dropped), (limits::ERRORS, 85));
    }

    #[test]
    fn the_first_failure_stands() {
        let mut ledger = Ledger::default();
        for (passed, text) in [(true, "a"), (false, "b"), (false, "c"), (true, "d")] {
            ledger.judge(Verdict::new(passed, text));
        }
        assert_eq!(ledger.verdict, Some(Verdict::new(false, "b")));
    }
}
