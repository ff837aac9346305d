//! How long a play of a run lasts, and what was left undone if it ends early.

use std::time::Duration;

use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::{EditorStatus, Status};
use playsync_protocol::{EditorState, SessionState};

use super::cast::{Cast, has_bridge, is_playing, is_server};
use super::scenarios;

/// The findings that say why a game has ended.
const ENDINGS: [FindingKind; 4] =
    [FindingKind::Quit, FindingKind::Crash, FindingKind::ScriptError, FindingKind::ForceKill];

#[derive(Debug, Clone, Copy)]
pub(super) enum Length {
    Frames(u64),
    Time(Duration),
    /// This long, or until a game quits, since no length was asked for.
    Glance(Duration),
    UntilVerdict,
    /// Until its scenario is over, as every play must last.
    Scenario,
}

/// Why a play is over.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum End {
    /// The node has found something that fails the run.
    Failure,
    /// It has lasted as long as was asked.
    Done,
    /// A game quit, or somebody stopped the session.
    CutShort,
    /// Nothing has come of waiting.
    TimedOut,
    /// The game of the cast's instance at this index has stood still for too long.
    Stalled(usize),
}

impl Length {
    /// Why the play that `status` shows is over, failures and the clock aside.
    pub(super) fn end(self, cast: &Cast, status: &Status) -> Option<End> {
        let is_anyone_playing = cast.rows(status).any(is_playing);
        let is_done = match self {
            Self::Frames(goal) => slowest(cast, status).is_some_and(|(frame, _)| frame >= goal),
            Self::UntilVerdict => cast.undecided(status).is_none(),
            Self::Time(_) | Self::Glance(_) => false,
            Self::Scenario => true,
        };
        let is_scripted = scenarios::is_running(cast, status);
        let ends_the_play = |row: &EditorStatus| match self {
            Self::Frames(goal) => !is_anyone_playing || has_bridge(row) && row.frame < Some(goal),
            Self::UntilVerdict | Self::Scenario => !is_anyone_playing,
            // `--seconds` is also how a script is given the time to end the play itself.
            Self::Time(_) => true,
            Self::Glance(_) => !is_anyone_playing || has_bridge(row) || is_server(row),
        };
        let is_stopped =
            cast.sessions(status).any(|session| session.state == SessionState::Editing);
        let is_cut_short = is_stopped || cast.quitters(status).any(ends_the_play);
        (is_done && !is_scripted).then_some(End::Done).or(is_cut_short.then_some(End::CutShort))
    }

    /// What was asked for and not done, in a play that came to this `end` after `waited`.
    pub(super) fn shortfalls(
        self,
        end: End,
        waited: Duration,
        cast: &Cast,
        status: &Status,
    ) -> Vec<Finding> {
        let error = |row: &EditorStatus, text: String| {
            Finding::new(FindingKind::Error, text).about(&row.id, &row.name)
        };
        let of_run = |text: String| Finding::new(FindingKind::Error, text);
        let is_paused = cast.sessions(status).any(|session| session.state == SessionState::Paused);
        let quitters: Vec<_> = cast.quitters(status).collect();
        match (self, end) {
            (_, End::Done) => {
                let absent = cast.rows(status).filter(|row| {
                    matches!(row.state, EditorState::Editing | EditorState::Starting)
                        && !is_playing(row)
                        && !ENDINGS.iter().any(|kind| cast.has_finding(status, &row.id, *kind))
                });
                absent
                    .map(|row| error(row, "had left the play before its end".to_owned()))
                    .collect()
            }
            (_, End::Stalled(index)) => {
                let waited = humantime::format_duration(waited);
                let text = format!("froze for {waited}; if it only loads, raise --timeout");
                let row = status.editor(&cast.instances[index].id);
                row.map(|row| error(row, text)).into_iter().collect()
            }
            (Self::Time(_) | Self::Glance(_), End::TimedOut) => {
                vec![of_run("somebody paused the session, and never resumed it".to_owned())]
            }
            (Self::Glance(_), End::CutShort) => {
                let at_once = quitters.into_iter().filter(|row| {
                    row.frame.is_some_and(|frame| frame <= 1) && !cast.has_succeeded(status, row)
                });
                at_once.map(|row| error(row, "quit before it had played".to_owned())).collect()
            }
            (Self::Frames(goal), End::CutShort) => {
                let short =
                    quitters.into_iter().find(|row| has_bridge(row) && row.frame < Some(goal));
                let counting = cast.rows(status).filter(|row| row.frame.is_some());
                let row = short.or(counting.min_by_key(|row| row.frame));
                match row.map(|row| (row, row.frame.unwrap_or(0))) {
                    Some((_, frames)) if frames >= goal => Vec::new(),
                    Some((row, frames)) => {
                        vec![error(row, format!("ran only {frames} of {goal} frames"))]
                    }
                    None => vec![of_run(format!("the play ended before any of {goal} frames"))],
                }
            }
            (Self::Frames(_), End::TimedOut) => {
                vec![match slowest(cast, status) {
                    Some((frame, _)) if is_paused => {
                        of_run(format!("somebody paused the session at frame {frame}"))
                    }
                    Some((frame, row)) => error(row, format!("stopped advancing at frame {frame}")),
                    None => of_run("no editor in Play reports frames; use --seconds".to_owned()),
                }]
            }
            (Self::Time(time), End::CutShort) => {
                let text =
                    format!("ended the play before its {}", humantime::format_duration(time));
                if quitters.is_empty() {
                    return vec![of_run(format!("somebody {text}"))];
                }
                // A program without a bridge is done when it exits, unless others need it.
                let is_anyone_playing = cast.rows(status).any(is_playing);
                let culprit = quitters.into_iter().find(|row| {
                    (has_bridge(row) || is_server(row) && is_anyone_playing)
                        && !cast.has_succeeded(status, row)
                });
                let advice = "a game that is done calls `succeed` first";
                culprit.map(|row| error(row, format!("{text}; {advice}"))).into_iter().collect()
            }
            (Self::UntilVerdict, End::CutShort | End::TimedOut) => {
                let when = match end {
                    End::TimedOut => format!("within {}", humantime::format_duration(waited)),
                    _ => "before the play ended".to_owned(),
                };
                missing_verdicts(&when, cast, status)
            }
            _ => Vec::new(),
        }
    }
}

/// The editor in Play that has run the fewest frames, or quit before the others had run theirs.
/// One that counts none holds up nobody.
pub(super) fn slowest<'s>(cast: &Cast, status: &'s Status) -> Option<(u64, &'s EditorStatus)> {
    let playing = cast.rows(status).filter(|row| row.state.is_in_play());
    let counted = playing.chain(cast.quitters(status)).filter_map(|row| Some((row.frame?, row)));
    counted.min_by_key(|(frame, _)| *frame)
}

fn missing_verdicts(when: &str, cast: &Cast, status: &Status) -> Vec<Finding> {
    let Some(judges) = cast.undecided(status) else { return Vec::new() };
    if judges.is_empty() {
        let text = format!("none {when}; the game must call `succeed` or `fail`");
        return vec![Finding::new(FindingKind::Verdict, text)];
    }
    let rows = judges.into_iter().filter_map(|judge| status.editor(&judge.id));
    let silence = Finding::new(FindingKind::Verdict, format!("gave no verdict {when}"));
    rows.map(|row| silence.clone().about(&row.id, &row.name)).collect()
}
