//! The stop ladder: ask an editor to quit, and kill it only as the last resort.
//!
//! The driver describes the editor to [`Ladder::observe`] whenever something may
//! have changed, carries out each [`Step`] that comes back, and stops at a [`Conclusion`].

mod reason;
#[cfg(test)]
mod tests;

use std::time::Duration;

use playsync_protocol::api::Answer;

use super::api::Terms;
pub use super::api::Unsaved;
use crate::Time;
pub use reason::{Conclusion, RELOAD_GRACE, Reason};

/// How long a node that has just started gives bridges to attach.
pub const ATTACH_GRACE: Duration = Duration::from_secs(10);

/// One attempt to stop one editor.
#[derive(Debug)]
pub struct Ladder {
    terms: Terms,
    began: Time,
    phase: Phase,
    /// Whether a request went out, after which an exit counts as `Quit`.
    asked: bool,
    /// Whether the editor has work that it is not known to have saved.
    unsaved: bool,
}

/// The editor, as the driver sees it now.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Subject {
    /// Whether the editor or its game is still running.
    pub running: bool,
    /// Whether it can be asked.
    pub bridge: Reach,
    /// Whether it last reported unsaved work.
    pub unsaved: bool,
}

/// Whether an editor can be asked to quit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Connected, with `quit` in its `can`.
    Attached,
    /// Connected, without it.
    CannotQuit,
    /// Away for a script reload.
    Reloading,
    /// It may be looking for a node that has just started.
    Expected {
        /// When that stops being an excuse.
        until: Time,
    },
    /// It was connected once.
    Unreachable,
    /// A Unity or Godot editor without the bridge.
    Missing,
    /// A plain command that never had one.
    Never,
}

/// What the driver must do next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Send `quit`, and pass the answer to [`Ladder::answered`].
    Ask {
        /// The request's `save`.
        save: bool,
    },
    /// Send SIGTERM or Ctrl-Break.
    Terminate,
    /// Kill the process tree, and tell [`Ladder::killed`] when it is gone.
    Kill,
}

#[derive(Debug)]
enum Phase {
    Reaching { until: Option<Time> },
    Asking { until: Time },
    Exiting { until: Time, after: Reason },
    Killing(Reason),
    Done(Conclusion),
}

impl Ladder {
    /// An attempt that begins at `now`. Nothing happens until the first [`Ladder::observe`].
    pub fn new(terms: Terms, now: Time) -> Self {
        let phase = Phase::Reaching { until: None };
        Self { terms, began: now, phase, asked: false, unsaved: false }
    }

    /// Takes in the present facts, and the passing of time.
    #[must_use]
    pub fn observe(&mut self, now: Time, subject: Subject) -> Option<Step> {
        match &self.phase {
            Phase::Killing(_) | Phase::Done(_) => None,
            Phase::Exiting { after, .. } if !subject.running => {
                self.finish(Conclusion::Quit(after.clone()))
            }
            _ if !subject.running && self.asked => self.finish(Conclusion::Quit(Reason::HungUp)),
            _ if !subject.running => self.finish(Conclusion::NotRunning),
            Phase::Reaching { .. } => self.reach(now, subject),
            // The request was lost in the reload, so the editor is asked again when it returns.
            Phase::Asking { .. } | Phase::Exiting { after: Reason::HungUp, .. }
                if subject.bridge == Reach::Reloading =>
            {
                self.reach(now, subject)
            }
            Phase::Asking { until } if now >= *until => {
                self.give_up(Reason::NoAnswer(self.terms.answer_timeout()))
            }
            Phase::Exiting { until, .. } if now >= *until => {
                self.give_up(Reason::NoExit(self.terms.exit_timeout()))
            }
            Phase::Asking { .. } | Phase::Exiting { .. } => None,
        }
    }

    /// The editor answered `quit`. Only the answer's kind decides, never its text.
    #[must_use]
    pub fn answered(&mut self, now: Time, answer: &Answer) -> Option<Step> {
        let Phase::Asking { .. } = self.phase else { return None };
        match answer {
            Answer::Result(_) => {
                self.unsaved = false;
                self.await_exit(now, Reason::Agreed);
                None
            }
            Answer::Error(error) if self.terms.unsaved == Unsaved::Save => {
                self.finish(Conclusion::SaveFailed(Reason::Refused(error.message.clone())))
            }
            Answer::Error(error) => self.give_up(Reason::Refused(error.message.clone())),
            Answer::Empty => self.give_up(Reason::NoResult),
        }
    }

    /// The connection that carried `quit` closed before an answer.
    pub fn hung_up(&mut self, now: Time) {
        if let Phase::Asking { .. } = self.phase {
            self.await_exit(now, Reason::HungUp);
        }
    }

    /// The user will not wait any longer.
    #[must_use]
    pub fn force(&mut self) -> Option<Step> {
        match self.phase {
            Phase::Killing(_) | Phase::Done(_) => None,
            _ => self.kill(Reason::Forced),
        }
    }

    /// The process tree is gone, or could not be killed.
    pub fn killed(&mut self, result: Result<(), String>) {
        if let Phase::Killing(reason) = &self.phase {
            self.phase = Phase::Done(match result {
                Ok(()) => Conclusion::Killed(reason.clone()),
                Err(error) => Conclusion::KillFailed(error),
            });
        }
    }

    /// When the present wait ends.
    pub fn deadline(&self) -> Option<Time> {
        match self.phase {
            Phase::Reaching { until } => until,
            Phase::Asking { until } | Phase::Exiting { until, .. } => Some(until),
            Phase::Killing(_) | Phase::Done(_) => None,
        }
    }

    /// When the editor will be killed if nothing changes.
    pub fn kill_at(&self) -> Option<Time> {
        self.deadline().filter(|_| !self.guards_work())
    }

    /// What is being waited for, in words for a progress line.
    pub fn doing(&self) -> &'static str {
        match self.phase {
            Phase::Reaching { .. } => "waiting for its bridge",
            Phase::Asking { .. } => "asked to quit",
            Phase::Killing(_) | Phase::Done(Conclusion::Killed(_)) => "killing it",
            Phase::Exiting { .. } | Phase::Done(_) => "waiting for it to exit",
        }
    }

    /// How it ended, once it has.
    pub fn conclusion(&self) -> Option<&Conclusion> {
        let Phase::Done(conclusion) = &self.phase else { return None };
        Some(conclusion)
    }

    fn reach(&mut self, now: Time, subject: Subject) -> Option<Step> {
        self.unsaved = subject.unsaved;
        if self.terms.force {
            return self.kill(Reason::Forced);
        }
        if self.unsaved && self.terms.unsaved == Unsaved::Keep {
            return self.finish(Conclusion::Unsaved);
        }
        let (until, reason) = match subject.bridge {
            Reach::Attached => {
                self.asked = true;
                self.phase = Phase::Asking { until: now + self.terms.answer_timeout() };
                return Some(Step::Ask { save: self.terms.unsaved == Unsaved::Save });
            }
            Reach::Never => {
                self.await_exit(now, Reason::Signalled);
                return Some(Step::Terminate);
            }
            Reach::Reloading => (self.began + RELOAD_GRACE, Reason::NoReturn),
            Reach::Expected { until } => (until, Reason::Unreachable),
            Reach::Unreachable => (now, Reason::Unreachable),
            Reach::CannotQuit => (now, Reason::CannotQuit),
            Reach::Missing => (now, Reason::NoBridge),
        };
        if now >= until {
            return self.give_up(reason);
        }
        self.phase = Phase::Reaching { until: Some(until) };
        None
    }

    fn await_exit(&mut self, now: Time, after: Reason) {
        self.phase = Phase::Exiting { until: now + self.terms.exit_timeout(), after };
    }

    fn guards_work(&self) -> bool {
        self.unsaved && self.terms.unsaved == Unsaved::Save
    }

    fn give_up(&mut self, reason: Reason) -> Option<Step> {
        if self.guards_work() {
            return self.finish(Conclusion::SaveFailed(reason));
        }
        self.kill(reason)
    }

    fn kill(&mut self, reason: Reason) -> Option<Step> {
        self.phase = Phase::Killing(reason);
        Some(Step::Kill)
    }

    fn finish(&mut self, conclusion: Conclusion) -> Option<Step> {
        self.phase = Phase::Done(conclusion);
        None
    }
}
