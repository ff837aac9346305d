use std::sync::mpsc;
use std::time::{Duration, Instant};

use playsync_editor::protocol::EditorState;
use playsync_editor::protocol::api::{By, Request, RpcError, StateReport};
use playsync_editor::protocol::report::{Leak, Report};
use playsync_editor::{Bridge, BridgeEvent, Call};
use serde_json::json;

use crate::mock_node::{Home, Peer, eventually};

fn start(home: &Home) -> Bridge {
    Bridge::start(home.options(), StateReport::default()).unwrap()
}

pub(crate) fn attached() -> (Home, Bridge, Peer) {
    let home = Home::new();
    let mut bridge = start(&home);
    let node = home.accept();
    eventually(|| matches!(bridge.poll()?, BridgeEvent::Attached(_)).then_some(()));
    (home, bridge, node)
}

fn next_call(bridge: &mut Bridge) -> Call {
    eventually(|| match bridge.poll()? {
        BridgeEvent::Call(call) => Some(call),
        _ => None,
    })
}

fn await_detached(bridge: &mut Bridge, because: &str) {
    eventually(|| match bridge.poll()? {
        BridgeEvent::Detached(reason) => reason.contains(because).then_some(()),
        _ => None,
    });
}

fn played_by_user() -> StateReport {
    let mut state = StateReport::new(EditorState::Playing);
    state.by = Some(By::User);
    state
}

#[test]
fn promise_9_an_editor_attaches_when_a_node_appears_and_its_past_leads_nobody() {
    let home = Home::new();
    let mut bridge = start(&home);
    await_detached(&mut bridge, "no node is running");
    bridge.set_state(played_by_user());
    bridge.set_frame(7);

    let mut node = home.accept();
    assert_eq!((&node.hello["state"], &node.hello["frame"]), (&json!("playing"), &json!(7)));
    assert_eq!(node.hello.get("by"), None);
    drop(bridge);
    assert_eq!(node.expect("bye"), json!({"reason": "quit"}));
}

#[test]
fn a_new_node_meets_the_same_instance_and_gets_its_report() {
    let (home, mut bridge, first) = attached();
    let mut report = Report::default();
    report.leaks = Some(vec![Leak::new("texture", 2, None)]);
    bridge.report(report);
    let instance = first.hello["instance"].clone();
    drop(first);

    let mut second = home.accept();
    assert_eq!(second.hello["instance"], instance);
    assert_eq!(second.expect("report"), json!({"leaks": [{"category": "texture", "count": 2}]}));
}

#[test]
fn a_request_wakes_the_editor_and_its_refusal_reaches_the_node() {
    let (_home, mut bridge, mut node) = attached();
    let (wake, woken) = mpsc::channel();
    bridge.on_wake(move || wake.send(()).unwrap_or_default());
    node.ask("step", json!({"frames": 2.0}));
    woken.recv_timeout(Duration::from_secs(30)).unwrap();

    let call = next_call(&mut bridge);
    assert!(matches!(call.request, Request::Step { frames: 2, .. }));
    bridge.answer(call, Err(RpcError::failed("not now")));
    assert_eq!(node.next().unwrap()["error"]["message"], "not now");
}

#[test]
fn ping_is_answered_only_by_an_editor_that_polls() {
    let (_home, mut bridge, mut node) = attached();
    node.ask("ping", json!({}));
    node.ask("dance", json!({}));
    assert_eq!(node.next().unwrap()["error"]["code"], RpcError::NO_METHOD);

    assert!(bridge.poll().is_none());
    assert_eq!(node.next().unwrap()["id"], "ping");
}

#[test]
fn what_a_dead_node_asked_is_neither_done_nor_answered_to_the_next() {
    let (home, mut bridge, mut first) = attached();
    first.ask("play", json!({}));
    let taken = next_call(&mut bridge);
    first.ask("stop", json!({}));
    drop(first);

    let mut second = home.accept();
    bridge.answer(taken, Ok(()));
    second.ask("resume", json!({}));
    let call = next_call(&mut bridge);
    assert!(matches!(call.request, Request::Resume { .. }));
    bridge.answer(call, Ok(()));
    assert_eq!(second.next().unwrap()["id"], "resume");
}

#[test]
fn more_requests_than_the_inbox_holds_all_arrive() {
    let (_home, mut bridge, mut node) = attached();
    for frames in 0..600 {
        node.ask("step", json!({"frames": frames}));
    }
    for sent in 0..600 {
        let request = next_call(&mut bridge).request;
        assert!(matches!(request, Request::Step { frames, .. } if frames == sent));
    }
}

#[test]
fn frames_are_sent_at_most_ten_times_a_second_and_never_lead() {
    let (_home, mut bridge, mut node) = attached();
    let began = Instant::now();
    bridge.set_state(played_by_user());
    let mut frames = 0..;
    eventually(|| {
        let done = began.elapsed() > Duration::from_millis(350);
        bridge.set_frame(frames.next()?);
        done.then_some(())
    });
    let most = began.elapsed().as_millis() as usize / 100;
    drop(bridge);

    assert_eq!(node.expect("state")["by"], "user");
    let sent: Vec<_> =
        std::iter::from_fn(|| node.next()).filter(|message| message["method"] == "state").collect();
    assert!((1..=most).contains(&sent.len()), "{sent:?}");
    assert!(sent.iter().all(|message| message["params"].get("by").is_none()));
}

#[test]
fn a_node_that_stops_reading_is_left_and_never_blocks_the_editor() {
    let (_home, mut bridge, _deaf) = attached();
    let mut report = Report::default();
    report.ordering = Some(vec!["x".repeat(2000); 70]);
    eventually(|| {
        bridge.report(report.clone());
        (!bridge.is_attached()).then_some(())
    });
}

#[test]
fn the_last_log_lines_come_before_the_goodbye() {
    let (_home, mut bridge, mut node) = attached();
    for line in 0..100 {
        bridge.log("info", &line.to_string());
    }
    drop(bridge);
    for line in 0..100 {
        assert_eq!(node.expect("log")["text"], line.to_string());
    }
    node.expect("bye");
}

#[test]
fn a_panicking_editor_says_no_goodbye() {
    let (_home, bridge, mut node) = attached();
    let crash = std::thread::spawn(move || {
        let _bridge = bridge;
        panic!("crash");
    });
    assert_eq!(node.next(), None);
    crash.join().unwrap_err();
}

#[test]
fn a_refusal_a_damaged_file_and_a_newer_node_each_give_their_reason() {
    let home = Home::new();
    let mut bridge = start(&home);
    home.write_node_file(&json!({"port": "none"}));
    await_detached(&mut bridge, "node.json");

    let mut node = home.listen();
    node.send(&json!({"id": "hello", "error": {"code": -32000, "message": "too many editors"}}));
    await_detached(&mut bridge, "the node refused this editor: too many editors");

    home.write_node_file(&json!({"version": 2}));
    await_detached(&mut bridge, "the node is newer");
}

#[test]
fn a_game_learns_its_server_from_play_or_from_the_setup_before_its_users_press() {
    let home = Home::new();
    let mut bridge = Bridge::start(home.options(), StateReport::new(EditorState::Editing)).unwrap();
    let mut node = home.accept();
    let game = bridge.reporter();
    let told = || {
        (
            game.players(),
            game.server_address().map(|address| address.to_string()),
            game.server_port(),
        )
    };
    let serve = |bridge: &mut Bridge| {
        eventually(|| bridge.poll().filter(|event| matches!(event, BridgeEvent::Call(_))))
    };
    assert_eq!(told(), (1, None, None));

    node.ask("play", json!({"players": 3, "server": {"address": "10.0.0.7", "port": 7777.0}}));
    serve(&mut bridge);
    bridge.set_state(StateReport::new(EditorState::Playing));
    let setup = json!({"players": 2, "server": {"address": "127.0.0.1"}});
    node.send(&json!({"method": "setup", "params": setup}));
    node.ask("stop", json!({}));
    serve(&mut bridge);
    assert_eq!(told(), (3, Some("10.0.0.7".to_owned()), Some(7777)));

    bridge.set_state(StateReport::new(EditorState::Editing));
    bridge.set_state(StateReport::new(EditorState::Playing));
    assert_eq!(told(), (2, Some("127.0.0.1".to_owned()), None));
}
