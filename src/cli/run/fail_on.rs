//! `--fail-on`: which of the node's findings fail a run.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use playsync_protocol::findings::{Finding, FindingKind};

/// Each kind, its other spellings, and its line in `--help`.
const KINDS: [(FindingKind, &[&str], &str); 18] = [
    (
        FindingKind::ScriptError,
        &["script-errors"],
        "A game hit an assert, an exception or a script error",
    ),
    (
        FindingKind::Crash,
        &["crashes", "crashed"],
        "A process ended unasked, or a game by a signal or a status other than 0",
    ),
    (FindingKind::Verdict, &[], "A game called `fail`, or owed a verdict and gave none"),
    (FindingKind::Scenario, &[], "A line of a scenario failed, which always fails the run"),
    (FindingKind::Desync, &["desyncs"], "Two games checked different values for one key and tick"),
    (FindingKind::Leak, &["leaks"], "An object outlived a play"),
    (FindingKind::Refusal, &["refusals", "refused"], "A contribution failed to attach"),
    (FindingKind::ForceKill, &["forcekill", "force_kill", "kill"], "A process had to be killed"),
    (FindingKind::Unchecked, &[], "Checks were dropped, or not compared with another game's"),
    (FindingKind::LoggedError, &["logged-errors"], "A game logged an error"),
    (FindingKind::Differs, &[], "The projects of two editors have different files"),
    (
        FindingKind::Suspect,
        &["suspects"],
        "Objects that may be the engine's own grew in number over several plays",
    ),
    (FindingKind::Quit, &[], "A game quit with status 0, or somebody stopped the play"),
    (FindingKind::Pause, &[], "A breakpoint paused the play, and the run resumed it"),
    (FindingKind::Unsupported, &[], "A type could not be restored after a play"),
    (FindingKind::Ordering, &[], "Contributions are out of order"),
    (FindingKind::Missing, &[], "A declared system lacks a service"),
    (FindingKind::Error, &["none"], "Only what was asked for and not done, which always fails"),
];

/// The kinds that fail a run. Without any, the node's own word on each finding stands.
#[derive(Debug, Clone, Default)]
pub(super) struct FailOn(pub Option<Vec<FindingKind>>);

impl FailOn {
    pub(super) fn parser() -> impl TypedValueParser<Value = FindingKind> {
        let value = |(kind, aliases, help): (FindingKind, &[&'static str], &'static str)| {
            PossibleValue::new(kind.as_str()).aliases(aliases).help(help)
        };
        PossibleValuesParser::new(KINDS.map(value)).map(move |word| {
            let known = KINDS.into_iter().find(|row| value(*row).matches(&word, true));
            known.map_or(FindingKind::Error, |(kind, ..)| kind)
        })
    }

    pub(super) fn fails(&self, finding: &Finding) -> bool {
        match &self.0 {
            None => finding.fails,
            Some(kinds) => {
                matches!(finding.kind, FindingKind::Error | FindingKind::Scenario)
                    || kinds.contains(&finding.kind)
            }
        }
    }

    pub(super) fn names(&self, kind: FindingKind) -> bool {
        self.0.as_ref().is_some_and(|kinds| kinds.contains(&kind))
    }
}
