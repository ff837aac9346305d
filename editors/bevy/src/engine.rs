use std::any::TypeId;
use std::collections::{BTreeMap, BTreeSet};

use bevy_ecs::component::{ComponentId, IS_RESOURCE};
use bevy_ecs::entity_disabling::{DefaultQueryFilters, Disabled};
use bevy_ecs::error::FallbackErrorHandler;
use bevy_ecs::observer::ObservedBy;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use bevy_ecs::resource::IsResource;
use bevy_ecs::schedule::ScheduleConfigs;
use bevy_ecs::system::ScheduleSystem;
use playsync_editor::{Engine, EntityTable, Fault, Frame, Reporter};

use crate::snapshot::{self, Copier, Overwrite, Snapshot};
use crate::{PlaySchedule, Playsync};

/// The [`Engine`] for a Bevy world: the list of types that make up the scene.
///
/// Whatever else is on the world at Play is reported as unsupported. Its values stay
/// as the play leaves them, and are lost with an entity that the play despawns.
#[derive(Debug, Clone)]
#[must_use]
pub struct Bevy {
    copiers: Vec<Copier>,
    /// Every type that is accounted for, and how.
    known: BTreeMap<TypeId, Treatment>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Treatment {
    Copied,
    Ignored,
    /// Bookkeeping, Bevy's or ours: not worth naming, but removed if the play adds it.
    Internal,
}

impl Bevy {
    /// An engine that knows `Name`, `Disabled` and the hierarchy.
    pub fn new() -> Self {
        let internal = [
            TypeId::of::<DefaultQueryFilters>(),
            TypeId::of::<FallbackErrorHandler>(),
            TypeId::of::<IsResource>(),
            TypeId::of::<ObservedBy>(),
            TypeId::of::<Playsync>(),
            TypeId::of::<Schedules>(),
        ];
        let known = internal.into_iter().map(|id| (id, Treatment::Internal)).collect();
        let bare = Self { copiers: Vec::new(), known };
        bare.component::<Name>().component::<Disabled>().relationship::<ChildOf>()
    }

    /// Restores the component `C`. Its fields marked `#[entities]` are translated.
    pub fn component<C: Component<Mutability: Overwrite<C>> + Clone>(self) -> Self {
        self.copy::<C>(snapshot::copy_component::<C>)
    }

    /// Restores the resource `R`. With `#[component(map_entities)]` its handles are translated.
    pub fn resource<R: Resource + Clone>(self) -> Self {
        self.copy::<R>(snapshot::copy_resource::<R>)
    }

    /// Restores both sides of the relationship `R`, and the order of its sources.
    pub fn relationship<R: Relationship + Clone>(mut self) -> Self {
        self.known.insert(TypeId::of::<R::RelationshipTarget>(), Treatment::Copied);
        self.copy::<R>(snapshot::copy_relationship::<R>)
    }

    /// Declares the component or resource `T` the editor's own: it is neither restored,
    /// removed nor reported. A type that is registered, here or by [`new`](Self::new), stays so.
    pub fn ignore<T: 'static>(mut self) -> Self {
        self.known.entry(TypeId::of::<T>()).or_insert(Treatment::Ignored);
        self
    }

    fn copy<T: 'static>(mut self, copier: Copier) -> Self {
        if self.known.insert(TypeId::of::<T>(), Treatment::Copied) != Some(Treatment::Copied) {
            self.copiers.push(copier);
        }
        self
    }

    fn treatment(&self, world: &World, id: ComponentId) -> Option<Treatment> {
        self.known.get(&world.components().get_info(id)?.type_id()?).copied()
    }
}

impl Default for Bevy {
    fn default() -> Self {
        Self::new()
    }
}

impl Engine for Bevy {
    type World = World;
    type Entity = Entity;
    type Snapshot = Snapshot;
    type Systems = ScheduleConfigs<ScheduleSystem>;
    type Schedule = PlaySchedule;

    fn snapshot(&self, world: &mut World) -> Snapshot {
        world.flush();
        // Removals are kept for two frames, and a fresh system would see the last stop's.
        world.clear_trackers();
        world.clear_trackers();
        Snapshot::take(world, &self.copiers)
    }

    fn unsupported(&self, world: &World) -> Vec<String> {
        let mut found = BTreeSet::from_iter(snapshot::non_send_ids(world));
        for archetype in world.archetypes().iter().filter(|archetype| !archetype.is_empty()) {
            let is_left_out = |&id: &ComponentId| match self.treatment(world, id) {
                // Of a resource's entity, only the resource is copied.
                Some(Treatment::Copied) => {
                    archetype.contains(IS_RESOURCE) && world.resource_entities().get(id).is_none()
                }
                treatment => treatment.is_none(),
            };
            found.extend(archetype.iter_components().filter(is_left_out));
        }
        found.retain(|&id| self.treatment(world, id) != Some(Treatment::Ignored));
        let names = found.into_iter().filter_map(|id| world.components().get_name(id));
        names.map(|name| name.to_string()).collect()
    }

    fn restore(
        &self,
        world: &mut World,
        snapshot: Snapshot,
        faults: &mut Vec<Fault>,
    ) -> EntityTable<Entity> {
        let ignored = self.known.iter().filter(|&(_, &treatment)| treatment == Treatment::Ignored);
        let ignored = Vec::from_iter(ignored.filter_map(|(&id, _)| world.components().get_id(id)));
        snapshot.restore(world, &ignored, faults)
    }

    fn provide_reporter(&self, world: &mut World, reporter: &Reporter) {
        world.insert_resource(Playsync(reporter.clone()));
    }

    fn add_systems(
        &self,
        world: &mut World,
        schedule: &mut PlaySchedule,
        owner: &str,
        systems: Vec<Self::Systems>,
    ) -> Result<(), String> {
        schedule.add_stage(world, owner, systems)
    }

    fn run_frame(
        &self,
        world: &mut World,
        schedule: &mut PlaySchedule,
        frame: Frame,
    ) -> Result<(), Fault> {
        schedule.run(world, frame)
    }
}
