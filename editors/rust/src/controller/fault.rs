use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

use playsync_protocol::errors::{ErrorKind, PlayError};

use crate::panics;

/// A panic or an error that the controller survived.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{culprit} {message}")]
#[non_exhaustive]
pub struct Fault {
    /// What failed, such as ``system `game::gravity` ``.
    pub culprit: String,
    /// What it did, such as `panicked: no ground`.
    pub message: String,
    /// The file and the line of a panic.
    pub location: Option<(String, u32)>,
    /// The callers of a panic, innermost first, in a build that has debug information.
    pub stack: Vec<String>,
}

impl Fault {
    /// `culprit` returned `error`.
    pub fn failed(culprit: impl ToString, error: impl ToString) -> Self {
        let message = format!("failed: {}", error.to_string().trim_end());
        Self { culprit: culprit.to_string(), message, location: None, stack: Vec::new() }
    }

    /// `culprit` panicked with `payload`.
    pub fn panicked(culprit: impl ToString, payload: &(dyn Any + Send)) -> Self {
        let message = panics::message(panics::text(payload));
        let (location, stack) = panics::take_origin(payload).unzip();
        Self { culprit: culprit.to_string(), message, location, stack: stack.unwrap_or_default() }
    }

    /// Runs `work`, and blames a panic in it on `culprit`.
    pub fn catch<T>(culprit: impl ToString, work: impl FnOnce() -> T) -> Result<T, Self> {
        panics::install_hook();
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| Self::panicked(culprit, &*payload))
    }

    /// The script error that the node is told of. Where the place is known, the message gets
    /// the first line to itself, as only that is shown in a list.
    pub fn to_error(&self) -> PlayError {
        let Self { culprit, message, location, stack } = self;
        let Some((file, line)) = location else {
            return PlayError::new(ErrorKind::Script, self.to_string());
        };
        let mut error = PlayError::new(ErrorKind::Script, format!("{message}\nin {culprit}"));
        error.stack.clone_from(stack);
        error.at(file, *line)
    }

    /// `FILE:LINE: TEXT`, for the state that this fault led to.
    pub(super) fn reason(&self) -> String {
        self.to_error().to_string()
    }
}
