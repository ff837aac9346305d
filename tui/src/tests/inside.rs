//! Inside a play: values, desyncs, differing files, gauges and bad networks.

use insta::assert_snapshot;
use playsync_protocol::network::{Conditions, NetworkChange};
use serde_json::{Value, json};

use super::{User, studio};
use crate::{Command, Options};

fn playing() -> User {
    let mut user = User::of(studio::quiet());
    studio::look_inside(&mut user);
    user
}

fn pause(user: &mut User) -> &mut User {
    user.change(|status| status["session"]["state"] = json!("paused"))
}

/// `client-2` slows down and fills its memory.
fn degrade(user: &mut User) -> &mut User {
    for second in 0..20 {
        let gauges = json!({"fps": 60 - second, "memory_mb": 400 + 50 * second, "cpu": 95});
        user.edit("client-2", gauges).wait(1);
    }
    user
}

fn network(conditions: Conditions) -> Command {
    Command::Network(NetworkChange::to("client-1".to_owned(), conditions))
}

#[test]
fn first_screen() {
    assert_snapshot!(degrade(&mut playing()).press("j").screen());
}

#[test]
fn wide_screen_with_the_selected_log() {
    let mut user = playing();
    user.log("client-2", "play", "play 1").log("host", "info", "listening");
    user.log("client-2", "warning", "the pool is empty");
    assert_snapshot!(degrade(&mut user).resize(160, 30).press("G").screen());
    user.press("g").sees("listening").does_not_see("pool").press("j").sees("╭ Events");
}

#[test]
fn values_on_a_pause() {
    assert_snapshot!(pause(&mut playing()).resize(80, 18).press("v").screen());
}

#[test]
fn choosing_a_network() {
    assert_snapshot!(playing().press("jw").screen());
}

#[test]
fn watched_values_are_marked_only_on_a_pause_and_never_judged() {
    let mut user = User::of(studio::quiet());
    user.press("7").sees("No game watches a value");
    user.edit("host", json!({"values": {"a": 1, "b": [0.1], "c": u64::MAX, "own": 1}}));
    user.edit("client-1", json!({"values": {"a": 1, "b": [0.1], "c": u64::MAX - 1}}));
    user.edit("host", json!({"state": "paused"})).edit("client-1", json!({"state": "paused"}));
    user.does_not_see("≠");
    pause(&mut user).sees("≠ c").sees("  a  ").sees("  b  ").sees("  own  ").sees("all well");
    for same in ["≠ a", "≠ b", "≠ own"] {
        user.does_not_see(same);
    }
    user.press("/own\n").sees("own").does_not_see("≠ c");
}

#[test]
fn a_pause_on_different_frames_says_so() {
    let mut user = playing();
    pause(&mut user).press("v").does_not_see("not on one frame");
    user.edit("client-1", json!({"values_frame": 1258})).sees("not on one frame").sees("1258");
}

#[test]
fn the_old_values_of_a_game_that_has_gone_differ_from_nobody() {
    let mut user = playing();
    pause(&mut user).press("v").sees("≠ health");
    user.edit("client-2", json!({"state": "unreachable"}));
    user.sees("1260 · unreachable").sees("85").does_not_see("≠ health");
}

#[test]
fn the_values_of_any_of_many_games_can_be_reached() {
    let mut status = studio::empty();
    let bot = |n: u16| {
        let values: Value =
            (0..64).map(|key| (format!("key-{key:02}"), json!(n * 100 + key))).collect();
        studio::editor(&format!("bot-{n}"), 1, json!({"values": values}))
    };
    status["editors"] = (0..40).map(bot).collect();
    let mut user = User::of(status);
    user.press("7").sees("bot-0").does_not_see("bot-39");
    user.press("G").sees("bot-39").sees("key-63").sees("3963");
}

#[test]
fn a_desync_or_a_differing_file_is_never_all_well() {
    let desync = json!({"key": "ball", "tick": 7, "values": []});
    let mut user = User::of(studio::quiet());
    user.change(|status| status["session"]["desync"] = desync.clone());
    user.sees("1 problem")
        .sees("desync: ball differs on tick 7")
        .press("!")
        .sees("Desync on tick 7");

    let mut user = User::of(studio::quiet());
    user.change(|status| status["session"]["comparing"] = json!(true)).does_not_see("all well");
    user.edit("host", json!({"differs_more": 2})).sees("1 in trouble").sees("differs in 2 files");
    user.edit("host", json!({"session": "racer"})).sees("errors elsewhere");

    let mut user = User::of(studio::quiet());
    let other = json!({"name": "racer", "desync": desync});
    user.change(|status| status["sessions"].as_array_mut().unwrap().push(other));
    user.sees("errors elsewhere");
}

#[test]
fn checks_that_nobody_compared_are_not_called_agreement() {
    let mut user = User::of(studio::quiet());
    user.change(|status| status["session"]["checks"] = json!({"alone": 90, "dropped": 4}));
    user.press("7").sees("90 sent by one game only, 4 too late").does_not_see("no desync");
    user.change(|status| status["session"]["checks"] = json!({"compared": 9})).sees("no desync");
    user.change(|status| status["session"]["checks"]["dropped"] = json!(1));
    user.does_not_see("no desync");
}

#[test]
fn a_desync_marks_the_odd_one_out_or_both_of_two() {
    let side = |name: &str, value: u8| json!({"editor": name, "name": name, "value": value});
    let desync = |sides: &[Value]| json!({"key": "ball", "tick": 7, "values": sides});
    let sides = [side("host", 1), side("client-1", 2), side("client-2", 1)];
    let mut user = User::of(studio::quiet());
    user.change(|status| status["session"]["desync"] = desync(&sides));
    user.sees("1 problem").sees("!client-1").sees("desync on tick 7");
    user.change(|status| status["session"]["desync"] = desync(&sides[..2]));
    user.sees("1 problem").sees("!host").does_not_see("!client-2");
}

#[test]
fn a_problem_of_the_session_is_never_all_well() {
    let mut user = User::of(studio::quiet());
    user.change(|status| status["session"]["problems"] = json!(["there are 2 servers"]));
    user.sees("1 problem").sees("there are 2 servers");
}

#[test]
fn a_suspect_is_a_note_and_no_problem() {
    let mut user = User::of(studio::quiet());
    user.edit("host", json!({"suspects": [{"category": "Mesh", "count": 6, "detail": "Hud.cs"}]}));
    user.sees("may leak 6 Mesh").sees("all well").press("\n").sees("6 Mesh · Hud.cs");
}

#[test]
fn a_trend_is_of_this_play_and_of_its_last_two_minutes() {
    let mut user = playing();
    degrade(&mut user).resize(200, 30).sees("↓41").press("G\n").sees("41 to 60");
    user.wait(120).does_not_see("to 60").press("⎋").does_not_see("↓");
    degrade(&mut user).edit("client-2", json!({"fps": null, "memory_mb": null, "cpu": null}));
    user.edit("client-2", json!({"fps": 20})).wait(6).does_not_see("↓");
}

#[test]
fn what_nobody_measures_and_an_old_quit_take_no_room() {
    let mut user = User::of(studio::quiet());
    user.resize(140, 24).does_not_see("LEAKS").does_not_see("FPS").does_not_see("STOP");
    user.edit("host", json!({"leaks": [], "state": "stopped", "stop_method": "Quit"}));
    user.sees("LEAKS").does_not_see("REFUSED").sees("Quit");
    user.edit("host", json!({"state": "editing"})).does_not_see("Quit");
    user.press("\n").sees("Last stop    Quit").does_not_see("Refused");
}

#[test]
fn a_player_that_has_ended_its_play_is_quiet_and_one_that_could_not_start_is_trouble() {
    let mut user = User::of(studio::quiet());
    let ended = json!({"state": "stopped", "stop_method": "Quit", "stop_reason": "it agreed"});
    user.edit("client-1", ended).edit("client-1", json!({"during_play": true}));
    user.sees("starts on play").does_not_see("Quit").does_not_see("it agreed").sees("all well");
    user.edit("client-1", json!({"reason": "running its `prepare`"}));
    user.sees("running its `prepare`").sees("all well");
    let progress = json!({"command": "1", "outcome": "failed"});
    user.edit("client-1", json!({"reason": "its `prepare` exited", "progress": progress}));
    user.sees("its `prepare` exited").sees("1 in trouble");
}

#[test]
fn trouble_comes_before_good_news_in_a_row() {
    let mut user = User::of(studio::quiet());
    user.edit("host", json!({"verdict": {"passed": true}, "differs": ["ball.gd"]}));
    user.sees("differs in ball.gd · succeeded");
}

#[test]
fn keys_set_a_preset_cut_clear_and_typed_figures() {
    let mut user = playing();
    let mut cut = Conditions::new(100.0, 0.0, 0.0);
    cut.cut = true;
    let expected = [
        Conditions::preset("overseas").unwrap(),
        cut,
        Conditions::default(),
        Conditions::new(75.0, 0.0, 0.0),
        Conditions::new(1500.0, 10.0, 2.5),
    ];
    assert_eq!(user.press("jw4wxw0wd75\nwd1.5s 10 ms 2.5%\n").commands(), expected.map(network));
    assert_eq!(user.press("w").click("mobile").commands(), [network(Conditions::PRESETS[2].1)]);

    for (wrong, why) in [
        ("slow", "neither"),
        ("11s", "out of range"),
        ("nan", "out of range"),
        ("1 2 3", "at most"),
    ] {
        assert_eq!(user.press("wd").press(wrong).press("\n").sees(why).press("⎋").commands(), []);
    }
    let mut onlooker = User::new(Options { read_only: true, ..Options::default() }, user.status);
    assert_eq!(onlooker.press("jw").sees("is read-only").press("4").commands(), []);
}

#[test]
fn an_editor_without_a_relay_is_offered_no_presets() {
    let mut user = playing();
    user.press("w").sees("host is the server").does_not_see("wifi");
    user.press("Gw").sees("client-2 connects directly").does_not_see("wifi");
}

#[test]
fn a_bad_network_without_traffic_says_what_the_game_must_do() {
    let mut user = User::of(studio::quiet());
    user.edit("client-1", json!({"network": {"loss": 5.0}})).wait(9);
    user.sees("network 5% loss · no traffic").sees("1 bad network").does_not_see("server_port");
    user.edit("client-1", json!({"state": "playing"})).wait(2).does_not_see("server_port");
    user.wait(4).sees("no traffic from client-1").sees("server_port");
    user.edit("client-1", json!({"network": {"loss": 5.0, "packets": 1}}))
        .does_not_see("server_port");
    user.edit("client-1", json!({"network": {}})).sees("network clear").does_not_see("bad network");
}
