//! Recordings of plays, and the reports that are made of them.

use std::os::unix::fs::PermissionsExt;

use crate::harness::*;
use crate::ladder::fixture::*;

/// The report of the latest play, once `condition` holds of it.
#[track_caller]
fn wait_report(host: &Host, what: &str, condition: impl Fn(&Value) -> bool) -> Value {
    wait(what, || {
        let report = host.run(&["report", "--json"]);
        let read = serde_json::from_str(&report.stdout).ok();
        read.filter(&condition).ok_or_else(|| report.to_string())
    })
}

fn list<'a>(report: &'a Value, key: &str) -> &'a [Value] {
    report[key].as_array().map_or(&[], Vec::as_slice)
}

#[track_caller]
fn game<'a>(report: &'a Value, name: &str) -> &'a Value {
    list(report, "games").iter().find(|game| game["name"] == name).expect(name)
}

fn logged(report: &Value) -> Vec<&str> {
    list(report, "logs").iter().filter_map(|line| line[3].as_str()).collect()
}

fn say(editor: &Editor, text: &str) {
    editor.notify("log", json!({"level": "info", "text": text}));
}

/// Opens `ours` on host 1 and `theirs` on host 2, and plays.
fn play(lab: &Lab) -> (Editor, Editor) {
    let editors = (lab.host(1).editor("ours"), lab.host(2).editor("theirs"));
    lab.host(1).wait_editor("theirs", EditorState::Editing);
    say(&editors.0, "before the play");
    wait_until("a line", || lab.host(1).ok(&["logs"]).stdout.contains("before the play"));
    lab.host(1).ok(&["play", "--wait"]);
    editors
}

#[test]
fn paired_machines_share_one_clock_and_one_that_has_left_is_a_gap() {
    lab(2, |lab| {
        let mut nodes = lab.team(&[]);
        let here = lab.host(1);
        let (ours, theirs) = play(lab);
        for (editor, text) in [(&theirs, "1"), (&ours, "2"), (&theirs, "3")] {
            say(editor, text);
            let report = wait_report(&here, text, |report| logged(report).contains(&text));
            // The next line is later by more than the two clocks can be out.
            let later = list(&report, "logs").last().unwrap()[0].as_u64().unwrap() + 300;
            wait_report(&here, "time", |report| {
                report["play"]["duration_ms"].as_u64() > Some(later)
            });
        }
        lab.cut(&[2]);
        say(&theirs, "while cut off");
        here.wait_editor("theirs", EditorState::Unreachable);
        lab.heal();
        wait_report(&here, "the backlog", |report| logged(report).contains(&"while cut off"));

        for (editor, wrong) in [(&ours, 0), (&theirs, 1)] {
            let check = |tick| json!(["ball", tick, {"x": tick + wrong * (tick / 30)}]);
            editor.notify("checks", json!({"checks": Vec::from_iter((0..40).map(check))}));
        }
        theirs.notify("values", json!({"values": {"hp": 3}}));
        theirs
            .notify("error", json!({"kind": "script", "text": "boom", "file": "a.gd", "line": 7}));
        wait_report(&here, "all of it", |report| {
            list(report, "findings").len() == 2
                && game(report, "theirs")["values"]["hp"]["v"] == json!([3])
        });
        nodes[1].kill();
        here.wait_editor("theirs", EditorState::Unreachable);
        here.run(&["stop"]);
        nodes[0].terminate();

        let report = json_of(&here, &["report"]);
        assert_eq!(logged(&report)[..4], ["1", "2", "3", "while cut off"]);
        assert_eq!(report["play"]["outcome"], "failed");
        let first = &report["findings"][0];
        let lane = &report["games"][first["game"].as_u64().unwrap() as usize];
        assert_eq!(
            json!([lane["name"], lane["node"], first["line"]]),
            json!(["theirs", "host2", 7])
        );
        let errors = list(&report, "events").iter().filter(|event| event["event"] == "error");
        assert_eq!(Vec::from_iter(errors.map(|error| &error["t"])), [&first["t"]]);
        let ticks = list(&report["desyncs"][0], "ticks").iter().map(|tick| tick["tick"].clone());
        assert_eq!(ticks.collect::<Value>(), json!(Vec::from_iter(14..=34)));
        let [last_gap] = list(&report, "gaps") else { panic!("{}", report["gaps"]) };
        assert!(last_gap["to"].as_u64() >= report["play"]["duration_ms"].as_u64());
        assert_eq!(last_gap["game"], first["game"]);
        assert_eq!(last_gap["why"], "host2 could not be reached");
    });
}

#[test]
fn every_game_is_pictured_at_an_error_and_before_its_end_and_filmed_when_asked() {
    lab(2, |lab| {
        let _nodes = lab.team(&[]);
        let here = lab.host(1);
        let hello = json!({"can": ["drive"]});
        let ours = here.editor_with("ours", hello.clone());
        let theirs = lab.host(2).editor_with("theirs", hello);
        here.wait_editor("theirs", EditorState::Editing);
        lab.host(2).wait_editor("ours", EditorState::Editing);
        for editor in [&ours, &theirs] {
            // Its picture is the width that was asked for.
            editor.answer_drive(|order| match order["width"].as_u64() {
                Some(width) => json!({"value": {"size": 3, "data": format!("{width:04}")}}),
                None => json!({"value": ["a text"]}),
            });
        }
        let mut run = here.client();
        run.call("record", json!({"film": true})).unwrap();
        here.ok(&["play", "--wait"]);
        let picture = |game: &Value, why: &Value| {
            list(game, "pictures").iter().find(|picture| picture["why"] == *why).cloned()
        };
        let both_have = |why: Value| {
            wait_report(&here, &format!("pictures for {why}"), |report| {
                list(report, "games").iter().filter_map(|game| picture(game, &why)).count() == 2
            })
        };
        both_have(Value::Null);
        drop(run);
        ours.notify("error", json!({"kind": "script", "text": "boom"}));
        both_have(json!("error"));
        here.run(&["stop", "--wait"]);
        let report = both_have(json!("end"));
        assert_eq!(theirs.methods().last().unwrap(), "stop");
        let image =
            picture(game(&report, "theirs"), &json!("error")).unwrap()["image"].as_u64().unwrap();
        let file = report["images"][image as usize]["path"].as_str().unwrap();
        assert_eq!(here.sh(&format!("base64 {file}")).stdout.trim(), "0960");
    });
}

#[test]
fn a_recording_has_no_more_of_another_machine_than_that_shares() {
    lab(2, |lab| {
        let _nodes = lab.nodes(&[]);
        let here = lab.host(1);
        let (ours, theirs) = play(lab);
        let tell = |secret: &str| {
            say(&theirs, &format!("{secret} line"));
            theirs.notify("values", json!({"values": {"key": format!("{secret} value")}}));
            theirs.notify("error", json!({"kind": "script", "text": format!("{secret} error")}));
        };
        let on_disk = || here.sh("cat .playsync/plays/1/*.json*").stdout;
        tell("private");
        say(&ours, "own line");
        let report = wait_report(&here, "a finding", |report| {
            !list(report, "findings").is_empty() && logged(report) == ["own line"]
        });
        assert_eq!(game(&report, "theirs")["withheld"], "playsync follow host1");
        assert!(!on_disk().contains("private"));

        lab.host(2).ok(&["follow", "host1"]);
        tell("shared");
        let report = wait_report(&here, "its data", |report| {
            ["shared value", "shared error"].iter().all(|text| report.to_string().contains(text))
        });
        assert_eq!(game(&report, "theirs")["withheld_recording"], "playsync pair");
        assert!(!on_disk().contains("shared line"));

        let folder = here.home().join("plays/1");
        for path in [folder.join("play.json"), folder.join("details-0.jsonl"), folder] {
            assert_eq!(path.metadata().unwrap().permissions().mode() & 0o77, 0, "{path:?}");
        }
    });
}

#[test]
fn a_machine_that_ends_its_trust_in_a_play_leaves_a_gap() {
    lab(2, |lab| {
        let _nodes = lab.nodes(&[]);
        let [here, there] = [1, 2].map(|number| lab.host(number));
        here.ok(&["trust", "add", &there.id()]);
        there.ok(&["trust", "add", &here.id()]);
        let (_ours, theirs) = play(lab);
        say(&theirs, "shared");
        let report = wait_report(&here, "a line", |report| logged(report) == ["shared"]);
        assert_eq!(game(&report, "theirs")["withheld_recording"], Value::Null);
        there.ok(&["trust", "remove", &here.id()]);
        let report = wait_report(&here, "a gap", |report| !list(report, "gaps").is_empty());
        assert_eq!(game(&report, "theirs")["withheld_recording"], "playsync pair");
        assert!(report["gaps"][0]["why"].as_str().unwrap().contains("no longer paired"));
    });
}

#[test]
fn no_call_or_expectation_brings_a_secret_fields_text_into_a_recording() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &format!("on_play = 'login.play'\n{}", shell("idle", "exec sleep 600")));
        let lines = [
            "call game Password:set_text hunter2",
            "call game Lobby:login ann:hunter2",
            "call game Lobby:greet ann",
            "type game 'ann\tletmein' --into Name",
            "expect game Password:text --is swordfish --within 10ms",
        ];
        host.write("login.play", lines.join("\n"));
        let _node = host.node(&[]);
        let editor = host.editor_with("game", json!({"can": ["drive"]}));
        editor.answer_drive(
            |order| json!({"value": ["ann:hunter2"], "secret": order.to_string().contains("Password")}),
        );
        host.ok(&["up"]);
        host.run(&["play", "--wait"]);
        let report =
            wait_report(&host, "the last step", |report| !list(report, "findings").is_empty());
        let steps = list(&report, "events").iter().filter(|event| event["event"] == "step");
        assert_eq!(Vec::from_iter(steps.map(|step| &step["text"]))[2], lines[2]);
        host.run(&["stop", "--wait"]);
        wait_report(&host, "its screen", |report| {
            !list(game(report, "game"), "pictures").is_empty()
        });
        let on_disk = host.sh("cat .playsync/plays/1/*.json*").stdout;
        for secret in ["hunter2", "letmein", "swordfish"] {
            assert!(!on_disk.contains(secret), "{on_disk}");
        }
    });
}

#[test]
fn input_that_a_game_did_not_survive_is_recorded_and_one_that_it_refused_is_not() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _node = host.node(&[]);
        let editor = host.editor_with("game", json!({"can": ["drive"]}));
        host.ok(&["play", "--wait"]);
        for (input, error) in [("duck", "is at a breakpoint"), ("jump", "has left the play")] {
            editor.refuse("drive", error);
            host.run(&["press", "game", input]).expect_code(1).expect_text(error);
        }
        let report = json_of(&host, &["report"]);
        let inputs = list(&report, "events").iter().filter(|event| event["event"] == "input");
        assert_eq!(Vec::from_iter(inputs.map(|event| &event["act"]["input"]["name"])), ["jump"]);
        assert_eq!(report["scenario"], "press game jump\n");
    });
}

#[test]
fn a_disk_that_is_full_to_its_last_byte_is_named_as_the_cause() {
    lab(1, |lab| {
        let host = lab.host(1);
        let plays = host.home().join("plays").display().to_string();
        let _node = host.node(&[]);
        lab.sh(&format!("mkdir -p {plays}; mount -t tmpfs -o size=32m,mode=700 none {plays}"));
        let editor = host.editor("Game");
        host.ok(&["play", "--wait"]);
        say(&editor, "with room");
        wait_report(&host, "a line", |report| logged(report) == ["with room"]);
        lab.sh(&format!("cat /dev/zero > {plays}/filler || true"));
        host.ok(&["stop", "--wait"]);
        let report = json_of(&host, &["report"]);
        assert!(report["gaps"][0]["why"].as_str().unwrap().contains("the disk is full"));

        project(&host, &format!("{}during_play = true", shell("bot", "exec sleep 600")));
        host.ok(&["run", "--seconds", "0.2"]).expect_text("has stopped: the disk is full");
        host.run(&["report"]).expect_code(1).expect_text("play 2 was not recorded");
        host.ok(&["report", "--list"]).expect_text("since the disk was full");
        lab.sh(&format!("truncate -s 20m {plays}/filler"));
        host.ok(&["run", "--seconds", "0.2"]).expect_text("has stopped: the disk is full");
    });
}

#[test]
fn a_killed_node_and_a_full_disk_each_leave_what_came_before() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.run(&["report"]).expect_code(1).expect_text("no play has been recorded");
        let home = host.home().display().to_string();
        lab.sh(&format!("mkdir -p {home}; mount -t tmpfs -o size=32m,mode=700 none {home}"));
        let mut node = host.node(&["--keep-plays", "2"]);
        let editor = host.editor("Game");
        host.ok(&["play", "--wait"]);
        say(&editor, "last words");
        let report = wait_report(&host, "a line", |report| logged(report) == ["last words"]);
        assert_eq!(report["play"]["outcome"], "running");
        node.kill();
        let report = json_of(&host, &["report"]);
        assert_eq!(
            (&report["play"]["outcome"], logged(&report)),
            (&json!("interrupted"), vec!["last words"])
        );
        assert!(report["gaps"][0]["why"].as_str().unwrap().contains("killed"));

        node.restart();
        host.wait_editor("Game", EditorState::Playing);
        say(&editor, "first words");
        wait_report(&host, "both", |report| logged(report) == ["last words", "first words"]);
        host.ok(&["stop", "--wait"]);
        let report = json_of(&host, &["report"]);
        assert_eq!(
            (&report["play"]["outcome"], list(&report, "gaps").len()),
            (&json!("passed"), 1)
        );
        let listed = &json_of(&host, &["report", "--list"])["plays"][0];
        assert_eq!(listed["duration_ms"], report["play"]["duration_ms"]);
        host.ok(&["report", "--out", &format!("{home}/page.html")]);
        assert_eq!(
            host.home().join("page.html").metadata().unwrap().permissions().mode() & 0o77,
            0
        );

        host.ok(&["play", "--wait"]);
        say(&editor, "with room");
        wait_report(&host, "a line", |report| logged(report) == ["with room"]);
        lab.sh(&format!("head -c 20m /dev/zero > {home}/filler"));
        say(&editor, "without");
        host.wait_status("a warning", |status| {
            status.warnings.concat().contains("the disk is full")
        });
        host.ok(&["stop", "--wait"]);
        let report = json_of(&host, &["report"]);
        assert_eq!(
            (&report["play"]["outcome"], logged(&report)),
            (&json!("passed"), vec!["with room"])
        );
        assert!(report["gaps"][0]["why"].as_str().unwrap().contains("the disk is full"));

        lab.sh(&format!("rm {home}/filler"));
        host.ok(&["play", "--wait"]);
        let plays = json_of(&host, &["report", "--list"]);
        assert_eq!(
            Vec::from_iter(list(&plays, "plays").iter().map(|play| &play["number"])),
            [2, 3]
        );
        host.run(&["report", "--play", "1"]).expect_code(2).expect_text("--list");
        host.ok(&["report", "--play", "2", "--out", "out/2.html"]).expect_text("out/2.html");
        assert!(read(&host, "out/2.html").contains("with room"));
    });
}

#[test]
fn a_run_leaves_the_report_of_its_first_failure_and_none_if_it_passes() {
    lab(1, |lab| {
        let host = lab.host(1);
        let bot =
            |script: &str| project(&host, &format!("{}during_play = true", shell("bot", script)));
        bot("echo all is well; exec sleep 600");
        host.ok(&["run", "--seconds", "0.2"]);
        assert_eq!(read(&host, "playsync-report.html"), "");
        let passed = json_of(&host, &["run", "--seconds", "0.2", "--report", "out/run.html"]);
        assert_eq!(passed["report"], json!(host.folder().join("out/run.html")));
        assert!(read(&host, "out/run.html").contains(r#""outcome":"passed""#));

        bot("echo >> plays; echo attempt $(wc -l < plays); exit 3");
        let failed = host.run(&["run", "--repeat", "3", "--keep-plays", "1", "--home", "gone"]);
        host.sh("rm -r gone");
        let page = host.folder().join("playsync-report.html");
        failed.expect_code(1).expect_text(&format!("report: {}", page.display()));
        let page = read(&host, "playsync-report.html");
        assert!(page.contains(r#""output","attempt 1"]"#) && page.contains(r#""kind":"crash""#));
        assert!(!page.contains("attempt 3"));

        host.sh("rm playsync-report.html");
        host.run(&["run", "--keep-plays", "0"]).expect_code(1);
        assert_eq!(read(&host, "playsync-report.html"), "");
        host.run(&["run", "--keep-plays", "0", "--report", "off.html"]).expect_code(1);
        assert!(read(&host, "off.html").contains("nothing was recorded: the node's `keep_plays`"));

        // What only the run has found is in the recording too.
        bot("exec sleep 600");
        host.run(&["run", "--verdict", "--timeout", "300ms"]).expect_code(1);
        assert_eq!(json_of(&host, &["report"])["play"]["outcome"], "failed");
    });
}
