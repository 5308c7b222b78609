//! Joining and leaving subscriptions, one entity at a time.

use super::{HasSubscription, Layout, State};
use crate::bits::WORD;
use crate::sealed::Sealed;
use crate::table::{Fields, Payload, Taken};
use crate::unwind::HeldPanic;
use crate::{Archetype, Id, Subscription};

/// An `Id` whose archetype has the subscription `S` in the world `W`. Methods take this in place
/// of an `Id<A>`, so that their turbofish names the subscription alone.
#[diagnostic::on_unimplemented(message = "expected an `Id`, found `{Self}`")]
pub trait MemberIn<W: Layout, S: Subscription>: Sealed + Copy {
    #[doc(hidden)]
    fn payload(self, state: &State<W>) -> Option<S::Ref<'_>>;
    #[doc(hidden)]
    fn payload_mut(self, state: &mut State<W>) -> Option<S::Mut<'_>>;
    #[doc(hidden)]
    fn unsubscribe(self, state: &mut State<W>) -> Option<Taken<S>>;
    #[doc(hidden)]
    fn discard_batch(ids: impl Iterator<Item = Self>, state: &mut State<W>) -> usize;
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> MemberIn<W, S> for Id<A> {
    #[inline]
    fn payload(self, state: &State<W>) -> Option<S::Ref<'_>> {
        let slot = state.member_slot::<A, S>(self)?;
        Some(state.row::<S>(W::payloads(&state.store), slot))
    }

    #[inline]
    fn payload_mut(self, state: &mut State<W>) -> Option<S::Mut<'_>> {
        let slot = state.member_slot::<A, S>(self)?;
        Some(state.row_mut::<S>(W::TABLE, W::payloads_mut, slot))
    }

    #[inline(always)]
    fn unsubscribe(self, state: &mut State<W>) -> Option<Taken<S>> {
        let slot = state.rows::<A>().slot_of(self.raw)?;
        state.settle();
        state.unsubscribe::<A, S>(slot)
    }

    #[inline]
    fn discard_batch(ids: impl Iterator<Item = Self>, state: &mut State<W>) -> usize {
        state.discard_batch::<A, S>(ids)
    }
}

impl<W: Layout> State<W> {
    #[inline(always)]
    fn member_slot<A: Archetype, S: Subscription>(&self, id: Id<A>) -> Option<usize>
    where
        W: HasSubscription<A, S>,
    {
        let table = &self.tables[W::TABLE];
        table.rows.slot_of(id.raw).filter(|&slot| table.members[W::POSITION].set.contains(slot))
    }

    #[inline(always)]
    pub(super) fn subscribe<A: Archetype, S: Subscription>(&mut self, slot: usize, payload: S)
    where
        W: HasSubscription<A, S>,
    {
        let (values, mut panic) = (payload.into_values(), HeldPanic::default());
        let (table, columns) = (&mut self.tables[W::TABLE], W::payloads_mut(&mut self.store));
        let members = &mut table.members[W::POSITION];
        let is_new = if S::Fields::IS_EMPTY {
            members.set.insert(slot)
        } else {
            members.set.set(slot, true)
        };
        members.edits.note();
        if is_new {
            S::Fields::put::<true>(values, columns, slot, &self.tables);
        } else {
            if S::Fields::WATCHED {
                table.watches.iter_mut().for_each(|watch| watch.written.grow(slot + 1));
            }
            let mut view = S::Fields::lend(&mut S::lend(columns), slot + 1, &self.tables);
            S::Fields::assign(&mut view, slot, values, &mut panic);
        }
        self.settle_member::<A, S>(slot);
        panic.resume();
    }

    #[inline(always)]
    pub(super) fn unsubscribe<A: Archetype, S: Subscription>(
        &mut self,
        slot: usize,
    ) -> Option<Taken<S>>
    where
        W: HasSubscription<A, S>,
    {
        let members = &mut self.tables[W::TABLE].members[W::POSITION];
        let was_member = if S::Fields::IS_EMPTY {
            members.set.remove(slot)
        } else {
            members.set.set(slot, false)
        };
        if !was_member {
            return None;
        }
        members.edits.note();
        self.has_untidy_payloads |= !S::Fields::IS_EMPTY;
        let old = S::Fields::take(W::payloads_mut(&mut self.store), slot, &self.tables);
        self.settle_member::<A, S>(slot);
        old
    }

    #[inline(always)]
    fn settle_member<A: Archetype, S: Subscription>(&mut self, slot: usize)
    where
        W: HasSubscription<A, S>,
    {
        if S::Fields::WATCHED {
            let watches = self.watches_of(W::TABLE, Some(W::POSITION));
            self.settle_as_written(W::TABLE, watches, slot..slot + 1);
        }
        if W::WATCHED && self.tables[W::TABLE].members[W::POSITION].reported.is_some() {
            self.report_members(W::TABLE, W::POSITION, slot / WORD..slot / WORD + 1);
        }
    }
}
