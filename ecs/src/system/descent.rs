//! Walking parts of a hierarchy, parents first.

use std::iter;

use super::links::Links;
use crate::storage::OrderedSet;
use crate::table::Packing;

/// A member and an id index.
type Node = (usize, u32);

/// The memory of a walk. Entities are packed id indices.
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
    visited: OrderedSet,
    stack: Vec<u32>,
}

impl Descent {
    /// Yields each entity with its parent.
    pub(super) fn walk<'a, G: Iterator<Item = u32>>(
        &'a mut self,
        links: Links<'a>,
        given: G,
    ) -> impl Iterator<Item = (Node, Option<Node>)> + use<'a, G> {
        let packing = Packing::of(links.columns.len());
        let node = move |entity| {
            let (member, index) = packing.unpack(entity);
            (member, index as u32)
        };
        let parent = move |entity| links.index(node(entity).0).parent(node(entity).1);
        for set in [&mut self.given, &mut self.climbed, &mut self.covered, &mut self.visited] {
            set.clear();
        }
        given.for_each(|entity| _ = self.given.insert(entity));
        self.find_tops(parent);

        let Self { tops, visited, stack, .. } = self;
        stack.clear();
        stack.extend(tops.iter().rev());
        iter::from_fn(move || {
            let entity = iter::from_fn(|| stack.pop()).find(|&entity| visited.insert(entity))?;
            let first = stack.len();
            stack.extend(
                links.children(entity).map(|(member, index)| packing.pack(member, index as usize)),
            );
            stack[first..].reverse();
            Some((node(entity), parent(entity).map(node)))
        })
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
