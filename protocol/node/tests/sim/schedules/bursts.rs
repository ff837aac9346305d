//! Users who press anything at any moment, on a lossy but whole network. Nothing is excused.

use playsync_protocol::Action::{self, Play, Stop};
use playsync_protocol::SessionState;
use playsync_protocol::status::Outcome;

use super::{any_action, check_agreement, expected, up_to};
use crate::world::{World, secs};

/// Runs one burst of presses in a session that is in the state `before`.
pub(super) fn run(world: &mut World, before: SessionState) {
    for editor in &mut world.editors {
        editor.presses.clear();
    }
    press_at_random(world);
    world.run(secs(8));
    check(world, before);
}

fn press_at_random(world: &mut World) {
    let editors = world.editors.len();
    let users = [world.rng.usize(..editors), world.rng.usize(..editors)];
    let user_count = world.rng.usize(1..=2);
    for _ in 0..world.rng.usize(1..13) {
        let user = users[world.rng.usize(..user_count)];
        let action = any_action(world);
        world.press(user, action);
        let pause = up_to(&mut world.rng, &[1, 20, 60, 400]);
        world.run(pause);
    }
}

fn check(world: &World, before: SessionState) {
    let state = check_agreement(world).unwrap();
    let status = world.status(0);
    for (number, editor) in world.editors.iter().enumerate() {
        let row = status.editor(editor.id.as_deref().unwrap()).unwrap();
        assert_eq!(
            (editor.state, row.progress.as_ref().unwrap().outcome),
            (expected(state), Outcome::Reached),
            "after a burst, editor {number} is apart: {:?}, pressed {:?}",
            row.reason,
            editor.presses
        );
    }
    let users: Vec<_> = world.editors.iter().filter(|editor| !editor.presses.is_empty()).collect();
    if let [user] = users[..] {
        let wanted = user.presses.iter().copied().fold(before, after);
        assert_eq!(state, wanted, "the last of {:?} has lost", user.presses);
    }
}

/// A pause, a resume or a step in an editor does not start a session that is stopped.
fn after(state: SessionState, press: Action) -> SessionState {
    let counts = state != SessionState::Editing || matches!(press, Play | Stop);
    if counts { SessionState::after(press) } else { state }
}
