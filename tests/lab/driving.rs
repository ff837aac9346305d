//! The node's side of driving, on scripted games. `godot::driving` has the real ones.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::harness::*;
use crate::ladder::fixture::*;

/// A game whose values, and misses by target, are those in `world`.
#[derive(Clone)]
struct Toy {
    editor: Editor,
    world: Arc<Mutex<Value>>,
}

impl Toy {
    fn open(host: &Host, name: &str) -> Self {
        let editor = host.editor_with(name, json!({"can": ["pause", "step", "hold", "drive"]}));
        let world = Arc::new(Mutex::new(json!({})));
        let shared = world.clone();
        editor.answer_drive(move |order| {
            let world = shared.lock().unwrap();
            let sought = ["target", "what", "into"].iter().find_map(|key| order[key].as_str());
            let found = &world[sought.unwrap_or(order["do"].as_str().unwrap())];
            match found.get("why") {
                Some(_) => json!({"frame": 7, "miss": found}),
                None => json!({"frame": 7, "value": found, "secret": sought == Some("Password")}),
            }
        });
        Self { editor, world }
    }

    fn set(&self, key: &str, value: Value) {
        self.world.lock().unwrap()[key] = value;
    }

    /// What it was really told to do, as `do` and the target or the input.
    fn inputs(&self) -> Vec<String> {
        let orders = self.editor.requests().into_iter().filter(|(method, _)| method == "drive");
        let real = orders.map(|(_, order)| order).filter(|order| order["dry"] != true);
        let describe = |order: Value| {
            let what = [&order["target"], &order["input"]["name"], &order["text"]];
            let what = what.into_iter().find_map(Value::as_str)?;
            Some(format!("{} {what}", order["do"].as_str()?))
        };
        real.filter_map(describe).collect()
    }

    fn wait_for_input(&self, input: &str) {
        wait_until(input, || self.inputs().iter().any(|done| done == input));
    }

    fn hand(&self, frame: u64, act: Value) {
        self.editor.notify("hand", json!({"frame": frame, "act": act}));
    }
}

fn two_playing(host: &Host) -> [Toy; 2] {
    host.node(&[]);
    let toys = ["a", "b"].map(|name| Toy::open(host, name));
    host.ok(&["play", "--wait"]);
    toys
}

/// Two games, of which `slow` loads until the test sets its state.
fn quick_and_slow(host: &Host) -> [Toy; 2] {
    host.node(&["--start-timeout", "5min"]);
    let [quick, slow] = ["quick", "slow"].map(|name| Toy::open(host, name));
    slow.editor.set_load_time(Duration::from_secs(3600));
    [quick, slow]
}

#[track_caller]
fn fails(host: &Host, line: &str, why: &str) {
    let words = shell_words::split(line).unwrap();
    let words: Vec<_> = words.iter().map(String::as_str).chain(["--within", "100ms"]).collect();
    host.run(&words).expect_code(1).expect_text(why);
}

#[test]
fn no_game_gets_a_click_until_all_can_and_a_miss_says_why() {
    lab(1, |lab| {
        let host = lab.host(1);
        let [a, b] = two_playing(&host);
        b.set("Start", json!({"why": "covered", "by": "Dialog"}));
        fails(&host, "click all Start", r#"b: "Start" is covered by "Dialog""#);
        a.set("Strat", json!({"why": "missing", "candidates": ["Quit", "Start"]}));
        fails(&host, "click a Strat", r#"the nearest are "Start", "Quit""#);
        assert!(!a.inputs().contains(&"click Start".to_owned()));
        host.run(&["click", "nobody", "Start"]).expect_code(2).expect_text("there are");

        let mut click = host.spawn(&["click", "a,b", "Start", "--within", "40s", "--json"]);
        b.set("Start", Value::Null);
        let result = click.finish().expect_code(0).json();
        let rows =
            host.status().editors.into_iter().map(|row| json!({"name": row.name, "frame": 7}));
        assert_eq!(result, json!({"ok": true, "editors": Vec::from_iter(rows)}));
        assert_eq!(b.inputs(), ["click Start"]);

        host.ok(&["stop", "--wait"]);
        fails(&host, "click a Start", "a: is not playing");
    });
}

#[test]
fn an_expectation_passes_only_on_what_was_seen() {
    lab(1, |lab| {
        let host = lab.host(1);
        let [a, b] = two_playing(&host);
        a.set("score", json!("5"));
        b.set("score", json!(4.5));
        host.ok(&["expect", "all", "score", "--above", "4"]);
        host.ok(&["expect", "all", "score", "--is", "5", "--tolerance", "0.5"]);
        fails(&host, "expect all score --is 5", "b: score is 4.5, expected 5");
        fails(&host, "expect a score --same", "nobody to agree with");

        fails(&host, "expect all --same", "nothing was compared");
        a.set("replicated", json!({"P1:position": [0, 1], "P2:position": [3, 3], "Bomb:fuse": 1}));
        b.set("replicated", json!({"P1:position": [0.0, 1.0], "P2:position": [3, 9]}));
        let failed = host.run(&["expect", "all", "--same", "--within", "100ms"]).expect_code(1);
        let failed = failed.expect_text("P2:position (").expect_text("b: absent");
        assert!(!failed.stderr.contains("P1"), "{failed}");

        a.set("Rock", json!({"why": "missing"}));
        fails(&host, "expect a Rock --not 1", "is missing");
        fails(&host, "expect a Rock --gone", "was never seen");
        fails(&host, "expect all Rock --gone", r#"b: "Rock" is still there"#);
        host.ok(&["expect", "a", "Rock", "--gone"]);

        a.set("Dialog", json!({"nodes": [{"hidden": true}]}));
        fails(&host, "expect a Dialog", "is hidden");
        a.set("won", json!(true));
        fails(&host, "expect a won --not ture", "expected a text");

        a.editor.notify("log", json!({"text": "joined the lobby"}));
        host.ok(&["expect", "a", "--log", "joined", "--within", "40s"]);
        host.ok(&["stop", "--wait"]);
        host.ok(&["play", "--wait"]);
        fails(&host, "expect a --log joined", "has not logged");
    });
}

#[test]
fn an_expectation_outwaits_a_game_that_is_still_loading() {
    lab(1, |lab| {
        let host = lab.host(1);
        let [quick, slow] = quick_and_slow(&host);
        quick.set("peers", json!(0));
        host.ok(&["play"]);
        host.wait_editor("slow", EditorState::Entering);
        host.wait_editor("quick", EditorState::Playing);
        let mut expect = host.spawn(&["expect", "quick", "peers", "--is", "1", "--within", "50ms"]);
        stays(Duration::from_millis(500), "it waits", || expect.is_running());
        slow.editor.set_state(EditorState::Playing);
        expect.finish().expect_code(1).expect_text("peers is 0, expected 1");
    });
}

#[test]
fn a_scenarios_wait_begins_once_the_games_of_the_next_input_or_all_have_loaded() {
    lab(1, |lab| {
        let host = lab.host(1);
        let [quick, slow] = quick_and_slow(&host);
        let wait = json!({"do": "wait", "for_ms": 1});
        let click = json!({"do": "click", "who": "quick", "target": "Host"});
        let steps = [&wait, &click, &wait].into_iter().zip(1..);
        let steps =
            steps.map(|(deed, line)| json!({"line": line, "text": "", "deed": {"drive": deed}}));
        let mut client = host.client();
        let scenario = json!({"file": "a.play", "steps": Vec::from_iter(steps)});
        client.call("scenario.run", scenario).unwrap();
        host.ok(&["play"]);
        quick.wait_for_input("click Host");
        let has_passed = || host.status().session.scenario.is_some_and(|scenario| scenario.passed);
        stays(Duration::from_millis(500), "it waits", || !has_passed());
        slow.editor.set_state(EditorState::Playing);
        wait_until("the scenario's end", has_passed);
    });
}

#[test]
fn a_killed_command_releases_its_input_and_a_seed_repeats_a_monkey() {
    lab(1, |lab| {
        let host = lab.host(1);
        let [a, b] = two_playing(&host);
        let mut press = host.spawn(&["press", "a", "jump", "--for", "1h"]);
        a.wait_for_input("hold jump");
        press.kill();
        a.wait_for_input("release jump");

        // What a game never answers may be what broke it, so it is recorded all the same.
        a.editor.stall();
        wait_until("the click to be recorded", || {
            let mut click = host.spawn(&["click", "a", "Boom"]);
            stays(Duration::from_millis(300), "it waits", || click.is_running());
            click.kill();
            host.ok(&["report", "--json"]).stdout.contains("Boom")
        });
        a.editor.recover();

        let actions = ["left", "right", "fire", "quit_game"].map(|name| json!({"name": name}));
        b.set("actions", json!(actions));
        let [first, again, other] = ["1", "1", "2"].map(|seed| {
            let before = b.inputs().len();
            let mut monkey = host.spawn(&["monkey", "b", "--seed", seed]);
            wait_until("twenty inputs", || b.inputs().len() >= before + 20);
            host.ok(&["stop", "--wait"]);
            monkey.finish().expect_code(0).expect_text(&format!("seed {seed}"));
            host.ok(&["play", "--wait"]);
            b.inputs()[before..][..20].to_vec()
        });
        assert!(first == again && first != other, "{first:?} {again:?} {other:?}");
        assert!(b.inputs().iter().all(|input| !input.contains("quit")));
    });
}

#[test]
fn what_was_done_by_hand_is_mirrored_and_replays_at_every_run_without_its_secret() {
    lab(1, |lab| {
        let host = lab.host(1);
        project(&host, "ignore_errors = ['none']\n");
        let [a, b] = two_playing(&host);
        host.ok(&["up"]);
        let jump = json!({"kind": "action", "name": "jump"});
        a.hand(1, json!({"do": "type", "into": "Name", "text": "A"}));
        a.hand(2, json!({"do": "type", "into": "Name", "text": "Ann's"}));
        host.ok(&["mirror", "a"]);
        let password = json!({"do": "type", "into": "Password", "text": "hunter2"});
        a.editor.notify("hand", json!({"act": password, "secret": true}));
        a.hand(10, json!({"do": "hold", "input": jump}));
        a.hand(40, json!({"do": "release", "input": jump}));
        b.wait_for_input("release jump");
        assert_eq!(b.inputs(), ["type hunter2", "hold jump", "release jump"]);
        host.ok(&["type", "b", "hunter2", "--into", "Password"]);
        b.set("login", json!("ann:hunter2"));
        fails(&host, "expect b login --is x", r#"login is "ann:(secret)""#);
        host.ok(&["stop", "--wait"]);

        host.ok(&["scenario", "--on-play"]).expect_text("SECRET_PASSWORD");
        let lobby = read(&host, "lobby.play");
        let lines = Vec::from_iter(lobby.lines().filter(|line| !line.starts_with("wait")));
        let expected = [
            r"type a 'Ann'\''s' --into Name",
            "type a,b --env SECRET_PASSWORD --into Password",
            "press a,b jump --frames 30",
            "type b --env SECRET_PASSWORD --into Password",
        ];
        assert_eq!(lines, expected);

        a.editor.press(Action::Play);
        let status = host.wait_status("a finding", |status| !status.session.findings.is_empty());
        assert!(status.session.findings[0].message.contains("lobby.play:"), "{status:?}");
        host.run(&["stop", "--wait"]).expect_code(1).expect_text("SECRET_PASSWORD is not set");
        host.sh("SECRET_PASSWORD=swordfish playsync up");
        a.editor.press(Action::Play);
        host.wait_status("the replay", |status| {
            status.session.scenario.as_ref().is_some_and(|scenario| scenario.passed)
        });
        assert_eq!(a.inputs(), ["type Ann's", "type swordfish", "press jump"]);
    });
}

#[test]
fn another_machines_game_needs_its_control_and_is_released_when_the_driver_dies() {
    lab(3, |lab| {
        let [here, open, closed] = [1, 2, 3].map(|number| lab.host(number));
        let mut node = here.node(&[]);
        open.node(&["--allow-control"]);
        closed.node(&[]);
        wait_linked(&lab.hosts());
        let far = Toy::open(&open, "far");
        let shut = Toy::open(&closed, "shut");
        here.wait_status("both games", |status| status.editors.len() == 2);
        here.ok(&["play", "--wait"]);
        fails(&here, "click far Start", "is not paired");
        for other in [&open, &closed] {
            here.ok(&["trust", "add", &other.id()]);
            other.ok(&["trust", "add", &here.id()]);
        }
        fails(&here, "call all Game:cheat", "--allow-control");
        assert!(far.inputs().is_empty() && shut.editor.methods() == ["play"]);

        far.set("shot", json!({"size": 3, "data": "UE5H"}));
        here.ok(&["shot", "far@host2", "--out", "pictures"]);
        assert_eq!(read(&here, "pictures/far@host2.png"), "PNG");

        here.ok(&["hold", "far", "jump"]);
        node.kill();
        let release = json!({"do": "release", "game": 1});
        wait_until("a release", || {
            far.editor.requests().iter().any(|(_, order)| *order == release)
        });
    });
}
