use std::fs;

use playsync_node::recording::format::{Entry, Found, Participant, Sight, Track, What};
use playsync_protocol::findings::{Finding, FindingKind};
use serde_json::{Value, json};

use super::*;

fn golden() -> Recording {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden/recording-1");
    Recording { number: 7, folder }
}

fn golden_report() -> Document {
    Document::new(golden().summary().unwrap().unwrap(), Some(&golden()), false)
}

#[test]
fn a_recording_of_version_1_is_written_and_read_as_it_always_was() {
    for track in Track::ALL {
        let file = golden().folder.join(format!("{}-0.jsonl", track.name()));
        for line in fs::read_to_string(file).unwrap().lines() {
            let entry: Entry = serde_json::from_str(line).unwrap();
            assert_eq!((entry.to_line().as_str(), entry.track()), (line, track));
        }
    }
    let file = golden().folder.with_file_name("report-1.json");
    let mut report = json!(golden_report());
    report["playsync"].take();
    if std::env::var_os("PLAYSYNC_TEST_WRITE").is_some() {
        fs::write(&file, format!("{report:#}\n")).unwrap();
    }
    assert_eq!(report, serde_json::from_slice::<Value>(&fs::read(file).unwrap()).unwrap());
}

#[test]
fn a_gap_is_what_another_machine_has_not_made_up_for_or_this_one_has_missed() {
    let mut summary = golden().summary().unwrap().unwrap();
    summary.ended = Some(100);
    let node = summary.editors.iter().find(|editor| editor.folder.is_none()).unwrap().node;
    let entries = [
        (0, What::Opened),
        (10, What::Link { node, is_up: false }),
        (20, What::Link { node, is_up: true }),
        (30, What::Link { node, is_up: false }),
        (40, What::Link { node, is_up: true }),
        (41, What::CaughtUp { node, from: 30 }),
        (50, What::Opened),
        (60, What::Sharing { node, is_on: false }),
    ];
    let entries = entries.map(|(t, what)| Entry::new(t, what));
    let gaps = assembly::assemble(summary, entries.into(), false).gaps;
    let mut gaps: Vec<_> = gaps.iter().map(|gap| (gap.from, gap.to, gap.game.is_some())).collect();
    gaps.dedup();
    assert_eq!(gaps, [(10, 20, true), (41, 50, false), (60, 100, true)]);
}

#[test]
fn a_finding_that_only_a_run_has_made_is_at_the_end() {
    let mut summary = golden().summary().unwrap().unwrap();
    let finding = Finding::new(FindingKind::Error, "the node has died");
    summary.findings = vec![Found { finding, t: u64::MAX, count: None, source: None }];
    let document = Document::new(summary, Some(&golden()), false);
    assert_eq!(document.findings[0].t, golden().entries().last().unwrap().t);
}

#[test]
fn no_text_ends_the_element_that_holds_the_report() {
    let mut document = golden_report();
    document.play.session = "{{script}}<!--".to_owned();
    let page = document.to_html().unwrap();
    let (_, rest) = page.split_once(r#"{"schema":1,"#).unwrap();
    let (json, _) = rest.split_once('<').unwrap();
    let read: Value = serde_json::from_str(&format!(r#"{{"schema":1,{json}"#)).unwrap();
    assert_eq!(read, json!(document));
}

#[test]
fn a_large_play_is_thinned_and_keeps_what_led_to_its_finding() {
    const END: u64 = 600_000;
    const FAULT: u64 = 301_000;
    let id = playsync_node::session::EditorId::from("id".to_owned());
    let mut entries = Vec::new();
    for t in (0..=END).step_by(100) {
        let text = format!("{t:2000}");
        let values = [("long".to_owned(), format!("{t:1000}").into())].into();
        let sight = Sight::Jpeg(format!("{t:4000}"));
        let all = [
            What::Log { level: "info".to_owned(), text },
            What::Values(values),
            What::Picture { why: None, frame: None, sight },
        ];
        entries.extend(all.map(|what| Entry::new(t, what).about(&id, 1)));
    }
    let finding = Finding::new(FindingKind::Crash, "");
    let summary = Summary {
        editors: vec![Participant { id, ..Participant::default() }],
        findings: vec![Found { finding, t: FAULT, count: None, source: None }],
        ..Summary::default()
    };
    let mut document = assembly::assemble(summary, entries, false);
    thinning::thin(&mut document);

    assert!(serde_json::to_vec(&document).unwrap().len() < 22_000_000);
    let dropped: Vec<_> = document.dropped.iter().map(|dropped| dropped.what).collect();
    assert_eq!(dropped, ["log lines", "values", "pictures"]);
    let game = &document.games[0];
    let logs: Vec<_> = document.logs.iter().map(|line| line.0).collect();
    let pictures: Vec<_> = game.pictures.iter().map(|picture| picture.t).collect();
    for times in [&logs, &pictures, &game.values["long"].t] {
        assert!((FAULT - 5000..=FAULT).step_by(100).all(|t| times.contains(&t)));
        assert!(times[0] == 0 && times[times.len() - 1] > END - 1000);
    }
    assert!(pictures.windows(2).all(|pair| pair[1] - pair[0] <= 400));
    for picture in &game.pictures {
        let data = document.images[picture.image.unwrap()].data.as_ref().unwrap();
        assert_eq!(data.trim(), picture.t.to_string());
    }
}
