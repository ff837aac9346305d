//! Gives a made-up status document the findings that a node would.

use playsync_protocol::findings::{Finding, FindingKind};
use playsync_protocol::status::{EditorStatus, SessionStatus, Status};

pub(super) fn add(status: &mut Status) {
    for editor in &status.editors {
        if status.sessions.iter().all(|session| session.name != editor.session) {
            let mut session = SessionStatus::default();
            session.name.clone_from(&editor.session);
            status.sessions.push(session);
        }
    }
    let rows = status.clone();
    for session in status.sessions.iter_mut().chain([&mut status.session]) {
        let editors = rows.editors.iter().filter(|editor| editor.session == session.name);
        session.findings.extend(editors.flat_map(of_editor));
        let desync = session.desync.as_ref().map(|desync| format!("{desync}; not healed"));
        session.findings.extend(desync.map(|text| Finding::new(FindingKind::Desync, text)));
        let differs = rows.differing_files(&session.name);
        session.findings.extend(differs.map(|text| Finding::new(FindingKind::Differs, text)));
        session.findings.sort_by_key(|finding| (!finding.fails, finding.kind));
    }
}

fn of_editor(editor: &EditorStatus) -> Vec<Finding> {
    let mut all = Vec::new();
    let mut add =
        |kind, text: String| all.push(Finding::new(kind, text).about(&editor.id, &editor.name));
    for error in editor.errors.iter().filter(|error| !error.ignored) {
        add(error.kind.into(), error.to_string());
    }
    if let Some(verdict) = editor.verdict.as_ref().filter(|verdict| !verdict.passed) {
        add(FindingKind::Verdict, verdict.to_string());
    }
    for leak in editor.report.leaks.iter().flatten() {
        add(FindingKind::Leak, format!("leaked {leak}"));
    }
    for refusal in editor.report.refused.iter().flatten() {
        add(FindingKind::Refusal, format!("refused {}: {}", refusal.name, refusal.reason));
    }
    for leak in editor.report.suspects.iter().flatten() {
        add(FindingKind::Suspect, format!("may leak {leak}"));
    }
    all
}
