//! The times for which another machine's own entries are missing.

use playsync_protocol::NodeId;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Cause {
    Silent,
    NotSharing,
}

pub(super) struct Absence {
    pub node: NodeId,
    pub cause: Cause,
    pub from: u64,
    /// There is none if it never ended.
    pub to: Option<u64>,
}

#[derive(Default)]
pub(super) struct Absences(pub Vec<Absence>);

impl Absences {
    /// Notes whether `cause` holds for `node` from `t` on.
    pub(super) fn set(&mut self, t: u64, node: NodeId, cause: Cause, holds: bool) {
        let mut open = self.0.iter_mut().filter(|absence| absence.to.is_none());
        match open.find(|absence| absence.node == node && absence.cause == cause) {
            Some(absence) if !holds => absence.to = Some(t),
            None if holds => self.0.push(Absence { node, cause, from: t, to: None }),
            _ => {}
        }
    }

    /// Forgets those of `node` that began at `from` or later, for which it has sent its entries.
    pub(super) fn make_up(&mut self, node: NodeId, from: u64) {
        self.0
            .retain(|absence| absence.node != node || absence.from < from || absence.to.is_none());
    }
}

impl Cause {
    pub(super) fn explain(self, machine: &str) -> String {
        match self {
            Self::Silent => format!("{machine} could not be reached"),
            Self::NotSharing => {
                format!("{machine} was no longer paired, and sent no logs, input or pictures")
            }
        }
    }
}
