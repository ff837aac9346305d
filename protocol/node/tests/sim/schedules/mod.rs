//! Random commands, presses and faults, checked against a plain model.
//!
//! `PLAYSYNC_SCHEDULES=100000` runs that many from `PLAYSYNC_FIRST_SEED` on, and
//! `PLAYSYNC_SEED=N` repeats one.

mod bursts;
mod faults;
mod history;
mod joins;
mod playtests;

use std::panic::catch_unwind;
use std::time::Duration;

use playsync_protocol::Action::{self, Pause, Play, Resume, Step, Stop};
use playsync_protocol::api::Lead;
use playsync_protocol::{EditorState, SessionState};

use crate::world::{Bridge, World, ms, secs, step};

const ACTIONS: [Action; 7] = [Play, Play, Stop, Stop, Pause, Resume, Step];

/// The nodes of a schedule, and the most that it has of everything else.
#[derive(Clone, Copy)]
struct Size {
    nodes: usize,
    editors: usize,
    disturbances: usize,
    commands: usize,
}

impl Size {
    /// Most are small: a large mesh costs as much as a hundred of those.
    fn of(seed: u64) -> Self {
        let few = 2 + seed as usize % 4;
        let many = 40 - seed as usize / 300 % 35;
        if seed % 300 == 99 {
            Self { nodes: many, editors: 12, disturbances: 30, commands: 4 }
        } else if seed.is_multiple_of(9) {
            Self { nodes: few, editors: 6, disturbances: 40, commands: 8 }
        } else {
            Self { nodes: few, editors: 3, disturbances: 20, commands: 3 }
        }
    }
}

#[test]
fn random_schedules_agree_with_the_model() {
    for_each_seed(120, run);
}

#[test]
fn random_playtests_lose_no_finding_tell_no_secret_and_leave_nothing_held() {
    for_each_seed(40, playtests::run);
}

#[test]
fn random_transfers_give_the_latest_files_to_invited_machines_and_none_to_others() {
    for_each_seed(40, joins::run);
}

fn for_each_seed(usual_count: u64, run: fn(u64)) {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let first = setting("PLAYSYNC_FIRST_SEED").unwrap_or(0);
    let all = first..first + setting("PLAYSYNC_SCHEDULES").unwrap_or(usual_count);
    let seeds = setting("PLAYSYNC_SEED").map_or(all, |seed| seed..seed + 1);
    let has_failed = |&seed: &u64| {
        catch_unwind(|| run(seed)).inspect_err(|_| eprintln!("that was seed {seed}")).is_err()
    };
    let failed: Vec<_> = seeds.filter(has_failed).collect();
    let count = failed.len();
    let first = &failed[..failed.len().min(9)];
    assert!(count == 0, "{count} fail; set PLAYSYNC_SEED to repeat and trace one of {first:?}");
}

#[test]
fn a_forward_that_waited_through_a_sleep_on_a_new_link_does_not_look_young() {
    run(15_398);
}

#[test]
fn a_step_that_was_given_up_and_comes_after_a_reload_is_undone() {
    run(60_421);
}

#[test]
fn a_press_that_waited_through_two_sleeps_is_as_old_as_the_first() {
    run(47_172);
}

#[test]
fn a_recording_goes_on_after_a_restart_though_its_games_were_away_or_had_ended() {
    for seed in [785, 4009, 5473] {
        playtests::run(seed);
    }
}

#[test]
fn the_recording_of_a_machine_that_has_lost_its_consent_in_a_restart_has_no_end() {
    for seed in [3249, 8967] {
        playtests::run(seed);
    }
}

fn run(seed: u64) {
    let size = Size::of(seed);
    let mut world = populate(seed, size);
    faults::run(&mut world, size.disturbances);
    let state = check_against_the_model(&mut world, size.commands);
    bursts::run(&mut world, state);
}

fn populate(seed: u64, Size { nodes, editors, .. }: Size) -> World {
    let mut rng = fastrand::Rng::with_seed(!seed);
    let legacy = rng.u8(..4) == 0;
    let together = rng.u8(..3) == 0;
    let follow_delay = ms(if rng.u8(..8) == 0 { 300 } else { 0 });
    let mut world = World::with(seed, nodes, |_, config| {
        (config.legacy, config.together) = (legacy, together);
        (config.start_timeout, config.follow_delay) = (secs(5), follow_delay);
    });
    for number in 0..rng.usize(2..=editors) {
        let editor = world.open_with(rng.usize(..nodes), &format!("e{number}"), |editor| {
            editor.bridge = Bridge::ALL[rng.usize(..Bridge::ALL.len())];
            editor.load_time = ms(1) + up_to(&mut rng, &[20, 800, 800]);
            editor.exit_time = up_to(&mut rng, &[5, 200]);
            (editor.lag, editor.jitter) = (up_to(&mut rng, &[1, 30]), up_to(&mut rng, &[1, 40]));
            editor.reaction = up_to(&mut rng, &[50]);
            editor.reloads_to_play =
                matches!(editor.bridge, Bridge::Plain | Bridge::Unity) && rng.bool();
            editor.profile.role = (number == 0 && rng.bool()).then(|| "server".to_owned());
        });
        let node = world.editors[editor].node;
        let bridge = world.editors[editor].bridge;
        world.trace(format_args!("editor {editor} is on node {node}, with the {bridge:?} bridge"));
    }
    world.adoptions = Some(Vec::new());
    world.lead(0, Stop);
    let network = &mut world.network;
    (network.loss, network.duplication) = (rng.f64() * 0.4, rng.f64() * 0.3);
    (network.jitter, network.broadcasts_cross_cuts) = (ms(rng.u64(..60)), false);
    world
}

/// A time below one of these bounds, which are in milliseconds.
fn up_to(rng: &mut fastrand::Rng, bounds: &[u64]) -> Duration {
    ms(bounds[rng.usize(..bounds.len())]).mul_f64(rng.f64())
}

fn any_action(world: &mut World) -> Action {
    ACTIONS[world.rng.usize(..ACTIONS.len())]
}

/// Checks that every node holds one command and shows every editor as it is, and that nobody is
/// left held. Returns the session's state, if any node knows it.
fn check_agreement(world: &World) -> Option<SessionState> {
    let session = world.status(0).session;
    for node in 0..world.nodes.len() {
        let status = world.status(node);
        assert_eq!(status.session.command, session.command, "node {node} disagrees");
        assert_eq!(status.editors.len(), world.editors.len(), "node {node} has the wrong rows");
        for (number, editor) in world.editors.iter().enumerate() {
            let row = status.editor(editor.id.as_deref().unwrap()).unwrap();
            assert_eq!(row.state, editor.state, "node {node} shows editor {number} wrong");
            assert_ne!(editor.state, EditorState::Held, "editor {number} is left held");
        }
    }
    session.command.map(|_| session.state)
}

/// On a lossy but whole network, one command at a time does exactly what a plain model says.
/// Returns the state that it leaves the session in.
fn check_against_the_model(world: &mut World, commands: usize) -> SessionState {
    world.lead(0, Stop);
    world.run(secs(3));
    let mut state = SessionState::Editing;
    let mut plays = 0;
    for editor in &mut world.editors {
        editor.plays = 0;
    }
    for _ in 0..world.rng.usize(1..=commands) {
        let node = world.rng.usize(..world.nodes.len());
        let action = any_action(world);
        let frames = world.rng.u64(1..10);
        let before = world.frames();
        let led =
            world.try_lead(node, if action == Step { step(frames) } else { Lead::new(action) });
        world.run(secs(4));
        let is_refused = state == SessionState::Editing && matches!(action, Pause | Resume);
        assert_eq!(led.is_err(), is_refused, "{action} when {state}");
        if action == Step && state == SessionState::Paused {
            let stepped: Vec<_> = before.iter().map(|frame| frame + frames).collect();
            assert_eq!(world.frames(), stepped, "a step of {frames}");
        }
        let next = if is_refused { state } else { SessionState::after(action) };
        plays += u32::from(state == SessionState::Editing && next != state);
        state = next;
        for editor in &world.editors {
            assert_eq!((editor.state, editor.plays), (expected(state), plays), "after {action}");
        }
    }
    state
}

fn expected(state: SessionState) -> EditorState {
    match state {
        SessionState::Editing => EditorState::Editing,
        SessionState::Playing => EditorState::Playing,
        _ => EditorState::Paused,
    }
}
