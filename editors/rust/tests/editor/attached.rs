//! What a controller says to its node, and does when asked.

use playsync_editor::protocol::api::Follow;
use playsync_editor::{Contribution, Options, PlayController, PlayEvent, PlayState};
use serde_json::{Value, json};

use crate::mock_node::{Home, Peer, eventually};
use crate::toy::{DELTA, Toy, editor};

struct Rig {
    // The node goes first, so that the editor's goodbye has nobody to wait for.
    node: Peer,
    editor: PlayController<Toy>,
    _home: Home,
}

impl Rig {
    fn new(editor: PlayController<Toy>) -> Self {
        Self::with(editor, |_| {})
    }

    fn with(mut editor: PlayController<Toy>, adjust: impl FnOnce(&mut Options)) -> Self {
        let home = Home::new();
        let mut options = home.options();
        adjust(&mut options);
        editor.attach(options).unwrap();
        let node = home.accept();
        eventually(|| {
            editor.poll();
            (editor.next_event()? == PlayEvent::Attached).then_some(())
        });
        Self { node, editor, _home: home }
    }

    /// Sends a request and then a ping, and returns all that the editor says before the pong.
    fn ask(&mut self, method: &str, params: Value) -> Vec<String> {
        self.node.ask(method, params);
        self.heard()
    }

    fn heard(&mut self) -> Vec<String> {
        self.node.ask("ping", json!({}));
        let Self { node, editor, .. } = self;
        std::thread::scope(|scope| {
            let messages =
                std::iter::from_fn(|| node.next()).take_while(|message| message["id"] != "ping");
            let reader =
                scope.spawn(|| messages.filter_map(|message| in_short(&message)).collect());
            eventually(|| {
                editor.poll();
                reader.is_finished().then_some(())
            });
            reader.join().unwrap()
        })
    }

    /// Ticks until a frame does not run, and returns the frame that it stopped on.
    fn run_out(&mut self) -> u64 {
        assert!((0..100).any(|_| !self.editor.tick(DELTA)), "it never paused");
        self.editor.session().unwrap().frame().number
    }
}

fn in_short(message: &Value) -> Option<String> {
    let params = &message["params"];
    Some(match message["method"].as_str() {
        Some("state") => {
            let parts = [&params["state"], &params["by"], &params["reason"]];
            parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
        }
        Some("report") if params["leaks"].is_array() => {
            format!("leaks {}", params["leaks"][0]["count"])
        }
        Some("lead") => format!("lead {} {}", params["action"].as_str()?, params["frames"]),
        Some("error") => format!("{} error at {}", params["kind"].as_str()?, params["line"]),
        Some(_) => return None,
        None => message["error"]["message"].as_str().unwrap_or("ok").to_owned(),
    })
}

#[test]
fn promise_4_following_answers_first_and_never_leads() {
    let mut rig = Rig::new(editor());
    assert_eq!(rig.ask("play", json!({})), ["ok", "entering", "playing"]);
    assert_eq!(rig.ask("play", json!({})), ["ok", "playing"]);
    assert_eq!(rig.ask("pause", json!({})), ["ok", "paused"]);
    assert_eq!(rig.ask("step", json!({"frames": 1})), ["ok", "paused"]);
    assert_eq!(rig.ask("resume", json!({})), ["ok", "playing"]);

    let _kept = rig.editor.leak_tracker().track("texture");
    assert_eq!(rig.ask("stop", json!({})), ["ok", "exiting", "leaks 1", "editing"]);
    assert_eq!(rig.ask("pause", json!({})), ["it is not in Play"]);
}

#[test]
fn each_action_of_the_user_leads_once() {
    let mut rig = Rig::new(editor());
    rig.editor.play();
    rig.editor.pause();
    rig.editor.step(2);
    rig.editor.resume();
    let expected = "entering user, paused user, paused, lead step 2, playing user";
    assert_eq!(rig.heard().join(", "), expected);
}

#[test]
fn a_users_stop_leads_and_tears_nothing_down_before_the_node_says_so() {
    let mut rig = Rig::new(editor());
    rig.ask("play", json!({}));
    let Rig { node, editor, .. } = &mut rig;
    std::thread::scope(|scope| {
        scope.spawn(|| {
            assert_eq!(in_short(&node.next().unwrap()).unwrap(), "exiting user");
            node.ask("ping", json!({}));
            assert_eq!(node.next().unwrap()["id"], "ping");
            node.ask("stop", json!({}));
        });
        editor.stop(&[]);
    });
    assert_eq!(rig.heard(), ["ok", "leaks null", "editing"]);
}

#[test]
fn a_halted_play_runs_no_frame_and_ends_with_a_stop_or_the_next_play() {
    let mut rig = Rig::new(editor());
    rig.ask("play", json!({}));
    assert_eq!(rig.ask("halt", json!({})), ["ok", "exiting"]);
    assert_eq!(rig.ask("resume", json!({})), ["it is not in Play"]);
    assert!(!rig.editor.resume() && !rig.editor.tick(DELTA) && rig.editor.wake_at().is_some());
    assert_eq!(rig.ask("play", json!({})), ["leaks null", "editing", "ok", "entering", "playing"]);
    rig.ask("halt", json!({}));
    assert_eq!(rig.ask("stop", json!({})), ["ok", "leaks null", "editing"]);
}

#[test]
fn a_users_play_runs_when_no_hold_comes() {
    let mut rig = Rig::new(editor());
    rig.editor.play();
    eventually(|| rig.editor.tick(DELTA).then_some(()));
    assert_eq!(rig.heard()[..2], ["entering user", "playing"]);
}

#[test]
fn the_editor_that_led_can_be_held_at_frame_zero() {
    let mut rig = Rig::new(editor());
    rig.editor.play();
    assert_eq!(rig.ask("play", json!({"hold": true})).last().unwrap(), "held");
    assert_eq!(rig.run_out(), 0);
    assert_eq!(rig.ask("resume", json!({})), ["ok", "playing"]);
    assert!(rig.editor.tick(DELTA));
}

#[test]
fn pause_and_step_end_on_the_frames_that_were_named() {
    let mut rig = Rig::new(editor());
    rig.ask("play", json!({}));
    rig.ask("pause", json!({"frame": 5}));
    assert_eq!(rig.run_out(), 5);
    for _repeat in 0..2 {
        rig.ask("step", json!({"frames": 3, "to": 8}));
        assert_eq!(rig.run_out(), 8);
    }
    let reported =
        std::iter::from_fn(|| rig.node.next()).map(|mut message| message["params"].take());
    rig.editor.set_unsaved(true);
    assert_eq!(
        reported.take(1).collect::<Vec<_>>(),
        [json!({"state": "paused", "frame": 8, "unsaved": true, "play": 1})]
    );
}

#[test]
fn a_panic_is_an_error_and_pauses_this_editor_alone_unless_error_pause_is_set() {
    for (error_pause, state) in [(false, "paused"), (true, "paused user")] {
        let mut editor = editor();
        editor.set_error_pause(error_pause);
        let line = line!() + 2;
        editor.contribute(Contribution::<Toy>::new("bug", |play| {
            play.add(Box::new(|_| panic!("no ground")));
            Ok(())
        }));
        let mut rig = Rig::new(editor);
        rig.ask("play", json!({}));
        assert_eq!(rig.run_out(), 1);
        let reason = format!("{}:{line}: panicked: no ground", file!());
        assert_eq!(rig.heard(), [format!("script error at {line}"), format!("{state} {reason}")]);
    }
}

#[test]
fn panics_on_the_way_in_and_out_are_errors_of_that_play() {
    let mut editor = editor();
    let line = line!() + 1;
    editor.contribute(Contribution::<Toy>::new("audio", |play| {
        play.on_teardown(|_| panic!("stuck"));
        Ok(())
    }));
    editor.contribute(Contribution::<Toy>::new("video", |_| panic!("no screen")));
    let mut rig = Rig::new(editor);
    let error = |offset: u32| format!("script error at {}", line + offset);
    assert_eq!(rig.ask("play", json!({})), ["ok", "entering", &error(4), "playing"]);
    assert_eq!(rig.ask("stop", json!({}))[..3], ["ok", "exiting", &error(1)]);
}

#[test]
fn the_nodes_notice_is_an_event() {
    let mut rig = Rig::new(editor());
    rig.node.send(&json!({"method": "notice", "params": {"text": "host paused"}}));
    rig.heard();
    assert_eq!(rig.editor.next_event(), Some(PlayEvent::Notice("host paused".to_owned())));
}

#[test]
fn a_solo_editor_leads_no_step() {
    let mut rig = Rig::with(editor(), |options| options.profile.follow = Follow::SOLO);
    rig.editor.step(1);
    assert_eq!(rig.heard(), ["entering user", "paused user", "paused"]);
}

#[test]
fn promise_2_a_quit_leaves_play_and_saves_without_leading_and_happens_once() {
    let mut editor = editor();
    editor.on_quit(|world, save| {
        world.push(if save { "saved" } else { "discarded" });
        Ok(())
    });
    let mut rig = Rig::new(editor);
    assert_eq!(
        rig.node.hello["can"],
        json!(["pause", "step", "hold", "halt", "notice", "quit", "setup", "drive"])
    );
    rig.ask("play", json!({}));
    assert_eq!(rig.ask("quit", json!({"save": true})), ["exiting", "leaks null", "editing", "ok"]);
    assert_eq!(rig.ask("quit", json!({})), ["ok"]);
    assert_eq!(rig.ask("play", json!({})), ["the editor is quitting"]);

    eventually(|| rig.editor.should_quit().then_some(()));
    assert_eq!(
        (rig.editor.state(), rig.editor.world()),
        (PlayState::Editing, &vec!["scene", "saved"])
    );
}

#[test]
fn a_save_that_fails_is_the_answer_and_the_editor_stays() {
    let mut editor = editor();
    editor.on_quit(|_, _| Err("the disk is full".to_owned()));
    let mut rig = Rig::new(editor);
    assert_eq!(rig.ask("quit", json!({"save": true})), ["the disk is full"]);
    assert_eq!(rig.editor.wake_at(), None);
}

#[test]
fn promise_2_closing_an_editor_in_play_stops_nobody_else() {
    let mut rig = Rig::new(editor());
    rig.ask("play", json!({}));
    let Rig { mut node, editor, .. } = rig;
    drop(editor);
    let said =
        Vec::from_iter(std::iter::from_fn(|| node.next()).filter_map(|message| in_short(&message)));
    assert_eq!(said, ["exiting", "leaks null", "editing"]);
}
