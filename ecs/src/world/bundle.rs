//! Several subscriptions at once: for a newborn, or to name a group.

use std::fmt;

use super::{HasArchetype, HasSubscription, Layout, Parts, PayloadOf, State, SubscriptionAt};
use crate::table::{CloneFields, Fields, Table};
use crate::{Archetype, Id, Subscription};

/// The subscriptions that an entity of archetype `A` is spawned with in the world `W`.
///
/// That is a subscription's value, an enum of states, an [`Inherit`], an `Option` of a bundle, or a
/// tuple of up to sixteen bundles. If a subscription comes twice, the later payload replaces the
/// earlier.
#[diagnostic::on_unimplemented(
    message = "an entity of `{A}` cannot be spawned with `{Self}`",
    label = "expected a subscription, `Inherit(parent)`, or an `Option` or tuple of those"
)]
pub trait Bundle<W: Layout, A> {
    #[doc(hidden)]
    fn attach(self, state: &mut State<W>, slot: usize);
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Bundle<W, A> for S {
    #[inline(always)]
    fn attach(mut self, state: &mut State<W>, slot: usize) {
        if const { S::Fields::CASCADES } {
            let values = self.into_values();
            if S::Fields::has_dead_owner(&values, W::payloads(&state.store), &state.tables) {
                state.doom_slot(W::TABLE, slot);
            }
            self = S::from_values(values);
        }
        state.subscribe(SubscriptionAt::of::<A>(), slot, self);
    }
}

impl<W: Layout, A, B: Bundle<W, A>> Bundle<W, A> for Option<B> {
    #[inline(always)]
    fn attach(self, state: &mut State<W>, slot: usize) {
        if let Some(bundle) = self {
            bundle.attach(state, slot);
        }
    }
}

/// A [`Bundle`] of all the subscriptions that the given parent has, with clones of its payloads.
///
/// It names no subscription, so a system that uses it keeps working as subscriptions are added. The
/// parent is read when the spawn takes effect; a dead parent passes on nothing. Every payload field
/// listed under `A` must be `Clone`.
pub struct Inherit<A>(pub Id<A>);

impl<A> Clone for Inherit<A> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A> Copy for Inherit<A> {}

impl<A> fmt::Debug for Inherit<A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Inherit").field(&self.0).finish()
    }
}

impl<W, A: Archetype> Bundle<W, A> for Inherit<A>
where
    W: HasArchetype<A> + SubscriptionList<A, List: for<'a> Parts<Inheritance<'a, W>>>,
{
    #[inline]
    fn attach(self, state: &mut State<W>, slot: usize) {
        if let Some(parent) = state.rows::<A>().slot_of(self.0.raw) {
            W::List::visit(&mut Inheritance { state, parent, child: slot });
        }
    }
}

/// The subscriptions that a world lists under `A`.
#[doc(hidden)]
pub trait SubscriptionList<A> {
    /// A tree of pairs with a [`PayloadOf`] for each subscription under `A`.
    type List;
}

pub struct Inheritance<'a, W: Layout> {
    state: &'a mut State<W>,
    parent: usize,
    child: usize,
}

impl<W, A: Archetype, S> Parts<Inheritance<'_, W>> for PayloadOf<A, S>
where
    W: HasSubscription<A, S>,
    S: Subscription<Fields: CloneFields<S>>,
{
    #[inline]
    fn visit(&mut Inheritance { ref mut state, parent, child }: &mut Inheritance<W>) {
        if state.tables[W::TABLE].members[W::POSITION].set.contains(parent) {
            let columns = W::payloads(&state.store);
            let payload = S::from_values(S::Fields::cloned(columns, parent, &state.tables));
            state.subscribe(SubscriptionAt::of::<A>(), child, payload);
        }
    }
}

/// A subscription, or a tuple of them, that the world `W` lists under `A`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a subscription or a tuple of them")]
pub trait Group<W: Layout, A> {
    /// The slots of a word that are in all of the subscriptions.
    #[doc(hidden)]
    fn word(table: &Table, word: usize) -> u64;

    /// The number of live members, if that needs no scan.
    #[doc(hidden)]
    #[inline]
    fn counted_len(_table: &Table) -> Option<usize> {
        None
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Group<W, A> for S {
    #[inline]
    fn word(table: &Table, word: usize) -> u64 {
        table.members[W::POSITION].set.word(word)
    }

    #[inline]
    fn counted_len(table: &Table) -> Option<usize> {
        table.rows.counted_in(&table.members[W::POSITION].set)
    }
}

macro_rules! tuples {
    ($($part:ident $index:tt)*) => {
        #[allow(unused_variables)]
        impl<W: Layout, A, $($part: Bundle<W, A>),*> Bundle<W, A> for ($($part,)*) {
            #[inline(always)]
            fn attach(self, state: &mut State<W>, slot: usize) {
                $(self.$index.attach(state, slot);)*
            }
        }

        #[allow(unused_variables)]
        impl<W: Layout, A, $($part: Group<W, A>),*> Group<W, A> for ($($part,)*) {
            #[inline]
            fn word(table: &Table, word: usize) -> u64 {
                u64::MAX $(& $part::word(table, word))*
            }
        }
    };
}

tuples!();
crate::macros::for_tuples!(tuples);
