//! Skipping a test, loudly.

use std::io::Write;

/// Says that `what` did not run, and why. In CI that is a failure.
pub(crate) fn skip(what: &str, why: &str) {
    let in_ci = std::env::var_os("CI").is_some_and(|value| !value.is_empty());
    assert!(!in_ci, "{what} cannot run, and CI may skip nothing: {why}");
    // The test runner would swallow `eprintln!` along with the rest of a passing test's output.
    let _ = writeln!(std::io::stderr(), "\n*** SKIPPED {what}: {why} ***");
}
