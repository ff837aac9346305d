use std::rc::Rc;

use playsync_editor::{Contribution, EntityTable, Fault, PlayEvent, PlayState, Store};

use crate::toy::{DELTA, Toy, editor, events};

#[test]
fn playing_again_takes_no_second_snapshot() {
    let mut editor = editor();
    assert!(editor.play());
    editor.world_mut().push("spawned");
    assert!(!editor.play());
    assert!(editor.pause());
    assert!(editor.play());
    assert_eq!(editor.state(), PlayState::Playing);

    assert_eq!(editor.stop(&[1, 0]).selection, [0]);
    assert_eq!(editor.world(), &["scene"]);
}

#[test]
fn events_come_only_for_real_changes() {
    let mut editor = editor();
    assert_eq!([editor.pause(), editor.resume()], [false; 2]);
    assert_eq!(editor.stop(&[7]).selection, [7]);
    editor.play();
    assert_eq!([editor.resume(), editor.pause(), editor.pause()], [false, true, false]);
    editor.step(1);
    editor.tick(DELTA);
    editor.stop(&[]);

    let expected = [
        PlayEvent::StateChanged(PlayState::Playing),
        PlayEvent::StateChanged(PlayState::Paused),
        PlayEvent::Restored(EntityTable::from_iter([(0, 0)]).into()),
        PlayEvent::StateChanged(PlayState::Editing),
    ];
    assert_eq!(events(&mut editor), expected);
}

#[test]
fn a_step_from_editing_starts_paused_and_owes_exactly_its_frames() {
    let mut editor = editor();
    assert!(!editor.tick(DELTA));
    editor.step(2);
    editor.step(1);
    assert!(editor.is_playing());
    assert_eq!((editor.state(), editor.pending_steps()), (PlayState::Paused, 3));

    assert!(editor.should_tick());
    assert_eq!([(); 3].map(|()| editor.tick(DELTA)), [true, true, false]);
    assert_eq!(editor.session().unwrap().frame().number, 3);
}

#[test]
fn no_debt_comes_from_stepping_while_playing_or_outlasts_a_resume() {
    let mut editor = editor();
    editor.step(5);
    editor.resume();
    editor.step(5);
    assert_eq!(editor.state(), PlayState::Playing);
    editor.pause();
    assert_eq!(editor.pending_steps(), 0);
    assert!(!editor.should_tick());
}

#[test]
fn the_schedule_and_the_session_exist_only_during_a_play() {
    let mut editor = editor();
    assert!(editor.schedule().is_none() && editor.session().is_none());
    editor.play();
    assert!(editor.schedule().is_some() && editor.session().is_some());
    editor.stop(&[]);
    assert!(editor.schedule().is_none() && editor.session().is_none());
}

#[test]
fn a_store_is_taken_over_and_restored_with_the_world() {
    struct Score(u32, u32);
    impl Store<Toy> for Score {
        fn take_over(&mut self, _: &Toy, world: &mut Vec<&str>) -> Vec<String> {
            self.1 = self.0;
            world.push("score");
            vec!["Trophy".to_owned()]
        }

        fn restore(&mut self, _: &Toy, _: &EntityTable<usize>, _: &mut Vec<Fault>) {
            self.0 = self.1;
        }
    }
    let mut editor = editor();
    editor.add_store("score", Score(3, 0));
    editor.play();
    assert_eq!(editor.world(), &["scene", "score"]);
    assert_eq!(editor.report().unsupported, Some(vec!["Trophy".to_owned()]));
    editor.store_mut::<Score>("score").unwrap().0 = 9;
    editor.add_store("late", Score(5, 0));

    editor.stop(&[]);
    assert_eq!(["score", "late"].map(|name| editor.store::<Score>(name).unwrap().0), [3, 5]);
    assert_eq!(editor.world(), &["scene"]);
}

#[test]
#[should_panic(expected = "leaked 2 socket, created at")]
fn a_leak_fails_the_one_line_assertion() {
    let mut editor = editor();
    editor.play();
    let _kept = [(); 2].map(|()| editor.leak_tracker().track("socket"));
    editor.stop(&[]).assert_clean();
}

#[test]
fn a_leak_is_charged_to_its_own_play_alone() {
    let mut editor = editor();
    editor.play();
    let _kept = editor.leak_tracker().track("socket");
    let leaks = editor.stop(&[]).leaks;
    assert!(events(&mut editor).contains(&PlayEvent::Leaked(leaks)));

    editor.play();
    editor.stop(&[]).assert_clean();
    assert_eq!(editor.report().leaks, Some(Vec::new()));
}

#[test]
fn dropping_the_controller_during_a_play_releases_everything() {
    let held = Rc::new(());
    let torn_down = Rc::new(std::cell::Cell::new(false));
    let mut editor = editor();
    let shared = (Rc::clone(&held), Rc::clone(&torn_down));
    editor.contribute(Contribution::<Toy>::new("holder", move |play| {
        let (held, torn_down) = shared.clone();
        play.add(Box::new(move |_| drop(Rc::clone(&held))));
        play.on_teardown(move |_| torn_down.set(true));
        Ok(())
    }));
    editor.play();
    drop(editor);
    assert!(torn_down.get());
    assert_eq!(Rc::strong_count(&held), 1);
}
