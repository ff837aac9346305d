//! The time, as an argument, and the ways it is written.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// The wall clock that the node's events are stamped with.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Clock {
    pub(crate) now_ms: u64,
    pub(crate) utc_offset_s: i32,
}

impl Clock {
    pub(crate) fn now() -> Self {
        let now = Timestamp::now();
        Self {
            now_ms: now.as_millisecond().try_into().unwrap_or(0),
            utc_offset_s: TimeZone::system().to_offset(now).seconds(),
        }
    }

    pub(crate) fn time_of_day(self, time_ms: u64) -> String {
        let s = (time_ms / 1000).saturating_add_signed(self.utc_offset_s.into());
        format!("{:02}:{:02}:{:02}", s / 3600 % 24, s / 60 % 60, s % 60)
    }
}

/// An age, in its largest whole unit.
pub(crate) fn duration(ms: u64) -> String {
    match ms / 1000 {
        s @ ..120 => format!("{s}s"),
        s @ ..7200 => format!("{}m", s / 60),
        s @ ..172_800 => format!("{}h", s / 3600),
        s => format!("{}d", s / 86_400),
    }
}

/// A measurement, to two or three digits.
pub(crate) fn millis(ms: f64) -> String {
    match ms {
        ..9.95 if ms.fract() != 0.0 => format!("{ms:.1}ms"),
        ..999.5 => format!("{ms:.0}ms"),
        ..99_950.0 => format!("{:.1}s", ms / 1000.0),
        _ => format!("{:.0}s", ms / 1000.0),
    }
}
