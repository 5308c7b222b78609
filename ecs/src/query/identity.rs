//! The terms `@slot` and `@id`.

use std::marker::PhantomData;

use super::term::read_only;
use super::{Lend, Term};
use crate::names::access::Accesses;
use crate::table::{ArchetypeOrFamily, Identifier, Overlaps, Rows, SlotIn};
use crate::world::Lender;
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
