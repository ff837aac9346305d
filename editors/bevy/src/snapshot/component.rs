use std::any::type_name;

use bevy_ecs::component::{Immutable, Mutable};
use bevy_ecs::prelude::*;

use super::Column;
use super::census::entities_with;
use super::handles::Handles;

/// Lets one method register mutable and immutable components. Both kinds have it.
pub trait Overwrite<C> {
    #[doc(hidden)]
    const IN_PLACE: bool;

    #[doc(hidden)]
    fn overwrite(_world: &mut World, _entity: Entity, _value: C) {}
}

impl<C: Component<Mutability = Mutable>> Overwrite<C> for Mutable {
    const IN_PLACE: bool = true;

    fn overwrite(world: &mut World, entity: Entity, value: C) {
        if let Some(mut place) = world.get_mut(entity) {
            *place = value;
        }
    }
}

impl<C> Overwrite<C> for Immutable {
    const IN_PLACE: bool = false;
}

struct Values<C>(Vec<(Entity, C)>);

pub(crate) fn copy_component<C>(world: &World) -> Box<dyn Column>
where
    C: Component<Mutability: Overwrite<C>> + Clone,
{
    let values = entities_with::<C>(world).map(|(entity, value)| (entity, value.clone()));
    Box::new(Values(values.collect()))
}

impl<C: Component<Mutability: Overwrite<C>> + Clone> Column for Values<C> {
    fn name(&self) -> &'static str {
        type_name::<C>()
    }

    fn insert(&mut self, world: &mut World, handles: &mut Handles) {
        let id = world.register_component::<C>();
        let mut absent = Vec::new();
        for (entity, value) in &mut self.0 {
            let old = std::mem::replace(entity, handles.now(*entity));
            C::map_entities(value, handles);
            let lacks = || world.get_entity(old).is_ok_and(|current| !current.contains_id(id));
            if C::Mutability::IN_PLACE && (*entity != old || lacks()) {
                absent.push((*entity, value.clone()));
            }
        }
        if !C::Mutability::IN_PLACE {
            absent = std::mem::take(&mut self.0);
        }
        // The error lists entities that an observer has just despawned; the table leaves them out.
        let _ = world.try_insert_batch(absent);
        world.flush();
    }

    fn overwrite(&mut self, world: &mut World) {
        for (entity, value) in self.0.drain(..) {
            C::Mutability::overwrite(world, entity, value);
        }
    }
}
