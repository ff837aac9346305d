//! Whatever a play does, the world afterwards equals the world before, through the table.

use std::collections::BTreeMap;

use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_ecs::resource::IsResource;
use playsync_bevy::{PlayController, PlayEvent};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::types::*;

/// Changes the first entity, perhaps with the help of the second and a number.
type Edit = fn(&mut World, Entity, Entity, u8);

const EDITS: &[(&str, Edit)] = &[
    ("spawn", |world, _, _, n| _ = world.spawn(Health(n))),
    ("spawn a child", |world, entity, _, n| _ = world.spawn((Health(n), ChildOf(entity)))),
    ("spawn an aimer", |world, entity, _, _| _ = world.spawn(Aim(entity))),
    ("despawn", |world, entity, _, _| _ = world.despawn(entity)),
    ("clear", |world, entity, _, _| _ = world.entity_mut(entity).clear()),
    ("heal", |world, entity, _, n| _ = world.entity_mut(entity).insert(Health(n))),
    ("lose health", |world, entity, _, _| _ = world.entity_mut(entity).remove::<Health>()),
    ("burn", |world, entity, _, n| _ = world.entity_mut(entity).insert(Burning(n))),
    ("put out", |world, entity, _, _| _ = world.entity_mut(entity).remove::<Burning>()),
    ("aim", |world, entity, other, _| _ = world.entity_mut(entity).insert(Aim(other))),
    ("befriend", |world, entity, other, _| {
        _ = world.entity_mut(entity).insert(Friends(vec![other, entity]))
    }),
    ("disable", |world, entity, _, _| _ = world.entity_mut(entity).insert(Disabled)),
    ("enable", |world, entity, _, _| _ = world.entity_mut(entity).remove::<Disabled>()),
    ("orphan", |world, entity, _, _| _ = world.entity_mut(entity).remove::<ChildOf>()),
    ("reparent", reparent),
    ("reorder", |world, entity, _, _| {
        if let Some(mut children) = world.get_mut::<Children>(entity) {
            let last = children.len() - 1;
            children.swap(0, last);
        }
    }),
    ("hold", |world, entity, holder, slot| {
        _ = world.entity_mut(entity).insert(HeldBy { holder, slot })
    }),
    ("lead", |world, entity, _, _| world.insert_resource(Leader(entity))),
    ("score", |world, _, _, n| world.insert_resource(Score(n.into()))),
    ("lose the score", |world, _, _, _| _ = world.remove_resource::<Score>()),
];

fn reparent(world: &mut World, child: Entity, parent: Entity, _: u8) {
    let mut line =
        std::iter::successors(Some(parent), |&entity| Some(world.get::<ChildOf>(entity)?.0));
    if line.all(|ancestor| ancestor != child) {
        world.entity_mut(child).insert(ChildOf(parent));
    }
}

type Change = (&'static str, Index, Index, u8);

fn changes() -> impl Strategy<Value = Vec<Change>> {
    let names = Vec::from_iter(EDITS.iter().map(|&(name, _)| name));
    vec((select(names), any::<Index>(), any::<Index>(), any::<u8>()), 0..60)
}

fn apply(world: &mut World, changes: &[Change]) {
    for &(name, first, second, number) in changes {
        let scene = scene(world);
        let (_, edit) = EDITS.iter().find(|&&(known, _)| known == name).unwrap();
        if !scene.is_empty() {
            edit(world, *first.get(&scene), *second.get(&scene), number);
        }
    }
}

fn scene(world: &World) -> Vec<Entity> {
    world
        .iter_entities()
        .filter(|entity| !entity.contains::<IsResource>())
        .map(|entity| entity.id())
        .collect()
}

/// Everything in `world`, with each handle passed through `map`.
fn describe(
    world: &mut World,
    map: &dyn Fn(Entity) -> Entity,
) -> impl PartialEq + std::fmt::Debug + use<> {
    let all = |entities: &mut dyn Iterator<Item = Entity>| Vec::from_iter(entities.map(map));
    let entities = BTreeMap::from_iter(scene(world).into_iter().map(|entity| {
        let found = world.entity(entity);
        let mut types = found.archetype().components().to_vec();
        types.sort();
        let references = (
            found.get::<Aim>().map(|aim| map(aim.0)),
            found.get::<Friends>().map(|friends| all(&mut friends.0.iter().copied())),
            found.get::<ChildOf>().map(|parent| map(parent.0)),
            found.get::<Children>().map(|children| all(&mut children.iter())),
            found.get::<HeldBy>().map(|held| (map(held.holder), held.slot)),
            found.get::<Inventory>().map(|inventory| all(&mut inventory.iter())),
        );
        (
            map(entity),
            (types, found.get::<Health>().cloned(), found.get::<Burning>().cloned(), references),
        )
    }));
    let mut healthy = world.query_filtered::<Entity, (With<Health>, Allow<Disabled>)>();
    let query_order = all(&mut healthy.iter(world));
    let leader = world.get_resource::<Leader>().map(|leader| map(leader.0));
    (entities, query_order, leader, world.get_resource::<Score>().cloned())
}

/// Two worlds made by the same changes have the same handles, so one can stay unplayed.
fn authored(changes: &[Change]) -> PlayController {
    let mut world = World::new();
    world
        .register_bundle::<(Health, Burning, Aim, Friends, HeldBy, Inventory, ChildOf, Children)>();
    world.spawn_batch((0..6).map(Health));
    apply(&mut world, changes);
    editor(world)
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_world_after_stop_equals_the_world_before(authoring in changes(), playing in changes()) {
        let mut editor = authored(&authoring);
        let mut unplayed = authored(&authoring);
        let before = scene(editor.world());
        editor.play();
        prop_assert_eq!(editor.report().unsupported.as_deref(), Some(&[][..]));
        apply(editor.world_mut(), &playing);
        let at_stop = scene(editor.world());
        let stopped = editor.stop(&at_stop);
        stopped.assert_clean();

        let table = std::iter::from_fn(|| editor.next_event()).find_map(|event| match event {
            PlayEvent::Restored(table) => Some(table),
            _ => None,
        });
        let table = table.unwrap();
        prop_assert_eq!(table.iter().len(), before.len());
        prop_assert_eq!(
            describe(editor.world_mut(), &|entity| entity),
            describe(unplayed.world_mut(), &|entity| table.get(entity).unwrap_or(entity))
        );
        let survivors = Vec::from_iter(at_stop.into_iter().filter(|entity| before.contains(entity)));
        prop_assert_eq!(stopped.selection, survivors);
    }
}
