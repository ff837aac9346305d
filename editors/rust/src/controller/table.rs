/// Leads from each entity of the scene before a play to its handle afterwards.
///
/// A survivor leads to itself. What the play spawned is not in the table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EntityTable<Entity> {
    /// Sorted by the old handle.
    pairs: Vec<(Entity, Entity)>,
}

impl<Entity: Copy + Ord> EntityTable<Entity> {
    /// The new handle of `old`.
    pub fn get(&self, old: Entity) -> Option<Entity> {
        let found = self.pairs.binary_search_by_key(&old, |&(old, _)| old);
        found.ok().map(|index| self.pairs[index].1)
    }

    /// The new handles of `selection` in the same order, without what the play spawned.
    pub fn translate(&self, selection: &[Entity]) -> Vec<Entity> {
        selection.iter().filter_map(|&old| self.get(old)).collect()
    }

    /// Every old handle, with its new one.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Entity, Entity)> {
        self.pairs.iter().copied()
    }
}

impl<Entity> Default for EntityTable<Entity> {
    fn default() -> Self {
        Self { pairs: Vec::new() }
    }
}

impl<Entity: Copy + Ord> FromIterator<(Entity, Entity)> for EntityTable<Entity> {
    fn from_iter<I: IntoIterator<Item = (Entity, Entity)>>(pairs: I) -> Self {
        let mut pairs = Vec::from_iter(pairs);
        // The stable sort merges sorted runs, which is what engines hand in.
        pairs.sort_by_key(|&(old, _)| old);
        Self { pairs }
    }
}
