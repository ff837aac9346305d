//! Random commands and faults, checked against a plain model.
//!
//! `PLAYSYNC_SCHEDULES=100000` runs that many, and `PLAYSYNC_SEED=N` repeats one.

use std::collections::BTreeSet;
use std::panic::catch_unwind;

use playsync_protocol::Action::{self, Pause, Play, Resume, Step, Stop};
use playsync_protocol::api::Lead;
use playsync_protocol::{EditorState, SessionState};

use crate::world::{World, ms, secs, step, together};

const ACTIONS: [Action; 7] = [Play, Play, Stop, Stop, Pause, Resume, Step];

#[test]
fn random_schedules_agree_with_the_model() {
    let setting = |name| std::env::var(name).ok().map(|value| value.parse::<u64>().unwrap());
    let all = 0..setting("PLAYSYNC_SCHEDULES").unwrap_or(300);
    let seeds = setting("PLAYSYNC_SEED").map_or(all, |seed| seed..seed + 1);
    let failed: Vec<_> =
        seeds.filter(|&seed| catch_unwind(|| run(seed)).is_err()).take(9).collect();
    assert!(failed.is_empty(), "set PLAYSYNC_SEED to repeat and trace one of {failed:?}");
}

fn run(seed: u64) {
    let mut world = populate(seed);
    let mut history = History::default();
    for _ in 0..world.rng.usize(5..40) {
        disturb(&mut world, &mut history);
        let pause = ms([0, 1, 20, 300, 3000][world.rng.usize(..5)]).mul_f64(world.rng.f64());
        world.run(pause);
        history.observe(&world);
    }
    mend(&mut world);
    history.observe(&world);
    check_agreement(&world, &history);
    check_against_the_model(&mut world);
}

fn populate(seed: u64) -> World {
    let nodes = 2 + (seed % 4) as usize;
    let mut world = World::with(seed, nodes, |_, config| {
        (config.legacy, config.start_timeout) = (false, secs(5));
    });
    for number in 0..world.rng.usize(2..7) {
        let mut rng = world.rng.fork();
        world.open_with(rng.usize(..nodes), &format!("e{number}"), |editor| {
            (editor.load_time, editor.exit_time) = (ms(rng.u64(10..800)), ms(rng.u64(..200)));
            (editor.lag, editor.reloads_to_play) = (ms(rng.u64(..4)), rng.u8(..3) == 0);
            editor.profile.role = (number == 0 && rng.bool()).then(|| "server".to_owned());
        });
    }
    world.lead(0, Stop);
    let network = &mut world.network;
    (network.loss, network.duplication) = (world.rng.f64() * 0.4, world.rng.f64() * 0.3);
    network.jitter = ms(world.rng.u64(..60));
    world
}

fn disturb(world: &mut World, history: &mut History) {
    let (node, editor) =
        (world.rng.usize(..world.nodes.len()), world.rng.usize(..world.editors.len()));
    let (action, is_up) =
        (ACTIONS[world.rng.usize(..ACTIONS.len())], world.nodes[node].hub.is_some());
    let fault = world.rng.u8(..16);
    let leader = if fault < 4 { node } else { world.editors[editor].node };
    let has_forgotten =
        world.nodes[leader].hub.is_some() && world.status(leader).session.by.is_none();
    history.has_unled_play |= fault < 9 && has_forgotten && !matches!(action, Play | Stop);
    match fault {
        0..4 if is_up => {
            let lead =
                if action == Play && world.rng.bool() { together() } else { Lead::new(action) };
            history.commands += usize::from(world.try_lead(node, lead).is_ok());
        }
        4..9 if world.editors[editor].is_attached() => {
            let before = (world.states(), world.frames());
            world.press(editor, action);
            if (world.states(), world.frames()) != before {
                history.commands += 1;
                history.pressed.insert(editor);
            }
        }
        9 => world.partition(&[node]),
        10 => world.cut(node, (node + 1) % world.nodes.len()),
        11 => world.heal(),
        12 if is_up => {
            world.kill(node);
            let on_it = history.pressed.iter().filter(|&&it| world.editors[it].node == node);
            history.astray.extend(on_it);
        }
        12..15 if !is_up => world.start(node),
        15 => {
            let away = ms(world.rng.u64(1..2000));
            world.with_editor(editor, |editor, now| editor.reload(now + away));
        }
        _ => {}
    }
}

fn mend(world: &mut World) {
    let down: Vec<_> = (0..world.nodes.len()).filter(|&it| world.nodes[it].hub.is_none()).collect();
    down.into_iter().for_each(|node| world.start(node));
    world.heal();
    world.run(secs(15));
}

/// What has been asked, and what each node has been seen to hold.
#[derive(Default)]
struct History {
    commands: usize,
    seen: BTreeSet<String>,
    pressed: BTreeSet<usize>,
    /// Editors whose user's command may have died with their node, before anyone heard of it.
    astray: BTreeSet<usize>,
    /// A restarted node may have paused editors that it found playing, which starts nobody.
    has_unled_play: bool,
}

impl History {
    fn observe(&mut self, world: &World) {
        for node in (0..world.nodes.len()).filter(|&node| world.nodes[node].hub.is_some()) {
            self.seen.extend(world.status(node).session.command);
        }
        assert!(self.seen.len() <= self.commands + 1, "following has led");
    }
}

fn check_agreement(world: &World, history: &History) {
    let session = world.status(0).session;
    for node in 0..world.nodes.len() {
        let status = world.status(node);
        assert_eq!(status.session.command, session.command, "node {node} disagrees");
        assert_eq!(status.editors.len(), world.editors.len(), "node {node} has the wrong rows");
        for (number, editor) in world.editors.iter().enumerate() {
            assert_eq!(
                world.row(node, number).state,
                editor.state,
                "node {node} shows editor {number} wrong"
            );
        }
    }
    for (number, editor) in world.editors.iter().enumerate() {
        assert_ne!(editor.state, EditorState::Held, "editor {number} is left held");
        // With the intent lost to restarts, nothing says where editors should be.
        let is_known = session.command.is_some() && world.nodes.iter().any(|it| it.runs == 1);
        let is_left_out = history.has_unled_play && editor.state == EditorState::Editing;
        if is_known && !is_left_out && !history.astray.contains(&number) {
            assert_eq!(
                editor.state,
                expected(session.state),
                "editor {number}: {}",
                editor.methods()
            );
        }
    }
}

/// On a lossy but whole network, one command at a time does exactly what a plain model says.
fn check_against_the_model(world: &mut World) {
    world.lead(0, Stop);
    world.run(secs(3));
    let (mut state, mut plays) = (SessionState::Editing, 0);
    world.editors.iter_mut().for_each(|editor| editor.plays = 0);
    for _ in 0..8 {
        let (node, action) =
            (world.rng.usize(..world.nodes.len()), ACTIONS[world.rng.usize(..ACTIONS.len())]);
        let (frames, before) = (world.rng.u64(1..10), world.frames());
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
}

fn expected(state: SessionState) -> EditorState {
    match state {
        SessionState::Editing => EditorState::Editing,
        SessionState::Playing => EditorState::Playing,
        _ => EditorState::Paused,
    }
}
