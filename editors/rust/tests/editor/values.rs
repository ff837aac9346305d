//! Watched values, checks and the frame rate, as they cross the wire.

use std::collections::{BTreeMap, HashMap};
use std::thread;
use std::time::Instant;

use playsync_editor::protocol::EditorState;
use playsync_editor::protocol::api::{Notice, StateReport};
use playsync_editor::{Bridge, Reporter};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::errors::playing;
use crate::mock_node::{Home, Peer, eventually};

/// What a node makes of the messages up to the next `state`.
#[derive(Debug, Default)]
struct Heard {
    values: BTreeMap<String, Value>,
    frame: Option<u64>,
    checks: Vec<(String, u64, Value)>,
    dropped: u64,
}

fn report(bridge: &mut Bridge, node: &mut Peer, state: EditorState, frame: u64) -> Heard {
    let mut report = StateReport::new(state);
    report.frame = Some(frame);
    bridge.set_state(report);
    let mut heard = Heard::default();
    loop {
        let mut message = node.next().unwrap();
        let params = message["params"].take();
        match Notice::parse(message["method"].as_str().unwrap(), params).unwrap() {
            Notice::Values(values) => {
                heard.values.extend(values.values);
                heard.frame = values.frame;
            }
            Notice::Checks(checks) => {
                heard.checks.extend(checks.checks);
                heard.dropped += checks.dropped;
            }
            Notice::State(reported) if reported.state == state => return heard,
            _ => {}
        }
    }
}

/// A list that holds itself twice.
struct Cycle;

impl Serialize for Cycle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        [Cycle, Cycle].serialize(serializer)
    }
}

#[derive(Serialize)]
struct Wrapper(Option<&'static Wrapper>);

static ENDLESS: Wrapper = Wrapper(Some(&ENDLESS));

#[test]
fn a_pause_and_a_stop_come_after_the_values_and_checks_of_their_frame() {
    let (_home, mut bridge, mut node) = playing();
    let game = bridge.reporter();
    game.watch("name", "Ada");
    let mut path = Vec::new();
    for tick in 1..=3 {
        path.push(tick);
        game.watch("health", 100 - tick);
        game.check("path", tick, &path);
    }
    let heard = report(&mut bridge, &mut node, EditorState::Paused, 3);
    assert_eq!(json!([heard.values, heard.frame]), json!([{"name": "Ada", "health": 97}, 3]));
    let paths = json!([["path", 1, [1]], ["path", 2, [1, 2]], ["path", 3, [1, 2, 3]]]);
    assert_eq!(json!(heard.checks), paths);

    game.watch("name", "Ada");
    let heard = report(&mut bridge, &mut node, EditorState::Paused, 4);
    assert_eq!(json!([heard.values, heard.frame]), json!([{}, 4]));

    game.watch("health", 0);
    let heard = report(&mut bridge, &mut node, EditorState::Editing, 0);
    assert_eq!(json!([heard.values, heard.frame]), json!([{"health": 0}, 4]));

    // The node forgets its values as the next play begins.
    report(&mut bridge, &mut node, EditorState::Playing, 0);
    game.watch("name", "Ada");
    let heard = report(&mut bridge, &mut node, EditorState::Paused, 1);
    assert_eq!(json!(heard.values), json!({"name": "Ada"}));
}

#[test]
fn values_and_checks_leave_by_themselves_and_a_new_node_gets_every_value() {
    let (home, bridge, mut first) = playing();
    bridge.reporter().check("seed", 0, 7);
    assert_eq!(first.expect("checks")["checks"], json!([["seed", 0, 7]]));
    bridge.reporter().watch("name", "Ada");
    assert_eq!(first.expect("values")["values"], json!({"name": "Ada"}));
    drop(first);
    assert_eq!(home.accept().expect("values")["values"], json!({"name": "Ada"}));
}

#[test]
fn values_have_the_json_that_other_languages_send() {
    #[derive(Serialize)]
    struct Vec3(f32, f32, f32);
    #[derive(Serialize)]
    struct Srgba {
        red: f32,
        green: f32,
        blue: f32,
        alpha: f32,
    }
    #[derive(Serialize)]
    enum Color {
        Srgba(Srgba),
    }
    #[derive(Serialize)]
    enum Order {
        Wait,
        Say(&'static str),
        Go(i8, i8),
        Hit { damage: Option<f64> },
    }

    let (_home, mut bridge, mut node) = playing();
    let value = (
        Vec3(0.1, f32::NAN, f32::NEG_INFINITY),
        Color::Srgba(Srgba { red: 1.0, green: 0.5, blue: 0.0, alpha: 1.0 }),
        [0.1 + 0.2, f64::INFINITY],
        (u64::MAX, i64::MIN, -5i128, u128::MAX),
        BTreeMap::from([((1, 2), true), ((3, 4), false)]),
        BTreeMap::from([(7, ()), (8, ())]),
        [Order::Wait, Order::Say("\"\n"), Order::Go(1, -1), Order::Hit { damage: None }],
    );
    bridge.reporter().check("\"all\"", 1, &value);
    let expected = json!([
        [f64::from(0.1f32), "NaN", "-Infinity"],
        [1.0, 0.5, 0.0, 1.0],
        [0.1 + 0.2, "Infinity"],
        [u64::MAX, i64::MIN, -5, u128::MAX.to_string()],
        {"[1,2]": true, "[3,4]": false},
        {"7": null, "8": null},
        ["Wait", {"Say": "\"\n"}, {"Go": [1, -1]}, {"Hit": {"damage": null}}],
    ]);
    let heard = report(&mut bridge, &mut node, EditorState::Paused, 1);
    assert_eq!(heard.checks, [("\"all\"".to_owned(), 1, expected)]);
}

#[test]
fn large_values_go_as_hashes_that_depend_on_no_order_and_a_tolerance_goes_along() {
    let (_home, mut bridge, mut node) = playing();
    let game = bridge.reporter();
    game.check_within("near", 1, (1u8, 2u8, 0.5, [3u8, 4], 5u8), 0.25);
    let line = node.expect("checks");
    assert_eq!(line["checks"][0][2], json!([1, 2, 0.5, [3, 4], 5]));
    assert_eq!(line["tolerances"], json!({"near": 0.25}));

    game.check("bytes", 1, [vec![0u8; 1025], vec![]]);
    let map = |zero: f64| HashMap::<u32, f64>::from_iter((0..8192).map(|key| (key, zero)));
    for zero in [0.0, -0.0, 1.0] {
        game.check("map", 1, map(zero));
    }
    let checks = report(&mut bridge, &mut node, EditorState::Paused, 1).checks;
    assert_eq!(checks[0].2, json!(["1025 bytes, md5 0ad4cf7b35f62b8ff9c73f481594fbdd", []]));
    assert!(checks[1].2.is_string() && checks[1].2 == checks[2].2 && checks[1].2 != checks[3].2);
}

#[test]
fn a_check_that_cannot_be_sent_is_counted_and_the_log_says_why() {
    let (_home, bridge, mut node) = playing();
    let game = bridge.reporter();
    game.check("cycle", 1, Cycle);
    game.check("wrappers", 1, &ENDLESS);
    game.check_within("negative", 1, 0, -1.0);
    game.check(&"k".repeat(129), 1, 0);
    drop(bridge);
    let rest =
        Vec::from_iter(std::iter::from_fn(|| node.next()).map(|message| message["params"].clone()));
    assert_eq!(rest.iter().filter_map(|message| message["dropped"].as_u64()).sum::<u64>(), 4);
    let logs = Vec::from_iter(rest.iter().filter_map(|message| message["text"].as_str()));
    assert_eq!(logs, ["`cycle` is not checked: it is nested more than 32 deep"]);
}

#[test]
fn watches_are_bounded_in_number_size_and_depth() {
    let (_home, mut bridge, mut node) = playing();
    let game = bridge.reporter();
    game.watch("cycle", Cycle);
    game.watch("long", vec![0; 2000]);
    for number in 0..1000 {
        game.watch(&number.to_string(), number);
    }
    let values = report(&mut bridge, &mut node, EditorState::Paused, 1).values;
    assert_eq!(values.len(), 64);
    assert_eq!(values["cycle"], "not shown: it is nested more than 32 deep");
    assert_eq!(values["long"], "not shown: it has more than 2048 bytes of JSON");
}

#[test]
fn without_a_node_a_value_is_not_even_serialized() {
    struct Untouchable;
    impl Serialize for Untouchable {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            panic!("it was serialized")
        }
    }
    let home = Home::new();
    let mut bridge = Bridge::start(home.options(), StateReport::new(EditorState::Playing)).unwrap();
    for game in [Reporter::default(), bridge.reporter()] {
        game.watch("key", Untouchable);
        game.check("key", 1, Untouchable);
    }
    let heard = report(&mut bridge, &mut home.accept(), EditorState::Paused, 1);
    assert!(heard.values.is_empty() && heard.checks.is_empty(), "{heard:?}");
}

#[test]
fn a_game_that_watches_nothing_still_reports_its_frame_rate() {
    let (_home, mut bridge, mut node) = playing();
    let reader = thread::spawn(move || {
        std::iter::from_fn(|| node.next_of_all()).find(|message| message["method"] == "values")
    });
    let mut frames = 0;
    let began = Instant::now();
    eventually(|| {
        frames += 1;
        bridge.set_frame(frames);
        reader.is_finished().then_some(())
    });
    let fps = reader.join().unwrap().unwrap()["params"]["fps"].as_f64().unwrap();
    assert!((0.0..=frames as f64).contains(&fps), "{fps} of {frames} in {:?}", began.elapsed());
}
