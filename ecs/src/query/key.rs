//! What a query's `get` accepts.

use std::marker::PhantomData;

use crate::table::Rows;
use crate::{AnyId, Archetype, Id, Key};

/// In place of the archetype, for a query that has more than one.
pub struct Several;

/// A [`Key`] for a query over one archetype; an `Id` or an `AnyId` for one over several.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a row of this query",
    label = "expected an id or a slot of the query's archetype"
)]
pub trait QueryKey<Of>: Copy {
    fn locator(self) -> impl Locate;
}

pub trait Locate: Copy {
    /// The live slot in `rows`, which are those of `A`.
    fn slot_in<A: Archetype>(self, rows: &Rows) -> Option<usize>;
}

struct Typed<K, A>(K, PhantomData<A>);

impl<K: Copy, A> Clone for Typed<K, A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<K: Copy, A> Copy for Typed<K, A> {}

impl<K: Key<B>, B: Archetype> Locate for Typed<K, B> {
    #[inline(always)]
    fn slot_in<A: Archetype>(self, rows: &Rows) -> Option<usize> {
        if A::LABEL == B::LABEL { self.0.live_slot(rows) } else { None }
    }
}

impl Locate for AnyId {
    #[inline]
    fn slot_in<A: Archetype>(self, rows: &Rows) -> Option<usize> {
        Key::<A>::live_slot(self, rows)
    }
}

impl<A: Archetype, K: Key<A>> QueryKey<A> for K {
    #[inline(always)]
    fn locator(self) -> impl Locate {
        Typed::<K, A>(self, PhantomData)
    }
}

impl<A: Archetype> QueryKey<Several> for Id<A> {
    #[inline(always)]
    fn locator(self) -> impl Locate {
        Typed::<Self, A>(self, PhantomData)
    }
}

impl QueryKey<Several> for AnyId {
    #[inline(always)]
    fn locator(self) -> impl Locate {
        self
    }
}
