//! Copies a world, and puts it back in place so that survivors keep their handles.

mod census;
mod component;
mod handles;
mod relationship;
mod resource;
mod rows;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use playsync_editor::{EntityTable, Fault};

use self::census::Census;
pub(crate) use self::census::non_send_ids;
pub use self::component::Overwrite;
pub(crate) use self::component::copy_component;
use self::handles::Handles;
pub(crate) use self::relationship::copy_relationship;
pub(crate) use self::resource::copy_resource;
use self::rows::RowOrder;

/// A Bevy world as it was.
pub struct Snapshot {
    census: Census,
    rows: RowOrder,
    columns: Vec<Box<dyn Column>>,
}

/// Copies all the values of one type.
pub(crate) type Copier = fn(&World) -> Box<dyn Column>;

/// The values of one type. Restoring calls each method on every column before the next.
pub(crate) trait Column {
    /// The type.
    fn name(&self) -> &'static str;

    /// Whether the world has only one place for the value, and there is one.
    fn holds_resource(&self) -> bool {
        false
    }

    /// Cuts the links by which despawning what the play made would take the scene along.
    fn detach(&mut self, _world: &mut World) {}

    /// Translates the copies, and inserts what is absent. This runs hooks and observers.
    fn insert(&mut self, world: &mut World, handles: &mut Handles);

    /// Writes the values, which also undoes what those hooks and observers did to them.
    fn overwrite(&mut self, _world: &mut World) {}
}

impl Snapshot {
    pub(crate) fn take(world: &World, copiers: &[Copier]) -> Self {
        let columns = copiers.iter().map(|copy| copy(world)).collect();
        Self { census: Census::take(world), rows: RowOrder::take(world), columns }
    }

    /// Puts `world` back, but for the `ignored` types.
    pub(crate) fn restore(
        self,
        world: &mut World,
        ignored: &[ComponentId],
        faults: &mut Vec<Fault>,
    ) -> EntityTable<Entity> {
        let Self { census, rows, mut columns } = self;
        faults.extend(Fault::catch("a queued command", || world.flush()).err());
        let mut handles = census.handles();
        census::despawn_new_observers(world, &handles, faults);
        for_each(&mut columns, faults, |column| column.detach(world));
        census.sweep(world, &handles, ignored, faults);

        census.respawn(world, &mut handles);
        for_each(&mut columns, faults, |column| column.insert(world, &mut handles));
        // Inserting brings required components, and whatever observers make of it.
        census.sweep(world, &handles, ignored, faults);
        faults.extend(Fault::catch("restoring the order", || rows.restore(world, &handles)).err());
        for_each(&mut columns, faults, |column| column.overwrite(world));
        census.table(world, &handles)
    }

    /// Spawns the entities in another world. Resources stay out, and are named in `left_out`.
    pub(crate) fn spawn_into(
        self,
        world: &mut World,
        left_out: &mut Vec<String>,
    ) -> EntityTable<Entity> {
        let mut handles = self.census.spawn_all(world);
        let (resources, mut columns): (Vec<_>, _) =
            self.columns.into_iter().partition(|column| column.holds_resource());
        left_out.extend(resources.iter().map(|column| column.name().to_owned()));

        let mut faults = Vec::new();
        for_each(&mut columns, &mut faults, |column| column.insert(world, &mut handles));
        for_each(&mut columns, &mut faults, |column| column.overwrite(world));
        left_out.extend(faults.iter().map(Fault::to_string));
        self.census.table(world, &handles)
    }
}

/// A hook or a `Drop` that panics costs its own type, not the rest of the scene.
fn for_each(
    columns: &mut [Box<dyn Column>],
    faults: &mut Vec<Fault>,
    mut step: impl FnMut(&mut dyn Column),
) {
    for column in columns {
        let name = column.name();
        faults
            .extend(Fault::catch(format_args!("restoring `{name}`"), || step(&mut **column)).err());
    }
}
