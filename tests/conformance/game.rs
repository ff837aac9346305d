//! The conformance game; see README.md. It is a Bevy player, or else an editor with a controller.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;
use std::{env, fs, process, thread};

use bevy_app::{
    App, AppExit, FixedLast, FixedUpdate, Last, PreUpdate, ScheduleRunnerPlugin, Update,
};
use bevy_ecs::prelude::*;
use bevy_input::keyboard::KeyboardFocusLost;
use bevy_input::{InputPlugin, prelude::*};
use bevy_time::{Fixed, Time, TimePlugin};
use playsync_bevy::editor::protocol::drive::InputKind;
use playsync_bevy::editor::{Contribution, Driven, Gesture, Options, PlayController};
use playsync_bevy::{AddSystems, Bevy, Playsync, PlaysyncPlugin};

const FRAME: Duration = Duration::from_millis(16);

#[derive(Resource)]
struct Game {
    stage: PathBuf,
    side: u8,
    done: usize,
    grumbles: bool,
    space_ticks: u32,
}

/// The editor's keyboard.
struct Space;

impl Driven<World> for Space {
    fn inputs(&self, _: &World, _: InputKind) -> Result<Vec<String>, String> {
        Ok(vec!["Space".to_owned()])
    }

    fn apply(&mut self, world: &mut World, gesture: Gesture) {
        let mut keys = world.resource_mut::<ButtonInput<KeyCode>>();
        match gesture {
            Gesture::Set(_, _, 0.0) => keys.release(KeyCode::Space),
            _ => keys.press(KeyCode::Space),
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let stage = PathBuf::from(env::var("STAGE")?);
    let side = env::var("SIDE")?.parse()?;
    let new_game =
        move || Game { stage: stage.clone(), side, done: 0, grumbles: false, space_ticks: 0 };
    if side == 2 {
        App::new()
            .add_plugins((ScheduleRunnerPlugin::run_loop(FRAME), TimePlugin))
            .add_plugins((InputPlugin, PlaysyncPlugin::default()))
            // Several ticks in each update.
            .insert_resource(Time::<Fixed>::from_duration(FRAME / 3))
            .insert_resource(new_game())
            .add_systems(FixedUpdate, run_frame)
            .add_systems(Update, |mut lost: MessageWriter<KeyboardFocusLost>| {
                lost.write(KeyboardFocusLost);
            })
            // As a rollback does. It is no frame.
            .add_systems(PreUpdate, |world: &mut World| world.run_schedule(FixedLast))
            .add_systems(Last, shut_down.run_if(on_message::<AppExit>))
            .run();
        return Ok(());
    }

    let mut editor = PlayController::new(Bevy::new(), World::new());
    editor.contribute(Contribution::<Bevy>::new("game", move |play| {
        play.world_mut().insert_resource(new_game());
        play.world_mut().init_resource::<ButtonInput<KeyCode>>();
        play.add_systems(run_frame);
        play.on_teardown(shut_down);
        Ok(())
    }));
    editor.drive(Space);
    editor.on_quit(|_, _| Ok(()));
    editor.attach(Options::new("game"))?;
    while !editor.should_quit() {
        editor.tick(FRAME);
        thread::sleep(FRAME);
    }
    Ok(())
}

fn run_frame(
    mut game: ResMut<Game>,
    keys: Res<ButtonInput<KeyCode>>,
    playsync: Res<Playsync>,
) -> Result {
    game.space_ticks += u32::from(keys.pressed(KeyCode::Space));
    playsync.watch("space", game.space_ticks);
    if game.stage.join("gone").exists() {
        playsync.fail("left alone");
    }
    let orders = fs::read_to_string(game.stage.join(format!("orders{}", game.side)))?;
    let Some(order) = orders.lines().nth(game.done) else { return Ok(()) };
    game.done += 1;
    match order.split_once(' ').unwrap_or((order, "")) {
        ("error", _) => {
            for _ in 0..3 {
                playsync.error("no path");
            }
        }
        ("fail", _) => playsync.fail("off the track"),
        ("check", tick) => check(&playsync, game.side, tick.parse()?),
        ("grumble", _) => game.grumbles = true,
        ("exit", status) => {
            playsync.fail("gave up");
            process::exit(status.parse()?);
        }
        _ => return Err(format!("no order named {order}").into()),
    }
    Ok(())
}

fn check(playsync: &Playsync, side: u8, tick: u64) {
    let mut bytes = vec![0u8; 65536];
    let mut numbers = vec![0i32; 16384];
    if tick == 29 {
        bytes[65535] = side;
        numbers[16383] = side.into();
    }
    playsync.check_within("near", tick, f64::from(side) / 10.0, 0.25);
    playsync.check_within("far", tick, side, 0.25);
    playsync.check("bytes", tick, bytes);
    playsync.check("numbers", tick, numbers);
}

fn shut_down(world: &mut World) {
    let game = world.resource::<Game>();
    fs::write(game.stage.join("gone"), "").expect("the stage is writable");
    if game.grumbles {
        world.resource::<Playsync>().error("too late");
    }
}
