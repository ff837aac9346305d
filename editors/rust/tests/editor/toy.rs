//! The smallest engine: the world is a list of words, and an entity is an index into it.

use std::time::Duration;

use playsync_editor::{Engine, EntityTable, Fault, Frame, PlayController, PlayEvent};

pub(crate) const DELTA: Duration = Duration::from_millis(10);

pub(crate) struct Toy;

type World = Vec<&'static str>;
type System = Box<dyn FnMut(&mut World)>;

pub(crate) fn editor() -> PlayController<Toy> {
    PlayController::new(Toy, vec!["scene"])
}

pub(crate) fn events(editor: &mut PlayController<Toy>) -> Vec<PlayEvent<usize>> {
    std::iter::from_fn(|| editor.next_event()).collect()
}

impl Engine for Toy {
    type World = World;
    type Entity = usize;
    type Snapshot = World;
    type Systems = System;
    type Schedule = Vec<System>;

    fn snapshot(&self, world: &mut World) -> World {
        world.clone()
    }

    fn unsupported(&self, _: &World) -> Vec<String> {
        Vec::new()
    }

    fn restore(
        &self,
        world: &mut World,
        snapshot: World,
        _: &mut Vec<Fault>,
    ) -> EntityTable<usize> {
        *world = snapshot;
        (0..world.len()).map(|index| (index, index)).collect()
    }

    fn add_systems(
        &self,
        _: &mut World,
        schedule: &mut Vec<System>,
        _: &str,
        systems: Vec<System>,
    ) -> Result<(), String> {
        schedule.extend(systems);
        Ok(())
    }

    fn run_frame(
        &self,
        world: &mut World,
        schedule: &mut Vec<System>,
        _: Frame,
    ) -> Result<(), Fault> {
        for system in schedule.iter_mut() {
            system(world);
        }
        Ok(())
    }
}
