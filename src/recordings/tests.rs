use playsync_node::recording::Addition;

use super::*;

const MB: u64 = 1_000_000;

fn summary(id: &str, ended: Option<u64>) -> Option<Summary> {
    Some(Summary { id: id.to_owned(), ended, ..Summary::default() })
}

/// A line of about a kilobyte at each of `times`.
fn lines(id: &str, times: std::ops::Range<u64>, summary: Option<Summary>) -> Addition {
    let log = |t| Entry::new(t, What::Log { level: "info".to_owned(), text: "x".repeat(950) });
    let t = times.end;
    let text = times.map(|t| log(t).to_line() + "\n").collect();
    Addition { play: id.to_owned(), t, summary, lines: [(Track::Details, text)].into() }
}

fn numbers(home: &Path) -> Vec<u64> {
    list(home).iter().map(|recording| recording.number).collect()
}

#[test]
fn the_oldest_plays_give_way_at_either_bound_but_not_one_that_is_going_on() {
    let home = tempfile::tempdir().unwrap();
    let mut writer = Writer::new(home.path().to_owned(), Bounds { plays: 3, bytes: MB });
    writer.write(lines("going on", 0..1, summary("going on", None))).unwrap();
    for id in ["a", "b", "c", "d"] {
        writer.write(lines(id, 0..1, summary(id, Some(1)))).unwrap();
    }
    assert_eq!(numbers(home.path()), [1, 3, 4, 5]);
    writer.write(lines("a", 1..2, summary("a", Some(1)))).unwrap();
    assert_eq!(numbers(home.path()), [1, 3, 4, 5], "a late line brings no play back");

    let mut writer = Writer::new(home.path().to_owned(), Bounds { plays: 1000, bytes: MB });
    for id in (0..30).map(|number| number.to_string()) {
        writer.write(lines(&id, 0..200, summary(&id, Some(1)))).unwrap();
        assert!(list(home.path()).iter().map(Recording::bytes).sum::<u64>() <= MB);
    }
    let kept = numbers(home.path());
    assert!(kept.len() > 10 && kept.last() == Some(&35), "{kept:?}");
}

#[test]
fn a_long_play_keeps_its_start_and_its_end_with_a_gap_between() {
    let home = tempfile::tempdir().unwrap();
    let mut writer = Writer::new(home.path().to_owned(), Bounds { plays: 20, bytes: MB });
    writer.write(lines("long", 0..1, summary("long", None))).unwrap();
    for t in (1..2000).step_by(10) {
        writer.write(lines("long", t..t + 10, None)).unwrap();
    }
    let (recording, _) = find(home.path(), "long").unwrap();
    assert!(recording.bytes() < MB / 8);
    let entries = recording.entries();
    let gap = entries.iter().find_map(|entry| match entry.what {
        What::Gap { from, .. } => Some((from, entry.t)),
        _ => None,
    });
    let (from, to) = gap.unwrap();
    let logs = entries.iter().filter(|entry| matches!(entry.what, What::Log { .. }));
    let times: Vec<_> = logs.map(|entry| entry.t).collect();
    assert_eq!(times, (0..=from).chain(to..=2000).collect::<Vec<_>>());
    assert!(from > 10 && to < 1960, "{from} to {to}");
}

#[test]
fn a_node_that_restarts_keeps_the_errors_that_it_had_found() {
    use playsync_node::recording::format::{Found, Participant};
    use playsync_protocol::findings::{Finding, FindingKind};

    let home = tempfile::tempdir().unwrap();
    let new = || Writer::new(home.path().to_owned(), Bounds { plays: 20, bytes: MB });
    let mut before = summary("play", None).unwrap();
    for (id, is_withheld) in [("own", false), ("a stranger's", true)] {
        let editor = Participant { id: id.to_owned().into(), is_withheld, ..Default::default() };
        before.editors.push(editor);
        let mut finding = Finding::new(FindingKind::LoggedError, id.to_owned());
        finding.editor = Some(id.to_owned());
        before.findings.push(Found { finding, t: 1, count: None, source: None });
    }
    new().write(lines("play", 0..3, Some(before))).unwrap();
    new().write(lines("play", 7..9, summary("play", Some(9)))).unwrap();
    let findings = find(home.path(), "play").unwrap().1.findings;
    assert_eq!(Vec::from_iter(findings.iter().map(|found| &found.finding.message)), ["own"]);
}

#[test]
fn a_node_that_was_killed_in_the_middle_of_a_line_carries_on_with_its_play() {
    let home = tempfile::tempdir().unwrap();
    let new = || Writer::new(home.path().to_owned(), Bounds { plays: 20, bytes: MB });
    let mut torn = lines("play", 0..3, summary("play", None));
    torn.lines.get_mut(&Track::Details).unwrap().push_str(r#"{"t":3,"what":{"lo"#);
    new().write(torn).unwrap();
    new().write(lines("play", 7..9, summary("play", Some(9)))).unwrap();
    assert_eq!(numbers(home.path()), [1]);
    let (recording, summary) = find(home.path(), "play").unwrap();
    assert_eq!(summary.ended, Some(9));
    assert_eq!(Vec::from_iter(recording.entries().iter().map(|entry| entry.t)), [0, 1, 2, 7, 8]);
}

#[test]
fn only_a_projects_own_code_is_quoted() {
    use playsync_node::recording::format::Participant;
    use playsync_protocol::findings::{Finding, FindingKind};

    let root = tempfile::tempdir().unwrap();
    fs::create_dir(root.path().join("game")).unwrap();
    for file in ["game/a.gd", "game/key.pem", "outside.gd"] {
        fs::write(root.path().join(file), "1\n2\n3\n4\n5\n6\n").unwrap();
    }
    let folder = Some(root.path().join("game").display().to_string());
    let editors = [Participant { id: "id".to_owned().into(), folder, ..Participant::default() }];
    let quote = |file: &str| {
        let mut finding = Finding::new(FindingKind::ScriptError, "").about("id", "");
        finding.file = Some(file.to_owned());
        finding.line = Some(5);
        excerpt::around(&finding, &editors).map(|found| (found.first_line, found.lines.concat()))
    };
    assert_eq!(quote("res://a.gd"), Some((2, "23456".to_owned())));
    let absolute = root.path().join("outside.gd").display().to_string();
    for file in ["res://key.pem", "res://../outside.gd", &absolute] {
        assert_eq!(quote(file), None, "{file}");
    }
}
