//! An editor with one falling ball, which follows the session.

use std::time::Duration;

use bevy_ecs::prelude::*;
use playsync_bevy::{AddSystems, Bevy, Contribution, Options, PlayController, PlayEvent, PlayTime};

#[derive(Component, Clone)]
struct Height(f32);

fn fall(time: Res<PlayTime>, mut heights: Query<&mut Height>) {
    for mut height in &mut heights {
        height.0 -= 2.0 * time.delta.as_secs_f32();
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    let mut selection = vec![world.spawn((Name::new("ball"), Height(10.0))).id()];

    let mut editor = PlayController::new(Bevy::new().component::<Height>(), world);
    editor.contribute(Contribution::new("gravity", |play| {
        play.add_systems(fall);
        Ok(())
    }));
    editor.on_quit(|_world, _save| Ok(()));
    editor.attach(Options::new("falling-ball"))?;

    // Move it with `playsync play` and `playsync stop`, or from any other editor.
    let frame = Duration::from_millis(16);
    while !editor.should_quit() {
        editor.tick(frame);
        while let Some(event) = editor.next_event() {
            match event {
                PlayEvent::Restored(table) => selection = table.translate(&selection),
                PlayEvent::Leaked(leaks) => eprintln!("the play leaked: {leaks:?}"),
                PlayEvent::StateChanged(state) => {
                    let height = editor.world().get::<Height>(selection[0]).map(|height| height.0);
                    println!("{state:?}, with the ball at {height:?}");
                }
                _ => {}
            }
        }
        std::thread::sleep(frame);
    }
    Ok(())
}
