//! An intent: the state that a session should be in, and the command that asked for it.

use std::cmp::Ordering;
use std::time::Duration;

use derive_more::Display;
use playsync_protocol::{Action, NodeId, SessionState};
use serde::{Deserialize, Serialize};

use crate::Time;

/// Of two commands further apart than this, the later wins. Ages are too inexact for closer ones.
pub(crate) const CLOSE: Duration = Duration::from_secs(1);

/// What a session should be: one small value that can be repeated without harm.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Intent {
    /// The logical clock. It wraps, so that no value is the last.
    pub counter: u64,
    /// The node that set the counter. It breaks ties.
    pub stamper: NodeId,
    pub command: Command,
    /// It follows from the command's action, so peers are not sent it.
    #[serde(skip)]
    pub state: SessionState,
    pub round: Round,
    /// The command that began this pause, and the frames stepped since.
    pub pause: (CommandId, u64),
    /// Set in a play with fresh saves, to the number of their folder. It lasts until Stop, also
    /// through a further `play`.
    pub fresh: Option<u32>,
}

/// What a user asked for.
#[derive(Debug, Clone, PartialEq, Display, Serialize, Deserialize)]
#[display("{action} from {source:?} on {}", by.short())]
pub(crate) struct Command {
    pub id: CommandId,
    #[serde(deserialize_with = "Action::deserialize_known")]
    pub action: Action,
    pub by: NodeId,
    /// Who asked, for people to read.
    pub source: String,
    pub issued: Time,
}

/// A play or a stop, which lasts through the pauses and steps that follow it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Round {
    pub id: CommandId,
    pub by: NodeId,
    pub began: Time,
    /// False for a play that nobody led: editors were found playing, and then paused.
    /// Such a round starts nobody and makes no members.
    pub binding: bool,
    pub together: bool,
    /// How long it waits for servers and slow editors.
    pub timeout: Duration,
    /// When held editors resume, once that is decided.
    pub release: Option<Time>,
}

/// Names a command everywhere, whatever counter it travels under.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display,
)]
#[display("{_0:016x}")]
pub struct CommandId(pub u64);

/// What an acknowledgement names: enough to tell any two intents apart.
pub(crate) type Stamp = (u64, NodeId, CommandId, bool);

/// The particulars of a command.
#[derive(Debug, Clone, Copy)]
pub(crate) struct CommandOptions {
    pub frames: u64,
    pub together: bool,
    pub fresh: bool,
    pub timeout: Duration,
}

/// There is no play to pause or resume.
#[derive(Debug)]
pub(crate) struct NotPlaying;

impl Intent {
    /// The intent that `command` makes of `previous`. Its counter is left for the session to set.
    ///
    /// `found_playing` says whether editors are in a play that `previous` knows nothing of.
    pub(crate) fn after(
        previous: Option<&Self>,
        found_playing: bool,
        command: Command,
        options: CommandOptions,
    ) -> Result<Self, NotPlaying> {
        let running = previous.filter(|intent| intent.state != SessionState::Editing);
        let Command { id, by, issued: began, .. } = command;
        let CommandOptions { frames, together, fresh, timeout } = options;
        let new = Round { id, by, began, binding: true, together: false, timeout, release: None };
        // A pause or a resume releases the editors that are still held for a start together.
        let released = |round: Round| Round { release: round.release.or(Some(began)), ..round };
        let round = match (command.action, running) {
            (Action::Play, _) if together => Round { together, ..new },
            (Action::Play, Some(old)) => released(Round { together: old.round.together, ..new }),
            (Action::Play | Action::Stop, _) => new,
            (_, Some(old)) => released(old.round),
            (_, None) if found_playing => Round { binding: false, ..new },
            (Action::Step, None) => new,
            (_, None) => return Err(NotPlaying),
        };
        let state = SessionState::after(command.action);
        let paused = running.filter(|old| old.state == state && state == SessionState::Paused);
        let (pause, steps) = paused.map_or((id, 0), |old| old.pause);
        let frames = if command.action == Action::Step { frames } else { 0 };
        let pause = steps.checked_add(frames).map_or((id, frames), |total| (pause, total));
        let kept = running.and_then(|old| old.fresh).filter(|_| state != SessionState::Editing);
        let fresh = kept.or(fresh.then_some((id.0 as u32).max(1)));
        Ok(Self { counter: 0, stamper: by, command, state, round, pause, fresh })
    }

    /// The order in which every node prefers intents: by counter, then Stop over Play, then node.
    pub(crate) fn rank(&self, other: &Self) -> Ordering {
        let caution = |intent: &Self| match intent.state {
            SessionState::Playing => 0,
            SessionState::Paused => 1,
            _ => 2,
        };
        compare_counters(self.counter, other.counter)
            .then_with(|| (caution(self), self.stamp()).cmp(&(caution(other), other.stamp())))
    }

    pub(crate) fn stamp(&self) -> Stamp {
        (self.counter, self.stamper, self.command.id, self.round.release.is_some())
    }

    pub(crate) fn is_in_play(&self) -> bool {
        self.state != SessionState::Editing
    }
}

impl Round {
    /// When every node stops waiting, whatever became of the leader.
    pub(crate) fn deadline(&self) -> Time {
        self.began + self.timeout
    }
}

/// Serial number arithmetic, as in RFC 1982: the successor of any counter is above it.
pub(crate) fn compare_counters(ours: u64, theirs: u64) -> Ordering {
    match ours.wrapping_sub(theirs).cast_signed() {
        i64::MIN => ours.cmp(&theirs),
        lead => lead.cmp(&0),
    }
}
