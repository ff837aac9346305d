use bevy_ecs::prelude::*;

/// Which entities belong to the scene, and the new handles of those that were respawned.
///
/// Both are asked about every entity several times, so they are indexed, not hashed.
#[derive(Default)]
pub(crate) struct Handles {
    scene: Vec<Option<Entity>>,
    /// The old handle and the new, at the index of the old.
    moved: Vec<Option<(Entity, Entity)>>,
}

impl Handles {
    pub(super) fn new(scene: impl Iterator<Item = Entity>) -> Self {
        let mut handles = Self::default();
        for entity in scene {
            put(&mut handles.scene, entity, entity);
        }
        handles
    }

    /// The handle that `old` has now.
    #[inline]
    pub(super) fn now(&self, old: Entity) -> Entity {
        match self.moved.get(index(old)) {
            Some(&Some((from, to))) if from == old => to,
            _ => old,
        }
    }

    pub(super) fn is_scene(&self, entity: Entity) -> bool {
        self.scene.get(index(entity)) == Some(&Some(entity))
    }

    /// Moves each of `olds` to a new, empty entity.
    pub(super) fn spawn(&mut self, olds: Vec<Entity>, world: &mut World) {
        let news = world.spawn_batch(std::iter::repeat_n((), olds.len()));
        for (old, new) in olds.into_iter().zip(news) {
            self.set_mapped(old, new);
            put(&mut self.scene, new, new);
        }
    }
}

impl EntityMapper for Handles {
    #[inline]
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.now(source)
    }

    fn set_mapped(&mut self, source: Entity, target: Entity) {
        put(&mut self.moved, source, (source, target));
    }
}

fn put<T: Copy>(slots: &mut Vec<Option<T>>, entity: Entity, value: T) {
    if slots.len() <= index(entity) {
        slots.resize(index(entity) + 1, None);
    }
    slots[index(entity)] = Some(value);
}

#[inline]
fn index(entity: Entity) -> usize {
    entity.index_u32() as usize
}
