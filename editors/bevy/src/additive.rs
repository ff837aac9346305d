use bevy_ecs::prelude::*;
use playsync_editor::{Engine, EntityTable, Fault, Store};

use crate::{Bevy, Snapshot};

/// A further scene in a world of its own, for `PlayController::add_store`.
///
/// A play gets a copy of its entities in the main world, where systems see them beside
/// the others. Its resources would replace the main world's, so they stay behind and
/// are reported as unsupported.
pub struct AdditiveScene {
    world: World,
    snapshot: Option<Snapshot>,
    table: EntityTable<Entity>,
}

impl AdditiveScene {
    /// The scene that is in `world`.
    pub fn new(world: World) -> Self {
        Self { world, snapshot: None, table: EntityTable::default() }
    }

    /// The scene as it was authored.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The scene, to edit. Edits made during a play end with it.
    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    /// Leads from the scene's entities at Play to where they are now: their copies in
    /// the main world during a play, and their handles in the scene after it.
    pub fn table(&self) -> &EntityTable<Entity> {
        &self.table
    }
}

impl Store<Bevy> for AdditiveScene {
    fn take_over(&mut self, engine: &Bevy, world: &mut World) -> Vec<String> {
        let mut unsupported = engine.unsupported(&self.world);
        self.table = engine.snapshot(&mut self.world).spawn_into(world, &mut unsupported);
        self.snapshot = Some(engine.snapshot(&mut self.world));
        unsupported
    }

    fn restore(&mut self, engine: &Bevy, _: &EntityTable<Entity>, faults: &mut Vec<Fault>) {
        if let Some(snapshot) = self.snapshot.take() {
            self.table = engine.restore(&mut self.world, snapshot, faults);
        }
    }
}
