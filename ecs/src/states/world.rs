//! Entering, leaving and reading states through a world's methods.

use super::{Choice, Listed, Set, Sets, States};
use crate::Subscription;
use crate::table::CloneFields;
use crate::world::{Bundle, EntityIn, Layout, MemberIn, State};

/// An id that is a [`MemberIn`] the subscription `L`, or each state of the enum `L`.
#[diagnostic::on_unimplemented(
    message = "expected an `Id`, an `AnyId` or a family, found `{Self}`"
)]
pub trait Joins<W: Layout, L: Listed>: EntityIn<W> {
    #[doc(hidden)]
    fn join(self, state: &mut State<W>, value: L) -> bool;
    #[doc(hidden)]
    fn leave(self, state: &mut State<W>) -> bool;
}

impl<W: Layout, L: Listed<Sets: OpenTo<W, I>>, I: EntityIn<W>> Joins<W, L> for I {
    #[inline(always)]
    fn join(self, state: &mut State<W>, value: L) -> bool {
        L::Sets::join(state, self, value.into_choice())
    }

    #[inline(always)]
    fn leave(self, state: &mut State<W>) -> bool {
        L::Sets::discard(state, self)
    }
}

/// Sets that the id `I` can be in.
pub trait OpenTo<W: Layout, I>: Sets {
    fn join(state: &mut State<W>, id: I, choice: Self::Choice) -> bool;
    fn discard(state: &mut State<W>, id: I) -> bool;
}

impl<W: Layout, I: MemberIn<W, S>, S: Subscription> OpenTo<W, I> for Set<S> {
    #[inline(always)]
    fn join(state: &mut State<W>, id: I, payload: S) -> bool {
        let Some((subscription, slot)) = state.subscription_and_slot(id) else { return false };
        state.settle();
        state.subscribe(subscription, slot, payload);
        true
    }

    #[inline(always)]
    fn discard(state: &mut State<W>, id: I) -> bool {
        state.unsubscribe_id(id).is_some()
    }
}

impl<W: Layout, I: Copy, L: OpenTo<W, I>, R: OpenTo<W, I>> OpenTo<W, I> for (L, R) {
    #[inline]
    fn join(state: &mut State<W>, id: I, choice: Self::Choice) -> bool {
        match choice {
            Choice::Left(choice) => L::join(state, id, choice),
            Choice::Right(choice) => R::join(state, id, choice),
        }
    }

    fn discard(state: &mut State<W>, id: I) -> bool {
        L::discard(state, id) || R::discard(state, id)
    }
}

/// An id that [`Joins`] the enum `E`, all of whose fields are `Clone`.
pub trait HasState<W: Layout, E: States>: EntityIn<W> {
    #[doc(hidden)]
    fn current(self, state: &State<W>) -> Option<E>;
}

impl<W: Layout, E: States<Sets: ReadBy<W, I, E>>, I: EntityIn<W>> HasState<W, E> for I {
    fn current(self, state: &State<W>) -> Option<E> {
        E::Sets::read(state, self)
    }
}

/// States of `E` whose payloads the id `I` can clone.
pub trait ReadBy<W: Layout, I, E> {
    fn read(state: &State<W>, id: I) -> Option<E>;
}

impl<W: Layout, I: MemberIn<W, S>, S, E: From<S>> ReadBy<W, I, E> for Set<S>
where
    S: Subscription<Fields: CloneFields<S>>,
{
    fn read(state: &State<W>, id: I) -> Option<E> {
        let (subscription, slot) = state.find_member(id)?;
        Some(
            S::from_values(S::Fields::cloned(
                (subscription.columns)(&state.store),
                slot,
                &state.tables,
            ))
            .into(),
        )
    }
}

impl<W: Layout, I: Copy, E, L: ReadBy<W, I, E>, R: ReadBy<W, I, E>> ReadBy<W, I, E> for (L, R) {
    fn read(state: &State<W>, id: I) -> Option<E> {
        L::read(state, id).or_else(|| R::read(state, id))
    }
}

/// Sets that a newborn of `A` can be in.
#[doc(hidden)]
pub trait Attach<W: Layout, A>: Sets {
    fn attach(choice: Self::Choice, state: &mut State<W>, slot: usize);
}

impl<W: Layout, A, S: Subscription + Bundle<W, A>> Attach<W, A> for Set<S> {
    #[inline]
    fn attach(payload: S, state: &mut State<W>, slot: usize) {
        payload.attach(state, slot);
    }
}

impl<W: Layout, A, L: Attach<W, A>, R: Attach<W, A>> Attach<W, A> for (L, R) {
    #[inline]
    fn attach(choice: Self::Choice, state: &mut State<W>, slot: usize) {
        match choice {
            Choice::Left(choice) => L::attach(choice, state, slot),
            Choice::Right(choice) => R::attach(choice, state, slot),
        }
    }
}
