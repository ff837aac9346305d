//! Balls bounce between two walls and strike sparks, which fade.

use std::thread;
use std::time::Duration;

use bevy_ecs::prelude::*;
use playsync_editor::{LeakGuard, LeakTracker};

use super::{Config, faults, paddle, values};
use crate::{AddSystems, Bevy, Contribution, PlayController, PlayTime};

const SPARK_LIFE: Duration = Duration::from_millis(400);
/// A sound bank begins with `BANK`, and this one does not.
const SOUND_BANK: &[u8] = b"RIFF\0\0\0\0";

/// From 0 at the left wall to 1 at the right.
#[derive(Component, Clone)]
pub(super) struct Position(pub(super) f32);

#[derive(Component, Clone)]
pub(super) struct Velocity(f32);

#[derive(Component)]
struct Spark {
    fades_at: Duration,
    _texture: Texture,
}

#[derive(Resource, Clone)]
pub(super) struct Bounces(pub(super) u64);

/// The service that physics offers.
struct Walls {
    left: f32,
    right: f32,
}

struct Texture {
    _pixels: Vec<u8>,
    _guard: LeakGuard,
}

impl Texture {
    #[track_caller]
    fn new(tracker: &LeakTracker) -> Self {
        Self { _pixels: vec![0xff; 256], _guard: tracker.track("texture") }
    }
}

pub(super) fn build(config: &Config) -> PlayController {
    let mut world = World::new();
    world.insert_resource(Bounces(0));
    let arena = world.spawn(Name::new("arena")).id();
    for (position, velocity) in [(0.1, 0.5), (0.5, -0.3), (0.8, 0.2)] {
        world.spawn((Name::new("ball"), Position(position), Velocity(velocity), ChildOf(arena)));
    }
    let engine = Bevy::new().component::<Position>().component::<Velocity>().resource::<Bounces>();

    let mut editor = PlayController::new(engine, world);
    editor.drive(paddle::Keys);
    editor.contribute(assets(config.load_time));
    editor.contribute(physics());
    editor.declare("sparks", &["walls"], |play| {
        play.add_systems(fade);
        Ok(())
    });
    if config.leak {
        editor.contribute(minimap());
    }
    if config.refuse {
        editor.contribute(audio());
        editor.declare("bounce sounds", &["mixer"], |_| Ok(()));
    }
    if let Some(referee) = faults::referee(config.clone()) {
        editor.contribute(referee);
    }
    if config.watch || config.checks > 0 {
        editor.contribute(values::inspector(config.watch, config.checks));
    }
    editor
}

/// The scene as one line of `width` characters.
pub(super) fn picture(world: &mut World, width: usize) -> String {
    let mut cells = vec![' '; width];
    for (position, is_spark) in world.query::<(&Position, Has<Spark>)>().iter(world) {
        let cell = ((position.0 * width as f32) as usize).min(width - 1);
        cells[cell] = if is_spark { '*' } else { 'o' };
    }
    cells.into_iter().collect()
}

/// Blocks the main thread, as loading does in a real editor.
fn assets(load_time: Duration) -> Contribution<Bevy> {
    Contribution::new("assets", move |_| {
        thread::sleep(load_time);
        Ok(())
    })
}

fn physics() -> Contribution<Bevy> {
    let physics = Contribution::<Bevy>::new("physics", |play| {
        let walls = play.offer("walls", Walls { left: 0.0, right: 1.0 });
        let tracker = play.leak_tracker().clone();
        let bounce = move |mut commands: Commands,
                           time: Res<PlayTime>,
                           mut bounces: ResMut<Bounces>,
                           mut balls: Query<(&mut Position, &mut Velocity)>| {
            for (mut position, mut velocity) in &mut balls {
                let free = position.0 + velocity.0 * time.delta.as_secs_f32();
                position.0 = free.clamp(walls.left, walls.right);
                if position.0 != free {
                    velocity.0 = -velocity.0;
                    bounces.0 += 1;
                    let fades_at = time.elapsed + SPARK_LIFE;
                    let spark = Spark { fades_at, _texture: Texture::new(&tracker) };
                    commands.spawn((position.clone(), spark));
                }
            }
        };
        play.add_systems((bounce, paddle::steer));
        Ok(())
    });
    physics.provides("walls").after("assets")
}

fn fade(mut commands: Commands, time: Res<PlayTime>, sparks: Query<(Entity, &Spark)>) {
    for (entity, _) in sparks.iter().filter(|(_, spark)| spark.fades_at <= time.elapsed) {
        commands.entity(entity).despawn();
    }
}

/// Makes an icon for each ball at every play, in a cache that nothing ever clears.
fn minimap() -> Contribution<Bevy> {
    let mut icons = Vec::new();
    Contribution::<Bevy>::new("minimap", move |play| {
        for _ball in play.world().iter_entities().filter(|entity| entity.contains::<Velocity>()) {
            icons.push(Texture::new(play.leak_tracker()));
        }
        Ok(())
    })
}

fn audio() -> Contribution<Bevy> {
    let audio = Contribution::new("audio", |play| {
        let samples =
            SOUND_BANK.strip_prefix(b"BANK").ok_or("the sound bank has a damaged header")?;
        play.offer("mixer", samples);
        Ok(())
    });
    audio.provides("mixer")
}
