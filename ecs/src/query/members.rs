//! The terms `with Hungry`, `without Hungry` and `maybe Hungry`.

use std::marker::PhantomData;

use super::term::read_only;
use super::{Lend, Shape, Term};
use crate::access::{Access, Accesses, Mode};
use crate::bits::SlotSet;
use crate::world::Lender;
use crate::{Archetype, HasSubscription, Subscription};

/// Declares a term that yields whether a row is a member. With a filter, it only matches the rows
/// for which that is `true`, or `false`.
macro_rules! membership_term {
    ($name:ident, $filter:expr) => {
        #[doc(hidden)]
        pub struct $name<A, S>(PhantomData<fn() -> (A, S)>);

        impl<A: Archetype, S: Subscription> Term for $name<A, S> {
            const ACCESSES: &'static Accesses = &Accesses::One(Access {
                filter: $filter,
                ..Access::members(Mode::Read, A::LABEL, S::LABEL)
            });
            const SHAPE: Shape = Shape { filters: $filter.is_some() as usize, ..Shape::PLAIN };

            read_only!(|members: &'w SlotSet, slot| -> bool { members.contains(slot) });

            #[inline(always)]
            fn summary(members: &&SlotSet, block: usize) -> u64 {
                if $filter == Some(true) { members.summary(block) } else { u64::MAX }
            }

            #[inline(always)]
            fn words<const N: usize>(members: &&SlotSet, first: usize) -> [u64; N] {
                match $filter {
                    Some(true) => members.words(first),
                    Some(false) => members.words(first).map(|word| !word),
                    None => [u64::MAX; N],
                }
            }
        }

        impl<W, C, A: Archetype, S: Subscription> Lend<W, C> for $name<A, S>
        where
            W: HasSubscription<A, S>,
        {
            #[inline(always)]
            fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> &'w SlotSet {
                &lender.table(W::TABLE).members[W::POSITION].set
            }
        }
    };
}

membership_term!(With, Some(true));
membership_term!(Without, Some(false));
membership_term!(Has, None::<bool>);
