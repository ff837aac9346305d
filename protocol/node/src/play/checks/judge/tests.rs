use serde_json::{Value, json};

use super::*;
use crate::build::build;

/// A judge, and a clock that moves on by a sixtieth of a second with each [`Trial::tick`].
#[derive(Default)]
struct Trial {
    judge: Judge,
    now: Time,
    tolerances: BTreeMap<String, f64>,
}

impl Trial {
    fn check(&mut self, name: &str, key: &str, tick: u64, value: Value) {
        let game = Game { name: name.to_owned(), editor: name.to_owned().into() };
        let checks = vec![(key.to_owned(), tick, Canonical::new(value, limits::CHECK_BYTES))];
        let batch = Batch { checks, tolerances: self.tolerances.clone(), dropped: 0 };
        self.judge.add(self.now, &game, &batch);
    }

    /// Games `a` and `b` check `x` on each of `ticks`, and `b` has 1 where it `is_off`.
    fn play(&mut self, ticks: std::ops::Range<u64>, is_off: impl Fn(u64) -> bool) {
        for tick in ticks {
            self.check("a", "x", tick, json!(0));
            self.check("b", "x", tick, json!(u8::from(is_off(tick))));
            self.tick();
        }
    }

    fn tick(&mut self) {
        self.wait(Duration::from_micros(16_667));
    }

    fn wait(&mut self, time: Duration) {
        self.now = self.now + time;
        self.judge.advance(&mut Timers::new(self.now));
    }

    fn end(&mut self) -> Vec<String> {
        self.judge.finish(self.now);
        self.wait(Duration::ZERO);
        self.sentences()
    }

    fn sentences(&self) -> Vec<String> {
        self.judge.mismatches.iter().map(|found| found.to_desync().to_string()).collect()
    }

    fn healed(&self) -> Option<u64> {
        self.judge.mismatches[0].healed
    }
}

const NONE: [&str; 0] = [];

#[test]
fn the_first_tick_that_differs_is_found_in_any_order_of_arrival() {
    for seed in 0..50 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let planted = rng.u64(..200);
        let mut all = Vec::new();
        for name in ["a", "b", "c"] {
            for tick in 0..100 {
                let hp = if name == "b" && tick >= planted { 9 } else { 10 };
                all.push((name, tick, json!({"at": [tick, 0.5], "units": [{"hp": hp}]})));
            }
        }
        rng.shuffle(&mut all);
        let mut trial = Trial::default();
        for (name, tick, value) in all {
            trial.check(name, "world", tick, value);
        }
        let expected =
            format!("world/units/0/hp differs on tick {planted}: b has 9, a and c have 10");
        assert_eq!(trial.end().pop(), Some(expected).filter(|_| planted < 100));
        assert_eq!(trial.judge.counts(), build!(CheckCounts { compared: 200 }));
    }
}

#[test]
fn a_difference_is_a_desync_once_no_correction_has_come_for_two_seconds() {
    let mut trial = Trial::default();
    trial.play(0..120, |tick| tick >= 10);
    assert_eq!(trial.sentences(), NONE);
    trial.play(120..140, |_| true);
    assert_eq!(trial.sentences(), ["x differs on tick 10: a has 0, b has 1"]);
    assert_eq!(trial.healed(), None);
}

#[test]
fn predictions_that_are_corrected_are_no_desync_and_the_last_ones_are_counted_apart() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut trial = Trial::default();
        let mut confirmed = 0;
        for tick in 0..600 {
            trial.play(tick..tick + 1, |_| true);
            if tick < 590 && rng.u8(..4) == 0 {
                for old in confirmed..=tick {
                    trial.check("b", "x", old, json!(0));
                }
                confirmed = tick + 1;
            }
        }
        assert_eq!(trial.end(), NONE, "seed {seed}");
        let expected = build!(CheckCounts {
            compared: 600,
            unconfirmed: 600 - confirmed,
            ..Default::default()
        });
        assert_eq!((trial.judge.counts(), trial.judge.unchecked()), (expected, None));
    }
}

#[test]
fn a_game_that_rolls_back_is_still_caught_on_the_tick_that_it_never_corrects() {
    let mut trial = Trial::default();
    trial.play(0..10, |tick| tick == 8);
    trial.check("b", "x", 8, json!(0));
    trial.play(10..300, |tick| tick >= 50);
    assert_eq!(trial.end(), ["x differs on tick 50: a has 0, b has 1"]);
}

#[test]
fn a_pause_leaves_the_time_for_a_correction_and_a_late_one_still_counts() {
    let mut trial = Trial::default();
    trial.play(0..10, |tick| tick >= 8);
    trial.check("b", "x", 8, json!(0));
    trial.judge.set_still(trial.now, true);
    trial.wait(Duration::from_secs(30));
    trial.judge.set_still(trial.now, false);
    trial.check("b", "x", 0, json!(0));
    trial.tick();
    assert_eq!(trial.sentences(), NONE);
    trial.wait(Duration::from_secs(3));
    assert_eq!(trial.sentences(), ["x differs on tick 9: a has 0, b has 1"]);
    trial.check("b", "x", 9, json!(0));
    assert_eq!(trial.end(), NONE);
}

#[test]
fn a_desync_says_from_which_tick_it_has_healed_unless_it_came_back() {
    let mut trial = Trial::default();
    trial.play(0..200, |tick| (5..8).contains(&tick));
    assert_eq!(trial.healed(), Some(8));
    trial.play(200..220, |tick| tick >= 210);
    assert_eq!(trial.end(), ["x differs on tick 5: a has 0, b has 1"]);
    assert_eq!(trial.healed(), None);
}

#[test]
fn each_key_has_its_own_first_desync() {
    let mut trial = Trial::default();
    for (key, tick) in [("gold", 60), ("height", 5)] {
        trial.check("a", key, tick, json!(1));
        trial.check("b", key, tick, json!(2));
    }
    let sides = "a has 1, b has 2";
    assert_eq!(
        trial.end(),
        [format!("height differs on tick 5: {sides}"), format!("gold differs on tick 60: {sides}")]
    );
}

#[test]
fn matches_are_compared_with_their_like_and_a_late_joiner_joins_the_present_one() {
    for length in [70, 500] {
        let mut trial = Trial::default();
        for _ in 0..20 {
            trial.play(0..length, |_| false);
        }
        for tick in 0..10 {
            for name in ["a", "b", "late"] {
                trial.check(name, "x", tick, json!(if name == "b" && tick == 7 { 6 } else { 5 }));
            }
        }
        assert_eq!(trial.end(), ["x differs on tick 7 of match 21: b has 6, a and late have 5"]);
        assert_eq!(trial.judge.counts().compared, 20 * length + 20);
    }
}

#[test]
fn a_rematch_does_not_correct_the_match_before_it() {
    let mut trial = Trial::default();
    trial.play(0..70, |tick| tick == 65);
    trial.play(0..70, |_| false);
    assert_eq!(trial.end(), ["x differs on tick 65: a has 0, b has 1"]);
}

#[test]
fn numbers_within_the_tolerance_are_equal_and_nothing_else_is() {
    let mut trial = Trial { tolerances: [("at".to_owned(), 0.01)].into(), ..Trial::default() };
    for (tick, ours, theirs) in [
        (0, json!([1.0, 2.0, "n"]), json!([1.005, 1.995, "n"])),
        (1, json!([1.0, 2.0, "n"]), json!([1.005, 2.02, "n"])),
    ] {
        trial.check("a", "at", tick, ours);
        trial.check("b", "at", tick, theirs);
    }
    assert_eq!(trial.end(), ["at/1 differs on tick 1: a has 2, b has 2.02"]);
}

#[test]
fn what_falls_outside_the_window_is_counted_and_fails() {
    let mut trial = Trial::default();
    for tick in 0..limits::CHECK_TICKS as u64 + 10 {
        trial.check("early", "x", tick, json!(1));
    }
    trial.check("late", "x", 9, json!(2));
    trial.check("late", "x", 10, json!(1));
    assert_eq!(trial.end(), NONE);
    let unchecked = trial.judge.unchecked().unwrap();
    assert_eq!(
        (trial.judge.counts().dropped, &*unchecked.keys, unchecked.fails),
        (1, " (x)", true)
    );
}

#[test]
fn a_key_that_two_games_never_had_on_one_tick_fails_and_one_games_own_key_does_not() {
    let mut trial = Trial::default();
    trial.check("a", "own", 0, json!(1));
    trial.end();
    assert!(!trial.judge.unchecked().unwrap().fails);
    trial.play(0..5, |_| false);
    trial.end();
    assert_eq!(trial.judge.unchecked(), None);
    trial.check("a", "apart", 0, json!(1));
    trial.check("b", "apart", 1000, json!(1));
    let unchecked = trial.judge.unchecked().unwrap();
    assert_eq!((&*unchecked.keys, unchecked.fails), (" (apart)", true));
}

#[test]
fn a_tick_that_is_corrected_for_ever_and_never_agrees_is_a_desync() {
    let mut trial = Trial::default();
    trial.check("a", "x", 20, json!(0));
    for frame in 1..=180 {
        trial.check("b", "x", 20, json!(frame));
        trial.tick();
    }
    assert_eq!(trial.end(), ["x differs on tick 20: a has 0, b has 180"]);
}

#[test]
fn a_game_that_leaves_the_comparison_is_named() {
    let play = |tick_of_c: fn(u64) -> u64| {
        let mut trial = Trial::default();
        for tick in 0..170 {
            trial.check("c", "x", tick_of_c(tick), json!(0));
            trial.play(tick..tick + 1, |_| false);
        }
        trial.end();
        trial.judge.unchecked().map(|unchecked| (unchecked.text.starts_with("c "), unchecked.fails))
    };
    assert_eq!(play(|tick| tick + 5000), Some((true, true)));
    assert_eq!(play(|tick| tick % 90), Some((true, true)));
    assert_eq!(play(|tick| tick % 160), None, "the others may be about to begin that match too");
}

#[test]
fn what_the_end_of_a_play_leaves_open_is_a_note() {
    let note = |mut trial: Trial| {
        assert_eq!(trial.end(), NONE);
        trial.judge.unchecked().filter(|unchecked| !unchecked.fails).unwrap().text
    };
    let mut corrected = Trial::default();
    corrected.play(0..10, |tick| tick == 8);
    corrected.check("b", "x", 8, json!(0));
    corrected.play(10..170, |tick| tick >= 101);
    assert!(note(corrected).starts_with("tick 101 still differed"));

    let mut deserted = Trial::default();
    deserted.play(0..3, |_| false);
    for tick in 3..203 {
        deserted.check("a", "x", tick, json!(0));
    }
    assert_eq!(note(deserted), "b did not check the last 200 ticks");
}

#[test]
fn a_game_that_runs_on_without_checking_fails_the_play_but_one_that_has_gone_or_loads_does_not() {
    let play = |checks: fn(u64) -> bool, runs: fn(u64) -> bool| {
        let mut trial = Trial::default();
        for tick in 0..400 {
            if checks(tick) {
                trial.check("c", "x", tick, json!(0));
            }
            if runs(tick) {
                trial.judge.set_frame(trial.now, &"c".to_owned().into(), tick);
            }
            trial.play(tick..tick + 1, |_| false);
        }
        assert_eq!(trial.end(), NONE);
        trial.judge.unchecked().map(|unchecked| (unchecked.text, unchecked.fails))
    };
    let stopped = "c stopped checking after tick 99, and played on unchecked";
    assert_eq!(play(|tick| tick < 100, |_| true), Some((stopped.to_owned(), true)));
    let gone = "c did not check the last 300 ticks";
    assert_eq!(play(|tick| tick < 100, |tick| tick < 110), Some((gone.to_owned(), false)));
    assert_eq!(play(|tick| tick < 340, |_| true), None, "the match may have ended there first");
    assert_eq!(play(|tick| !(100..300).contains(&tick), |_| true), None, "it came back");
}

#[test]
fn keys_and_memory_are_bounded() {
    let mut trial = Trial::default();
    for key in 0..300 {
        trial.check("a", &key.to_string(), 0, json!(1));
    }
    assert_eq!(trial.judge.counts().dropped, 300 - limits::CHECK_KEYS as u64);
    let game = trial.judge.games[0].clone();
    let large = Canonical::new(json!("x".repeat(16_000)), usize::MAX);
    for tick in 1..3000 {
        let batch =
            Batch { checks: vec![("0".to_owned(), tick, large.clone())], ..Batch::default() };
        trial.judge.add(trial.now, &game, &batch);
    }
    assert!(trial.judge.bytes <= BYTES);
    assert!(trial.judge.keys["1"].bytes() > 0, "a small key keeps its ticks");
}

#[test]
fn the_odd_one_out_is_shown_among_many_and_a_missing_part_is_named() {
    let mut trial = Trial::default();
    for game in 10..30 {
        trial.check(&game.to_string(), "bag", 3, json!({"a/b": 1}));
    }
    trial.check("99", "bag", 3, json!({}));
    assert_eq!(trial.end(), ["bag/a~1b differs on tick 3: 99 has nothing, 10 and others have 1"]);
}
