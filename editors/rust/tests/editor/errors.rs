//! Errors, verdicts and notices, as they cross the wire.

use std::{panic, thread};

use playsync_editor::protocol::EditorState;
use playsync_editor::protocol::api::{Ended, StateReport};
use playsync_editor::protocol::errors::{ErrorKind, PlayError};
use playsync_editor::{Bridge, BridgeEvent, Fault};
use serde_json::{Value, json};

use crate::bridge::attached;
use crate::mock_node::{Home, Peer, eventually};

pub(crate) fn playing() -> (Home, Bridge, Peer) {
    let (home, mut bridge, mut node) = attached();
    bridge.set_state(StateReport::new(EditorState::Playing));
    node.expect("state");
    (home, bridge, node)
}

/// The states, errors and verdicts up to the end of the connection.
fn rest(node: &mut Peer) -> Vec<String> {
    let in_short = |message: Value| {
        let params = &message["params"];
        let text = params["text"].as_str().unwrap_or_default();
        match message["method"].as_str()? {
            "state" => params["state"].as_str().map(str::to_owned),
            "error" => Some(format!("{} {text}", params["total"])),
            "verdict" => Some(format!("{} {text}", params["passed"])),
            _ => None,
        }
    };
    std::iter::from_fn(|| node.next()).filter_map(in_short).collect()
}

#[test]
fn an_error_names_its_caller_and_its_repeats_are_counted_before_the_play_ends() {
    let (_home, mut bridge, mut node) = playing();
    let reporter = bridge.reporter();
    let line = line!() + 2;
    for _ in 0..10_000 {
        reporter.error("no path");
    }
    let first = node.expect("error");
    assert_eq!(
        [&first["kind"], &first["file"], &first["line"]],
        [&json!("logged"), &json!(file!()), &json!(line)]
    );

    bridge.set_state(StateReport::new(EditorState::Editing));
    drop(bridge);
    assert_eq!(rest(&mut node), ["10000 no path", "editing"]);
}

#[test]
fn repeats_arrive_while_the_play_goes_on() {
    let (_home, mut bridge, mut node) = playing();
    for _ in 0..3 {
        bridge.log("error", "no path");
    }
    node.expect("error");
    let reader = thread::spawn(move || node.expect("error"));
    eventually(|| {
        bridge.poll();
        reader.is_finished().then_some(())
    });
    assert_eq!(reader.join().unwrap()["total"], 3);
}

#[test]
fn a_flood_of_different_errors_is_sent_one_by_one_or_else_counted_by_kind() {
    let flood = |bridge: &Bridge| {
        for number in 0..300 {
            bridge.reporter().error(format!("no path to {number}"));
        }
        bridge.reporter().report(PlayError::new(ErrorKind::Script, "no ground"));
    };
    let (_home, bridge, mut node) = playing();
    flood(&bridge);
    drop(bridge);
    let heard = rest(&mut node);
    assert_eq!(heard[99..101], ["1 no path to 99", "null no path to 100"]);
    assert_eq!(heard[299..], ["null no path to 299", "1 no ground"]);

    let home = Home::new();
    let bridge = Bridge::start(home.options(), StateReport::new(EditorState::Playing)).unwrap();
    flood(&bridge);
    let mut node = home.accept();
    drop(bridge);
    assert_eq!(rest(&mut node)[99..], ["1 no path to 99", "200 further errors", "1 no ground"]);
}

#[test]
fn a_new_node_hears_how_the_latest_play_went_and_ended() {
    let (home, mut bridge, node) = playing();
    bridge.set_state(StateReport::new(EditorState::Exiting));
    bridge.set_state(StateReport::new(EditorState::Playing));
    bridge.log("error", "no path");
    let mut end = StateReport::new(EditorState::Editing);
    end.ended = Some(Ended::Quit);
    bridge.set_state(end);
    bridge.set_state(StateReport::new(EditorState::Editing));
    drop(node);

    let mut node = home.accept();
    assert_eq!([&node.hello["play"], &node.hello["ended"]], [&json!(2), &json!("quit")]);
    let error = node.expect("error");
    assert_eq!([&error["play"], &error["total"]], [2, 1]);
}

#[test]
fn errors_and_the_verdict_outlast_a_log_flood_and_wait_for_a_node() {
    let home = Home::new();
    let mut bridge = Bridge::start(home.options(), StateReport::new(EditorState::Playing)).unwrap();
    for _ in 0..2 {
        bridge.log("error", "no path");
    }
    bridge.reporter().fail("too slow");
    for _ in 0..1000 {
        bridge.log("info", &"x".repeat(2000));
    }

    let mut node = home.accept();
    assert_eq!(node.expect("error")["total"], 2);
    assert_eq!(node.expect("verdict"), json!({"passed": false, "text": "too slow", "play": 1}));
    assert!(node.expect("log")["text"].as_str().unwrap().contains("log lines were dropped"));
}

#[test]
fn a_failure_stands_until_the_next_play_which_starts_afresh() {
    let (_home, mut bridge, mut node) = playing();
    let reporter = bridge.reporter();
    for _play in 0..2 {
        for _frame in 0..3 {
            reporter.succeed("connected");
            reporter.fail("too slow");
        }
        reporter.error("no path");
        bridge.set_state(StateReport::new(EditorState::Editing));
        bridge.set_state(StateReport::new(EditorState::Entering));
    }
    drop(bridge);
    let play = ["true connected", "false too slow", "1 no path", "editing", "entering"];
    assert_eq!(rest(&mut node), play.repeat(2));
}

#[test]
fn a_panic_that_ends_the_editor_in_a_play_is_its_last_word() {
    let (_home, bridge, mut node) = playing();
    let line = line!() + 3;
    let crash = thread::spawn(move || {
        let _bridge = bridge;
        panic!("no sky");
    });
    let error = node.expect("error");
    assert_eq!(
        [&error["kind"], &error["text"], &error["line"]],
        [&json!("script"), &json!("panicked: no sky"), &json!(line)]
    );
    let innermost = error["stack"][0].as_str().unwrap();
    assert!(innermost.contains(&format!("errors.rs:{line} in ")), "{error}");
    assert_eq!(node.next(), None);
    crash.join().unwrap_err();
}

#[test]
fn a_panic_that_a_worker_passes_on_keeps_its_own_place() {
    let line = line!() + 3;
    let fault = Fault::catch("the pool", || {
        panic::catch_unwind(|| panic!("handled by the game")).unwrap_err();
        let worker = thread::spawn(|| panic!("in a worker"));
        panic::resume_unwind(worker.join().unwrap_err());
    });
    assert_eq!(fault.unwrap_err().location, Some((file!().to_owned(), line)));
}

#[test]
fn a_notice_reaches_the_editor_as_plain_text() {
    let (_home, mut bridge, mut node) = attached();
    node.send(&json!({"method": "notice", "params": {"text": "paused by \u{1b}[2Jhost"}}));
    let event = eventually(|| bridge.poll());
    assert!(matches!(event, BridgeEvent::Notice(text) if text == "paused by \u{fffd}[2Jhost"));
}
