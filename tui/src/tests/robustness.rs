//! Tiny screens, crowds, poor terminals and hostile text.

use ratatui::style::Color;
use serde_json::{Value, json};

use super::{User, studio};
use crate::{Member, Options, Update};

/// The keys that open every page and every kind of dialog.
const VIEWS: [&str; 16] =
    ["1", "2", "3", "4", "5", "6", "7", "1w", "1wd", "1\n", "?", "1Q", "3X", "L", "c", "4/e"];

fn in_every_view(user: &mut User, mut check: impl FnMut(&mut User)) {
    for keys in VIEWS {
        check(user.press(keys));
        user.press("⎋⎋");
    }
}

/// Adds `suffix` to every text that comes from a user or a peer.
fn taint(value: &mut Value, suffix: &str) {
    let is_word = |key: &str| {
        ["node", "by", "mode", "state", "transport", "can", "stop_method", "session"].contains(&key)
    };
    match value {
        Value::String(text) if text.len() != 32 && text != "arena" => *text += suffix,
        Value::Array(items) => {
            for item in items.iter_mut() {
                taint(item, suffix);
            }
        }
        Value::Object(fields) => {
            let texts = fields.iter_mut().filter(|(key, value)| value.is_object() || !is_word(key));
            for (_, value) in texts {
                taint(value, suffix);
            }
        }
        _ => {}
    }
}

fn tainted(options: Options, text: &str) -> User {
    let mut user = studio::troubled(options);
    studio::look_inside(&mut user);
    user.edit("host", json!({"values": {text: [text]}}));
    user.change(|status| taint(status, text)).change(|status| status["warnings"] = json!([text]));
    user.log(text, text, text).event(json!({"event": "notice", "text": text}));
    user.receive(Update::Team(vec![Member::new(studio::node(9), text, None)])).press("j");
    user
}

#[test]
fn every_view_survives_every_small_size() {
    let mut user = tainted(Options::default(), "ゲーム");
    in_every_view(&mut user, |user| {
        for width in (0..=20).chain([35, 36, 59, 60, 79, 150]) {
            for height in (0..=11).chain([30]) {
                user.resize(width, height).picture();
            }
        }
        user.resize(1, 1).press("jkGg");
        assert_eq!(user.screen().lines().count(), 1);
    });
}

#[test]
fn the_mode_is_in_sight_in_every_view_down_to_ten_columns() {
    in_every_view(&mut studio::team(), |user| {
        for (width, height) in [(80, 24), (40, 8), (10, 5)] {
            user.resize(width, height).sees("SECURE");
        }
    });
}

#[test]
fn nothing_that_a_terminal_obeys_reaches_it() {
    let text = "\x1b]0;x\x07\u{9b}2J\r\n\u{202e}";
    let mut user = tainted(Options::default(), text);
    user.resize(200, 50).sees("host\u{fffd}]0;x");
    in_every_view(&mut user, |user| {
        user.receive(Update::Failed(text.into())).receive(Update::PairingCode(text.into()));
        for cell in user.picture().content {
            assert!(!cell.symbol().contains(|c: char| c.is_control() || c == '\u{202e}'));
        }
    });
}

#[test]
fn wide_characters_keep_the_columns_and_the_frame_straight() {
    let mut user = User::of(studio::quiet());
    user.edit("host", json!({"name": "ゲームのサーバーのとても長い名前です"}));
    user.edit("client-1", json!({"name": "e\u{301}diteur 🎮"}));
    let picture = user.picture();
    let columns_of = |symbol| {
        let cells = picture.area.positions().filter(|at| picture[*at].symbol() == symbol);
        cells.filter(|at| (4..10).contains(&at.y)).map(|at| at.x).collect::<Vec<_>>()
    };
    let states = columns_of("○");
    assert_eq!(states, [states[0]; 3]);
    assert_eq!(columns_of("│"), [0, 79].repeat(6));
}

#[test]
fn the_ascii_fallback_has_a_stand_in_for_each_of_our_glyphs() {
    let ascii = || Options { ascii: true, ..Options::default() };
    in_every_view(&mut tainted(ascii(), "ゲé"), |user| assert!(user.screen().is_ascii()));
    let mut plain = studio::troubled(ascii());
    let mut fancy = studio::troubled(Options::default());
    for keys in VIEWS {
        let marks = |user: &mut User| user.press("⎋⎋").press(keys).screen().matches('?').count();
        assert_eq!(marks(&mut plain), marks(&mut fancy), "{}", plain.screen());
    }
}

#[test]
fn no_color_leaves_the_same_words_and_no_colour() {
    let mut user = studio::troubled(Options { no_color: true, ..Options::default() });
    assert_eq!(user.screen(), studio::troubled(Options::default()).screen());
    in_every_view(&mut user, |user| {
        assert!(user.picture().content.iter().all(|cell| cell.fg == Color::Reset));
    });
}

#[test]
fn no_colour_assumes_a_dark_background() {
    use Color::{Blue, Cyan, Green, Magenta, Red, Reset, Yellow};
    in_every_view(&mut studio::troubled(Options::default()), |user| {
        for cell in user.picture().content {
            assert_eq!(cell.bg, Reset);
            assert!([Reset, Red, Green, Yellow, Blue, Magenta, Cyan].contains(&cell.fg));
        }
    });
}

#[test]
fn any_of_500_editors_can_be_found() {
    let mut status = studio::empty();
    status["peers"] = (2..=50).map(|n| studio::peer(&format!("rig-{n}"), n)).collect();
    let editor = |n: u16| studio::editor(&format!("bot-{n}"), (n / 10 + 1) as u8, json!({}));
    status["editors"] = (0..500).map(editor).collect();
    let mut user = User::of(status);
    user.press(&"j".repeat(29)).sees("▌ bot-29").sees("rig-2  ").does_not_see("bot-10 ");
    user.sees("500 editors").press("G").sees("▌ bot-499").press("2").sees("▌ bot-499");
    user.edit("bot-250", json!({"state": "frozen"}))
        .sees("1 in trouble")
        .press("1!")
        .sees("▌!bot-250");
    user.press("/bot-37\n").sees("11 of 500");
}

#[test]
fn a_quiet_studio_is_the_same_picture_from_one_second_to_the_next() {
    let mut user = User::of(studio::quiet());
    let before = user.wait(60).picture();
    assert_eq!(user.wait(1).picture(), before);
}

#[test]
fn extreme_numbers_are_survived() {
    let mut user = User::of(studio::quiet());
    let most = u64::MAX;
    let leak = json!({"category": "x", "count": most});
    let keys = json!({
        "frame": most, "enter_ms": most, "age_ms": most, "kill_in_ms": most, "state": "unreachable",
        "leaks": [leak, leak], "leak_history": [most, 0, most],
        "fps": 1e300, "memory_mb": -1e300, "cpu": 1e300, "differs_more": most,
        "values": {"x": most}, "values_frame": most, "dropped": {"values": most},
    });
    user.edit("host", keys).change(|status| status["peers"][0]["rtt_ms"] = json!(-1e300)).wait(2);
    let event =
        json!({"time_ms": most, "event": "editor", "id": "host", "name": "", "state": "held"});
    user.receive(Update::Event(serde_json::from_value(event).unwrap())).sees("18E");
    in_every_view(&mut user, |user| _ = user.sees("LAN"));
}
