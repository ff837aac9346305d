//! Every row of the stop ladder, against real processes.

pub(crate) mod fixture;
mod trees;

use std::time::Duration;

use playsync_protocol::status::StopMethod;

use self::fixture::*;
use crate::harness::*;

/// Waits so long that a test which wrongly ran into one would time out.
const PATIENT: [&str; 4] = ["--answer-timeout", "600", "--exit-timeout", "600"];

/// A host with a node, and running editors of these manners.
fn host_with(lab: &Lab, manners: &[&str]) -> (Host, Node) {
    let host = lab.host(1);
    editors(&host, manners);
    let node = host.node(&[]);
    host.ok(&["up"]);
    (host, node)
}

fn quit(host: &Host, name: &str, flags: &[&str]) -> Value {
    json_of(host, &[&["quit", name], flags].concat())
}

fn times_asked(host: &Host, name: &str) -> usize {
    read(host, &format!("{name}.asked")).lines().count()
}

#[test]
fn an_editor_that_answers_or_hangs_up_and_then_exits_has_quit() {
    lab(1, |lab| {
        let (host, _node) = host_with(lab, &["agree", "hang-up"]);
        assert_stopped(&quit(&host, "agree", &PATIENT), "Quit", "agreed");
        assert_stopped(&quit(&host, "hang-up", &PATIENT), "Quit", "closed the connection");
        assert_eq!([times_asked(&host, "agree"), times_asked(&host, "hang-up")], [1, 1]);
        let row = host.wait_editor("agree", EditorState::Stopped);
        assert_eq!(row.stop_method, Some(StopMethod::Quit));
    });
}

#[test]
fn one_that_answers_or_hangs_up_and_does_not_exit_is_killed() {
    lab(1, |lab| {
        let (host, _node) = host_with(lab, &["linger", "hang-up-and-linger"]);
        for name in ["linger", "hang-up-and-linger"] {
            let result = quit(&host, name, &["--answer-timeout", "600", "--exit-timeout", "0.5"]);
            assert_stopped(&result, "ForceKill", "did not exit within 0.5 s");
            assert!(result["elapsed_ms"].as_u64().unwrap() >= 500, "{result}");
        }
    });
}

#[test]
fn one_that_does_not_answer_is_killed() {
    lab(1, |lab| {
        let (host, _node) = host_with(lab, &["silent"]);
        host.ok(&["quit", "silent", "--answer-timeout", "500ms", "--exit-timeout", "600"])
            .expect_text("stopped by ForceKill")
            .expect_text("did not answer within 0.5 s");
        let row = host.wait_editor("silent", EditorState::Stopped);
        assert_eq!(row.stop_method, Some(StopMethod::ForceKill));
        assert!(row.stop_reason.unwrap().contains("did not answer"));
    });
}

#[test]
fn an_error_that_says_eof_or_an_answer_without_a_result_kills_at_once() {
    lab(1, |lab| {
        let (host, _node) = host_with(lab, &["eof", "empty"]);
        assert_stopped(&quit(&host, "eof", &PATIENT), "ForceKill", "error: unexpected EOF");
        assert_stopped(&quit(&host, "empty", &PATIENT), "ForceKill", "no result");
    });
}

#[test]
fn a_bridge_that_lacks_quit_or_is_unreachable_is_killed_without_asking() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _node = host.node(&[]);
        editors(&host, &["cannot"]);
        host.ok(&["up"]);
        assert_stopped(&quit(&host, "cannot", &PATIENT), "ForceKill", "cannot quit");
        assert_eq!(times_asked(&host, "cannot"), 0);

        let process = Process::start("lost", host.command("sleep").arg("600"));
        let lost = host.editor_with("lost", json!({"pid": process.pid()}));
        lost.crash();
        host.wait_editor("lost", EditorState::Unreachable);
        assert_stopped(&quit(&host, "lost", &PATIENT), "ForceKill", "unreachable");
    });
}

#[test]
fn an_engine_without_the_bridge_is_killed_and_never_signalled() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.write("game/project.godot", "");
        host.write("godot", "#!/bin/sh\ntrap 'touch signalled' TERM\necho up\nsleep 600\n");
        host.sh("chmod +x godot");
        let table = "[[editor]]\nname = 'game'\ngodot = 'game'\nexecutable = 'godot'";
        project(&host, &format!("{table}\nready.log = 'up'"));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        assert_stopped(&quit(&host, "game", &PATIENT), "ForceKill", "no playsync bridge");
        assert!(!host.folder().join("signalled").exists());
    });
}

#[test]
fn a_plain_command_gets_sigterm_and_is_killed_only_if_it_stays() {
    lab(1, |lab| {
        let host = lab.host(1);
        let polite = plain("polite", "trap 'touch tidy; exit' TERM; echo up; sleep 600 & wait");
        project(&host, &(polite + &plain("deaf", "trap '' TERM; echo up; exec sleep 600")));
        let _node = host.node(&[]);
        host.ok(&["up"]);
        assert_stopped(&quit(&host, "polite", &PATIENT), "Quit", "SIGTERM");
        assert!(host.folder().join("tidy").exists());
        assert_stopped(&quit(&host, "deaf", &["--exit-timeout", "0.3"]), "ForceKill", "not exit");
    });
}

#[test]
fn with_no_process_quit_succeeds_and_restart_launches() {
    lab(1, |lab| {
        let host = lab.host(1);
        editors(&host, &["agree"]);
        let _node = host.node(&[]);
        host.ok(&["quit", "agree"]).expect_text("not running");
        assert_eq!(quit(&host, "agree", &[]).get("stop_method"), None);

        let first = json_of(&host, &["restart", "agree"]);
        assert_eq!((first.get("stop_method"), &first["previous_pid"]), (None, &Value::Null));
        let second = json_of(&host, &["restart", "agree"]);
        assert_stopped(&second, "Quit", "agreed");
        assert_eq!(second["previous_pid"], first["current_pid"]);
        assert!(runs(&second["current_pid"]));
        let row = host.wait_editor("agree", EditorState::Editing);
        assert_eq!(row.stop_method, Some(StopMethod::Quit));
    });
}

#[test]
fn force_skips_the_question_and_cuts_a_countdown_short() {
    lab(1, |lab| {
        let (host, _node) = host_with(lab, &["unsaved", "silent"]);
        assert_stopped(&quit(&host, "unsaved", &["--force"]), "ForceKill", "forced");
        assert_eq!(times_asked(&host, "unsaved"), 0);

        let mut restart = host.spawn(&[&["restart", "silent", "--json"], &PATIENT[..]].concat());
        host.wait_status("a countdown", |status| {
            status.named("silent").unwrap().kill_in_ms.is_some()
        });
        assert_stopped(&quit(&host, "silent", &["--force"]), "ForceKill", "forced");
        let restarted = restart.finish().expect_code(0).json();
        assert_stopped(&restarted, "ForceKill", "forced");
        assert!(runs(&restarted["current_pid"]));
    });
}

#[test]
fn unsaved_work_is_lost_only_on_request() {
    lab(1, |lab| {
        let (host, _node) = host_with(lab, &["unsaved", "unsaved-too", "unsaved-on-a-full-disk"]);
        host.run(&["restart", "unsaved"]).expect_code(1).expect_text("--unsaved save");
        assert_eq!(times_asked(&host, "unsaved"), 0);
        assert_stopped(&quit(&host, "unsaved", &["--unsaved", "save"]), "Quit", "agreed");
        assert!(read(&host, "unsaved.asked").contains(r#""save":true"#));
        assert_stopped(&quit(&host, "unsaved-too", &["--unsaved", "discard"]), "Quit", "agreed");
        assert!(read(&host, "unsaved-too.asked").contains(r#""save":false"#));

        let failed = host.run(&["quit", "unsaved-on-a-full-disk", "--unsaved", "save", "--json"]);
        let failed = failed.expect_code(1).expect_text("the disk is full").json();
        assert!(runs(&failed["current_pid"]) && failed.get("stop_method").is_none(), "{failed}");
    });
}

#[test]
fn an_editor_that_is_reloading_is_asked_when_it_returns() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _node = host.node(&[]);
        let mut process = Process::start("game", host.command("sleep").arg("600"));
        let editor = host.editor_with("game", json!({"pid": process.pid()}));
        editor.reload();
        host.wait_editor("game", EditorState::Reloading);
        let mut quit = host.spawn(&["quit", "game", "--json"]);
        host.wait_status("a countdown", |status| {
            status.named("game").unwrap().kill_in_ms > Some(60_000)
        });
        stays(Duration::from_millis(300), "it runs", || process.is_running());

        editor.recover();
        wait_until("it is asked", || editor.methods() == ["quit"]);
        process.kill();
        assert_eq!(quit.finish().expect_code(0).json()["stop_method"], "Quit");
    });
}

#[test]
fn a_kill_that_cannot_be_done_is_an_error() {
    lab(1, |lab| {
        let host = lab.host(1);
        let _node = host.node(&[]);
        host.editor("no pid");
        host.run(&["quit", "no pid", "--force"]).expect_code(1).expect_text("the kill failed");
        assert_eq!(host.wait_editor("no pid", EditorState::Editing).stop_method, None);
    });
}

#[test]
fn a_new_node_takes_over_running_editors_and_gives_their_bridges_time() {
    lab(1, |lab| {
        let host = lab.host(1);
        let talker = plain(
            "talker",
            "echo up; until [ -e go ]; do sleep 0.05; done; \
            echo unheard; touch said; exec sleep 600",
        );
        let editor = format!("{}ready.bridge = true\n", shell("agree", &bridge("agree")));
        project(&host, &(talker + &editor));
        let mut node = host.node(&[]);
        let before = json_of(&host, &["up"]);
        node.kill();
        host.write("go", "");
        wait_until("it writes with no node", || host.folder().join("said").exists());
        node.restart();

        let again = json_of(&host, &["launch", "talker"]);
        assert_eq!(again["result"], "already_running");
        assert_eq!(again["current_pid"], before["editors"][0]["current_pid"]);
        host.ok(&["logs", "talker"]).expect_text("unheard");
        let mut quitting = host.spawn(&["quit", "agree", "--json"]);
        host.wait_status("a countdown", |status| {
            status.named("agree").unwrap().kill_in_ms.is_some()
        });
        host.write("reconnect", "");
        assert_stopped(&quitting.finish().expect_code(0).json(), "Quit", "agreed");
        assert_stopped(&quit(&host, "talker", &[]), "Quit", "SIGTERM");
    });
}
