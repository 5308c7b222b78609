//! The term `entry Mode`: the entries of all its states, as one.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use super::{Holds, Listed, Set, Sets, States};
use crate::names::access::Accesses;
use crate::query::{Covers, EntryOf, Has, Lend, Shape, SharedView, Term, stepped};
use crate::query::{LendTiles, TileView, Tiled, Tiling};
use crate::runtime::unwind::HeldPanic;
use crate::storage::bits::SlotSet;
use crate::storage::{FlagBuffers, Turn};
use crate::table::ClonePayload;
use crate::world::{Commit, Layout, Lender, State};
use crate::{Archetype, Entry, Row, RowMut, Subscription};

/// Which state of the enum `E` a row is in, as an `entry E` term yields it.
///
/// A change takes effect at once, and does not alter which rows the running loop visits.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Guard { hp: u32 }
/// subscription! { enum Mode { Idle, Fleeing { rest_in: u32 } } }
///
/// #[system]
/// fn flee(mut guards: query!(Guard { hp }, entry Mode, with Idle)) {
///     guards.for_each(|(hp, mut mode)| {
///         if *hp < 10 {
///             mode.set(Fleeing { rest_in: 30 });
///         }
///     });
/// }
/// ```
pub struct StateEntry<'q, E: States>(<E::Sets as Sets>::Entries<'q>);

/// A state of the enum `E`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a state of `{E}`")]
pub trait StateOf<E: States>: Subscription {
    #[doc(hidden)]
    fn entry<'a, 'q>(all: &'a StateEntry<'q, E>) -> &'a Entry<'q, Self>;
    #[doc(hidden)]
    fn entry_mut<'a, 'q>(all: &'a mut StateEntry<'q, E>) -> &'a mut Entry<'q, Self>;
}

#[diagnostic::do_not_recommend]
impl<E: States<Sets: Holds<S, S::Path>>, S: Subscription<Listed = E>> StateOf<E> for S {
    #[inline(always)]
    fn entry<'a, 'q>(all: &'a StateEntry<'q, E>) -> &'a Entry<'q, S> {
        E::Sets::entry(&all.0)
    }

    #[inline(always)]
    fn entry_mut<'a, 'q>(all: &'a mut StateEntry<'q, E>) -> &'a mut Entry<'q, S> {
        E::Sets::entry_mut(&mut all.0)
    }
}

impl<E: States> StateEntry<'_, E> {
    /// Enters a state, given as its struct or as the enum, and leaves any other state. If the row
    /// is in that state already, this replaces the payload.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn set(&mut self, state: impl Into<E>) {
        let mut panic = HeldPanic::default();
        E::Sets::enter(&mut self.0, state.into().into_choice(), &mut panic);
        panic.resume();
    }

    /// Takes the row out of its state, and returns whether it was in one.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn clear(&mut self) -> bool {
        E::Sets::leave(&mut self.0)
    }

    /// A clone of the state, to match on.
    #[must_use]
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self) -> Option<E>
    where
        E::Sets: Current<E>,
    {
        E::Sets::current(&self.0)
    }

    /// Whether the row is in the state `S`.
    #[must_use]
    #[inline]
    pub fn is<S: StateOf<E>>(&self) -> bool {
        S::entry(self).is_subscribed()
    }

    /// Borrows the payload of `S`, if the row is in that state.
    #[must_use]
    #[inline]
    pub fn payload<S: StateOf<E>>(&self) -> Option<Row<'_, S>> {
        S::entry(self).get()
    }

    /// Borrows the payload of `S` for writing, if the row is in that state.
    #[inline]
    pub fn payload_mut<S: StateOf<E>>(&mut self) -> Option<RowMut<'_, S>> {
        S::entry_mut(self).get_mut()
    }
}

impl<E: States> fmt::Debug for StateEntry<'_, E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateEntry").finish_non_exhaustive()
    }
}

/// States of `E` whose fields are all `Clone`.
pub trait Current<E>: Sets {
    fn current(entries: &Self::Entries<'_>) -> Option<E>;
}

impl<S: Subscription<Fields: ClonePayload<S>>, E: From<S>> Current<E> for Set<S> {
    #[inline(always)]
    fn current(entry: &Entry<'_, S>) -> Option<E> {
        if !entry.is_subscribed() {
            return None;
        }
        Some(S::from_values(S::Fields::cloned(&entry.payloads, entry.slot)).into())
    }
}

impl<E, L: Current<E>, R: Current<E>> Current<E> for (L, R) {
    #[inline(always)]
    fn current((left, right): &Self::Entries<'_>) -> Option<E> {
        // A closure would be left out of line, with the entries in memory.
        match L::current(left) {
            None => R::current(right),
            found => found,
        }
    }
}

/// The [`Listed::Form`] of an enum.
#[doc(hidden)]
pub struct OfStates;

/// What `entry L` expands to.
#[doc(hidden)]
pub type Entered<A, L, M> = EntryOf<A, L, M, <L as Listed>::Form>;

/// Sets with the term that yields their entries under `A`.
pub trait Terms<A>: Sets {
    type Term: for<'w, 'q> Term<Item<'w, 'q> = Self::Entries<'q>, Shared = Self::Flagging>;
    type Flagging: for<'w, 'q> Term<Item<'w, 'q> = Self::Flags, Shared = Self::Flagging>;
}

impl<A: Archetype, S: Subscription> Terms<A> for Set<S> {
    type Term = EntryOf<A, S, Has<A, S>, (), false>;
    type Flagging = Has<A, S>;
}

impl<A, L: Terms<A>, R: Terms<A>> Terms<A> for (L, R) {
    type Term = (L::Term, R::Term);
    type Flagging = (L::Flagging, R::Flagging);
}

/// The read-only form: whether the row is in any state.
pub struct InAny<A, E>(PhantomData<fn() -> (A, E)>);

/// Inside `impl Term`: goes through the term `$inner`, and passes each item to `$wrap`.
macro_rules! wrapping {
    ($inner:ty, $wrap:expr) => {
        type Shared = InAny<A, E>;
        type View<'w, 'q> = <$inner as Term>::View<'w, 'q>;
        type Run<'w, 'q> = <$inner as Term>::Run<'w, 'q>;

        const ACCESSES: &'static Accesses = <$inner>::ACCESSES;
        const SHAPE: Shape = <$inner>::SHAPE;

        stepped!(slices);

        #[inline(always)]
        fn run<'w, 'q>(
            view: &mut Self::View<'w, 'q>,
            slots: Range<usize>,
            buffers: &mut FlagBuffers<'q>,
        ) -> Self::Run<'w, 'q> {
            <$inner>::run(view, slots, buffers)
        }

        #[inline(always)]
        fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
            $wrap(<$inner>::pop(run))
        }

        #[inline(always)]
        fn row<'w, 's>(
            run: &'s mut Self::Run<'w, '_>,
            nth: usize,
            buffers: &mut FlagBuffers<'s>,
        ) -> Self::Item<'w, 's> {
            $wrap(<$inner>::row(run, nth, buffers))
        }

        #[inline(always)]
        fn flag_sets(view: &Self::View<'_, '_>, visit: &mut impl FnMut(&SlotSet)) {
            <$inner>::flag_sets(view, visit);
        }

        #[inline(always)]
        fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
            <$inner>::reborrow(view)
        }

        #[inline(always)]
        fn share<'v: 'w, 'w, 's>(view: &'s Self::View<'v, '_>) -> SharedView<'w, 's, Self> {
            <$inner>::share(view)
        }

        #[inline(always)]
        fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
            <$inner>::split(view, end)
        }

        #[inline(always)]
        fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
            $wrap(<$inner>::item(view, slot))
        }
    };
}

impl<A: Archetype, E: States<Sets: Terms<A>>> Term for InAny<A, E> {
    type Item<'w, 'q> = bool;

    wrapping!(<E::Sets as Terms<A>>::Flagging, E::Sets::any);
}

impl<A: Archetype, E: States<Sets: Terms<A>>> Term for EntryOf<A, E, Has<A, E>, OfStates> {
    type Item<'w, 'q> = StateEntry<'q, E>;

    wrapping!(<E::Sets as Terms<A>>::Term, StateEntry);
}

impl<W: Layout, C, A: Archetype, E> Lend<W, C> for EntryOf<A, E, Has<A, E>, OfStates>
where
    E: States<Sets: Terms<A, Term: Lend<W, C>>>,
{
    #[inline]
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        <E::Sets as Terms<A>>::Term::lend(lender)
    }

    #[inline]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        <E::Sets as Terms<A>>::Term::commit(state, commit);
    }
}

impl<A: Archetype, E, T> Tiled for EntryOf<A, E, Has<A, E>, OfStates>
where
    E: States<Sets: Terms<A, Term = T>>,
    T: Tiled<InTile = T>,
{
    type InTile = Self;
    type Lent<'w> = T::Lent<'w>;

    #[inline(always)]
    fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, turn: &mut Turn<'t>) -> TileView<'t, Self> {
        T::view(lent, turn)
    }
}

impl<W: Layout, A: Archetype, E, T> LendTiles<W> for EntryOf<A, E, Has<A, E>, OfStates>
where
    E: States<Sets: Terms<A, Term = T>>,
    T: LendTiles<W, InTile = T>,
{
    #[inline]
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w> {
        T::lend_tiles(lender, tiling)
    }
}

impl<S: Subscription, L: Listed> Covers<S> for Set<L> {
    const COVERS: bool = matches!((S::STATE_OF, L::KEY), (Some(a), Some(b)) if a == b);
}
