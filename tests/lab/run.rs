//! `playsync run`, on sample editors.
#![cfg(feature = "bevy")]

use crate::harness::*;
use crate::ladder::fixture::*;

/// A table for a sample editor with these flags, which leaves its pid in the file of its name.
pub(crate) fn sample(name: &str, flags: &str) -> String {
    let script = format!("echo $$ >{name}; exec playsync sample-editor {flags}");
    format!("{}ready.bridge = true\n", shell(name, &script))
}

pub(crate) fn kinds(summary: &Value) -> Vec<(&str, &str)> {
    let findings = summary["findings"].as_array().unwrap().iter();
    findings
        .map(|finding| {
            (finding["kind"].as_str().unwrap(), finding["editor"].as_str().unwrap_or(""))
        })
        .collect()
}

#[test]
fn clean_editors_pass_on_a_node_of_its_own_that_moves_nobody_else() {
    lab(2, |lab| {
        let host = lab.host(1);
        let colleague = lab.host(2);
        let _node = colleague.node(&[]);
        let bystander = colleague.editor("bystander");
        let player = plain("player", "echo $$ >>player; echo up; exec sleep 600");
        let server = sample("server", "--role server");
        let client = sample("client", "");
        project(&host, &format!("{server}{client}{player}during_play = true"));

        let args = ["run", "--frames", "20", "--repeat", "2", "--junit", "out/run.xml"];
        let summary = json_of(&host, &args);
        assert_eq!((&summary["ok"], kinds(&summary)), (&json!(true), vec![]));
        assert_eq!(summary["plays"].as_array().unwrap().len(), 2);
        for editor in &summary["editors"].as_array().unwrap()[..2] {
            assert!(editor["frames"].as_u64().unwrap() >= 20, "{summary}");
            assert_eq!((&editor["leaks"], &editor["stop_method"]), (&json!([]), &json!("Quit")));
        }
        assert_eq!(read(&host, "player").lines().count(), 2);
        let xml = read(&host, "out/run.xml");
        assert_eq!((xml.matches("<testcase ").count(), xml.contains("<failure")), (4, false));
        assert!(!runs(&pid_in(&host, "server")) && !runs(&pid_in(&host, "client")));
        host.run(&["status"]).expect_code(1);
        assert!(bystander.methods().is_empty());
    });
}

#[test]
fn a_leak_a_refusal_and_a_hang_each_fail_it_by_name() {
    lab(1, |lab| {
        let host = lab.host(1);
        let faults = [("leak", "leak"), ("refuse", "refusal"), ("hang", "force-kill")];
        for (flag, kind) in faults {
            project(&host, &sample("game", &format!("--{flag}")));
            let wait = if flag == "hang" { "0.5" } else { "600" };
            let run = ["run", "--frames", "5", "--answer-timeout", wait, "--junit", "run.xml"];
            host.run(&run).expect_code(1).expect_text(&format!("FAIL {kind}: game: "));
            assert!(read(&host, "run.xml").contains(&format!(r#" type="{kind}">"#)));
            assert!(!runs(&pid_in(&host, "game")));
        }
    });
}

#[test]
fn fail_on_chooses_and_editors_that_were_running_stay() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &(sample("old", "--leak") + &sample("new", "")));
        let _node = host.node(&[]);
        host.ok(&["launch", "old"]);
        let summary = json_of(&host, &["run", "--seconds", "0.3", "--fail-on", "crash,refusal"]);
        assert!(kinds(&summary).contains(&("leak", "old")), "{summary}");
        assert!(runs(&pid_in(&host, "old")) && !runs(&pid_in(&host, "new")));
        host.wait_editor("old", EditorState::Editing);
    });
}

#[test]
fn a_crash_in_play_fails_it_with_the_signal() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &sample("game", ""));
        let mut run = host.spawn(&["run", "--frames", "1000000", "--json"]);
        host.wait_editor("game", EditorState::Playing);
        host.sh("kill -KILL $(cat game)");
        let summary = run.finish().expect_code(1).expect_text("SIGKILL").json();
        assert_eq!(kinds(&summary), [("crash", "game")]);
    });
}

#[test]
fn ctrl_c_takes_down_what_it_started_in_play_or_while_launching() {
    lab(1, |lab| {
        let host = lab.host(1);
        let slow = plain("game", "echo $$ >game; exec sleep 600") + "role = 'server'\n";
        for (toml, state) in [
            (sample("game", ""), EditorState::Playing),
            (slow + &sample("later", ""), EditorState::Starting),
        ] {
            host.sh("rm -f game");
            project(&host, &toml);
            let mut run = host.spawn(&["run", "--seconds", "600"]);
            host.wait_editor("game", state);
            let game = pid_in(&host, "game");
            run.signal(Signal::INT);
            run.finish().expect_code(1).expect_text("interrupted");
            assert!(!runs(&game) && read(&host, "later").is_empty());
        }
    });
}

#[test]
fn a_run_in_which_nothing_can_play_does_not_pass() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.run(&["run"]).expect_code(2).expect_text("playsync.toml");
        project(&host, &plain("server", "echo up; exec sleep 600"));
        host.run(&["run", "--fail-on", "none"]).expect_code(1).expect_text("no editor attached");
        project(&host, &sample("game", "--solo"));
        host.run(&["run", "--fail-on", "none"]).expect_code(1).expect_text("game: did not play");
    });
}

#[test]
fn the_artifacts_of_a_failed_repeat_have_its_verdict_and_nothing_of_an_earlier_run() {
    lab(1, |lab| {
        let host = lab.host(1);
        let script = "echo night $(cat night); if mkdir once; then flag=fail; else flag=succeed; fi
            exec playsync sample-editor --$flag-at 3";
        let player =
            shell("game", "echo night $(cat night); exec sleep 600") + "during_play = true\n";
        project(&host, &(shell("judge", script) + "ready.bridge = true\n" + &player));
        host.write("night", "one");
        host.run(&["run", "--verdict", "--logs", "one"]).expect_code(1);
        assert!(read(&host, "one/judge.log").contains("verdict: failed"));
        host.write("night", "two");
        host.ok(&["run", "--verdict", "--logs", "two"]);
        for log in ["two/judge.log", "two/game.log"].map(|file| read(&host, file)) {
            assert!(log.contains("night two") && !log.contains("night one"), "{log}");
        }

        let flaky =
            shell("bot", "if mkdir twice; then exit 3; fi") + "during_play = true\njudge = true";
        project(&host, &flaky);
        let repeated = host.run(&["run", "--verdict", "--repeat", "2"]).expect_code(1);
        assert!(!repeated.expect_text("failed: 2 plays").stdout.contains("succeeded"));
    });
}

#[test]
fn a_run_starts_from_the_files_network_and_a_cut_ends_with_its_play() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(
            &host,
            &(shell("far", "exec sleep 600") + "during_play = true\nnetwork.delay = '5ms'"),
        );
        let _node = host.node(&[]);
        host.ok(&["play", "--wait"]);
        host.ok(&["network", "far", "--delay", "90ms"]);
        host.ok(&["network", "far", "--cut"]);
        host.ok(&["stop", "--wait"]);
        let conditions = host.status().editors[0].network.unwrap().conditions;
        assert_eq!((conditions.cut, conditions.delay_ms), (false, 90.0));
        let summary = json_of(&host, &["run"]);
        assert_eq!(summary["editors"][0]["network"]["delay_ms"], 5.0);
        assert_eq!(summary["findings"][0]["kind"], "unchecked", "it carried nothing");
    });
}

#[test]
fn a_program_that_runs_all_day_answers_for_its_start_and_its_end() {
    lab(1, |lab| {
        let host = lab.host(1);
        let error = "echo 'SCRIPT ERROR: broken'; echo '   at: _ready (res://main.gd:5)'; echo";
        let on_exit = |what: &str| format!("bye() {{ {what}; }}; trap bye TERM; echo up");
        for (script, kind) in [
            (format!("{error}; echo up"), "script-error"),
            (on_exit(&format!("{error}; exit")), "script-error"),
            (on_exit("kill -SEGV $$"), "crash"),
        ] {
            let world = plain("world", &format!("{script}; while :; do sleep 0.1; done"));
            project(&host, &format!("{}{world}", sample("game", "")));
            host.run(&["run", "--frames", "5"])
                .expect_code(1)
                .expect_text(&format!("FAIL {kind}: world: "));
        }
    });
}

#[test]
fn a_helper_that_is_done_ends_no_default_play_but_a_server_that_exits_fails_it() {
    lab(1, |lab| {
        let host = lab.host(1);
        let both = format!(
            "{}{}during_play = true\n",
            sample("game", ""),
            plain("brief", "echo up; sleep 0.5")
        );
        project(&host, &both);
        let summary = json_of(&host, &["run"]);
        assert!(summary["plays"][0]["elapsed_ms"].as_u64().unwrap() >= 3000, "{summary}");

        project(&host, &format!("{both}role = \"server\""));
        host.run(&["run", "--seconds", "60"]).expect_code(1).expect_text("brief: ");
    });
}

#[test]
fn a_play_that_stays_paused_or_loses_an_editor_has_not_been_played() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        project(&host, &sample("game", ""));
        host.run(&["up"]).expect_code(0);
        for (meddling, finding) in [
            (&["pause"][..], "never resumed it"),
            (&["restart", "game"], "game: had left the play"),
        ] {
            let mut run = host.spawn(&["run", "--seconds", "8", "--timeout", "8"]);
            host.wait_editor("game", EditorState::Playing);
            host.run(meddling).expect_code(0);
            run.finish().expect_code(1).expect_text(finding);
        }
    });
}

#[test]
fn the_time_in_which_a_game_is_frozen_is_not_played() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &sample("game", "--fps 50"));
        let freeze = |args: &[&str]| {
            let run = host.spawn(&[&["run", "--json", "--seconds", "3"], args].concat());
            let is_running = |row: &EditorStatus| row.frame > Some(30);
            host.wait_editor("game", EditorState::Playing);
            host.wait_status("its frames", |status| status.editors.iter().any(is_running));
            host.sh("kill -STOP $(cat game)");
            run
        };

        let mut run = freeze(&[]);
        let frozen = host.wait_status("a long freeze", |status| status.editors[0].age_ms > 4000);
        assert_eq!(frozen.session.state, SessionState::Playing);
        host.sh("kill -CONT $(cat game)");
        let summary = run.finish().expect_code(0).json();
        assert!(summary["plays"][0]["elapsed_ms"].as_u64().unwrap() >= 6000, "{summary}");

        let mut run = freeze(&["--timeout", "4"]);
        host.wait_status("the stop", |status| status.session.state == SessionState::Editing);
        host.sh("kill -CONT $(cat game)");
        run.finish().expect_code(1).expect_text("game: froze for 4s");
    });
}

#[test]
fn a_scenario_moves_the_sample_editors_paddle() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, &(sample("a", "") + &sample("b", "")));
        let lines = "press all key:Right --frames 12\npress a key:Left --frames 1\nexpect a paddle --is 11\nexpect b paddle --is 12\n";
        host.write("paddle.play", lines);
        host.ok(&["run", "paddle.play"]);
    });
}
