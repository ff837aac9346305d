use bevy_ecs::component::IS_RESOURCE;
use bevy_ecs::prelude::*;
use bevy_ecs::storage::TableId;

use super::handles::Handles;

/// The order in which queries visit entities. A game that depends on it would otherwise
/// play differently the second time.
pub(super) struct RowOrder(Vec<(TableId, Vec<Entity>)>);

/// Takes an entity out of its table for a moment.
#[derive(Component)]
struct Aside;

impl RowOrder {
    pub(super) fn take(world: &World) -> Self {
        let tables = world.storages().tables.iter().enumerate();
        let ordered =
            tables.filter(|(_, table)| table.entity_count() > 1 && !table.has_column(IS_RESOURCE));
        let rows = ordered.map(|(id, table)| (TableId::from_usize(id), table.entities().to_vec()));
        Self(rows.collect())
    }

    pub(super) fn restore(self, world: &mut World, handles: &Handles) {
        for (table, mut wanted) in self.0 {
            for entity in wanted.iter_mut() {
                *entity = handles.now(*entity);
            }
            sort(world, table, &wanted);
        }
    }
}

/// Bevy has no way to swap rows, but an entity that leaves its table and returns has
/// swapped with the last. Each such swap sends the last entity home, or opens a new cycle.
fn sort(world: &mut World, table: TableId, wanted: &[Entity]) {
    let Some(mut homes) = homes(world, table, wanted) else { return };
    let last = homes.len() - 1;
    for row in 0..last {
        while homes[row] as usize != row {
            let leaving = Some(homes[last] as usize).filter(|&home| home != last).unwrap_or(row);
            homes.swap(leaving, last);
            let Some(&entity) = rows(world, table).get(leaving) else { return };
            world.entity_mut(entity).insert(Aside).remove::<Aside>();
        }
    }
}

/// For each row, the row in which its entity belongs. `None` if the table is in order, or
/// has other entities than it had.
fn homes(world: &World, table: TableId, wanted: &[Entity]) -> Option<Vec<u32>> {
    let now = rows(world, table);
    if now.len() != wanted.len() || now == wanted {
        return None;
    }
    let mut homes = vec![0; wanted.len()];
    for (home, &entity) in (0..).zip(wanted) {
        let place = world.entities().get_spawned(entity).ok().filter(|at| at.table_id == table)?;
        homes[place.table_row.index()] = home;
    }
    Some(homes)
}

fn rows(world: &World, table: TableId) -> &[Entity] {
    world.storages().tables[table].entities()
}
