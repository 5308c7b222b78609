//! Walking parts of a hierarchy, parents first.

use std::iter;

use super::links::Links;
use crate::storage::OrderedSet;
use crate::table::{NONE, Packing};

/// The memory of a walk. Entities are packed slots.
#[derive(Default)]
pub struct Descent {
    given: OrderedSet,
    /// The given entities and their ancestors.
    climbed: OrderedSet,
    /// The given entities that have no given ancestor, and one given entity from each cycle that
    /// has any.
    tops: Vec<u32>,
    /// The entities in `climbed` that the walk will reach.
    covered: OrderedSet,
    /// Entities with their parents.
    stack: Vec<(u32, u32)>,
}

impl Descent {
    /// Yields each entity with its parent. `packing` is a function so that it stays a constant.
    #[inline]
    pub(super) fn walk<'a, P: Fn() -> Packing, G: Iterator<Item = u32>>(
        &'a mut self,
        links: Links<'a>,
        packing: P,
        given: G,
    ) -> impl Iterator<Item = (u32, Option<u32>)> + use<'a, P, G> {
        for set in [&mut self.given, &mut self.climbed, &mut self.covered] {
            set.clear();
        }
        given.for_each(|entity| _ = self.given.insert(entity));
        self.find_tops(|entity| links.parent(packing(), entity));

        let (mut tops, mut top, stack) = (self.tops.iter(), NONE, &mut self.stack);
        stack.clear();
        iter::from_fn(
            #[inline(always)]
            move || {
                // An entity has one parent, so only the top of a cycle can be reached again.
                let (entity, parent) = match iter::from_fn(|| stack.pop()).find(|it| it.0 != top) {
                    Some((entity, parent)) => (entity, Some(parent)),
                    None => {
                        top = *tops.next()?;
                        (top, links.parent(packing(), top))
                    }
                };
                links.push_children(packing(), entity, stack);
                Some((entity, parent))
            },
        )
    }

    /// Climbs from each given entity to where an earlier climb has been.
    fn find_tops(&mut self, parent: impl Fn(u32) -> Option<u32>) {
        let Self { given, climbed, tops, covered, .. } = self;
        tops.clear();
        for &start in &given.list {
            let (first, mut next) = (climbed.list.len(), Some(start));
            while let Some(entity) = next.filter(|&entity| climbed.insert(entity)) {
                next = parent(entity);
            }
            let path = &climbed.list[first..];
            let cycle = next.and_then(|end| path.iter().position(|&entity| entity == end));
            let is_given = |&entity: &u32| given.contains(entity);
            let top = match next {
                Some(end) if covered.contains(end) => None,
                _ => {
                    let on_cycle =
                        cycle.and_then(|at| Some(at + path[at..].iter().position(is_given)?));
                    let Some(top) = on_cycle.or_else(|| path.iter().rposition(is_given)) else {
                        continue;
                    };
                    tops.push(path[top]);
                    // From any entity on a cycle, the walk reaches the whole cycle.
                    on_cycle.is_none().then_some(top)
                }
            };
            let reached = top.map_or(path, |top| &path[..=top]);
            reached.iter().for_each(|&entity| _ = covered.insert(entity));
        }
    }
}
