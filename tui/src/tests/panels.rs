//! What each panel looks like. `INSTA_UPDATE=always` accepts a change.

use insta::assert_snapshot;
use serde_json::json;

use super::{User, merge, studio};
use crate::{Options, Update};

fn troubled() -> User {
    studio::troubled(Options::default())
}

#[test]
fn first_screen_with_nobody_there() {
    assert_snapshot!(User::of(studio::empty()).screen());
}

#[test]
fn first_screen_with_all_well() {
    assert_snapshot!(User::of(studio::quiet()).wait(5).screen());
}

#[test]
fn first_screen_with_trouble() {
    assert_snapshot!(troubled().screen());
}

#[test]
fn first_screen_in_ascii() {
    assert_snapshot!(studio::troubled(Options { ascii: true, ..Options::default() }).screen());
}

#[test]
fn wide_screen() {
    assert_snapshot!(troubled().resize(160, 36).press("j").screen());
}

#[test]
fn narrow_screen() {
    assert_snapshot!(troubled().resize(44, 12).screen());
}

#[test]
fn timeline() {
    assert_snapshot!(troubled().resize(80, 16).press("2").screen());
}

#[test]
fn peers() {
    assert_snapshot!(troubled().press("3").screen());
}

#[test]
fn team() {
    assert_snapshot!(studio::team().wait(5).resize(80, 16).press("3G").screen());
}

#[test]
fn logs() {
    assert_snapshot!(troubled().resize(80, 12).press("4").screen());
}

#[test]
fn events() {
    assert_snapshot!(troubled().resize(80, 16).press("5").screen());
}

#[test]
fn rejected() {
    assert_snapshot!(troubled().resize(80, 10).press("6").screen());
}

#[test]
fn details() {
    assert_snapshot!(troubled().resize(80, 30).press("j\n").screen());
}

#[test]
fn help() {
    assert_snapshot!(troubled().press("?").screen());
}

#[test]
fn quitting_with_unsaved_work() {
    assert_snapshot!(troubled().resize(80, 14).press("jQ").screen());
}

#[test]
fn pairing_code() {
    let code = Update::PairingCode("7K4M-92QX".to_owned());
    assert_snapshot!(studio::team().resize(80, 16).press("3c").receive(code).screen());
}

#[test]
fn start_together() {
    let mut user = User::of(studio::quiet());
    let waiting = json!({"state": "playing", "together": true, "waiting_for": ["client-2"]});
    user.change(|status| merge(&mut status["session"], waiting));
    user.edit("host", json!({"state": "playing", "frame": 31, "enter_ms": 400}));
    user.edit("client-1", json!({"state": "held", "frame": 0, "enter_ms": 1200}));
    user.edit("client-2", json!({"state": "entering"}));
    assert_snapshot!(user.resize(80, 14).screen());

    let paused = json!({"waiting_for": [], "start_spread_ms": 0.42, "frame_spread": 7});
    user.change(|status| merge(&mut status["session"], paused));
    user.sees("start spread 0.4ms · frame spread 7").does_not_see("waiting");
}

#[test]
fn the_kill_countdown_runs_between_statuses() {
    let mut user = User::of(studio::quiet());
    user.edit("host", json!({"kill_in_ms": 30_000})).sees("kill in 30s. K kills it now");
    user.wait(4).sees("kill in 26s").press("j").sees("Select it, and K");
}

#[test]
fn the_odd_scene_or_revision_is_flagged_and_the_usual_one_is_not() {
    let mut user = User::of(studio::quiet());
    for id in ["host", "client-1", "client-2"] {
        user.edit(id, json!({"scene": "Assets/Arena.unity", "revision": "3f9c2ab00"}));
    }
    user.sees("all well").edit("client-1", json!({"scene": "Assets/Menu.unity"}));
    user.sees("scene Menu.unity, not Arena.unity").sees("1 in trouble");
    user.edit("host", json!({"revision": "77aa01200"})).sees("revision 77aa012, not 3f9c2ab");
    user.edit("host", json!({"engine": "bevy"})).does_not_see("revision");
    user.sees("scene Arena.unity, not Menu.unity");
}

#[test]
fn stale_facts_look_stale() {
    let is_dim = |user: &mut User, row| {
        user.picture()[(20, row)].modifier.contains(ratatui::style::Modifier::DIM)
    };
    let mut user = User::of(studio::quiet());
    let host_row = 5;
    let client_row = 7;
    assert!(!is_dim(&mut user, host_row) && !is_dim(&mut user, client_row));

    user.change(|status| status["peers"][0]["link"] = json!("gone"));
    user.edit("client-1", json!({"age_ms": 4000})).wait(3).sees("heard 7s ago");
    assert!(!is_dim(&mut user, host_row) && is_dim(&mut user, client_row));

    user.receive(Update::Disconnected("the node has stopped".to_owned())).wait(2);
    user.sees("What is shown is 5s old").sees("no node");
    assert!(is_dim(&mut user, host_row + 1));
    user.change(|_| {}).does_not_see("no node");
}

#[test]
fn namesakes_can_be_told_apart() {
    let mut user = User::of(studio::quiet());
    user.change(|status| status["peers"][1]["name"] = json!("laptop"));
    user.sees("laptop #22222222").sees("laptop #33333333");
    user.edit("client-2", json!({"name": "client-1", "node": studio::node(2)}));
    user.sees("client-1 #nt-1").sees("client-1 #nt-2");
}

#[test]
fn namesakes_on_two_machines_bear_their_machines_outside_the_list() {
    let mut user = User::of(studio::quiet());
    for id in ["client-1", "client-2"] {
        user.edit(id, json!({"name": "Game"}));
    }
    user.change(|status| status["session"]["waiting_for"] = json!(["client-2"]));
    user.event(json!({"event": "editor", "id": "client-1", "name": "Game", "state": "held"}));
    user.event(
        json!({"event": "log", "id": "client-2", "name": "Game", "level": "", "text": "hi"}),
    );
    user.sees("waiting for Game@tower").sees("Game@laptop is held");
    user.press("2").sees("Game@laptop ").press("4").sees("Game@tower  hi");
}

#[test]
fn a_state_too_short_for_any_status_is_on_the_timeline() {
    let mut user = User::of(studio::quiet());
    user.press("2").wait(2).does_not_see("·━·");
    for state in ["playing", "editing"] {
        user.event(json!({"event": "editor", "id": "host", "name": "host", "state": state}));
    }
    user.wait(2).sees("·━·");
}
