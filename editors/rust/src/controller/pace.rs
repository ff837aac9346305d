use std::time::Instant;

/// Whether the frames of a play run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    /// They do, and the play pauses after the frame `until`.
    Running { until: Option<u64> },
    /// Only `owed` more do.
    Paused { owed: u64 },
    /// None does, until the other editors are ready too.
    Held,
    /// None ever will. The play ends when the node says so, or else at `ends`.
    Halted { ends: Instant },
}

impl Pace {
    pub(super) const RUNNING: Self = Self::Running { until: None };
    pub(super) const PAUSED: Self = Self::Paused { owed: 0 };

    pub(super) fn owed(self) -> u64 {
        if let Self::Paused { owed } = self { owed } else { 0 }
    }

    /// The pace after running `frame`, or `None` if that may not run.
    pub(super) fn after(self, frame: u64) -> Option<Self> {
        match self {
            Self::Running { until: Some(last) } if frame >= last => Some(Self::PAUSED),
            Self::Running { .. } => Some(self),
            Self::Paused { owed } => Some(Self::Paused { owed: owed.checked_sub(1)? }),
            Self::Held | Self::Halted { .. } => None,
        }
    }

    /// The pace that a node's `pause` asks for, when `now` frames have run.
    pub(super) fn pausing(self, now: u64, at: Option<u64>) -> Self {
        match (self, at.filter(|&at| at > now)) {
            (Self::Running { .. }, Some(at)) => Self::Running { until: Some(at) },
            (_, Some(at)) => Self::Paused { owed: self.owed().max(at - now) },
            (_, None) => Self::Paused { owed: self.owed() },
        }
    }

    /// The pace that a node's `step` asks for. It may overtake the pause before it.
    pub(super) fn stepping(self, now: u64, frames: u64, to: Option<u64>) -> Self {
        let paused_at = match self {
            Self::Running { until } => until.unwrap_or(now),
            _ => now.saturating_add(self.owed()),
        };
        self.pausing(now, Some(to.unwrap_or(paused_at.saturating_add(frames))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_step_with_a_last_frame_is_harmless() {
        let once = Pace::PAUSED.stepping(10, 3, Some(13));
        assert_eq!(once, Pace::Paused { owed: 3 });
        assert_eq!(once.stepping(10, 3, Some(13)), once);
        assert_eq!(Pace::PAUSED.stepping(13, 3, Some(13)), Pace::PAUSED);
    }

    #[test]
    fn steps_without_a_last_frame_add_up_even_before_the_pause_is_reached() {
        assert_eq!(Pace::Paused { owed: 2 }.stepping(10, 3, None), Pace::Paused { owed: 5 });
        let pausing = Pace::RUNNING.pausing(10, Some(12));
        assert_eq!(pausing.stepping(10, 3, None), Pace::Running { until: Some(15) });
    }

    #[test]
    fn a_pause_for_a_frame_that_is_past_happens_now() {
        assert_eq!(Pace::RUNNING.pausing(10, Some(4)), Pace::PAUSED);
    }

    #[test]
    fn an_editor_that_paused_early_catches_up() {
        assert_eq!(Pace::PAUSED.pausing(10, Some(12)), Pace::Paused { owed: 2 });
    }
}
