//! The terms `with Hungry`, `without Hungry` and `maybe Hungry`.

use std::marker::PhantomData;

use super::term::{inverted, read_only};
use super::{Lend, Shape, Term};
use crate::names::access::{Access, Accesses, Mode, Part};
use crate::storage::bits::SlotSet;
use crate::world::Lender;
use crate::{Archetype, HasSubscription, Subscription};

/// Declares a term that yields whether a row is a member. With a filter, it only matches the rows
/// for which that is `true`, or `false`.
macro_rules! membership_term {
    ($name:ident, $filter:expr) => {
        /// `E` is what the same query has an `entry` of.
        #[doc(hidden)]
        pub struct $name<A, S, E = ()>(PhantomData<fn(A, S) -> E>);

        impl<A: Archetype, S: Subscription, E: Covers<S>> Term for $name<A, S, E> {
            const ACCESSES: &'static Accesses = &Accesses::One(Access {
                filter: $filter,
                // An entry of its enum has borrowed the set already.
                part: if E::COVERS { Part::Filter } else { Part::Members },
                ..Access::members(Mode::Read, A::LABEL, S::LABEL)
            });
            const SHAPE: Shape = Shape { filters: $filter.is_some() as usize, ..Shape::PLAIN };

            read_only!(|members: &'w SlotSet, slot| -> bool { members.contains(slot) });

            #[inline(always)]
            fn summary(members: &&SlotSet, block: usize) -> u64 {
                if const { matches!($filter, Some(true)) } {
                    members.summary(block)
                } else {
                    u64::MAX
                }
            }

            #[inline(always)]
            fn filter_sets<'w>(
                members: &Self::View<'w, '_>,
                visit: &mut impl FnMut(&'w SlotSet, bool),
            ) {
                if let Some(is_in) = const { $filter } {
                    visit(members, is_in);
                }
            }

            #[inline(always)]
            fn words<const N: usize>(members: &&SlotSet, first: usize) -> [u64; N] {
                match const { $filter } {
                    Some(true) => members.words(first),
                    Some(false) => inverted(members.words(first)),
                    None => [u64::MAX; N],
                }
            }
        }

        impl<W, C, A: Archetype, S: Subscription, E: Covers<S>> Lend<W, C> for $name<A, S, E>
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

/// The subscriptions and enums that a query has an `entry` of, as a tree of pairs.
pub trait Covers<S>: 'static {
    /// Whether `S` is a state of one of those enums.
    const COVERS: bool;
}

impl<S> Covers<S> for () {
    const COVERS: bool = false;
}

impl<S, L: Covers<S>, R: Covers<S>> Covers<S> for (L, R) {
    const COVERS: bool = L::COVERS || R::COVERS;
}
