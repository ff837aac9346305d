use std::any::type_name;
use std::rc::Rc;

use bevy_ecs::prelude::*;
use playsync_bevy::editor::LeakGuard;
use playsync_bevy::{AdditiveScene, PlayController};

use crate::types::*;

#[derive(Event)]
struct Ping;

#[derive(Resource, Default)]
struct Pings;

fn healths(world: &mut World) -> Vec<u8> {
    world.query::<&Health>().iter(world).map(|health| health.0).collect()
}

#[test]
fn the_selection_follows_a_respawned_entity_and_drops_a_spawned_one() {
    let mut world = World::new();
    let [kept, killed] = [1, 2].map(|health| world.spawn(Health(health)).id());
    let mut editor = editor(world);
    editor.play();
    editor.world_mut().despawn(killed);
    let spawned = editor.world_mut().spawn(Health(3)).id();

    let selection = editor.stop(&[killed, spawned, kept]).selection;
    assert_eq!(selection[1..], [kept]);
    assert_eq!(editor.world().get(selection[0]), Some(&Health(2)));
}

#[test]
fn what_cannot_be_copied_is_named_by_type_unless_it_is_ignored() {
    #[derive(Component)]
    struct Gizmo;
    let mut world = World::new();
    let entity = world.spawn((Health(1), Foreign)).id();
    world.spawn(Gizmo);
    world.init_resource::<Pings>();
    world.insert_non_send(Rc::new(0u8));
    let mut editor = PlayController::new(engine().ignore::<Gizmo>(), world);
    editor.play();

    let expected = [type_name::<Rc<u8>>(), type_name::<Pings>(), type_name::<Foreign>()];
    assert_eq!(editor.report().unsupported.clone().unwrap(), expected);
    editor.world_mut().entity_mut(entity).insert(Gizmo);
    editor.stop(&[]);
    let entity = editor.world().entity(entity);
    assert!(entity.contains::<Foreign>() && entity.contains::<Gizmo>());
}

#[test]
fn nothing_that_the_play_created_survives_whether_registered_or_not() {
    let mut world = World::new();
    let entity = world.spawn(Health(1)).id();
    let mut editor = editor(world);
    editor.play();
    let world = editor.world_mut();
    world.entity_mut(entity).insert(Foreign).observe(|_: On<Remove<Foreign>>| panic!("too late"));
    world.init_resource::<Pings>();
    world.insert_non_send(Rc::new(0u8));
    let system = world.register_system(|| {});

    editor.stop(&[]).assert_clean();
    let world = editor.world_mut();
    assert_eq!(world.entity(entity).archetype().component_count(), 1);
    assert!(!world.contains_resource::<Pings>() && !world.contains_non_send::<Rc<u8>>());
    assert!(world.run_system(system).is_err());
}

#[test]
fn the_editors_own_observers_stay_and_cannot_spoil_the_restored_scene() {
    let mut world = World::new();
    let entity = world.spawn(Health(1)).id();
    world.insert_resource(Score(0));
    world.add_observer(|_: On<Ping>, mut score: ResMut<Score>| score.0 += 100);
    world.add_observer(|_: On<Add<Health>>, mut score: ResMut<Score>, mut commands: Commands| {
        score.0 += 1;
        commands.spawn(Foreign);
    });
    let mut editor = editor(world);
    editor.play();
    editor.world_mut().despawn(entity);
    editor.world_mut().remove_resource::<Score>();

    editor.stop(&[]).assert_clean();
    let world = editor.world_mut();
    assert_eq!(world.query::<&Foreign>().iter(world).count(), 0);
    world.trigger(Ping);
    assert_eq!((healths(world), world.resource::<Score>().0), (vec![1], 100));
}

#[test]
fn a_hook_that_panics_does_not_cost_the_scene() {
    #[derive(Component)]
    #[component(on_remove = Self::explode)]
    struct Mine;
    impl Mine {
        fn explode(_: bevy_ecs::world::DeferredWorld, _: bevy_ecs::lifecycle::HookContext) {
            panic!("boom");
        }
    }
    let mut world = World::new();
    let entity = world.spawn(Health(1)).id();
    let mut editor = editor(world);
    editor.play();
    editor.world_mut().spawn(Mine);
    editor.world_mut().despawn(entity);

    assert_eq!(editor.stop(&[]).faults[0].to_string(), "despawning an entity panicked: boom");
    assert_eq!(healths(editor.world_mut()), [1]);
}

#[test]
fn tracked_objects_in_the_scene_are_not_leaks() {
    #[derive(Component, Clone)]
    struct Mesh(#[expect(dead_code, reason = "held for its drop")] LeakGuard);
    let mut editor = PlayController::new(engine().component::<Mesh>(), World::new());
    let tracker = editor.leak_tracker().clone();
    let authored = editor.world_mut().spawn(Mesh(tracker.track("mesh"))).id();
    editor.play();
    editor.world_mut().entity_mut(authored).insert(Mesh(tracker.track("mesh")));
    editor.world_mut().spawn(Mesh(tracker.track("mesh")));
    editor.stop(&[]).assert_clean();
}

#[test]
fn an_additive_scene_plays_in_the_main_world_and_comes_back_with_it() {
    let mut world = World::new();
    let mut level = World::new();
    world.spawn(Health(1));
    let boss = level.spawn(Health(2)).id();
    let guard = level.spawn((Aim(boss), ChildOf(boss), Foreign)).id();
    level.insert_resource(Score(5));
    let mut editor = editor(world);
    editor.add_store("level", AdditiveScene::new(level));
    editor.play();

    let unsupported = editor.report().unsupported.clone().unwrap();
    assert_eq!(unsupported, [type_name::<Foreign>(), type_name::<Score>()]);
    assert_eq!(healths(editor.world_mut()), [1, 2]);
    let level = editor.store_mut::<AdditiveScene>("level").unwrap();
    let copies = level.table().translate(&[boss, guard]);
    level.world_mut().entity_mut(boss).insert(Health(0));
    assert_eq!(editor.world().get(copies[1]), Some(&Aim(copies[0])));
    assert_eq!(editor.world().get(copies[1]), Some(&ChildOf(copies[0])));

    editor.stop(&[]).assert_clean();
    assert_eq!(healths(editor.world_mut()), [1]);
    assert_eq!(healths(editor.store_mut::<AdditiveScene>("level").unwrap().world_mut()), [2]);
}
