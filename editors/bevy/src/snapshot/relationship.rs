use std::any::type_name;

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;

use super::Column;
use super::census::entities_with;
use super::handles::Handles;

/// Each target, with its sources in order. Bevy's hooks rebuild the target's side.
struct Families<R>(Vec<(Entity, Vec<(Entity, R)>)>);

pub(crate) fn copy_relationship<R: Relationship + Clone>(world: &World) -> Box<dyn Column> {
    let link = |source| Some((source, world.get::<R>(source)?.clone()));
    let families = entities_with::<R::RelationshipTarget>(world)
        .map(|(target, sources)| (target, sources.iter().filter_map(link).collect()));
    Box::new(Families(families.collect()))
}

impl<R: Relationship + Clone> Column for Families<R> {
    fn name(&self) -> &'static str {
        type_name::<R>()
    }

    fn detach(&mut self, world: &mut World) {
        let then = EntityHashMap::from_iter(self.0.iter().map(|(target, links)| (*target, links)));
        let changed = entities_with::<R::RelationshipTarget>(world)
            .filter(|(target, now)| !then.get(target).is_some_and(|links| is_intact(links, *now)));
        for source in Vec::from_iter(changed.flat_map(|(_, now)| now.iter())).into_iter().rev() {
            if let Ok(mut source) = world.get_entity_mut(source) {
                source.remove::<R>();
            }
        }
    }

    fn insert(&mut self, world: &mut World, handles: &mut Handles) {
        for (target, mut links) in self.0.drain(..) {
            let target = handles.now(target);
            for (source, link) in &mut links {
                *source = handles.now(*source);
                R::map_entities(link, handles);
                link.set_risky(target);
            }
            if world.get::<R::RelationshipTarget>(target).is_some_and(|now| is_intact(&links, now))
            {
                continue;
            }
            // Inserting moves a source to the end, so doing so for each leaves them in order.
            for (source, link) in links {
                if let Ok(mut source) = world.get_entity_mut(source) {
                    source.insert(link);
                }
            }
        }
    }
}

fn is_intact<R: Relationship>(links: &[(Entity, R)], now: &R::RelationshipTarget) -> bool {
    // A link that holds more than its target may have changed in a way that doesn't show here.
    size_of::<R>() == size_of::<Entity>() && now.iter().eq(links.iter().map(|&(source, _)| source))
}
