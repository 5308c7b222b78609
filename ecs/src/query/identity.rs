//! The terms `@slot` and `@id`.

use std::fmt;
use std::marker::PhantomData;

use super::term::read_only;
use super::{Lend, Term};
use crate::names::access::Accesses;
use crate::table::{ArchetypeOrFamily, Identifier, Overlaps, Rows, SlotIn};
use crate::world::{Layout, Lender};
use crate::{AnyId, Archetype, HasArchetype, Id};

macro_rules! identity_term {
    ($name:ident: $item:ty = |$rows:tt, $slot:ident| $make:expr) => {
        /// For the rows of `A`, in a query over `X`: itself or its family.
        #[doc(hidden)]
        pub struct $name<A, X = A>(PhantomData<fn() -> (A, X)>);

        impl<A: Archetype, X: ArchetypeOrFamily + Overlaps<A>> Term for $name<A, X> {
            const ACCESSES: &'static Accesses = Accesses::NONE;

            read_only!(|$rows: &'w Rows, $slot| -> $item { $make });
        }

        impl<W: HasArchetype<A>, C, A: Archetype, X> Lend<W, C> for $name<A, X>
        where
            X: ArchetypeOrFamily + Overlaps<A>,
        {
            #[inline(always)]
            fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> &'w Rows {
                &lender.table(W::TABLE).rows
            }
        }
    };
}

#[inline(always)]
fn member<A, X: Overlaps<A>>() -> usize {
    X::member(0).unwrap_or_default()
}

identity_term!(SlotOf: SlotIn<'w, X> = |_, slot| X::Id::slot(member::<A, X>(), slot));
identity_term!(IdOf: X::Id = |rows, slot| X::Id::from_parts(member::<A, X>(), rows.id_at(slot)));
identity_term!(AnyIdOf: AnyId = |rows, slot| Id::<A>::new(rows.id_at(slot)).into());

/// An id that has not been looked up yet.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct LateId<'w, I> {
    rows: &'w Rows,
    slot: usize,
    look_up: fn(&Rows, usize) -> I,
}

impl<I> LateId<'_, I> {
    #[inline(always)]
    pub fn look_up(self) -> I {
        (self.look_up)(self.rows, self.slot)
    }
}

impl<I: fmt::Debug + Copy> fmt::Debug for LateId<'_, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.look_up().fmt(f)
    }
}

/// The term `@id`, for a system that looks an id up where it uses it. That misses the cache, and LLVM does
/// not move it into a branch that few rows take.
#[doc(hidden)]
pub struct Late<T>(PhantomData<T>);

/// A term that yields an id.
pub trait Identifies: for<'w, 'q> Term<View<'w, 'q> = &'w Rows, Item<'w, 'q> = Self::Id> {
    type Id: 'static;
}

impl<A: Archetype, X: ArchetypeOrFamily + Overlaps<A>> Identifies for IdOf<A, X> {
    type Id = X::Id;
}

impl<A: Archetype, X: ArchetypeOrFamily + Overlaps<A>> Identifies for AnyIdOf<A, X> {
    type Id = AnyId;
}

impl<T: Identifies> Term for Late<T> {
    const ACCESSES: &'static Accesses = Accesses::NONE;

    read_only!(|rows: &'w Rows, slot| -> LateId<'w, T::Id> {
        LateId { rows, slot, look_up: |mut rows, slot| T::item(&mut rows, slot) }
    });
}

impl<W: Layout, C, T: Identifies + Lend<W, C>> Lend<W, C> for Late<T> {
    #[inline(always)]
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> &'w Rows {
        T::lend(lender)
    }
}
