//! Which commands the keys give, and when they give none.

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use playsync_protocol::Action;
use playsync_protocol::api::Lead;
use serde_json::json;

use super::studio::{self, node};
use super::{START, User};
use crate::app::{App, BINDINGS};
use crate::{Command, Options, Unsaved, Update};

fn lead(action: Action, change: impl FnOnce(&mut Lead)) -> Command {
    let mut lead = Lead::new(action);
    lead.session = Some("arena".to_owned());
    change(&mut lead);
    Command::Lead(lead)
}

fn quit(editor: &str, unsaved: Unsaved) -> Command {
    Command::Quit { editor: editor.to_owned(), unsaved }
}

#[test]
fn keys_lead_the_session() {
    let mut user = User::of(studio::quiet());
    let expected = [
        lead(Action::Play, |_| {}),
        lead(Action::Play, |lead| lead.together = Some(true)),
        lead(Action::Pause, |_| {}),
        lead(Action::Step, |_| {}),
        lead(Action::Step, |lead| lead.frames = Some(30)),
        lead(Action::Stop, |_| {}),
        lead(Action::Play, |lead| lead.only = Some("client-1".to_owned())),
    ];
    assert_eq!(user.press("pt .>30\nsjap").commands(), expected);
    user.change(|status| status["session"]["state"] = json!("paused")).sees("space resume");
    assert_eq!(user.press(" ").commands(), [lead(Action::Resume, |_| {})]);
}

#[test]
fn the_session_on_the_screen_is_the_one_that_is_led() {
    let mut user = studio::troubled(Options::default());
    user.does_not_see("kart").press("n").sees("kart").does_not_see("client-1 ");
    let play = lead(Action::Play, |lead| lead.session = Some("racer".to_owned()));
    assert_eq!(user.press("p").commands(), [play]);
}

#[test]
fn quitting_and_killing_ask_first_and_enter_is_no_answer() {
    let mut user = User::of(studio::quiet());
    for key in ["Q", "R", "K", "D"] {
        assert_eq!(user.press(key).press("\np").sees("esc cancel").press("⎋y").commands(), []);
    }
    let editor = || "host".to_owned();
    let expected = [
        quit("host", Unsaved::Keep),
        Command::Restart { editor: editor(), unsaved: Unsaved::Keep },
        Command::Kill { editor: editor() },
        Command::Down { unsaved: Unsaved::Keep },
        Command::Up,
    ];
    assert_eq!(user.press("QyRyKyDyU").commands(), expected);
}

#[test]
fn unsaved_work_needs_a_choice() {
    let mut user = User::of(studio::quiet());
    user.edit("host", json!({"unsaved": true}));
    assert_eq!(user.press("Qy").commands(), []);
    let expected = [quit("host", Unsaved::Save), quit("host", Unsaved::Discard)];
    assert_eq!(user.press("sQd").commands(), expected);
    user.press("D").sees("in host.");
    assert_eq!(user.press("s").commands(), [Command::Down { unsaved: Unsaved::Save }]);
    user.press("K").sees("UNSAVED");
}

#[test]
fn an_answer_concerns_the_editor_that_was_asked_about_even_if_that_has_gone() {
    let mut user = User::of(studio::quiet());
    user.press("jK").change(|status| _ = status["editors"].as_array_mut().unwrap().remove(1));
    assert_eq!(user.press("y").commands(), [Command::Kill { editor: "client-1".to_owned() }]);
}

#[test]
fn an_editor_that_is_not_in_sight_cannot_be_killed() {
    let mut user = User::of(studio::quiet());
    user.press("3K").sees("select an editor first");
    assert_eq!(user.press("y1/nobody\nKy").commands(), []);
}

#[test]
fn launch_takes_the_selected_editor_if_it_has_ended_and_otherwise_a_name() {
    let launch = |editor: &str| [Command::Launch { editor: editor.to_owned() }];
    let mut user = User::of(studio::quiet());
    assert_eq!(user.press("Lbot@tower\n").commands(), launch("bot@tower"));
    user.edit("host", json!({"state": "crashed"}));
    assert_eq!(user.press("L").commands(), launch("host"));
}

#[test]
fn a_mistyped_answer_is_explained_and_kept() {
    let mut user = User::of(studio::quiet());
    user.press(">0\n").sees("from 1 to 100000").sees("> 0");
    user.press("⎋Aabc\n").sees("32 hex digits").control('u').press(&format!("{}\n", node(9)));
    assert_eq!(user.commands(), [Command::TrustAdd(node(9))]);
}

#[test]
fn a_pairing_is_started_joined_and_cancelled() {
    let mut user = studio::team();
    assert_eq!(user.press("c⎋").commands(), [Command::Pair { code: None }, Command::CancelPairing]);
    user.receive(Update::PairingCode("late".to_owned())).does_not_see("late");
    let join = Command::Pair { code: Some("7k4m 92qx".to_owned()) };
    assert_eq!(user.press("C7k4m 92qx\n").sees("Looking for").commands(), [join]);
    user.receive(Update::PairingEnded).does_not_see("Looking for");
}

#[test]
fn removing_a_member_offers_to_remove_those_it_admitted() {
    let mut user = studio::team();
    user.press("3X").sees("Remove laptop").sees("tower, travel");
    assert_eq!(user.press("y").commands(), [Command::TrustRemove(vec![node(2)])]);
    let all = Command::TrustRemove(vec![node(2), node(3), node(4)]);
    assert_eq!(user.press("Xa").commands(), [all]);
}

#[test]
fn a_read_only_dashboard_gives_no_command_but_to_show_a_report() {
    let mut user = studio::troubled(Options { read_only: true, ..Options::default() });
    for page in ["1", "3"] {
        for key in BINDINGS.iter().flat_map(|binding| binding.keys) {
            user.press(page).input(Input::Key((*key).into())).press("y1\n⎋⎋");
        }
    }
    assert_eq!(user.commands(), [Command::Report, Command::Report]);
    user.press("1").sees("read-only").does_not_see("space pause");
}

#[test]
fn nothing_is_saved_up_for_a_node_that_is_away() {
    let mut user = User::of(studio::quiet());
    user.press("K").receive(Update::Disconnected("gone".to_owned())).press("yp").sees("not sent");
    assert_eq!(user.change(|_| {}).commands(), []);
}

#[test]
fn keys_wait_for_the_nodes_first_answer_but_closing_does_not() {
    let opening = || User { app: App::new(Options::default(), START), ..User::of(studio::quiet()) };
    let mut user = opening();
    assert_eq!(user.press("Uq").receive(Update::Hint("hello".to_owned())).commands(), []);
    assert_eq!(user.change(|_| {}).commands(), [Command::Up]);
    assert!(user.app.closed);

    let mut user = opening();
    user.press("U").receive(Update::Disconnected("gone".to_owned())).sees("not sent");
    assert_eq!(user.change(|_| {}).commands(), []);

    assert!(opening().press("q").app.closed);
    assert!(opening().press("U").control('c').app.closed);
}

#[test]
fn pasted_text_releases_and_shortcuts_press_no_keys() {
    let mut user = User::of(studio::quiet());
    let key =
        |modifiers, kind| Input::Key(KeyEvent::new_with_kind(KeyCode::Char('p'), modifiers, kind));
    user.input(Input::Paste("ps".to_owned())).control('p');
    user.input(key(KeyModifiers::NONE, KeyEventKind::Release));
    user.input(key(KeyModifiers::ALT, KeyEventKind::Press));
    user.press("/").input(Input::Paste("ho\nst".to_owned())).sees("/host█");
    assert_eq!(user.commands(), []);
}

#[test]
fn closing_warns_only_if_that_takes_the_node_from_attached_editors() {
    let hosting = || Options { hosts_node: true, ..Options::default() };
    assert!(User::of(studio::quiet()).press("q").app.closed);
    assert!(User::new(hosting(), studio::empty()).press("q").app.closed);

    let mut user = User::new(hosting(), studio::quiet());
    assert!(!user.press("q").sees("1 attached editor").press("n").app.closed);
    assert!(!user.control('c').app.closed);
    assert!(user.control('c').app.closed);
    assert!(User::new(hosting(), studio::quiet()).press("qy").app.closed);
}

#[test]
fn no_key_has_two_meanings() {
    let mut seen = std::collections::HashSet::new();
    for key in BINDINGS.iter().flat_map(|binding| binding.keys) {
        assert!(seen.insert(key), "{key} is bound twice");
    }
}
