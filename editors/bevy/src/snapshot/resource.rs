use std::any::type_name;

use bevy_ecs::prelude::*;

use super::Column;
use super::handles::Handles;

struct Value<R>(Option<R>);

pub(crate) fn copy_resource<R: Resource + Clone>(world: &World) -> Box<dyn Column> {
    Box::new(Value(world.get_resource::<R>().cloned()))
}

impl<R: Resource + Clone> Column for Value<R> {
    fn name(&self) -> &'static str {
        type_name::<R>()
    }

    fn holds_resource(&self) -> bool {
        self.0.is_some()
    }

    // Hooks and observers may count on the resource while the scene is put back.
    fn detach(&mut self, world: &mut World) {
        if let Some(value) = self.0.as_ref().filter(|_| !world.contains_resource::<R>()) {
            world.insert_resource(value.clone());
        }
    }

    fn insert(&mut self, _: &mut World, handles: &mut Handles) {
        if let Some(value) = &mut self.0 {
            R::map_entities(value, handles);
        }
    }

    fn overwrite(&mut self, world: &mut World) {
        if let Some(value) = self.0.take() {
            world.insert_resource(value);
        }
    }
}
