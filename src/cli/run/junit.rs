//! A run as JUnit XML: a test case for each scenario, or else for each editor, and one for the run.

use std::time::Duration;

use playsync_node::drive::Scenario;
use playsync_protocol::text::printable;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::summary::{Finding, Summary};

pub(super) fn report(summary: &Summary, scenarios: &[Scenario]) -> Report {
    let mut report = Report::new("playsync");
    let mut suite = TestSuite::new("playsync");
    suite.add_test_cases(match scenarios {
        [] => by_editor(summary),
        _ => by_scenario(summary, scenarios),
    });
    let time = Duration::from_millis(summary.elapsed_ms);
    suite.set_time(time);
    report.set_time(time).add_test_suite(suite);
    report
}

fn by_editor(summary: &Summary) -> Vec<TestCase> {
    // What another machine's editor did counts against the run itself.
    let is_of_run = |finding: &&Finding| {
        summary.editors.iter().all(|editor| finding.id.as_ref() != Some(&editor.id))
    };
    let mut cases = vec![case("run", summary.findings.iter().filter(is_of_run), &[])];
    for editor in &summary.editors {
        let own = summary.findings.iter().filter(|finding| finding.id.as_ref() == Some(&editor.id));
        cases.push(case(&editor.name, own, &editor.last_lines));
    }
    cases
}

/// The run has a case of its own only for what was found outside the plays.
fn by_scenario(summary: &Summary, scenarios: &[Scenario]) -> Vec<TestCase> {
    let played = 1..=summary.plays.len() as u32;
    let outside = summary
        .findings
        .iter()
        .filter(|finding| !finding.plays.iter().any(|play| played.contains(play)));
    let mut cases = Vec::from_iter(outside.clone().next().map(|_| case("run", outside, &[])));
    for Scenario { file, .. } in scenarios {
        let plays =
            (1..).zip(&summary.plays).filter(|(_, play)| play.scenario.as_ref() == Some(file));
        let is_own =
            |finding: &&Finding| plays.clone().any(|(number, _)| finding.plays.contains(&number));
        let mut case = case(file, summary.findings.iter().filter(is_own), &[]);
        case.set_time(Duration::from_millis(plays.clone().map(|(_, play)| play.elapsed_ms).sum()));
        if plays.count() == 0 {
            case.status = TestCaseStatus::non_success(NonSuccessKind::Error);
            case.status.set_message("it was not played, since the run ended first");
        }
        cases.push(case);
    }
    cases
}

fn case<'s>(
    name: &str,
    findings: impl Iterator<Item = &'s Finding>,
    last_lines: &[String],
) -> TestCase {
    let (failing, notes): (Vec<_>, Vec<_>) = findings.partition(|finding| finding.fails);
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
    case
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
        let xml = report(&summary, &[]).to_string().unwrap();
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
