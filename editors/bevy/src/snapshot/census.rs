use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::component::{ComponentId, IS_RESOURCE};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemIdMarker;
use playsync_editor::{EntityTable, Fault};

use super::handles::Handles;

/// An observer can answer each despawn with a spawn, so sweeping has to end somewhere.
const SWEEPS: usize = 16;
/// Faults kept of one sweep: a `Drop` that panics does so for every entity.
const FAULTS: usize = 16;

/// What existed: the entities, the types on each, and the resources.
pub(super) struct Census {
    groups: Vec<Group>,
    resources: Vec<ComponentId>,
    non_sends: Vec<ComponentId>,
}

struct Group {
    archetype: ArchetypeId,
    entities: Vec<Entity>,
    /// False for observers and one-shot systems, of which only a shell would come back.
    respawns: bool,
}

impl Census {
    pub(super) fn take(world: &World) -> Self {
        let code = [world.component_id::<Observer>(), world.component_id::<SystemIdMarker>()];
        let groups = scene_archetypes(world).map(|archetype| Group {
            archetype: archetype.id(),
            entities: entities(archetype).collect(),
            respawns: !code.iter().flatten().any(|&id| archetype.contains(id)),
        });
        Self {
            groups: groups.collect(),
            resources: resource_ids(world).collect(),
            non_sends: non_send_ids(world).collect(),
        }
    }

    pub(super) fn handles(&self) -> Handles {
        Handles::new(self.entities())
    }

    /// Removes every component, entity and resource that the census doesn't have.
    pub(super) fn sweep(
        &self,
        world: &mut World,
        handles: &Handles,
        ignored: &[ComponentId],
        faults: &mut Vec<Fault>,
    ) {
        for _ in 0..SWEEPS {
            // Components first: a relationship among them could take its entity along.
            let stripped = self.strip(world, handles, ignored, faults);
            let despawned = despawn(world, strangers(scene_archetypes(world), handles), faults);
            let removed = self.remove_resources(world, ignored, faults);
            if !(stripped || despawned || removed) {
                return;
            }
        }
        faults.push(Fault::failed("restoring", "a hook or an observer keeps adding to the world"));
    }

    /// Gives an empty entity to each that the play despawned.
    pub(super) fn respawn(&self, world: &mut World, handles: &mut Handles) {
        let gone = self.respawning().filter(|&old| !world.entities().contains_spawned(old));
        handles.spawn(Vec::from_iter(gone), world);
    }

    /// Gives every entity an empty one in another world.
    pub(super) fn spawn_all(&self, world: &mut World) -> Handles {
        let mut handles = Handles::default();
        handles.spawn(self.respawning().collect(), world);
        handles
    }

    pub(super) fn table(&self, world: &World, handles: &Handles) -> EntityTable<Entity> {
        let pairs = self.entities().map(|old| (old, handles.now(old)));
        pairs
            .filter(|&(_, new)| handles.is_scene(new) && world.entities().contains_spawned(new))
            .collect()
    }

    fn entities(&self) -> impl Iterator<Item = Entity> {
        self.groups.iter().flat_map(|group| &group.entities).copied()
    }

    fn respawning(&self) -> impl Iterator<Item = Entity> {
        self.groups.iter().filter(|group| group.respawns).flat_map(|group| &group.entities).copied()
    }

    fn strip(
        &self,
        world: &mut World,
        handles: &Handles,
        ignored: &[ComponentId],
        faults: &mut Vec<Fault>,
    ) -> bool {
        let mut stripped = false;
        let mut added = Vec::new();
        for Group { archetype, entities, .. } in &self.groups {
            for entity in entities.iter().map(|&old| handles.now(old)) {
                let location = world.entities().get_spawned(entity).ok();
                let Some(now) = location.filter(|now| now.archetype_id != *archetype) else {
                    continue;
                };
                let then = &world.archetypes()[*archetype];
                let now = &world.archetypes()[now.archetype_id];
                added.clear();
                added.extend(
                    now.iter_components().filter(|id| !then.contains(*id) && !ignored.contains(id)),
                );
                if !added.is_empty() {
                    stripped = true;
                    attempt("removing a component", faults, || {
                        world.entity_mut(entity).remove_by_ids(&added);
                    });
                }
            }
        }
        stripped
    }

    fn remove_resources(
        &self,
        world: &mut World,
        ignored: &[ComponentId],
        faults: &mut Vec<Fault>,
    ) -> bool {
        let is_new =
            |known: &[ComponentId], id: &ComponentId| !known.contains(id) && !ignored.contains(id);
        let resources =
            Vec::from_iter(resource_ids(world).filter(|id| is_new(&self.resources, id)));
        let non_sends =
            Vec::from_iter(non_send_ids(world).filter(|id| is_new(&self.non_sends, id)));
        for &id in &resources {
            attempt("removing a resource", faults, || world.remove_resource_by_id(id));
        }
        for &id in &non_sends {
            attempt("removing a resource", faults, || world.remove_non_send_by_id(id));
        }
        !(resources.is_empty() && non_sends.is_empty())
    }
}

/// The play's observers go first, or they would react to the restoring.
pub(super) fn despawn_new_observers(world: &mut World, handles: &Handles, faults: &mut Vec<Fault>) {
    let Some(observer) = world.component_id::<Observer>() else { return };
    let archetypes = scene_archetypes(world).filter(|archetype| archetype.contains(observer));
    let observers = strangers(archetypes, handles);
    despawn(world, observers, faults);
}

/// Resources are entities too, and are left to their own columns.
pub(super) fn scene_archetypes(world: &World) -> impl Iterator<Item = &Archetype> {
    let archetypes = world.archetypes().iter();
    archetypes.filter(|archetype| !archetype.is_empty() && !archetype.contains(IS_RESOURCE))
}

/// The entities of the scene that have a `C`. A query would skip the disabled ones.
pub(super) fn entities_with<C: Component>(world: &World) -> impl Iterator<Item = (Entity, &C)> {
    let id = world.component_id::<C>();
    let archetypes = scene_archetypes(world)
        .filter(move |archetype| id.is_some_and(|id| archetype.contains(id)));
    archetypes.flat_map(entities).filter_map(|entity| Some((entity, world.get(entity)?)))
}

pub(crate) fn non_send_ids(world: &World) -> impl Iterator<Item = ComponentId> {
    world.storages().non_sends.iter().filter(|(_, data)| data.is_present()).map(|(id, _)| id)
}

fn resource_ids(world: &World) -> impl Iterator<Item = ComponentId> {
    world.iter_resources().map(|(id, ..)| id)
}

fn entities(archetype: &Archetype) -> impl Iterator<Item = Entity> {
    archetype.entities().iter().map(|entity| entity.id())
}

fn strangers<'w>(
    archetypes: impl Iterator<Item = &'w Archetype>,
    handles: &Handles,
) -> Vec<Entity> {
    archetypes.flat_map(entities).filter(|&entity| !handles.is_scene(entity)).collect()
}

fn despawn(world: &mut World, entities: Vec<Entity>, faults: &mut Vec<Fault>) -> bool {
    // From the back, which moves no other row. An error is a child that went with its parent.
    for &entity in entities.iter().rev() {
        attempt("despawning an entity", faults, || world.try_despawn(entity));
    }
    !entities.is_empty()
}

fn attempt<T>(what: &str, faults: &mut Vec<Fault>, work: impl FnOnce() -> T) {
    let fault = Fault::catch(what, work).err();
    faults.extend(fault.filter(|fault| faults.len() < FAULTS && !faults.contains(fault)));
}
