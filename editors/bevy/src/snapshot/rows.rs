use bevy_ecs::component::IS_RESOURCE;
use bevy_ecs::entity::EntityHashMap;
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
        Self(
            ordered
                .map(|(id, table)| (TableId::from_usize(id), table.entities().to_vec()))
                .collect(),
        )
    }

    pub(super) fn restore(self, world: &mut World, handles: &Handles) {
        for (table, mut wanted) in self.0 {
            wanted.iter_mut().for_each(|entity| *entity = handles.now(*entity));
            sort(world, table, &wanted);
        }
    }
}

/// Bevy has no way to swap rows, but an entity that leaves its table and returns has
/// swapped with the last. Each such swap sends the last entity home, or opens a new cycle.
fn sort(world: &mut World, table: TableId, wanted: &[Entity]) {
    let now = rows(world, table);
    if now.len() != wanted.len() {
        return;
    }
    let misplaced = Vec::from_iter((0..now.len()).filter(|&row| now[row] != wanted[row]));
    let homes = EntityHashMap::from_iter(misplaced.iter().map(|&row| (wanted[row], row)));
    if !misplaced.iter().all(|&row| homes.contains_key(&now[row])) {
        return;
    }

    let last = wanted.len() - 1;
    let mut unsettled = misplaced.iter().copied().peekable();
    for _ in 0..2 * misplaced.len() {
        let now = rows(world, table);
        if now.len() != wanted.len() {
            return;
        }
        while unsettled.next_if(|&row| now[row] == wanted[row]).is_some() {}
        let Some(&first) = unsettled.peek() else { return };
        let entity =
            now[homes.get(&now[last]).copied().filter(|&home| home != last).unwrap_or(first)];
        world.entity_mut(entity).insert(Aside).remove::<Aside>();
    }
}

fn rows(world: &World, table: TableId) -> &[Entity] {
    world.storages().tables[table].entities()
}
