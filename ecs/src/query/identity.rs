//! The terms `@slot` and `@id`.

use std::marker::PhantomData;

use super::fetch::{copied_view, simple_term};
use super::{Fetch, Lend, Lending, Peek};
use crate::access::Accesses;
use crate::table::Rows;
use crate::world::State;
use crate::{AnyId, Archetype, HasArchetype, Id, Slot};

macro_rules! identity_term {
    ($name:ident: $item:ty = |$rows:pat_param, $slot:ident| $make:expr) => {
        #[doc(hidden)]
        pub struct $name<A>(PhantomData<fn() -> A>);

        impl<A: Archetype> Fetch for $name<A> {
            copied_view!(&'w Rows);
            type Item<'w, 'q> = $item;
            const ACCESSES: &'static Accesses = Accesses::NONE;

            #[inline(always)]
            fn item<'w, 'q>($rows: &mut Self::View<'w, 'q>, $slot: usize) -> Self::Item<'w, 'q> {
                $make
            }
        }

        simple_term!(<A: Archetype> $name<A>);

        impl<W: HasArchetype<A>, A: Archetype> Peek<W> for $name<A> {
            #[inline(always)]
            fn peek(state: &State<W>) -> &Rows {
                state.rows::<A>()
            }
        }

        impl<W: HasArchetype<A>, A: Archetype> Lend<W> for $name<A> {
            #[inline(always)]
            fn lend<'w>(_: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> &'w Rows {
                &lending.tables[W::TABLE]
            }
        }
    };
}

identity_term!(SlotOf: Slot<'w, A> = |_, slot| Slot::new(slot));
identity_term!(IdOf: Id<A> = |rows, slot| Id::new(rows.id_at(slot)));
identity_term!(AnyIdOf: AnyId = |rows, slot| Id::<A>::new(rows.id_at(slot)).into());
