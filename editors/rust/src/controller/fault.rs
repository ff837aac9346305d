use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A panic or an error that the controller survived.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{culprit} {message}")]
#[non_exhaustive]
pub struct Fault {
    /// What failed, such as ``system `game::gravity` ``.
    pub culprit: String,
    /// What it did, such as `panicked: no ground`.
    pub message: String,
}

impl Fault {
    /// `culprit` returned `error`.
    pub fn failed(culprit: impl ToString, error: impl ToString) -> Self {
        let message = format!("failed: {}", error.to_string().trim_end());
        Self { culprit: culprit.to_string(), message }
    }

    /// `culprit` panicked with `payload`.
    pub fn panicked(culprit: impl ToString, payload: &(dyn Any + Send)) -> Self {
        let literal = payload.downcast_ref::<&str>().copied();
        let message = match literal.or(payload.downcast_ref::<String>().map(String::as_str)) {
            Some(text) => format!("panicked: {text}"),
            None => "panicked".to_owned(),
        };
        Self { culprit: culprit.to_string(), message }
    }

    /// Runs `work`, and blames a panic in it on `culprit`.
    pub fn catch<T>(culprit: impl ToString, work: impl FnOnce() -> T) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(work)).map_err(|payload| Self::panicked(culprit, &*payload))
    }
}
