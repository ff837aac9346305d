//! Errors and verdicts: from bridges and from output, into the status, the events and the log.

use crate::harness::*;
use crate::ladder::fixture::*;

fn error(kind: &str, text: &str) -> Value {
    json!({"kind": kind, "text": text, "file": "res://main.gd", "line": 5})
}

/// Waits until `host` lists this many errors for the editor `name`, repeats included.
#[track_caller]
fn wait_errors(host: &Host, name: &str, count: u64) -> EditorStatus {
    let has_them =
        |status: &Status| status.named(name).is_some_and(|editor| editor.error_count() == count);
    host.wait_status(&format!("{count} errors of {name}"), has_them).named(name).unwrap().clone()
}

#[test]
fn errors_are_counted_printed_and_kept_until_the_next_play() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _node = host.node(&[]);
        let editor = host.editor("game");
        let watch = host.spawn(&["watch"]);
        editor.notify("log", json!({"level": "error", "text": "while editing"}));
        host.ok(&["play", "--wait"]);
        for _ in 0..3 {
            editor.notify("error", error("script", "null instance\nits trace"));
        }
        editor.notify("log", json!({"level": "error", "text": "no spawn point"}));
        editor.notify("log", json!({"level": "warning", "text": "slow"}));
        wait_errors(&host, "game", 4);
        let expected = json!([
            {"kind": "script", "text": "null instance\nits trace", "file": "res://main.gd",
             "line": 5, "count": 3},
            {"kind": "logged", "text": "no spawn point", "count": 1},
        ]);
        assert_eq!(host.status_json()["editors"][0]["errors"], expected);

        let script = "script error: res://main.gd:5: null instance (3 times)";
        let stop = host.run(&["stop", "--wait"]).expect_code(1);
        stop.expect_text(script).expect_text("logged error: no spawn point");
        host.ok(&["status"]).expect_text(script);
        editor.notify("report", json!({"leaks": []}));
        watch.wait_line("game reports 4 errors");

        host.ok(&["play", "--wait"]);
        assert_eq!(host.status_json()["editors"][0]["errors"], json!([]));
        let logs = |args: &[&str]| {
            let output = host.ok(&[&["logs", "--json"], args].concat()).stdout;
            let text = |line: &str| line.parse::<Value>().unwrap()["text"].to_string();
            output.lines().map(text).collect::<Vec<_>>().join(" ")
        };
        assert!(logs(&[]).starts_with(r#""while editing" "play 1 begins" "res://main.gd:5: null"#));
        assert!(logs(&[]).ends_with(r#""slow" "play 2 begins""#));
        assert_eq!(logs(&["--level", "warning", "-n", "2"]), r#""no spawn point" "slow""#);
        assert_eq!(logs(&["--level", "error", "-n", "1"]), r#""no spawn point""#);
    });
}

#[test]
fn ignore_errors_is_read_at_each_play_and_a_flood_leaves_room_for_a_crash() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("playsync.toml", "ignore_errors = []");
        let _node = host.node(&[]);
        let editor = host.editor("game");
        host.write("playsync.toml", "ignore_errors = ['shader cache']");
        host.ok(&["play", "--wait"]);
        editor.notify("error", error("script", "the shader cache is stale"));
        host.wait_status("it to be ignored", |status| {
            status.editors[0].errors.iter().any(|error| error.ignored)
        });
        host.ok(&["stop", "--wait"]).expect_text("ignored script error");

        host.ok(&["play", "--wait"]);
        for number in 0..100 {
            editor.notify("error", error("logged", &format!("packet {number} is bad")));
        }
        editor.notify("error", error("crash", "status 1"));
        let has_crash =
            |status: &Status| status.editors[0].errors.iter().any(|error| error.text == "status 1");
        let row = host.wait_status("the crash", has_crash).editors.remove(0);
        assert_eq!((row.errors.len(), row.dropped["errors"]), (16, 85));
    });
}

#[test]
fn an_accepted_machine_learns_of_errors_and_only_a_paired_one_of_the_last_lines() {
    lab(4, |lab| {
        let hosts = lab.hosts();
        let _nodes = (lab.nodes_on(&hosts[..2], &[]), lab.team_on(&hosts[2..], &[]));
        accept_each_other(&hosts[..2]);
        for (pair, is_secure) in [(&hosts[..2], false), (&hosts[2..], true)] {
            let here = &pair[0];
            let there = &pair[1];
            let bot = shell("bot", "echo password; exit 3") + "during_play = true";
            project(there, &bot);
            there.ok(&["up"]);
            let editor = there.editor("game");
            editor.press(Action::Play);
            editor.notify("error", error("script", &format!("{}\nits trace", "x".repeat(500))));
            editor.notify("verdict", json!({"passed": false, "text": "no"}));
            here.wait_status("the verdict", |status| {
                status.named("game").is_some_and(|editor| editor.verdict.is_some())
            });

            let game = wait_errors(here, "game", 1);
            let bot = wait_errors(here, "bot", 1);
            assert_eq!(game.errors[0].place().unwrap(), "res://main.gd:5");
            assert_eq!(game.errors[0].text.len(), 510);
            assert!(bot.errors[0].text.starts_with("it exited with status 3"));
            assert_eq!(here.status_json().to_string().contains("password"), is_secure);
            assert!(wait_errors(there, "bot", 1).errors[0].text.ends_with("last lines: password"));
        }
    });
}

#[test]
fn a_pause_by_an_error_is_explained_to_every_other_editor_that_can_print_it() {
    lab(2, |lab| {
        let _nodes = lab.colleagues(&[]);
        let here = lab.host(1);
        let there = lab.host(2);
        let can = json!({"can": ["pause", "notice"]});
        let culprit = here.editor_with("a", can.clone());
        let other = there.editor_with("b", can);
        let released = there.editor("c");
        here.wait_editor("c", EditorState::Editing);
        here.ok(&["play", "--wait"]);
        let reason = "res://main.gd:5: \u{1b}[2Jplanted";
        culprit.notify("state", json!({"state": "paused", "by": "user", "reason": reason}));

        let notices = |editor: &Editor| {
            let notices = editor.requests().into_iter().filter(|(method, _)| method == "notice");
            notices.map(|(_, params)| params["text"].clone()).collect::<Vec<_>>()
        };
        wait_until("b is told", || !notices(&other).is_empty());
        released.wait_for(EditorState::Paused);
        there.ok(&["status"]).expect_text("paused by a: res://main.gd:5: ");
        there.ok(&["resume", "--wait"]);
        there.ok(&["pause", "--wait"]);
        assert_eq!(there.status().session.paused_by, None);
        assert_eq!(notices(&other), ["paused by a: res://main.gd:5: \u{fffd}[2Jplanted"]);
        assert!(notices(&culprit).is_empty() && notices(&released).is_empty());
    });
}

#[test]
fn an_engines_errors_in_the_output_of_a_server_count_in_the_play_that_is_next_or_under_way() {
    lab(1, |lab| {
        let host = lab.host(1);
        let says = |text| format!("echo 'SCRIPT ERROR: {text}'; echo '   at: f (res://a.gd:3)'");
        let script = format!(
            "{}; echo up; until [ -e go ]; do sleep 0.05; done; {}; exec sleep 600",
            says("early"),
            says("late"),
        );
        project(&host, &plain("server", &script));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        host.ok(&["logs", "--level", "error"]).expect_text("server [error] |    at: f");
        assert!(host.status().editors[0].errors.is_empty());
        host.ok(&["play"]);
        host.write("go", "");
        let errors = wait_errors(&host, "server", 2).errors;
        assert_eq!([&errors[0].text, &errors[1].text], ["early", "late"]);
        host.ok(&["stop"]);
        host.ok(&["play", "--wait"]);
    });
}
