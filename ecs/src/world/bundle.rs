//! Several subscriptions at once: for a newborn, or to name a group.

use std::fmt;
use std::marker::PhantomData;

use super::{HasArchetype, HasSubscription, Layout, State};
use crate::table::CloneFields;
use crate::{Archetype, Id, Subscription};

/// The subscriptions that an entity of archetype `A` is spawned with in the world `W`.
///
/// That is a subscription's value, an [`Inherit`], an `Option` of a bundle, or a tuple of up to
/// sixteen bundles. Later ones replace the payloads of earlier ones.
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
    fn attach(self, state: &mut State<W>, slot: usize) {
        state.subscribe::<A, S>(slot, self);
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
/// It names none of them, so a system that uses it keeps working as subscriptions are added. The
/// parent is read when the spawn takes effect; a dead one passes on nothing. Every payload field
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
    W: HasArchetype<A> + SubscriptionList<A, List: Heritable<W, A>>,
{
    #[inline]
    fn attach(self, state: &mut State<W>, slot: usize) {
        if let Some(parent) = state.rows::<A>().slot_of(self.0.raw) {
            W::List::pass_on(state, parent, slot);
        }
    }
}

#[doc(hidden)]
pub trait SubscriptionList<A> {
    /// A tree of pairs with a [`Listed`] for each subscription under `A`.
    type List;
}

#[doc(hidden)]
pub struct Listed<S>(PhantomData<S>);

pub trait Heritable<W: Layout, A> {
    fn pass_on(state: &mut State<W>, parent: usize, child: usize);
}

impl<W: Layout, A> Heritable<W, A> for () {
    fn pass_on(_: &mut State<W>, _: usize, _: usize) {}
}

impl<W: Layout, A, L: Heritable<W, A>, R: Heritable<W, A>> Heritable<W, A> for (L, R) {
    #[inline]
    fn pass_on(state: &mut State<W>, parent: usize, child: usize) {
        L::pass_on(state, parent, child);
        R::pass_on(state, parent, child);
    }
}

impl<W, A: Archetype, S: Subscription<Fields: CloneFields<S>>> Heritable<W, A> for Listed<S>
where
    W: HasSubscription<A, S>,
{
    #[inline]
    fn pass_on(state: &mut State<W>, parent: usize, child: usize) {
        let table = W::subscription(&state.store);
        if table.members.set.contains(parent) {
            let payload = S::from_values(S::Fields::cloned(&table.columns, parent, &state.tables));
            state.subscribe::<A, S>(child, payload);
        }
    }
}

/// A subscription, or a tuple of them, listed under `A`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a subscription or a tuple of them")]
pub trait Group<W: Layout, A> {
    /// The slots of a word that are in all of them.
    fn word(store: &W::Store, word: usize) -> u64;
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> Group<W, A> for S {
    #[inline]
    fn word(store: &W::Store, word: usize) -> u64 {
        W::subscription(store).members.set.word(word)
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
            fn word(store: &W::Store, word: usize) -> u64 {
                u64::MAX $(& $part::word(store, word))*
            }
        }
    };
}

tuples!();
crate::macros::for_tuples!(tuples);
