use crate::Time;

/// The present, and the earliest future instant that anyone has asked about.
///
/// Asking is what sets the alarm, so a deadline cannot be checked and then slept through.
#[derive(Debug)]
pub(super) struct Timer {
    pub now: Time,
    next: Option<Time>,
}

impl Timer {
    pub(super) fn new(now: Time) -> Self {
        Self { now, next: None }
    }

    /// Whether `instant` has come. If not, the hub is woken then.
    pub(super) fn has_passed(&mut self, instant: Time) -> bool {
        if instant > self.now {
            self.next = Some(self.next.map_or(instant, |next| next.min(instant)));
        }
        instant <= self.now
    }

    /// Wakes the hub at `instant`, which lies ahead.
    pub(super) fn wake_at(&mut self, instant: Time) {
        self.has_passed(instant);
    }

    pub(super) fn next(&self) -> Option<Time> {
        self.next
    }
}
