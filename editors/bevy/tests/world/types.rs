//! One type of each kind that a scene can hold.

use std::time::Duration;

use bevy_ecs::entity::MapEntities;
use bevy_ecs::prelude::*;
use playsync_bevy::{Bevy, PlayController};

pub(crate) const DELTA: Duration = Duration::from_millis(10);

#[derive(Component, Debug, Clone, Default, PartialEq)]
pub(crate) struct Health(pub u8);

#[derive(Component, Debug, Clone, PartialEq)]
#[component(storage = "SparseSet")]
#[require(Health)]
pub(crate) struct Burning(pub u8);

#[derive(Component, Debug, Clone, PartialEq)]
#[component(immutable)]
pub(crate) struct Aim(#[entities] pub Entity);

#[derive(Component, Debug, Clone, PartialEq)]
pub(crate) struct Friends(#[entities] pub Vec<Entity>);

#[derive(Component, Debug, Clone, PartialEq)]
#[relationship(relationship_target = Inventory)]
pub(crate) struct HeldBy {
    #[relationship]
    pub holder: Entity,
    pub slot: u8,
}

#[derive(Component, Debug)]
#[relationship_target(relationship = HeldBy)]
pub(crate) struct Inventory(Vec<Entity>);

#[derive(Resource, MapEntities, Debug, Clone, PartialEq)]
#[component(map_entities)]
pub(crate) struct Leader(#[entities] pub Entity);

#[derive(Resource, Debug, Clone, Default, PartialEq)]
pub(crate) struct Score(pub u32);

/// Not registered.
#[derive(Component, Debug)]
pub(crate) struct Foreign;

pub(crate) fn engine() -> Bevy {
    Bevy::new()
        .component::<Health>()
        .component::<Burning>()
        .component::<Aim>()
        .component::<Friends>()
        .relationship::<HeldBy>()
        .resource::<Leader>()
        .resource::<Score>()
}

pub(crate) fn editor(world: World) -> PlayController {
    PlayController::new(engine(), world)
}
