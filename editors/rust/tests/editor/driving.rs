//! A controller's game is given input, and looked at.

use std::fs;
use std::path::PathBuf;

use playsync_editor::protocol::drive::InputKind;
use playsync_editor::{Driven, Gesture, PlayController, Target};
use serde_json::{Value, json};

use crate::mock_node::{Home, Peer, eventually};
use crate::toy::{DELTA, Toy, editor};

type World = Vec<&'static str>;

/// Notes each gesture in the world.
struct Notes;

impl Driven<World> for Notes {
    fn inputs(&self, _: &World, _: InputKind) -> Result<Vec<String>, String> {
        Ok(["Ctrl", "S", "left"].map(String::from).into())
    }

    fn apply(&mut self, world: &mut World, gesture: Gesture) {
        let note = match gesture {
            Gesture::Set(_, name, value) => format!("{name}={value}"),
            Gesture::Type(letter) => letter.escape_debug().to_string(),
            other => format!("{other:?}"),
        };
        world.push(note.leak());
    }

    fn targets(&mut self, _: &mut World) -> Result<Vec<Target>, String> {
        let mut all = ["Red/Join", "Blue/Join", "Kick", "Start", "Password"]
            .map(|name| Target::new(name, &name[..2], [1.0, 2.0]));
        all[2].hidden = true;
        all[3].disabled = true;
        all[4].secret = true;
        Ok(all.into())
    }

    fn capture(&mut self, _: &mut World, file: PathBuf) -> Result<(), String> {
        let png = [&[0; 400_000][..], b"IEND\xae\x42\x60\x82"].concat();
        fs::write(file, png).map_err(|error| error.to_string())
    }
}

/// A paused play.
struct Rig {
    node: Peer,
    editor: PlayController<Toy>,
    home: Home,
}

impl Rig {
    fn new(is_driven: bool) -> Self {
        let home = Home::new();
        let mut editor = editor();
        editor.attach(home.options()).unwrap();
        if is_driven {
            editor.drive(Notes);
        }
        let mut rig = Self { node: home.accept(), editor, home };
        rig.ask("play", json!({}));
        rig.ask("pause", json!({}));
        rig
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.node.ask(method, params);
        let Self { node, editor, .. } = self;
        std::thread::scope(|scope| {
            let mut messages = std::iter::from_fn(|| node.next());
            let reader = scope.spawn(move || messages.find(|message| message["id"] == method));
            eventually(|| {
                editor.poll();
                reader.is_finished().then_some(())
            });
            reader.join().unwrap().unwrap()
        })
    }

    fn drive(&mut self, order: Value) -> Value {
        let mut answer = self.ask("drive", order);
        answer
            .get_mut("result")
            .map(Value::take)
            .unwrap_or_else(|| answer["error"]["message"].take())
    }

    /// What the game gets in each of the next ticks.
    fn step(&mut self, ticks: u64) -> Vec<String> {
        self.editor.step(ticks);
        let notes = (0..ticks).map(|_| {
            assert!(self.editor.tick(DELTA));
            self.editor.world_mut().split_off(1).join(" ")
        });
        notes.collect()
    }
}

fn key(act: &str, name: &str) -> Value {
    json!({"do": act, "frames": 2, "input": {"kind": "key", "name": name}})
}

#[test]
fn inputs_keep_their_order_and_none_comes_up_on_the_tick_that_it_went_down() {
    let mut rig = Rig::new(true);
    for act in ["press", "press"] {
        rig.drive(key(act, "ctrl+s"));
    }
    let press = ["Ctrl=1 S=1", "", "S=0 Ctrl=0"];
    assert_eq!(rig.step(6), [press, press].concat());

    for act in ["hold", "release", "hold"] {
        rig.drive(key(act, "S"));
    }
    assert_eq!(rig.step(4), ["S=1", "S=0", "S=1", ""]);

    assert_eq!(rig.drive(json!({"do": "type", "into": "Password", "text": "é"}))["secret"], true);
    assert_eq!(rig.step(3), ["MoveTo([1.0, 2.0]) left=1", "left=0", "\\u{8} \\u{8} é"]);
}

#[test]
fn what_is_held_comes_up_when_the_node_is_lost() {
    let mut rig = Rig::new(true);
    rig.drive(key("hold", "S"));
    assert_eq!(rig.step(1), ["S=1"]);
    rig.node.hang_up();
    rig.node = rig.home.accept();
    assert_eq!(rig.step(1), ["S=0"]);
}

#[test]
fn what_cannot_be_used_says_why_and_a_secret_stays_in_the_game() {
    let mut rig = Rig::new(true);
    for (target, why, candidates) in [
        ("Join", "ambiguous", json!(["Red/Join", "Blue/Join"])),
        ("Kick", "hidden", json!([])),
        ("St", "disabled", json!([])),
    ] {
        let miss = rig.drive(json!({"do": "click", "target": target}))["miss"].take();
        assert_eq!(miss, json!({"why": why, "candidates": candidates, "by": null}));
    }
    assert_eq!(rig.drive(json!({"do": "click", "target": "Pa"}))["miss"]["why"], "missing");
    assert_eq!(rig.drive(key("hold", "Ctrl+Q"))["miss"]["by"], "key");
    assert_eq!(rig.drive(json!({"do": "texts"}))["value"], json!(["Re", "Bl", "St"]));
    rig.drive(json!({"do": "click", "target": "Re", "dry": true}));
    assert_eq!(rig.step(1), [""]);

    let first = rig.drive(json!({"do": "shot"}))["value"].take();
    assert_eq!(first["size"], 400_008);
    assert_eq!(first["data"].as_str().unwrap().len(), 512 << 10);
    let last = rig.drive(json!({"do": "shot", "from": 400_000}));
    assert_eq!(last["value"]["data"], "SUVORK5CYII=");
}

#[test]
fn a_game_that_is_not_driven_gives_its_watched_values_and_refuses_the_rest() {
    let mut rig = Rig::new(false);
    rig.editor.reporter().watch("laps", [1, 2]);
    rig.editor.reporter().watch("long", "x".repeat(100_000));
    let mut get = |what| rig.drive(json!({"do": "get", "what": what}));
    assert_eq!(get("laps")["value"], json!([1, 2]));
    assert_eq!(get("lap")["miss"]["candidates"], json!(["laps", "long"]));
    assert!(get("long").as_str().unwrap().contains("more than"));
    assert!(rig.drive(key("press", "S")).as_str().unwrap().starts_with("cannot `press`"));
}
