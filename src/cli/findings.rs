//! The node's findings as lines for a terminal.

use playsync_protocol::errors::PlayError;
use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::Status;

/// Who, what and how often.
pub(super) fn describe(status: &Status, finding: &Finding) -> String {
    use FindingKind::{Differs, Error, Leak, Quit, Refusal, Suspect};
    let row = finding.editor.as_ref().and_then(|id| status.editor(id));
    let who = row.map(|row| status.label(row)).or_else(|| finding.name.clone());
    let who = who.map(|who| format!("{who}: ")).unwrap_or_default();
    let is_it = |error: &&PlayError| {
        finding.kind == error.kind.into() && error.to_string() == finding.message
    };
    let what = match (row.and_then(|row| row.errors.iter().find(is_it)), finding.kind) {
        (Some(error), _) => describe_error(error),
        // These findings' messages need no label.
        (None, Error | Leak | Suspect | Refusal | Quit | Differs) => finding.message.clone(),
        (None, kind) => format!("{}: {}", kind.as_str().replace('-', " "), finding.message),
    };
    who + &what
}

/// An error on one line, with its kind and its count.
pub(super) fn describe_error(error: &PlayError) -> String {
    let ignored = if error.ignored { "ignored " } else { "" };
    let times = if error.count > 1 { format!(" ({} times)", error.count) } else { String::new() };
    format!("{ignored}{}: {error}{times}", error.kind.noun())
}
