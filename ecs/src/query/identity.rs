//! The terms `@slot` and `@id`.

use std::marker::PhantomData;

use super::term::read_only;
use super::{Lend, Term};
use crate::access::Accesses;
use crate::table::Rows;
use crate::world::Lender;
use crate::{AnyId, Archetype, HasArchetype, Id, Slot};

macro_rules! identity_term {
    ($name:ident: $item:ty = |$rows:tt, $slot:ident| $make:expr) => {
        #[doc(hidden)]
        pub struct $name<A>(PhantomData<fn() -> A>);

        impl<A: Archetype> Term for $name<A> {
            const ACCESSES: &'static Accesses = Accesses::NONE;

            read_only!(|$rows: &'w Rows, $slot| -> $item { $make });
        }

        impl<W: HasArchetype<A>, C, A: Archetype> Lend<W, C> for $name<A> {
            #[inline(always)]
            fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> &'w Rows {
                &lender.table(W::TABLE).rows
            }
        }
    };
}

identity_term!(SlotOf: Slot<'w, A> = |_, slot| Slot::new(slot));
identity_term!(IdOf: Id<A> = |rows, slot| Id::new(rows.id_at(slot)));
identity_term!(AnyIdOf: AnyId = |rows, slot| Id::<A>::new(rows.id_at(slot)).into());
