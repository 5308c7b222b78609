//! The term `entry Asleep`.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use super::term::stepped;
use super::{Has, Lend, Shape, Term};
use crate::names::access::{Access, Accesses, Mode};
use crate::runtime::unwind::HeldPanic;
use crate::storage::bits::{SlotSet, WORD};
use crate::storage::{Flag, FlagBuffers, FlagRun};
use crate::table::{Field, Kind, Payload, Record, Table, Taken};
use crate::world::{Commit, Layout, Lender, Phase, State, Unsettled};
use crate::{Archetype, HasSubscription, Movable, Row, RowMut, Subscription, Tag};

type Payloads<'q, S> = <<S as Record>::Fields as Payload<S>>::View<'q>;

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
    pub(crate) payloads: Payloads<'q, S>,
    pub(crate) slot: usize,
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
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn insert(&mut self, payload: S) {
        let (values, mut panic) = (payload.into_values(), HeldPanic::default());
        if self.is_subscribed() {
            S::Fields::assign(&mut self.payloads, self.slot, values, &mut panic);
        } else {
            S::Fields::insert(&mut self.payloads, self.slot, values);
            self.member.set(true);
        }
        panic.resume();
    }

    /// Takes the row out, and returns its payload if it was a member.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn remove(&mut self) -> Option<S>
    where
        S: Movable,
    {
        self.take().map(S::unpack)
    }

    /// Like [`remove`](Self::remove), but drops the payload where it is, as one that is pinned must
    /// be. Returns whether the row was a member.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn discard(&mut self) -> bool {
        self.take().is_some()
    }

    /// Lets `keep` change the payload, and takes the row out if that returns `false`. Returns whether
    /// it took the row out; one that is no member is left alone.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn retain(&mut self, keep: impl FnOnce(RowMut<'_, S>) -> bool) -> bool {
        self.get_mut().map(keep) == Some(false) && self.discard()
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take(&mut self) -> Option<Taken<S>> {
        if !self.is_subscribed() {
            return None;
        }
        self.member.set(false);
        S::Fields::remove(&mut self.payloads, self.slot)
    }

    /// Borrows the payload, if the row is a member.
    #[must_use]
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get(&self) -> Option<Row<'_, S>> {
        self.is_subscribed().then(|| S::from_refs(S::Fields::refs(&self.payloads, self.slot)))
    }

    /// Borrows the payload for writing, if the row is a member.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn get_mut(&mut self) -> Option<RowMut<'_, S>> {
        if !self.is_subscribed() {
            return None;
        }
        Some(S::from_muts(S::Fields::muts(S::Fields::reborrow(&mut self.payloads), self.slot)))
    }

    /// Borrows one field of the payload, if the row is a member. It is for generic code, which cannot name
    /// the fields of a [`Row`].
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # #[derive(Archetype)] struct Ship {}
    /// use ecs::{HasField, field_key};
    ///
    /// const LEFT: u64 = field_key("ticks_left");
    ///
    /// #[system]
    /// fn wear_off<S: Subscription + HasField<LEFT, u32>>(mut all: query!(Ship, entry S, with S)) {
    ///     all.for_each(|mut effect| match effect.field_mut::<LEFT>() {
    ///         Some(left @ 1..) => *left -= 1,
    ///         _ => _ = effect.discard(),
    ///     });
    /// }
    /// ```
    #[must_use]
    #[inline]
    pub fn field<const KEY: u64>(&self) -> Option<<S::Kind as Kind>::Ref<'_>>
    where
        S: Field<KEY, Kind: for<'w> Kind<Target<'w> = ()>>,
    {
        let stored =
            self.is_subscribed().then(|| S::Fields::field(&self.payloads, KEY, self.slot))??;
        Some(S::Kind::show(stored.downcast_ref()?, ()))
    }

    /// Like [`field`](Self::field), for writing.
    #[inline]
    pub fn field_mut<const KEY: u64>(&mut self) -> Option<<S::Kind as Kind>::ItemMut<'_, '_>>
    where
        S: Field<KEY, Kind: for<'w> Kind<Target<'w> = ()>>,
    {
        let payloads = self.is_subscribed().then_some(S::Fields::reborrow(&mut self.payloads))?;
        let (stored, written) = S::Fields::field_mut(payloads, KEY, self.slot)?;
        Some(S::Kind::item_mut(stored.downcast_mut()?, (), written))
    }
}

impl<S: Subscription> fmt::Debug for Entry<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry").field("is_subscribed", &self.is_subscribed()).finish()
    }
}

/// `M` is its read-only form: the `With` or `Without` that is fused into it, since both need the same
/// set, or else a `Has`. `X` tells an enum of states from a set. `IS_NAMED` is false for the
/// entry of a state that is part of its enum's entry.
#[doc(hidden)]
pub struct EntryOf<A, S, M, X = (), const IS_NAMED: bool = true>(PhantomData<(Has<A, S>, M, X)>);

pub(crate) const ENTRY_OF_STATE: &str =
    "one state has no `entry`, since entering it leaves the others: name its enum";

pub struct EntryView<'w, 'q, S: Subscription> {
    /// The same set twice: a filter needs it for `'w`, and an entry for `'q`.
    pub(super) filter: &'w SlotSet,
    pub(super) members: &'q SlotSet,
    pub(super) payloads: Payloads<'q, S>,
}

pub struct EntryRun<'q, S: Subscription> {
    members: FlagRun<'q>,
    payloads: Payloads<'q, S>,
    next: usize,
}

impl<A: Archetype, S: Subscription, M, const IS_NAMED: bool> Term for EntryOf<A, S, M, (), IS_NAMED>
where
    M: for<'w, 'q> Term<View<'w, 'q> = &'w SlotSet, Shared = M>,
{
    type Item<'w, 'q> = Entry<'q, S>;
    type Shared = M;
    type View<'w, 'q> = EntryView<'w, 'q, S>;
    type Run<'w, 'q> = EntryRun<'q, S>;
    const ACCESSES: &'static Accesses = &Accesses::One(match M::ACCESSES {
        _ if IS_NAMED && S::STATE_OF.is_some() => panic!("{}", ENTRY_OF_STATE),
        Accesses::One(members) => Access { mode: Mode::Write, ..*members },
        _ => unreachable!(),
    });
    const SHAPE: Shape = Shape { flag_sets: 1, writes_values: !S::Fields::IS_EMPTY, ..M::SHAPE };
    stepped!(slices);

    #[inline(always)]
    fn share<'v: 'w, 'w, 's>(view: &'s Self::View<'v, '_>) -> M::View<'w, 's> {
        view.filter
    }

    #[inline(always)]
    fn reborrow<'w, 's>(view: &'s mut Self::View<'w, '_>) -> Self::View<'w, 's> {
        let payloads = S::Fields::reborrow(&mut view.payloads);
        EntryView { filter: view.filter, members: view.members, payloads }
    }

    #[inline(always)]
    fn split<'w, 'q>(view: &mut Self::View<'w, 'q>, end: usize) -> Self::View<'w, 'q> {
        // Only the table's end can lie within a word, and a view for another thread needs whole words.
        let payloads = S::Fields::split(&mut view.payloads, end.next_multiple_of(WORD));
        EntryView { payloads, ..*view }
    }

    #[inline(always)]
    fn item<'w, 'q>(view: &mut Self::View<'w, 'q>, slot: usize) -> Self::Item<'w, 'q> {
        let payloads = S::Fields::split(&mut view.payloads, slot + 1);
        Entry { member: Flag::new(view.members, slot), payloads, slot }
    }

    #[inline(always)]
    fn run<'w, 'q>(
        view: &mut Self::View<'w, 'q>,
        slots: Range<usize>,
        buffers: &mut FlagBuffers<'q>,
    ) -> Self::Run<'w, 'q> {
        let (payloads, next) = (S::Fields::split(&mut view.payloads, slots.end), slots.start);
        EntryRun { members: FlagRun::new(view.members, slots, buffers), payloads, next }
    }

    #[inline(always)]
    fn pop<'w, 'q>(run: &mut Self::Run<'w, 'q>) -> Self::Item<'w, 'q> {
        run.next += 1;
        let payloads = S::Fields::split(&mut run.payloads, run.next);
        Entry { member: run.members.pop(), payloads, slot: run.next - 1 }
    }

    #[inline(always)]
    fn row<'w, 's>(
        run: &'s mut Self::Run<'w, '_>,
        nth: usize,
        buffers: &mut FlagBuffers<'s>,
    ) -> Self::Item<'w, 's> {
        let payloads = S::Fields::reborrow(&mut run.payloads);
        Entry { member: run.members.row(nth, buffers), payloads, slot: run.next + nth }
    }

    #[inline(always)]
    fn summary(view: &Self::View<'_, '_>, block: usize) -> u64 {
        M::summary(&view.filter, block)
    }

    #[inline(always)]
    fn words<const N: usize>(view: &Self::View<'_, '_>, first: usize) -> [u64; N] {
        M::words(&view.filter, first)
    }

    #[inline(always)]
    fn filter_sets<'w>(view: &Self::View<'w, '_>, visit: &mut impl FnMut(&'w SlotSet, bool)) {
        M::filter_sets(&view.filter, visit);
    }

    #[inline(always)]
    fn flag_sets(view: &Self::View<'_, '_>, visit: &mut impl FnMut(&SlotSet)) {
        visit(view.members);
    }
}

impl<W: HasSubscription<A, S>, C, A: Archetype, S: Subscription, M, const IS_NAMED: bool> Lend<W, C>
    for EntryOf<A, S, M, (), IS_NAMED>
where
    M: for<'w, 'q> Term<View<'w, 'q> = &'w SlotSet, Shared = M>,
{
    #[inline]
    fn lend<'w>(lender: &mut Lender<'_, 'w, W>) -> Self::View<'w, 'w> {
        // Outside a system, nothing else evaluates the check in `ACCESSES`.
        let _ = Self::ACCESSES;
        let (table, tables) = (lender.table(W::TABLE), lender.shared.tables);
        let (members, loans) = (&table.members[W::POSITION].set, W::payloads_loan(lender.loans()));
        let payloads = S::Fields::lend(loans.parts(S::lend), table.rows.len(), tables);
        EntryView { filter: members, members, payloads }
    }

    #[inline]
    fn commit(state: &mut State<W>, commit: &mut Commit) {
        if const { !S::Fields::IS_EMPTY } {
            if commit.phase == Phase::LetGo {
                S::Fields::spread(W::payloads_mut(&mut state.store));
                state.has_untidy_payloads = true;
            } else if commit.phase == Phase::Settle {
                S::Fields::tidy(W::payloads_mut(&mut state.store));
            }
        }
        commit_members(W::TABLE, W::POSITION, state, commit.phase);
    }
}

#[inline]
fn commit_members<W: Layout>(table: usize, position: usize, state: &mut State<W>, phase: Phase) {
    if phase == Phase::Prepare {
        let watched = state.watches_of(table, Some(position));
        let Table { rows, members, watches, .. } = &mut state.tables[table];
        members[position].lend(rows.len());
        watches[watched].iter_mut().for_each(|watch| watch.lend(0..rows.len()));
    } else if phase == Phase::LetGo && W::WATCHED {
        state.unsettled = Unsettled::Anything;
    } else if phase == Phase::Settle {
        state.watches_of(table, Some(position)).for_each(|watch| state.settle_watch(table, watch));
        state.settle_members(table, position);
    }
}
