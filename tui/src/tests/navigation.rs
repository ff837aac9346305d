//! Selecting, filtering, sorting, scrolling and clicking.

use serde_json::json;

use super::{User, studio};
use crate::{Command, Options};

fn listed(user: &User) -> Vec<&str> {
    user.app.roster.rows().map(|row| row.label.as_str()).collect()
}

fn selected(user: &mut User) -> &str {
    &user.app.selected().unwrap().1.id
}

#[test]
fn the_selection_follows_its_editor_and_passes_to_a_neighbour_when_that_goes() {
    let mut user = User::of(studio::quiet());
    user.press("jo").edit("client-2", json!({"state": "crashed"}));
    assert_eq!(listed(&user), ["client-2", "host", "client-1"]);
    assert_eq!(selected(&mut user), "client-1");
    user.edit("client-1", json!({"session": "another"}));
    assert_eq!(selected(&mut user), "host");
}

#[test]
fn until_the_first_key_the_selection_is_the_first_row() {
    let mut user = User::of(studio::quiet());
    user.edit("client-1", json!({"name": "ace", "node": studio::node(1)}));
    assert_eq!(selected(&mut user), "client-1");
    user.press("2").edit("client-1", json!({"name": "zed"}));
    assert_eq!(selected(&mut user), "client-1");
}

#[test]
fn the_selection_outlasts_a_restart_of_the_node() {
    let mut user = User::of(studio::quiet());
    user.press("G").change(|status| *status = studio::empty());
    assert_eq!(selected(user.change(|status| *status = studio::quiet())), "client-2");
}

#[test]
fn numbered_editors_are_listed_in_the_order_of_their_numbers() {
    let mut status = studio::empty();
    status["editors"] = ["c-10", "c-2", "B"].map(|name| studio::editor(name, 1, json!({}))).into();
    assert_eq!(listed(&User::of(status)), ["B", "c-2", "c-10"]);
}

#[test]
fn the_filter_knows_names_machines_states_and_notes_and_hides_no_problem_from_the_header() {
    let mut user = studio::troubled(Options::default());
    for (filter, expected) in [
        ("CLIENT", &["client-1", "client-2"][..]),
        ("tower", &["bot", "client-2"]),
        ("playing client", &["client-1"]),
        ("texture", &["client-1"]),
        ("server", &["host"]),
    ] {
        assert_eq!(listed(user.press(&format!("⎋/{filter}\n")).sees("3 problems")), expected);
    }
    assert_eq!(listed(user.press("⎋")).len(), 5);
    assert_eq!(user.commands(), []);
}

#[test]
fn one_key_visits_each_editor_in_trouble() {
    let mut user = studio::troubled(Options::default());
    for expected in ["client-1", "bot", "client-2", "client-1"] {
        assert_eq!(selected(user.press("!")), expected);
    }
}

#[test]
fn the_mouse_selects_opens_and_answers() {
    let mut user = User::of(studio::quiet());
    assert_eq!(selected(user.click("client-2")), "client-2");
    user.click("client-2").sees("Follows").click("Peers").sees("192.168.1.2");
    user.click("Editors").press("K").click("p play");
    assert_eq!(user.commands(), []);
    assert_eq!(user.click("y kill").commands(), [Command::Kill { editor: "client-2".into() }]);
}

#[test]
fn logs_that_are_scrolled_back_stand_still_until_told_to_follow() {
    let mut user = User::of(studio::quiet());
    for n in 0..100 {
        user.log("host", "info", &format!("line {n}."));
    }
    user.press("4").sees("line 99.").press("kk").does_not_see("line 98.").sees("line 97.");
    let before = user.screen();
    assert_eq!(user.log("host", "info", "latest").screen(), before);
    user.press("g").sees("line 0.").sees("line 18.").press("j").does_not_see("line 0.");
    user.press("G").sees("latest").sees("following");
}

#[test]
fn logs_are_searched_and_narrowed_to_one_editor() {
    let mut user = studio::troubled(Options::default());
    user.press("4").does_not_see("another session");
    user.press("/HERO\n").sees("hero.png").does_not_see("listening");
    user.press("⎋e").sees("only host").sees("listening").does_not_see("hero.png");
}

#[test]
fn giving_up_a_filter_before_typing_it_stays_on_the_page() {
    let mut user = User::of(studio::quiet());
    user.press("4/").sees("esc clears it");
    user.press("⎋").does_not_see("esc clears it").sees("following");
    user.press("⎋").does_not_see("following");
}

#[test]
fn the_end_of_long_details_can_be_reached() {
    let mut user = studio::troubled(Options::default());
    user.resize(80, 12).press("j\n").does_not_see("Process").press("G").sees("Process");
    user.press("g").sees("State");
}
