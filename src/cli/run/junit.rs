//! A run as JUnit XML: one test case for the run itself, and one for each editor.

use std::time::Duration;

use playsync_protocol::text::printable;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::summary::{Finding, Summary};

pub(super) fn report(summary: &Summary) -> Report {
    let mut report = Report::new("playsync");
    let mut suite = TestSuite::new("playsync");
    let editors =
        summary.editors.iter().map(|editor| (Some(&editor.id), &*editor.name, &*editor.last_lines));
    for (id, name, last_lines) in [(None, "run", &[][..])].into_iter().chain(editors) {
        // What another machine's editor did counts against the run itself.
        let case_of = |finding: &Finding| {
            summary
                .editors
                .iter()
                .map(|editor| &editor.id)
                .find(|id| finding.id.as_ref() == Some(id))
        };
        let own = summary.findings.iter().filter(|finding| case_of(finding) == id);
        let (failing, notes): (Vec<_>, Vec<_>) = own.partition(|finding| finding.fails);
        let mut status = TestCaseStatus::success();
        // Most readers show one failure a case, so it holds them all.
        if let Some(first) = failing.first() {
            status = TestCaseStatus::non_success(NonSuccessKind::Failure);
            status.set_type(first.kind.to_string()).set_message(text(&[&first.message]));
            let lines = failing.iter().flat_map(|finding| {
                let callers = finding.stack.iter().map(|caller| format!("  at {caller}"));
                [finding.to_string()].into_iter().chain(callers)
            });
            status.set_description(text(&Vec::from_iter(lines)));
        }
        let mut case = TestCase::new(text(&[name]), status);
        case.set_classname("playsync");
        case.system_out = (!notes.is_empty()).then(|| text(&notes).into());
        case.system_err = (!last_lines.is_empty()).then(|| text(last_lines).into());
        suite.add_test_case(case);
    }
    let time = Duration::from_millis(summary.elapsed_ms);
    suite.set_time(time);
    report.set_time(time).add_test_suite(suite);
    report
}

/// XML 1.0 has no way to write U+FFFE or U+FFFF either.
fn text(lines: &[impl ToString]) -> String {
    let lines = lines.iter().map(|line| printable(&line.to_string()).into_owned());
    lines.collect::<Vec<_>>().join("\n").replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

#[cfg(test)]
mod tests {
    use playsync_protocol::findings::FindingKind as Kind;

    use super::super::fail_on::FailOn;
    use super::*;

    #[test]
    fn findings_become_failures_or_notes_and_stay_text() {
        let mut summary = Summary::new(FailOn(Some(vec![Kind::Leak])), 0);
        summary.editor("1", "a\"<b>").last_lines = vec!["x < y".to_owned()];
        for play in [1, 2] {
            summary.note(Kind::Leak, Some("1"), Some(play), "Vec<&T>\x1b".to_owned());
        }
        summary.note(Kind::Crash, Some("1"), None, "status 3".to_owned());
        let xml = report(&summary).to_string().unwrap();
        for expected in [
            r#"tests="2""#,
            r#"failures="1""#,
            r#"<testcase name="a&quot;&lt;b&gt;" classname="playsync">"#,
            r#"<failure message="Vec&lt;&amp;T&gt;�" type="leak">leak: "#,
            "� [2 plays, first in play 1]</failure>",
            "<system-out>crash: a&quot;&lt;b&gt;: status 3</system-out>",
            "<system-err>x &lt; y</system-err>",
        ] {
            assert!(xml.contains(expected), "{expected} is not in {xml}");
        }
    }
}
