use playsync_protocol::api::RpcError;
use serde_json::json;

use super::*;

const ASK: Option<Step> = Some(Step::Ask { save: false });
const KILL: Option<Step> = Some(Step::Kill);
const GONE: Subject = Subject { running: false, bridge: Reach::Unreachable, unsaved: false };

fn at(ms: i64) -> Time {
    Time::from_micros(ms * 1000)
}

fn clean(bridge: Reach) -> Subject {
    Subject { running: true, bridge, unsaved: false }
}

fn dirty(bridge: Reach) -> Subject {
    Subject { unsaved: true, ..clean(bridge) }
}

fn ladder(unsaved: Unsaved) -> Ladder {
    Ladder::new(Terms { unsaved, ..Terms::default() }, at(0))
}

fn asked() -> Ladder {
    let mut ladder = ladder(Unsaved::Keep);
    assert_eq!(ladder.observe(at(0), clean(Reach::Attached)), ASK);
    ladder
}

fn asked_to_save() -> Ladder {
    let mut ladder = ladder(Unsaved::Save);
    assert_eq!(ladder.observe(at(0), dirty(Reach::Attached)), Some(Step::Ask { save: true }));
    ladder
}

fn ok() -> Answer {
    Answer::Result(json!({"ok": true}))
}

#[track_caller]
fn assert_killed(mut ladder: Ladder, reason: Reason) {
    assert_eq!(ladder.observe(at(999_000), GONE), None);
    assert_eq!(ladder.conclusion(), None, "the editor's exit does not prove that its tree is gone");
    ladder.killed(Ok(()));
    assert_eq!(ladder.conclusion(), Some(&Conclusion::Killed(reason)));
}

/// Ladders that began to wait for an exit at 1 s, one for each way of getting there.
fn exiting() -> [(Ladder, Reason); 3] {
    let mut agreed = asked();
    let mut hung_up = asked();
    let mut signalled = ladder(Unsaved::Keep);
    assert_eq!(agreed.answered(at(1000), &ok()), None);
    hung_up.hung_up(at(1000));
    assert_eq!(signalled.observe(at(1000), clean(Reach::Never)), Some(Step::Terminate));
    [(agreed, Reason::Agreed), (hung_up, Reason::HungUp), (signalled, Reason::Signalled)]
}

#[test]
fn an_exit_within_thirty_seconds_is_a_quit() {
    for (mut ladder, reason) in exiting() {
        assert_eq!(ladder.observe(at(30_999), clean(Reach::Unreachable)), None);
        assert_eq!(ladder.conclusion(), None);
        assert_eq!(ladder.observe(at(31_000), GONE), None);
        assert_eq!(ladder.conclusion(), Some(&Conclusion::Quit(reason)));
    }
}

#[test]
fn no_exit_within_thirty_seconds_is_a_kill() {
    for (mut ladder, _) in exiting() {
        assert_eq!(ladder.kill_at(), Some(at(31_000)));
        assert_eq!(ladder.observe(at(31_000), clean(Reach::Attached)), KILL);
        assert_killed(ladder, Reason::NoExit(Duration::from_secs(30)));
    }
}

#[test]
fn an_exit_seen_before_the_answer_is_a_quit() {
    let mut ladder = asked();
    assert_eq!(ladder.observe(at(10), GONE), None);
    assert_eq!(ladder.conclusion(), Some(&Conclusion::Quit(Reason::HungUp)));
}

#[test]
fn the_hang_up_that_follows_an_answer_does_not_restart_the_wait() {
    let [(mut ladder, _), ..] = exiting();
    ladder.hung_up(at(20_000));
    assert_eq!(ladder.kill_at(), Some(at(31_000)));
}

#[test]
fn no_answer_in_five_seconds_is_a_kill_that_a_late_answer_cannot_undo() {
    let mut ladder = asked();
    assert_eq!(ladder.observe(at(4999), clean(Reach::Attached)), None);
    assert_eq!(ladder.observe(at(5000), clean(Reach::Attached)), KILL);
    assert_eq!(ladder.answered(at(5001), &ok()), None);
    assert_killed(ladder, Reason::NoAnswer(Duration::from_secs(5)));
}

#[test]
fn an_error_that_says_eof_and_an_empty_answer_kill_at_once() {
    for (answer, reason) in [
        (Answer::Error(RpcError::failed("EOF")), Reason::Refused("EOF".to_owned())),
        (Answer::Empty, Reason::NoResult),
    ] {
        let mut ladder = asked();
        assert_eq!(ladder.answered(at(1), &answer), KILL);
        assert_killed(ladder, reason);
    }
}

#[test]
fn an_editor_that_cannot_be_asked_is_killed_at_once() {
    for (bridge, reason) in [
        (Reach::Unreachable, Reason::Unreachable),
        (Reach::CannotQuit, Reason::CannotQuit),
        (Reach::Missing, Reason::NoBridge),
    ] {
        let mut ladder = ladder(Unsaved::Keep);
        assert_eq!(ladder.observe(at(0), clean(bridge)), KILL);
        assert_killed(ladder, reason);
    }
}

#[test]
fn nothing_is_stopped_when_nothing_runs_even_by_force() {
    let mut ladder = Ladder::new(Terms { force: true, ..Terms::default() }, at(0));
    assert_eq!(ladder.observe(at(0), GONE), None);
    assert_eq!(ladder.force(), None);
    assert_eq!(ladder.conclusion(), Some(&Conclusion::NotRunning));
}

#[test]
fn force_skips_the_question_the_waits_and_unsaved_work() {
    let mut forced = Ladder::new(Terms { force: true, ..Terms::default() }, at(0));
    assert_eq!(forced.observe(at(0), dirty(Reach::Attached)), KILL);
    assert_killed(forced, Reason::Forced);

    let mut waiting = asked_to_save();
    assert_eq!(waiting.force(), KILL);
    assert_eq!(waiting.force(), None);
    assert_killed(waiting, Reason::Forced);
}

#[test]
fn a_kill_that_fails_is_not_a_stop() {
    let mut ladder = asked();
    assert_eq!(ladder.force(), KILL);
    ladder.killed(Err("denied".to_owned()));
    assert_eq!(ladder.conclusion(), Some(&Conclusion::KillFailed("denied".to_owned())));
}

#[test]
fn unsaved_work_is_kept_unless_it_is_discarded() {
    for (bridge, step) in [(Reach::Attached, ASK), (Reach::Unreachable, KILL)] {
        let mut keep = ladder(Unsaved::Keep);
        assert_eq!(keep.observe(at(0), dirty(bridge)), None);
        assert_eq!(keep.conclusion(), Some(&Conclusion::Unsaved));
        assert_eq!(ladder(Unsaved::Discard).observe(at(0), dirty(bridge)), step);
    }
}

#[test]
fn a_save_that_fails_or_is_never_confirmed_leaves_the_editor_running() {
    let mut refused = ladder(Unsaved::Save);
    assert!(refused.observe(at(0), clean(Reach::Attached)).is_some());
    assert_eq!(refused.answered(at(1), &Answer::Error(RpcError::failed("disk full"))), None);
    let mut silent = asked_to_save();
    assert_eq!(silent.kill_at(), None);
    assert_eq!(silent.observe(at(5000), dirty(Reach::Attached)), None);
    let mut unreachable = ladder(Unsaved::Save);
    assert_eq!(unreachable.observe(at(0), dirty(Reach::Unreachable)), None);
    for ladder in [refused, silent, unreachable] {
        assert!(matches!(ladder.conclusion(), Some(Conclusion::SaveFailed(_))), "{ladder:?}");
    }
}

#[test]
fn an_editor_that_saved_and_then_hangs_is_killed() {
    let mut ladder = asked_to_save();
    assert_eq!(ladder.answered(at(0), &ok()), None);
    assert_eq!(ladder.observe(at(30_000), dirty(Reach::Attached)), KILL);
}

#[test]
fn an_absent_bridge_is_awaited_while_it_has_an_excuse() {
    for (bridge, ms, reason) in [
        (Reach::Reloading, 120_000, Reason::NoReturn),
        (Reach::Expected { until: at(10_000) }, 10_000, Reason::Unreachable),
    ] {
        let [mut back, mut back_dirty, mut lost] = [(); 3].map(|()| ladder(Unsaved::Keep));
        for ladder in [&mut back, &mut back_dirty, &mut lost] {
            assert_eq!(ladder.observe(at(ms - 1), clean(bridge)), None);
            assert_eq!(ladder.kill_at(), Some(at(ms)));
        }
        assert_eq!(back.observe(at(ms), clean(Reach::Attached)), ASK);
        assert_eq!(back_dirty.observe(at(ms), dirty(Reach::Attached)), None);
        assert_eq!(back_dirty.conclusion(), Some(&Conclusion::Unsaved));
        assert_eq!(lost.observe(at(ms), clean(bridge)), KILL);
        assert_killed(lost, reason);
    }
}

#[test]
fn a_request_that_a_reload_swallowed_is_repeated() {
    let mut ladder = asked();
    ladder.hung_up(at(1));
    assert_eq!(ladder.observe(at(60_000), clean(Reach::Reloading)), None);
    assert_eq!(ladder.observe(at(61_000), clean(Reach::Attached)), ASK);
}
