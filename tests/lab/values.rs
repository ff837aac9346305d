//! Watched values and desyncs, as the command line shows them.

use crate::harness::*;
use crate::ladder::fixture::*;

#[test]
fn values_stand_side_by_side_and_only_a_pause_marks_differences() {
    lab(2, |lab| {
        let _nodes = lab.colleagues(&[]);
        let here = lab.host(1);
        let there = lab.host(2);
        let ours = here.editor("ours");
        let theirs = there.editor("theirs");
        here.wait_editor("theirs", EditorState::Editing);
        here.ok(&["values"]).expect_text("nothing is watched");
        here.ok(&["play", "--wait"]);
        ours.notify(
            "values",
            json!({"frame": 7, "values": {"hp": 10, "at": [0.5, 1.0]}, "fps": 59.6}),
        );
        let many: serde_json::Map<_, _> = (0..70).map(|n| (format!("z{n:02}"), json!(n))).collect();
        theirs.notify("values", json!({"frame": 7, "values": {"hp": "\u{9b}9", "at": [0.5, 1]}}));
        theirs.notify("values", json!({"values": many}));
        let status = here.wait_status("both", |status| {
            status.editors.iter().map(|row| row.values.len()).sum::<usize>() == 2 + 64
        });
        assert_eq!(status.named("ours").unwrap().fps, Some(59.6));
        assert_eq!(status.named("theirs").unwrap().dropped["values"], 8);
        assert_eq!(json_of(&here, &["values"])["differing"], json!([]));

        here.ok(&["pause", "--wait"]);
        assert_eq!(json_of(&here, &["values"])["differing"], json!(["hp"]));
        let table = here.ok(&["values"]).stdout;
        let row = |start| table.lines().find(|line| line.starts_with(start)).expect(&table);
        assert!(row("* hp").contains("10") && row("* hp").contains("\"\u{fffd}9\""), "{table}");
        assert_eq!(row("  at").matches("[0.5,1]").count(), 2, "{table}");
        assert_eq!(here.status().session.desync, None, "they are never judged");
        here.ok(&["stop", "--wait"]);
        here.ok(&["values"]).expect_text("from the last play");
        theirs.crash();
        here.wait_editor("theirs", EditorState::Unreachable);
        here.ok(&["play", "--wait"]);
        here.wait_status("none of the last play", |status| {
            status.editors.iter().all(|editor| editor.values.is_empty())
        });
        here.run(&["values", "--session", "other"]).expect_code(2).expect_text("there are default");
    });
}

#[test]
fn a_desync_is_told_to_every_console_pauses_if_asked_and_fails_the_stop() {
    lab(2, |lab| {
        let here = lab.host(1);
        let there = lab.host(2);
        project(
            &here,
            &format!(
                "pause_on_desync = true\n{}during_play = true",
                shell("bot", "exec sleep 600")
            ),
        );
        let _nodes = lab.colleagues(&[]);
        let hello = json!({"can": ["pause", "notice"]});
        let ours = here.editor_with("ours", hello.clone());
        let theirs = there.editor_with("theirs", hello);
        here.wait_editor("theirs", EditorState::Editing);
        there.wait_editor("ours", EditorState::Editing);
        here.ok(&["play", "--wait"]);
        here.wait_status("the bot is measured", |status| {
            status.named("bot").is_some_and(|bot| bot.memory_mb > Some(0.0) && bot.cpu.is_some())
        });
        for (editor, x) in [(&ours, 4), (&theirs, 5)] {
            editor.notify("check", json!({"key": "ball", "tick": 1, "value": null}));
            editor
                .notify("check", json!({"key": "ball", "tick": 2.0, "value": {"x": x, "y": 0.1}}));
        }
        let sentence = "ball/x differs on tick 2: ours has 4, theirs has 5";
        for editor in [&ours, &theirs] {
            editor.wait_for(EditorState::Paused);
            let notice =
                ("notice".to_owned(), json!({"text": format!("desync in default: {sentence}")}));
            wait_until("its console is told", || editor.requests().contains(&notice));
        }
        let desync = &there.status_json()["session"]["desync"];
        assert_eq!(
            desync["values"][0],
            json!({"editor": ours.id(), "name": "ours", "value": {"x": 4, "y": 0.1}})
        );
        there.run(&["stop", "--wait"]).expect_code(1).expect_text(sentence);
        there.ok(&["status"]).expect_text(sentence);
        there.ok(&["play", "--wait"]);
    });
}
