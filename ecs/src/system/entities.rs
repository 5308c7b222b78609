//! Asking who is alive, for a parameter that keeps ids.

use std::fmt;
use std::marker::PhantomData;

use super::{EachParam, Param, ParamIn, shared};
use crate::names::access::Accesses;
use crate::table::{ArchetypeOrFamily, Archetypes, Identifier, Rows, Scope};
use crate::world::{Dying, Layout, Lender, ListedIn, Prune, SharedSet};
use crate::{HasResource, Key};

/// The system parameter that knows the entities of the archetype or family `A`, and none of their values.
///
/// Unlike a query, it counts the entities that its system has spawned as alive, and those that its
/// system has despawned as dead.
pub struct Entities<'w, A> {
    scope: Scope<'w>,
    /// The table of each member.
    tables: &'static [usize],
    dying: Option<&'w Dying>,
    /// Those of the first member, so that a single archetype needs no look-up.
    first_marks: Option<&'w SharedSet>,
    of: PhantomData<fn() -> A>,
}

impl<'w, A: ArchetypeOrFamily> Entities<'w, A> {
    /// Borrows a world's entities and one of its resources together, outside systems.
    pub fn with_resource<R: 'static, W: HasResource<R>>(world: &'w mut W) -> (Self, &'w mut R)
    where
        A: ListedIn<W>,
    {
        W::state_mut(world).prune_rosters(Prune::OutOfStep).resume();
        world.resource_mut::<R>();
        let state = W::state_mut(world);
        let scope = Scope::new(&state.tables, A::TABLES);
        let entities =
            Self { scope, tables: A::TABLES, dying: None, first_marks: None, of: PhantomData };
        (entities, W::stored_mut(&mut state.store))
    }

    /// The id that a slot or an id stands for. An id is returned without a look-up, so it may be
    /// dead.
    #[inline]
    pub fn id(&self, entity: impl Key<A>) -> Option<A::Id> {
        let entity = entity.handle()?;
        Some(A::Id::from_parts(entity.member, entity.raw_id(self.rows(entity.member)?)?))
    }

    /// Whether an entity is alive or newborn, and this system has not despawned it.
    #[inline(always)]
    pub fn is_alive(&self, id: A::Id) -> bool {
        let (member, id) = id.parts();
        let slot =
            self.rows(member).and_then(|it| it.slot_if_latest(id).or_else(|| it.link_slot_of(id)));
        let marks = match member {
            0 => self.first_marks,
            _ => self.dying.zip(self.tables.get(member)).map(|(dying, &table)| dying.slots(table)),
        };
        slot.is_some_and(|slot| marks.is_none_or(|it| !it.contains(slot)))
    }

    /// Whether this system has spawned the entity, which then has no row yet.
    pub fn is_newborn(&self, id: A::Id) -> bool {
        let (member, id) = id.parts();
        self.rows(member)
            .is_some_and(|it| it.link_slot_of(id).is_some() && it.slot_of(id).is_none())
    }

    /// The [index](Identifier::to_index) that an entity of the same archetype as `sibling` will have, if it is spawned
    /// so many births from now. This is for prefetching, and is `None` where that would not pay.
    #[inline(always)]
    pub fn birth_ahead(&self, sibling: A::Id, births: usize) -> Option<usize> {
        let (member, _) = sibling.parts();
        let index = self.rows(member)?.index_to_reuse(births)?;
        Some(A::Id::PACKING.pack(member, index as usize) as usize)
    }

    #[inline]
    fn rows(&self, member: usize) -> Option<&'w Rows> {
        self.scope.rows(A::Id::PACKING, member)
    }
}

impl<A> fmt::Debug for Entities<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entities").finish_non_exhaustive()
    }
}

impl<A: ArchetypeOrFamily> Param for Entities<'_, A> {
    type Item<'w> = Entities<'w, A>;
    type Kept = ();

    const ACCESSES: &'static Accesses = A::Members::ENTITIES;
}

impl<W: Layout, C, A: ListedIn<W>> ParamIn<W, C> for Entities<'_, A> {
    #[inline]
    fn lend<'w>((): &'w mut (), _: &'w C, lender: &mut Lender<'_, 'w, W>) -> Entities<'w, A> {
        let scope = Scope::new(lender.shared.tables, A::TABLES);
        let dying = lender.shared.dying;
        let first_marks = dying.map(|it| it.slots(A::TABLES[0]));
        Entities { scope, tables: A::TABLES, dying, first_marks, of: PhantomData }
    }
}

impl<W: Layout, C, A: ListedIn<W>> EachParam<W, C> for Entities<'_, A> {
    shared!(|entities| Entities { ..*entities });
}
