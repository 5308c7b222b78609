//! The trait of a whole query, and what its `get` accepts.

use std::ops::Range;

use fearless_simd::Simd;

use super::{Gait, Term};
use crate::table::{ArchetypeOrFamily, Archetypes, Handle, Rows};
use crate::{AnyId, Archetype, Id, Key, Slot};

/// The terms of a [`Query`](crate::Query) with their archetype, or several such sources end to end.
pub trait Source: Term {
    /// The archetype or the family, if there is only one.
    type Of;

    #[doc(hidden)]
    fn end(view: &Self::View<'_, '_>) -> usize;
    /// Whether any range of slots is one run, so that no set need be read.
    #[doc(hidden)]
    #[inline(always)]
    fn is_unbroken(_view: &Self::View<'_, '_>) -> bool {
        false
    }
    /// `slots` starts at the start of a word, here and in the loops.
    #[doc(hidden)]
    fn count(view: &Self::View<'_, '_>, slots: Range<usize>) -> usize;
    /// The slot of an entity that is alive and matches.
    #[doc(hidden)]
    fn locate<Of>(view: &Self::View<'_, '_>, key: impl QueryKey<Of>) -> Option<usize>;

    /// The item of an entity that is alive and matches.
    #[doc(hidden)]
    #[inline(always)]
    fn item_of<'w, 'q, Of>(
        mut view: Self::View<'w, 'q>,
        key: impl QueryKey<Of>,
    ) -> Option<Self::Item<'w, 'q>> {
        let slot = Self::locate(&view, key)?;
        Some(Self::item(&mut view, slot))
    }

    /// Tells the journals of its columns that a row is about to be handed out for writing.
    #[doc(hidden)]
    fn note_row(view: &mut Self::View<'_, '_>, slot: usize);
    /// `note_row` for all rows that match. No other row can come to match, so the view gives up its journals.
    #[doc(hidden)]
    fn note_matches(view: &mut Self::View<'_, '_>);

    #[doc(hidden)]
    fn for_each<'w, V: Simd>(
        pace: (V, &Gait),
        view: Self::View<'w, '_>,
        slots: Range<usize>,
        f: &mut impl for<'s> FnMut(Self::Item<'w, 's>),
    );

    /// `for_each` on every slot. Several archetypes need neither divide a range between them nor
    /// copy all their views first.
    #[doc(hidden)]
    #[inline(always)]
    fn for_all<'w, V: Simd>(
        pace: (V, &Gait),
        view: &mut Self::View<'w, '_>,
        f: &mut impl for<'s> FnMut(Self::Item<'w, 's>),
    ) {
        let end = Self::end(view);
        Self::for_each(pace, Self::reborrow(view), 0..end, f);
    }

    #[doc(hidden)]
    fn fold<'w, 'q, V: Simd, B>(
        simd: V,
        view: Self::View<'w, 'q>,
        slots: Range<usize>,
        init: B,
        f: &mut impl FnMut(B, Self::Item<'w, 'q>) -> B,
    ) -> B;
}

/// A closure can only have an attribute where it is an argument.
#[inline(always)]
pub(super) fn visitor<'w, S: Source, F: FnMut(S::Item<'w, '_>)>(closure: F) -> F {
    closure
}

/// Work that is compiled for each vector width that loops are.
pub(crate) trait Kernel {
    fn run(self, simd: impl super::Width);
}

/// In place of the archetype, for a query that has more than one.
pub struct Several;

/// A [`Key`] for a query over one archetype or family; any id or slot for one over several.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a row of this query",
    label = "expected an id or a slot of the query's archetype"
)]
pub trait QueryKey<Of>: Copy {
    /// The entity, if it is an `A`. Any archetype of a query can be asked.
    #[doc(hidden)]
    fn handle_in<A: Archetype>(self) -> Option<Handle>;

    /// The live slot in `rows`, which are those of `A`.
    #[doc(hidden)]
    #[inline(always)]
    fn slot_in<A: Archetype>(self, rows: &Rows) -> Option<usize> {
        self.handle_in::<A>()?.live_slot(rows)
    }
}

impl<X: ArchetypeOrFamily, K: Key<X>> QueryKey<X> for K {
    #[inline(always)]
    fn handle_in<A: Archetype>(self) -> Option<Handle> {
        let member = X::Members::position(&|label| label == A::LABEL)?;
        self.handle().filter(|entity| entity.member == member)
    }
}

impl<A: Archetype> QueryKey<Several> for Id<A> {
    #[inline(always)]
    fn handle_in<B: Archetype>(self) -> Option<Handle> {
        QueryKey::<A>::handle_in::<B>(self)
    }
}

impl<A: Archetype> QueryKey<Several> for Slot<'_, A> {
    #[inline(always)]
    fn handle_in<B: Archetype>(self) -> Option<Handle> {
        QueryKey::<A>::handle_in::<B>(self)
    }
}

impl QueryKey<Several> for AnyId {
    #[inline]
    fn handle_in<A: Archetype>(self) -> Option<Handle> {
        Key::<A>::handle(self)
    }
}
