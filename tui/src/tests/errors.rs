//! A broken game never looks well.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{User, merge, studio};

const ASSERT: &str = "res://player.gd:42: Assertion failed: no spawn point";

fn assertion() -> Value {
    let text = "Assertion failed: no spawn point";
    json!({"kind": "script", "text": text, "file": "res://player.gd", "line": 42, "count": 1})
}

fn logged(text: &str, count: u64, ignored: bool) -> Value {
    json!({"kind": "logged", "text": text, "count": count, "ignored": ignored})
}

fn error_event(id: &str, mut error: Value) -> Value {
    merge(&mut error, json!({"event": "error", "id": id, "name": id}));
    error
}

/// `client-1`, on another machine, has failed an assertion and paused the session.
fn paused_by_an_error() -> User {
    let mut user = User::of(studio::quiet());
    for id in ["host", "client-1", "client-2"] {
        user.edit(id, json!({"state": "paused", "frame": 90, "enter_ms": 850}));
    }
    user.event(error_event("client-1", assertion()));
    user.edit("client-1", json!({"errors": [assertion()], "reason": ASSERT}));
    let by = json!({"editor": "client-1", "name": "client-1", "reason": ASSERT});
    user.change(|status| {
        merge(&mut status["session"], json!({"state": "paused", "paused_by": by}))
    });
    user
}

/// Two plays with errors in each, far apart in the logs.
fn two_noisy_plays() -> User {
    let mut user = User::of(studio::quiet());
    for errors in [["old one", "old two"], ["new one", "new two"]] {
        user.log("host", "play", "play");
        for error in errors {
            user.log("host", "error", error).log("host", "info", &format!("after {error}"));
            for _ in 0..40 {
                user.log("host", "info", "chatter");
            }
        }
    }
    user
}

#[test]
fn first_screen_when_an_error_has_paused_the_session() {
    assert_snapshot!(paused_by_an_error().screen());
}

#[test]
fn details_of_a_broken_play() {
    let mut user = User::of(studio::quiet());
    let errors = [
        logged("shader cache is stale", 2, true),
        logged("no path\nat Bot.Walk()", 310, false),
        assertion(),
    ];
    let verdict = json!({"passed": false, "text": "the client never connected"});
    user.edit("host", json!({"errors": errors, "verdict": verdict, "dropped": {"errors": 7}}));
    assert_snapshot!(user.resize(80, 16).press("\n").screen());
}

#[test]
fn an_error_is_trouble_in_every_state_and_on_every_machine_until_it_is_cleared() {
    for id in ["host", "client-2"] {
        for state in ["playing", "editing", "stopped"] {
            let mut user = User::of(studio::quiet());
            user.edit(id, json!({"state": state, "errors": [assertion()]}));
            user.sees("1 problem").sees(&format!("! {id}: {ASSERT}"));
            user.edit(id, json!({"errors": []})).sees("all well").does_not_see(ASSERT);
        }
    }
}

#[test]
fn a_failed_verdict_is_trouble_but_a_success_and_an_ignored_error_are_not() {
    let mut user = User::of(studio::quiet());
    let ignored = logged("shader cache", 1, true);
    user.edit("host", json!({"errors": [ignored], "verdict": {"passed": true}}));
    user.sees("all well").sees("succeeded").does_not_see("shader cache");
    user.edit("client-2", json!({"verdict": {"passed": false, "text": "too slow"}}));
    user.sees("1 problem").sees("! client-2: failed: too slow");
}

#[test]
fn whatever_the_node_says_fails_the_play_is_a_problem_even_without_a_row() {
    for editor in [json!("host"), json!("departed"), Value::Null] {
        let mut user = User::of(studio::quiet());
        let finding = |fails| json!([{"kind": "error", "editor": editor, "message": "never listened", "fails": fails}]);
        user.change(|status| status["session"]["findings"] = finding(true));
        user.sees("1 problem").sees("never listened");
        user.change(|status| status["session"]["findings"] = finding(false)).sees("all well");
    }
}

#[test]
fn an_error_in_another_session_is_not_all_well() {
    let mut user = User::of(studio::quiet());
    user.edit("client-2", json!({"session": "racer", "errors": [assertion()]}));
    user.does_not_see("all well").sees("errors elsewhere").does_not_see(ASSERT);
}

#[test]
fn the_first_error_is_on_the_screen_when_its_row_is_not() {
    let mut user = User::of(studio::quiet());
    user.change(|status| {
        let bots = (0..40).map(|n| studio::editor(&format!("bot-{n}"), 1, json!({})));
        status["editors"].as_array_mut().unwrap().extend(bots);
    });
    user.edit("client-2", json!({"errors": [assertion()]}));
    user.edit("client-1", json!({"errors": [logged("lost a peer", 1, false)]}));
    user.does_not_see("!client-2").sees(&format!("! client-2: {ASSERT}")).sees("1 problem");
}

#[test]
fn a_logged_error_does_not_hide_the_script_error_after_it() {
    let mut user = User::of(studio::quiet());
    user.edit("host", json!({"errors": [logged("no path", 1, false), assertion()]}));
    user.sees(&format!("{ASSERT} · no path"));
}

#[test]
fn a_logged_error_in_one_editor_does_not_hide_a_later_script_error_in_another() {
    let mut user = User::of(studio::quiet());
    user.edit("host", json!({"errors": [logged("no sound card", 1, false)]}));
    user.edit("client-1", json!({"errors": [assertion()]}));
    user.sees(&format!("! client-1: {ASSERT}"));
}

#[test]
fn a_long_error_leaves_room_for_the_editors_and_stays_text() {
    let mut user = User::of(studio::quiet());
    let text = format!("\u{1b}[2J {}", "very long ".repeat(200));
    user.edit("host", json!({"errors": [logged(&text, 1, false)]}));
    let screen = user.sees("client-2").does_not_see("\u{1b}").screen();
    assert_eq!(screen.lines().filter(|line| line.contains("very long")).count(), 3, "{screen}");
}

#[test]
fn who_paused_is_said_under_every_page() {
    let mut user = paused_by_an_error();
    for page in ["2", "3", "4", "5", "6", "7"] {
        user.press(page).sees(&format!("paused by client-1: {ASSERT}"));
    }
}

#[test]
fn errors_and_verdicts_are_events_of_their_editor() {
    let mut user = paused_by_an_error();
    let verdict = json!({"event": "verdict", "id": "host", "name": "host", "passed": false, "text": "too slow"});
    user.change(|status| status["session"]["paused_by"] = Value::Null);
    user.event(verdict).press("5").sees("no spawn point").sees("too slow");
    user.press("e").sees("too slow").does_not_see("no spawn point");
}

#[test]
fn plays_are_marked_in_the_logs() {
    let mut user = User::of(studio::quiet());
    user.log("host", "play", "play 2").press("4").sees("host     ── play 2 ─────");
}

#[test]
fn the_jump_starts_at_the_latest_play_and_goes_both_ways() {
    let mut user = two_noisy_plays();
    user.press("]").sees("▌host     error: new one").sees("after new one");
    user.press("]").sees("▌host     error: new two");
    user.press("]").sees("no later error").sees("▌host     error: new two");
    user.press("[[").sees("▌host     error: old two");
    user.press("[[").sees("no earlier error").sees("▌host     error: old one");
    user.press("G").sees("following").press("[").sees("▌host     error: new two");
}

#[test]
fn the_jump_finds_another_machines_error_in_the_events() {
    paused_by_an_error().press("]").sees("╭ Events").sees("▌client-1");
    User::of(studio::quiet()).press("]").sees("no error is listed").sees("╭ Editors");
}
