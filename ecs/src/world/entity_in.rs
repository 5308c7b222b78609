//! Finding the table of an id of any type.

use super::{HasArchetype, Layout, Registry, State};
use crate::names::id::RawId;
use crate::sealed::Sealed;
use crate::{AnyId, Archetype, Id};

/// An id that `W` can look up: an `AnyId`, or the id of an archetype or a family that it lists.
#[diagnostic::on_unimplemented(
    message = "expected an `Id`, an `AnyId` or a family, found `{Self}`"
)]
pub trait EntityIn<W: Layout>: Sealed + Copy {
    /// The archetype or the family, or `AnyId` for an `AnyId`.
    type Of;

    /// The table and the id, alive or not.
    #[doc(hidden)]
    fn split(self, state: &State<W>) -> Option<(usize, RawId)>;

    /// The tables whose entities an id of this type can name.
    #[doc(hidden)]
    fn tables(registry: &Registry<W>) -> Vec<usize>;

    /// The inverse of `split`, or `None` for another table.
    #[doc(hidden)]
    fn in_table(registry: &Registry<W>, table: usize, id: RawId) -> Option<Self>;

    /// The table and the id, if the entity is alive.
    #[doc(hidden)]
    #[inline(always)]
    fn find(self, state: &State<W>) -> Option<(usize, RawId)> {
        self.split(state).filter(|&(table, id)| state.tables[table].rows.slot_of(id).is_some())
    }
}

impl<W: HasArchetype<A>, A: Archetype> EntityIn<W> for Id<A> {
    type Of = A;

    #[inline(always)]
    fn split(self, _: &State<W>) -> Option<(usize, RawId)> {
        Some((W::TABLE, self.raw))
    }

    fn tables(_: &Registry<W>) -> Vec<usize> {
        vec![W::TABLE]
    }

    #[inline]
    fn in_table(_: &Registry<W>, table: usize, id: RawId) -> Option<Self> {
        (table == W::TABLE).then_some(Self::new(id))
    }
}

impl<W: Layout> EntityIn<W> for AnyId {
    type Of = Self;

    fn split(self, state: &State<W>) -> Option<(usize, RawId)> {
        Some((
            state.registry.tables.iter().position(|table| table.tag == self.archetype)?,
            self.raw,
        ))
    }

    fn tables(registry: &Registry<W>) -> Vec<usize> {
        (0..registry.tables.len()).collect()
    }

    fn in_table(registry: &Registry<W>, table: usize, raw: RawId) -> Option<Self> {
        Some(Self { archetype: registry.tables[table].tag, raw })
    }
}
