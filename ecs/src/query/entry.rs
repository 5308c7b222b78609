//! The term `entry Asleep`.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::Simd;

use super::fetch::stepped_slices;
use super::{
    Commit, Fetch, Filtered, Has, Lend, Lending, Phase, Share, Slice, Term, With, Without,
};
use crate::access::{Access, Accesses, Mode};
use crate::bits::{ALL_WORDS, SlotSet};
use crate::storage::{Flag, FlagBuffer, FlagRun};
use crate::table::{Payload, Record, SubscriptionTable, Taken};
use crate::unwind::HeldPanic;
use crate::world::State;
use crate::{Archetype, HasSubscription, Movable, Row, RowMut, Subscription, Tag};

type Places<'q, S> = <<S as Record>::Fields as Payload<S>>::Places<'q>;

/// One row's membership of the subscription `S`, as an `entry S` term yields it.
///
/// A change takes effect at once, and does not alter which rows the running loop visits.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ship { fuel: u32 }
/// # subscription! { struct Docked; }
/// # world! { struct Sea { archetypes: [Ship(Docked)], events: [u32] } }
/// #[system]
/// fn dock(mut ships: query!(Ship { fuel }, entry Docked)) {
///     ships.for_each(|(fuel, mut docked)| docked.set(*fuel == 0));
/// }
/// ```
pub struct Entry<'q, S: Subscription> {
    member: Flag<'q>,
    places: Places<'q, S>,
    slot: usize,
}

impl<S: Subscription> Entry<'_, S> {
    /// Whether the row is a member.
    #[must_use]
    #[inline(always)]
    pub fn is_subscribed(&self) -> bool {
        self.member.get()
    }

    /// Makes the row a member of a subscription without a payload, or takes it out.
    ///
    /// A loop that calls this on every row, with no branch around it, can be vectorised.
    #[inline(always)]
    pub fn set(&mut self, subscribed: bool)
    where
        S: Tag,
    {
        self.member.set(subscribed);
    }

    /// Makes the row a member, or replaces its payload.
    #[inline]
    pub fn insert(&mut self, payload: S) {
        let (values, mut panic) = (payload.into_values(), HeldPanic::default());
        if self.is_subscribed() {
            S::Fields::assign(&mut self.places, self.slot, values, &mut panic);
        } else {
            S::Fields::insert(&mut self.places, self.slot, values);
            self.member.set(true);
        }
        panic.resume();
    }

    /// Takes the row out, and returns its payload if it was a member.
    #[inline]
    pub fn remove(&mut self) -> Option<S>
    where
        S: Movable,
    {
        self.take().map(S::unpack)
    }

    /// Like [`remove`](Self::remove), but drops the payload where it is, as one that is pinned must
    /// be. Returns whether the row was a member.
    #[inline]
    pub fn discard(&mut self) -> bool {
        self.take().is_some()
    }

    /// Lets `keep` change the payload, and takes the row out if that returns `false`. Returns whether
    /// it took the row out; one that is no member is left alone.
    #[inline]
    pub fn retain(&mut self, keep: impl FnOnce(RowMut<'_, S>) -> bool) -> bool {
        self.get_mut().map(keep) == Some(false) && self.discard()
    }

    #[inline]
    fn take(&mut self) -> Option<Taken<S>> {
        if !self.is_subscribed() {
            return None;
        }
        self.member.set(false);
        S::Fields::remove(&mut self.places, self.slot)
    }

    /// Borrows the payload, if the row is a member.
    #[must_use]
    #[inline]
    pub fn get(&self) -> Option<Row<'_, S>> {
        self.is_subscribed().then(|| S::from_refs(S::Fields::refs(&self.places, self.slot)))
    }

    /// Borrows the payload for writing, if the row is a member.
    #[inline]
    pub fn get_mut(&mut self) -> Option<RowMut<'_, S>> {
        if !self.is_subscribed() {
            return None;
        }
        Some(S::from_muts(S::Fields::muts(S::Fields::reborrow(&mut self.places), self.slot)))
    }
}

impl<S: Subscription> fmt::Debug for Entry<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry").field("is_subscribed", &self.is_subscribed()).finish()
    }
}

/// The `with` or `without` that is fused into an entry, since both need the same set.
pub trait EntryFilter: 'static {
    const FILTER: Option<bool>;
    type Filter<A: Archetype, S: Subscription>: Term + for<'w, 'q> Fetch<View<'w, 'q> = &'w SlotSet>;
}

#[doc(hidden)]
pub struct Regardless;
#[doc(hidden)]
pub struct IfPresent;
#[doc(hidden)]
pub struct IfAbsent;

impl EntryFilter for Regardless {
    const FILTER: Option<bool> = None;
    type Filter<A: Archetype, S: Subscription> = Has<A, S>;
}

impl EntryFilter for IfPresent {
    const FILTER: Option<bool> = Some(true);
    type Filter<A: Archetype, S: Subscription> = With<A, S>;
}

impl EntryFilter for IfAbsent {
    const FILTER: Option<bool> = Some(false);
    type Filter<A: Archetype, S: Subscription> = Without<A, S>;
}

#[doc(hidden)]
pub struct EntryOf<A, S, M>(PhantomData<(Has<A, S>, M)>);

pub struct EntryView<'w, 'q, S: Subscription> {
    /// The same set twice: a filter needs it for `'w`, and an entry for `'q`.
    filter: &'w SlotSet,
    members: &'q SlotSet,
    places: Places<'q, S>,
}

pub struct EntryRun<'q, S: Subscription> {
    members: FlagRun<'q>,
    places: Places<'q, S>,
    next: usize,
}

impl<A: Archetype, S: Subscription, M: EntryFilter> Fetch for EntryOf<A, S, M> {
    type View<'w, 'q> = EntryView<'w, 'q, S>;
    type Item<'w, 'q> = Entry<'q, S>;
    const ACCESSES: &'static Accesses = &Accesses::One(Access {
        filter: M::FILTER,
        ..Access::members(Mode::Write, A::LABEL, S::LABEL)
    });
    const FILTERS: bool = M::Filter::<A, S>::FILTERS;

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        let places = S::Fields::reborrow(&mut view.places);
        EntryView { filter: view.filter, members: view.members, places }
    }

    #[inline(always)]
    fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
        EntryView { places: S::Fields::split(&mut view.places, end), ..*view }
    }

    #[inline(always)]
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        let places = S::Fields::split(&mut view.places, slot + 1);
        Entry { member: Flag::new(view.members, slot), places, slot }
    }

    #[inline(always)]
    fn summary(view: &Self::View<'_, '_>, block: usize) -> u64 {
        M::Filter::<A, S>::summary(&view.filter, block)
    }

    #[inline(always)]
    fn word(view: &Self::View<'_, '_>, word: usize) -> u64 {
        M::Filter::<A, S>::word(&view.filter, word)
    }
}

impl<A: Archetype, S: Subscription, M: EntryFilter> Slice for EntryOf<A, S, M> {
    stepped_slices!();
}

impl<A: Archetype, S: Subscription, M: EntryFilter> Term for EntryOf<A, S, M> {
    type Run<'w, 'q> = EntryRun<'q, S>;
    type Buffers = FlagBuffer;
    const BUFFERED: bool = true;

    #[inline(always)]
    fn buffers() -> FlagBuffer {
        FlagBuffer::default()
    }

    #[inline(always)]
    fn run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        buffer: Option<&'q mut FlagBuffer>,
    ) -> Self::Run<'w, 'q> {
        let (places, next) = (S::Fields::split(&mut view.places, slots.end), slots.start);
        EntryRun { members: FlagRun::new(view.members, slots, buffer), places, next }
    }

    #[inline(always)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
        run.next += 1;
        let places = S::Fields::split(&mut run.places, run.next);
        Entry { member: run.members.pop(), places, slot: run.next - 1 }
    }

    #[inline(always)]
    fn load<V: Simd>(simd: V, view: &Self::View<'_, '_>, word: usize, buffer: &mut FlagBuffer) {
        buffer.load(simd, view.filter, word);
    }

    #[inline(always)]
    fn store<V: Simd>(simd: V, view: &Self::View<'_, '_>, word: usize, buffer: &FlagBuffer) {
        buffer.store(simd, view.filter, word);
    }
}

impl<A: Archetype, S: Subscription, M: EntryFilter> Share for EntryOf<A, S, M> {
    type Shared = Filtered<Has<A, S>, M::Filter<A, S>>;

    #[inline(always)]
    fn share<'w, 's>(view: &'s Self::View<'w, '_>) -> <Self::Shared as Fetch>::View<'w, 's> {
        (view.filter, view.filter)
    }
}

impl<W, A: Archetype, S: Subscription, M: EntryFilter> Lend<W> for EntryOf<A, S, M>
where
    W: HasSubscription<A, S>,
{
    #[inline]
    fn lend<'w>(loans: &mut W::Loans<'w>, lending: &mut Lending<'w>) -> Self::View<'w, 'w> {
        let loans = W::subscription_loan(loans).parts(SubscriptionTable::lend);
        let (members, len) = (loans.members.take(), lending.tables[W::TABLE].len());
        members.edits += 1;
        members.set.grow(len);
        let places = S::Fields::lend(&mut loans.columns, len, lending.tables);
        EntryView { filter: &members.set, members: &members.set, places }
    }

    #[inline]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        if commit.phase == Phase::Settle {
            state.settle_members::<A, S>(ALL_WORDS);
        }
    }
}
