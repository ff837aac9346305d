use std::cell::RefCell;
use std::rc::Rc;

use playsync_editor::protocol::report::{Declared, Missing, Refusal};
use playsync_editor::{Contribution, ContributionResult, PlayState, Setup};

use crate::toy::{DELTA, Toy, editor};

/// Starts a system that adds `word` to the world in each frame.
fn says(word: &'static str) -> impl FnMut(&mut Setup<'_, Toy>) -> ContributionResult {
    move |play| {
        play.add(Box::new(move |world| world.push(word)));
        Ok(())
    }
}

fn offers(service: &'static str) -> impl FnMut(&mut Setup<'_, Toy>) -> ContributionResult {
    move |play| {
        play.offer(service, 7u32);
        says(service)(play)
    }
}

#[test]
fn a_contribution_waits_for_its_provider_and_gets_the_service() {
    let mut editor = editor();
    let user = Contribution::new("user", |play| {
        let clock = play.service::<u32>("clock").ok_or("no clock")?;
        assert_eq!((*clock, play.service::<String>("clock")), (7, None));
        says("user")(play)
    });
    editor.contribute(user.after("clock"));
    editor.contribute(Contribution::new("time", offers("clock")).provides("clock"));
    editor.play();
    editor.tick(DELTA);

    assert_eq!(editor.world(), &["scene", "clock", "user"]);
    assert_eq!(editor.report().ordering, Some(Vec::new()));
}

#[test]
fn one_that_fails_or_panics_leaves_nothing_behind_and_the_others_run() {
    let mut editor = editor();
    let torn_down = Rc::new(RefCell::new(Vec::new()));
    for name in ["fails", "panics"] {
        let torn_down = Rc::clone(&torn_down);
        editor.contribute(Contribution::new(name, move |play| {
            offers("half")(play)?;
            play.world_mut().push("half");
            let torn_down = Rc::clone(&torn_down);
            play.on_teardown(move |_| torn_down.borrow_mut().push(name));
            assert!(name != "panics", "no device");
            Err("no file".into())
        }));
    }
    editor.contribute(Contribution::new("whole", says("whole")));
    editor.play();
    editor.tick(DELTA);

    let refused =
        vec![Refusal::new("fails", "no file"), Refusal::new("panics", "panicked: no device")];
    assert_eq!(editor.report().refused, Some(refused));
    assert_eq!(editor.world(), &["scene", "whole"]);
    assert_eq!(editor.session().unwrap().service::<u32>("half"), None);
    assert_eq!(*torn_down.borrow(), ["fails", "panics"]);
    editor.stop(&[]).assert_clean();
    assert_eq!(torn_down.borrow().len(), 2);
}

#[test]
fn teardowns_run_newest_first_on_the_played_world_and_a_panic_stops_nothing() {
    let mut editor = editor();
    let seen = Rc::new(RefCell::new(Vec::new()));
    for name in ["first", "second", "third"] {
        let seen = Rc::clone(&seen);
        editor.contribute(Contribution::<Toy>::new(name, move |play| {
            let seen = Rc::clone(&seen);
            play.on_teardown(move |world| {
                seen.borrow_mut().push((name, world.len()));
                assert!(name != "second", "stuck");
            });
            Ok(())
        }));
    }
    editor.play();
    editor.world_mut().push("spawned");
    let stopped = editor.stop(&[]);

    assert_eq!(*seen.borrow(), [("third", 2), ("second", 2), ("first", 2)]);
    assert_eq!(stopped.faults[0].to_string(), "the teardown of `second` panicked: stuck");
    assert_eq!((editor.state(), editor.world()), (PlayState::Editing, &vec!["scene"]));
}

#[test]
fn a_broken_promise_is_one_line_and_the_contribution_still_runs() {
    let mut editor = editor();
    editor.contribute(Contribution::new("audio", says("audio")).provides("mixer"));
    editor.play();
    editor.tick(DELTA);

    let line = "`audio` promised `mixer` and did not offer it".to_owned();
    assert_eq!(editor.report().ordering, Some(vec![line]));
    assert_eq!(editor.world(), &["scene", "audio"]);
}

#[test]
fn the_report_names_everything_that_runs_and_what_each_missing_system_lacks() {
    let mut editor = editor();
    editor.declare("steps", &["clock", "mixer", "ground"], says("steps"));
    editor.declare("chase", &["paths"], says("chase"));
    editor.declare("navigation", &["clock"], offers("paths"));
    editor.contribute(Contribution::new("time", offers("clock")));
    editor.play();
    editor.tick(DELTA);

    let running = ["time", "navigation", "chase"].map(str::to_owned).to_vec();
    let missing = vec![Missing::new("steps", vec!["mixer".to_owned(), "ground".to_owned()])];
    assert_eq!(editor.report().declared, Some(Declared::new(running, missing)));
    assert_eq!(editor.world(), &["scene", "clock", "paths", "chase"]);
}
