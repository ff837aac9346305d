//! Leading a session from the command line, and what survives a node's restart.

use std::time::Duration;

use crate::harness::EditorState::{Editing, Paused, Playing};
use crate::harness::*;

#[test]
fn each_command_returns_when_every_editor_has_got_there() {
    lab(2, |lab| {
        lab.nodes(&[]);
        let editors = [lab.host(1).editor("near"), lab.host(2).editor("far")];
        editors[1].set_load_time(Duration::from_millis(300));
        lab.host(1).wait_editor("far", Editing);
        for (command, state, frame) in [
            (&["play"][..], Playing, 0),
            (&["pause"], Paused, 0),
            (&["step", "7"], Paused, 7),
            (&["resume"], Playing, 7),
            (&["stop"], Editing, 7),
        ] {
            let verdict = lab.host(1).ok(&[command, &["--wait", "--json"]].concat()).json();
            assert_eq!(
                (&verdict["ok"], &verdict["editors"][1]["outcome"]),
                (&json!(true), &json!("reached"))
            );
            assert!(
                editors.iter().all(|editor| (editor.state(), editor.frame()) == (state, frame)),
                "{command:?}"
            );
        }
    });
}

#[test]
fn waiting_fails_naming_who_refused_crashed_or_leaked_and_ignores_a_newcomer() {
    lab(2, |lab| {
        lab.colleagues(&[]);
        let here = lab.host(1);
        let there = lab.host(2);
        let broken = there.editor("broken");
        let doomed = there.editor("doomed");
        let leaky = there.editor("leaky");
        broken.refuse("play", "error CS1002");
        doomed.set_load_time(Duration::from_secs(600));
        here.wait_editor("leaky", Editing);
        let mut play = here.spawn(&["play", "--wait"]);
        doomed.wait_for(EditorState::Entering);
        doomed.crash();
        let failure =
            play.finish().expect_code(1).expect_text("broken@host2 is editing: error CS1002");
        assert!(!failure.expect_text("doomed@host2 is unreachable").stderr.contains("leaky"));

        let newcomer = here.editor("newcomer");
        here.ok(&["pause", "--wait"]);
        assert_eq!(newcomer.methods(), [""; 0]);

        leaky.notify("report", json!({"leaks": [{"category": "Texture", "count": 2}]}));
        here.run(&["stop", "--wait"]).expect_code(1).expect_text("leaky@host2: leaked 2 Texture");
        here.run(&["stop", "--wait"]).expect_code(1).expect_text("broken@host2: did not play");
    });
}

#[test]
fn waiting_ends_at_its_timeout_or_when_a_later_command_comes_first() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let slow = host.editor("slow");
        slow.set_load_time(Duration::from_secs(600));
        host.run(&["play", "--wait", "--timeout", "300ms"])
            .expect_code(1)
            .expect_text("slow@host1 is entering");
        let before = host.status().session.command;
        let mut play = host.spawn(&["play", "--wait"]);
        host.wait_status("the second play", |status| status.session.command != before);
        host.ok(&["stop"]);
        play.finish().expect_code(1).expect_text("a later command");
    });
}

#[test]
fn only_moves_one_editor_on_any_machine_and_refuses_an_ambiguous_name() {
    lab(2, |lab| {
        lab.nodes(&[]);
        let host = lab.host(1);
        let near = host.editor("Game");
        let far = lab.host(2).editor("Game");
        host.wait_status("both editors", |status| status.editors.len() == 2);
        host.run(&["play", "--only", "Game"]).expect_code(2).expect_text("Game@host2");
        host.run(&["play", "--only", "Gmae"]).expect_code(2).expect_text("names no editor");
        host.run(&["pause", "--only", "Game@host2"]).expect_code(1).expect_text("is not playing");
        host.ok(&["play", "--only", "Game@host2", "--wait"]);
        host.ok(&["step", "2", "--only", &far.id(), "--wait"]);
        assert_eq!((near.methods(), far.state(), far.frame()), (vec![], Paused, 2));
        assert_eq!(host.status().session.state, SessionState::Editing);
    });
}

#[test]
fn watch_tells_what_happened_as_text_and_as_json() {
    lab(2, |lab| {
        lab.nodes(&[]);
        let text = lab.host(1).spawn(&["watch"]);
        let json = lab.host(1).spawn(&["watch", "--json"]);
        let editor = lab.host(2).editor("Ga\u{1b}[2Jme");
        wait_until("both to be watching", || {
            editor.notify("report", json!({"leaks": []}));
            [&text, &json].iter().all(|watch| watch.stdout().contains("report"))
        });
        editor.press(Action::Play);
        text.wait_line("play in default, from Ga\u{fffd}[2Jme@host2");
        let event: Value = serde_json::from_str(&json.wait_line(r#""event":"session""#)).unwrap();
        assert_eq!((&event["action"], &event["by"]), (&json!("play"), &json!(lab.host(2).id())));
        assert!(!lab.host(1).ok(&["status"]).expect_text("[2Jme").stdout.contains('\u{1b}'));
    });
}

#[test]
fn a_member_whose_node_was_away_for_many_plays_gets_only_the_last_command() {
    lab(2, |lab| {
        let mut nodes = lab.nodes(&[]);
        let host = lab.host(1);
        let member = lab.host(2).editor("member");
        host.wait_editor("member", Editing);
        host.ok(&["play", "--wait"]);
        nodes[1].terminate().expect_code(0);
        let mut client = host.client();
        for action in ["stop", "play"].repeat(200).into_iter().chain(["pause"]) {
            client.call("lead", json!({"action": action})).unwrap();
        }
        nodes[1].restart();
        host.wait_editor("member", Paused);
        assert_eq!(
            (member.methods(), host.status().editors.len()),
            (vec!["play".into(), "pause".into()], 1)
        );
    });
}

#[test]
fn promise_5_stop_and_play_pressed_while_a_stop_is_on_its_way_leave_the_presser_playing() {
    lab(1, |lab| {
        let host = lab.host(1);
        host.node(&[]);
        let other = host.editor("other");
        let mut me = host.connect();
        me.hello(json!({"name": "me", "instance": "1", "state": "editing"})).unwrap();
        let report = |me: &mut Api, states: &[(&str, &str)]| {
            for change in states.iter() {
                me.notify("state", json!({"state": change.0, "by": change.1}));
            }
        };
        report(&mut me, &[("playing", "user")]);
        other.wait_for(Playing);
        other.press(Action::Stop);
        let stop = next_request(&mut me);
        report(&mut me, &[("exiting", "user"), ("editing", "node"), ("entering", "user")]);
        me.send(json!({"jsonrpc": "2.0", "id": stop["id"], "result": {"ok": true}}));
        report(&mut me, &[("exiting", "node"), ("editing", "node")]);
        assert_eq!([&stop["method"], &next_request(&mut me)["method"]], ["stop", "play"]);
        other.wait_for(Playing);
    });
}

/// The node's next request, pings aside. Those are left unanswered.
fn next_request(editor: &mut Api) -> Value {
    let mut messages = std::iter::from_fn(|| editor.receive());
    messages
        .find(|message| message.get("id").is_some() && message["method"] != "ping")
        .expect("a request")
}

#[test]
fn promise_5_the_old_stop_of_a_laptop_that_returns_does_not_end_a_newer_play() {
    lab(2, |lab| {
        lab.nodes(&[]);
        let office = lab.host(1).editor("office");
        let laptop = lab.host(2).editor("laptop");
        lab.cut(&[2]);
        for action in [Action::Play, Action::Stop].repeat(3) {
            laptop.press(action);
        }
        lab.host(2)
            .wait_status("the office to be gone", |status| status.peers[0].link == Link::Gone);
        lab.host(1)
            .wait_status("the laptop to be gone", |status| status.peers[0].link == Link::Gone);
        stays(Duration::from_millis(1200), "the office is left alone", || {
            office.methods().is_empty()
        });
        office.press(Action::Play);
        lab.heal();
        laptop.wait_for(Playing);
        assert_eq!((office.state(), office.methods()), (Playing, vec![]));
    });
}

#[test]
fn a_follow_delay_keeps_the_follower_waiting() {
    lab(2, |lab| {
        lab.nodes(&["--follow-delay", "10min"]);
        let leader = lab.host(1).editor("leader");
        let follower = lab.host(2).editor("follower");
        leader.press(Action::Play);
        lab.host(2).wait_editor("leader", Playing);
        stays(Duration::from_millis(300), "the follower to wait", || follower.methods().is_empty());
    });
}

#[test]
#[ignore = "needs faketime"]
fn wall_clocks_that_are_days_apart_or_step_decide_nothing() {
    lab(2, |lab| {
        let honest = lab.host(1);
        let skewed = lab.host(2);
        let clock = skewed.write("clock", "-2d");
        let mut command = skewed.command("env");
        command.arg("LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1");
        command.args(["FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1"]);
        command.arg(format!("FAKETIME_TIMESTAMP_FILE={}", clock.display()));
        honest.ok(&["trust", "add", &skewed.id()]);
        skewed.ok(&["trust", "add", &honest.id()]);
        let node = Process::start("skewed node", command.arg(binary()).args(["node", "--secure"]));
        let other = honest.node(&["--secure"]);
        wait_linked(&lab.hosts());
        let day = |node: &Process| node.wait_line("is up")[..10].to_owned();
        assert_ne!(day(&node), day(&other), "the clock is not skewed");

        let editors = [honest.editor("a"), skewed.editor("b")];
        for (offset, leader, action, state) in [
            ("+3d", 0, Action::Play, Playing),
            ("-9d", 1, Action::Stop, Editing),
            ("+1d", 1, Action::Play, Playing),
        ] {
            skewed.write("clock", offset);
            editors[leader].press(action);
            editors[1 - leader].wait_for(state);
        }
    });
}

#[test]
fn a_line_break_in_what_an_editor_says_starts_no_line_of_output() {
    lab(2, |lab| {
        let _nodes = lab.nodes(&[]);
        let forged = "a\n::error::b";
        let hello = json!({"session": forged, "role": forged, "tags": [forged]});
        let editor = lab.host(2).editor_with(forged, hello);
        editor.refuse("pause", forged);
        let here = lab.host(1);
        here.wait_editor("a ::error::b", EditorState::Editing);
        let session = ["--session", "a ::error::b", "--wait"];
        let outputs = [
            here.ok(&[&["play"], &session[..]].concat())
                .expect_text("play in a ::error::b: 1 of 1"),
            lab.host(2).run(&["pause", "--wait"]).expect_code(1),
            here.run(&["quit", "a ::error::b"]),
            here.run(&["logs", "nobody"]),
            here.ok(&["status"]),
            here.run(&["play", "--session", forged]).expect_code(2).expect_text("one line"),
        ];
        for output in outputs {
            assert!(
                !format!("\n{}\n{}", output.stdout, output.stderr).contains("\n::"),
                "{output}"
            );
        }
    });
}
