//! Leaks, refusals and other reports of the sample editor.
#![cfg(feature = "bevy")]

use crate::harness::*;

fn row(status: &Value, name: &str) -> Value {
    status["editors"]
        .as_array()
        .unwrap()
        .iter()
        .find(|editor| editor["name"] == name)
        .unwrap()
        .clone()
}

#[test]
fn a_leak_and_a_refusal_show_on_another_host_and_a_clean_editor_shows_neither() {
    lab(2, |lab| {
        lab.colleagues(&[]);
        let there = lab.host(1);
        let here = lab.host(2);
        let faulty = there.sample_editor("faulty", &["--leak", "--refuse"]);
        there.sample_editor("clean", &[]);
        here.wait_status("both editors", |status| status.count(EditorState::Editing) == 2);
        assert_eq!(
            row(&here.status_json(), "faulty").get("leaks"),
            None,
            "nothing is measured yet"
        );

        here.ok(&["play", "--wait"]);
        here.run(&["stop", "--wait"]).expect_code(1).expect_text("faulty");
        let status = here.status_json();
        let bad = row(&status, "faulty");
        let good = row(&status, "clean");

        let leak = &bad["leaks"][0];
        assert_eq!((&leak["category"], &leak["count"]), (&json!("texture"), &json!(3)));
        assert!(leak["detail"].as_str().unwrap().contains("scene.rs:"), "{leak}");
        let refusal = json!({"name": "audio", "reason": "the sound bank has a damaged header"});
        assert_eq!(bad["refused"], json!([refusal]));
        assert_eq!(
            bad["declared"]["missing"],
            json!([{"name": "bounce sounds", "needs": ["mixer"]}])
        );
        wait_until("the editor's own notice", || faulty.stderr().contains("leaked 3 texture"));

        for key in ["leaks", "refused", "unsupported", "ordering"] {
            assert_eq!(good[key], json!([]), "{key}");
        }
        assert_eq!(
            good["declared"],
            json!({"running": ["assets", "physics", "sparks"], "missing": []})
        );
    });
}

#[test]
fn a_sample_editors_user_leads_another_through_every_action() {
    lab(2, |lab| {
        lab.colleagues(&[]);
        let leader = lab.host(1).sample_editor("leader", &["--fps", "1"]);
        let mut follower = lab.host(2).sample_editor("follower", &[]);
        follower.close_input();
        let watcher = lab.host(2);
        let both = |state| {
            let status = watcher
                .wait_status(&format!("both to be {state}"), |status| status.count(state) == 2);
            ["leader", "follower"].map(|name| status.named(name).unwrap().frame.unwrap_or(0))
        };
        both(EditorState::Editing);

        leader.send("play");
        both(EditorState::Playing);
        leader.send("pause");
        let paused = both(EditorState::Paused);
        leader.send("step 50");
        let stepped = paused.map(|frame| frame + 50);
        wait_until("both to step once", || both(EditorState::Paused) == stepped);
        leader.send("resume");
        both(EditorState::Playing);
        leader.wait_line(&format!("playing at frame {}", stepped[0]));
        leader.send("stop");
        both(EditorState::Editing);
    });
}

#[test]
fn a_report_survives_a_restart_of_the_node() {
    lab(1, |lab| {
        let host = lab.host(1);
        let mut node = host.node(&[]);
        host.sample_editor("leaky", &["--leak"]);
        host.ok(&["play", "--wait"]);
        host.run(&["stop", "--wait"]).expect_code(1);

        node.restart();
        host.wait_status("the leak", |status| {
            status.named("leaky").is_some_and(|editor| editor.report.leaked() == Some(3))
        });
    });
}

#[test]
#[ignore = "needs tmux"]
fn the_sample_editor_obeys_keys_and_gives_the_terminal_back() {
    lab(1, |lab| {
        let terminal =
            lab.host(1).terminal(80, 24, "playsync sample-editor; stty -a | grep -o .icanon");
        for (key, shown) in
            [("n", "paused at frame 1"), ("Space", "playing at frame 1"), ("s", "exiting")]
        {
            terminal.wait_text("p play");
            terminal.press(&[key]);
            terminal.wait_text(shown);
        }
        terminal.press(&["q"]);
        terminal.wait_text(" icanon");
    });
}
