//! The project's `ignore_errors` and `ignore_leaks`.

use playsync_protocol::errors::PlayError;
use playsync_protocol::report::{Leak, Report};

use super::privacy::without_last_lines;

/// Texts that mark an error or a leak as no trouble.
#[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Ignores {
    /// Looked for in an error's place and text.
    pub errors: Vec<String>,
    /// Looked for in a leak's category and detail.
    pub leaks: Vec<String>,
}

impl Ignores {
    /// A crash is not covered by the harmless lines that happened to come before it.
    pub(crate) fn covers_error(&self, error: &PlayError) -> bool {
        !self.errors.is_empty() && {
            let whole = format!("{}: {}", error.place().unwrap_or_default(), error.text);
            self.errors.iter().any(|text| without_last_lines(&whole).contains(text))
        }
    }

    /// Whether a leak that is described so is covered.
    pub(crate) fn covers_leak(&self, description: &str) -> bool {
        self.leaks.iter().any(|text| description.contains(text))
    }

    /// Marks the leaks of `report` that are covered.
    pub(crate) fn mark_leaks(&self, report: &mut Report) {
        let describe = |leak: &Leak| {
            format!("{} ({})", leak.category, leak.detail.as_deref().unwrap_or_default())
        };
        for leak in report.leaks.iter_mut().chain(&mut report.suspects).flatten() {
            leak.ignored |= self.covers_leak(&describe(leak));
        }
    }
}
