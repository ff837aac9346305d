//! Stands in for `tests/lab` on other systems, so that its absence is not mistaken for a pass.

#[cfg(not(target_os = "linux"))]
#[path = "lab/harness/skip.rs"]
mod skip;

#[cfg(not(target_os = "linux"))]
#[test]
fn end_to_end_tests_are_skipped() {
    skip::skip("every end-to-end test", "they make their own LAN out of Linux namespaces");
}
