//! Times Play and Stop on a large world, beside Bevy's stock `DynamicWorld` route.
//!
//! `cargo run --release --manifest-path benches/snapshot/Cargo.toml` prints two tables, and
//! fails if a target is missed. Every restored world is checked.

use std::process::ExitCode;
use std::time::Duration;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_reflect::Reflect;
use bevy_world_serialization::DynamicWorld;
use cpu_time::ProcessTime;
use playsync_bevy::{Bevy, PlayController};

const ENTITIES: usize = 100_000;
const ROUNDS: usize = 9;
const LEAST_SPEEDUP: f64 = 3.0;
/// Ten times the entities may cost this much more each, as they outgrow the caches.
const MOST_GROWTH: f64 = 2.0;

/// Each play moves everything, and replaces every nth entity with a new one.
const PLAYS: [(&str, Option<usize>); 3] =
    [("moves all", None), ("replaces a tenth", Some(10)), ("replaces all", Some(1))];

#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
struct Position(f32, f32, f32);

#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
struct Serial(usize);

/// The entity with the serial before this one's.
#[derive(Component, Reflect, Clone)]
#[reflect(Component)]
struct Follows(#[entities] Entity);

type Route = fn(usize, Option<usize>) -> Duration;

fn main() -> ExitCode {
    let mut met = true;
    println!(
        "{ENTITIES} entities, snapshot and restore, median of {ROUNDS}, in ms of processor time\n"
    );
    println!(
        "| The play | playsync | DynamicWorld, respawning | DynamicWorld, in place | Speed-up |"
    );
    println!("|---|---|---|---|---|");
    for (name, every) in PLAYS {
        let routes = [playsync, stock::<false>, stock::<true>];
        let [ours, respawning, in_place] = medians(routes, ENTITIES, every);
        let speedup = respawning.min(in_place) / ours;
        met &= speedup >= LEAST_SPEEDUP;
        println!("| {name} | {ours:.1} | {respawning:.1} | {in_place:.1} | {speedup:.1} |");
    }

    println!(
        "\nplaysync, in ns an entity\n\n| The play | 10,000 | 100,000 | 1,000,000 |\n|---|---|---|---|"
    );
    for (name, every) in PLAYS {
        let each = |count| medians([playsync], count, every)[0] * 1e6 / count as f64;
        let [small, medium, large] = [ENTITIES / 10, ENTITIES, ENTITIES * 10].map(each);
        met &= large <= medium * MOST_GROWTH;
        println!("| {name} | {small:.0} | {medium:.0} | {large:.0} |");
    }
    println!("\n{}", if met { "Every target is met." } else { "A target was missed." });
    ExitCode::from(u8::from(!met))
}

/// In milliseconds. The routes take turns, so that a busy moment costs each alike.
fn medians<const N: usize>(routes: [Route; N], count: usize, every: Option<usize>) -> [f64; N] {
    let rounds = [(); ROUNDS].map(|()| routes.map(|route| route(count, every)));
    std::array::from_fn(|route| {
        let mut times = rounds.map(|round| round[route]);
        times.sort();
        times[ROUNDS / 2].as_secs_f64() * 1e3
    })
}

fn playsync(count: usize, every: Option<usize>) -> Duration {
    let engine = Bevy::new().component::<Position>().component::<Serial>().component::<Follows>();
    let mut editor = PlayController::new(engine, scene(count));
    let (_, entering) = timed(|| editor.play());
    play(editor.world_mut(), every);
    let (_, leaving) = timed(|| editor.stop(&[]));
    check(editor.world_mut(), count);
    entering + leaving
}

/// `IN_PLACE` writes over the survivors, where the usual way despawns everything first.
fn stock<const IN_PLACE: bool>(count: usize, every: Option<usize>) -> Duration {
    let mut world = scene(count);
    let (snapshot, entering) = timed(|| DynamicWorld::from_world(&world));
    play(&mut world, every);
    let (_, leaving) = timed(|| {
        let mut table = EntityHashMap::default();
        if IN_PLACE {
            let saved = snapshot.entities.iter().map(|saved| (saved.entity, saved.entity));
            table.extend(saved.filter(|&(entity, _)| world.entities().contains_spawned(entity)));
        }
        for entity in
            entities(&mut world).into_iter().rev().filter(|entity| !table.contains_key(entity))
        {
            world.despawn(entity);
        }
        snapshot.write_to_world(&mut world, &mut table).expect("registered types");
        drop(snapshot);
    });
    check(&mut world, count);
    entering + leaving
}

fn scene(count: usize) -> World {
    let mut world = World::new();
    let registry = AppTypeRegistry::default();
    registry.write().register::<Position>();
    registry.write().register::<Serial>();
    registry.write().register::<Follows>();
    world.insert_resource(registry);
    (0..count).fold(Entity::PLACEHOLDER, |last, serial| {
        world.spawn((Position(0.0, 0.0, 0.0), Serial(serial), Follows(last))).id()
    });
    world
}

fn play(world: &mut World, every: Option<usize>) {
    for mut position in world.query::<&mut Position>().iter_mut(world) {
        position.1 -= 1.0;
    }
    let Some(every) = every else { return };
    for entity in entities(world).into_iter().step_by(every) {
        world.despawn(entity);
        world.spawn((Position(1.0, 1.0, 1.0), Serial(0), Follows(entity)));
    }
}

fn check(world: &mut World, count: usize) {
    let mut all = world.query::<(&Position, &Serial, &Follows)>();
    assert_eq!(all.iter(world).count(), count);
    for (position, &Serial(serial), follows) in all.iter(world) {
        assert_eq!(position.1, 0.0);
        assert_eq!(world.get::<Serial>(follows.0).map(|serial| serial.0), serial.checked_sub(1));
    }
}

fn entities(world: &mut World) -> Vec<Entity> {
    world.query_filtered::<Entity, With<Serial>>().iter(world).collect()
}

/// Processor time, which other programs on the machine disturb less than the clock's.
fn timed<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let began = ProcessTime::now();
    (work(), began.elapsed())
}
