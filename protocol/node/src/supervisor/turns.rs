//! Whose turn it is, the supervisor's or its driver's, and when the next is due.

use super::call::Call;
use super::saved::Saved;
use crate::Time;

#[derive(Debug, Default)]
pub(super) struct Turns {
    /// When the next orders are due.
    pub due: Option<Time>,
    /// The driver has orders, and has yet to answer.
    pub is_drivers: bool,
    /// When it was given them.
    pub ordered: Time,
    /// The call for which it reads the project file.
    pub call: Option<Call>,
    /// A play has begun, and the project's `ignore_errors` or `ignore_leaks` may have been edited.
    pub rereads_project: bool,
    /// What it was last told to store.
    pub saved: Option<Saved>,
}

impl Turns {
    /// Brings the next turn forward to `time`, unless it is due sooner.
    pub(super) fn due_by(&mut self, time: Time) {
        self.due = Some(self.due.map_or(time, |due| due.min(time)));
    }
}
