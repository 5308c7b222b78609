//! Joining and leaving subscriptions, one entity at a time.

use super::{EntityIn, HasSubscription, Layout, State};
use crate::runtime::unwind::HeldPanic;
use crate::storage::bits::WORD;
use crate::table::{Fields, Payload, Taken};
use crate::{AnyId, Archetype, Id, Subscription};

/// Where the subscription `S` of one archetype is in a world. For an `Id`, the value is a constant.
#[doc(hidden)]
pub struct SubscriptionAt<W: Layout, S: Subscription> {
    pub(crate) table: usize,
    pub(crate) position: usize,
    pub(crate) columns: fn(&W::Store) -> &S::Columns,
    pub(crate) columns_mut: fn(&mut W::Store) -> &mut S::Columns,
}

impl<W: Layout, S: Subscription> Clone for SubscriptionAt<W, S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<W: Layout, S: Subscription> Copy for SubscriptionAt<W, S> {}

impl<W: Layout, S: Subscription> SubscriptionAt<W, S> {
    #[inline(always)]
    pub(crate) const fn of<A: Archetype>() -> Self
    where
        W: HasSubscription<A, S>,
    {
        Self {
            table: W::TABLE,
            position: W::POSITION,
            columns: W::payloads,
            columns_mut: W::payloads_mut,
        }
    }
}

/// An id whose archetype, or whose whole family, has the subscription `S` in the world `W`; or an
/// `AnyId`, which is treated as dead if its archetype lacks `S`.
#[diagnostic::on_unimplemented(
    message = "expected an `Id`, an `AnyId` or a family, found `{Self}`"
)]
pub trait MemberIn<W: Layout, S: Subscription>: EntityIn<W> {
    #[doc(hidden)]
    fn subscription_at(self, state: &State<W>) -> Option<SubscriptionAt<W, S>>;

    #[doc(hidden)]
    fn discard_batch(ids: impl Iterator<Item = Self>, state: &mut State<W>) -> usize {
        ids.filter(|&id| state.unsubscribe_id(id).is_some()).count()
    }
}

impl<W: HasSubscription<A, S>, A: Archetype, S: Subscription> MemberIn<W, S> for Id<A> {
    #[inline(always)]
    fn subscription_at(self, _: &State<W>) -> Option<SubscriptionAt<W, S>> {
        Some(SubscriptionAt::of::<A>())
    }

    #[inline]
    fn discard_batch(ids: impl Iterator<Item = Self>, state: &mut State<W>) -> usize {
        state.discard_batch::<A, S>(ids)
    }
}

impl<W: Layout, S: Subscription> MemberIn<W, S> for AnyId {
    fn subscription_at(self, state: &State<W>) -> Option<SubscriptionAt<W, S>> {
        let listed = &state.registry.tables[self.split(state)?.0].subscriptions;
        listed.iter().find_map(|it| it.at.downcast_ref().copied())
    }
}

impl<W: Layout> State<W> {
    #[inline(always)]
    pub(crate) fn subscription_and_slot<S: Subscription>(
        &self,
        id: impl MemberIn<W, S>,
    ) -> Option<(SubscriptionAt<W, S>, usize)> {
        let (subscription, (_, raw)) = (id.subscription_at(self)?, id.split(self)?);
        Some((subscription, self.tables[subscription.table].rows.slot_of(raw)?))
    }

    /// Like `subscription_and_slot`, but `None` unless the entity is a member.
    #[inline(always)]
    pub(crate) fn find_member<S: Subscription>(
        &self,
        id: impl MemberIn<W, S>,
    ) -> Option<(SubscriptionAt<W, S>, usize)> {
        let (subscription, slot) = self.subscription_and_slot(id)?;
        self.tables[subscription.table].members[subscription.position]
            .set
            .contains(slot)
            .then_some((subscription, slot))
    }

    #[inline(always)]
    pub(crate) fn unsubscribe_id<S: Subscription>(
        &mut self,
        id: impl MemberIn<W, S>,
    ) -> Option<Taken<S>> {
        let (subscription, slot) = self.subscription_and_slot(id)?;
        self.settle();
        self.unsubscribe(subscription, slot)
    }

    #[inline(always)]
    pub(crate) fn subscribe<S: Subscription>(
        &mut self,
        subscription: SubscriptionAt<W, S>,
        slot: usize,
        payload: S,
    ) {
        let (values, mut panic) = (payload.into_values(), HeldPanic::default());
        if const { S::STATE_OF.is_some() } {
            panic.attempt(|| {
                self.leave_other_states(subscription.table, subscription.position, slot);
            });
        }
        let (table, columns) =
            (&mut self.tables[subscription.table], (subscription.columns_mut)(&mut self.store));
        let members = &mut table.members[subscription.position];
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
            drop(view);
            if S::Fields::WATCHED {
                // The write is recorded below, without its flags.
                let watches = self.tables[subscription.table].watches.iter_mut();
                watches.for_each(|watch| _ = watch.written.remove(slot));
            }
        }
        self.settle_member(subscription, slot);
        panic.resume();
    }

    #[inline(always)]
    pub(crate) fn unsubscribe<S: Subscription>(
        &mut self,
        subscription: SubscriptionAt<W, S>,
        slot: usize,
    ) -> Option<Taken<S>> {
        let members = &mut self.tables[subscription.table].members[subscription.position];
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
        let old = S::Fields::take((subscription.columns_mut)(&mut self.store), slot, &self.tables);
        self.settle_member(subscription, slot);
        old
    }

    #[inline]
    fn leave_other_states(&mut self, table: usize, position: usize, slot: usize) {
        let states = &self.registry.tables[table].subscriptions;
        let is_in =
            |&at: &usize| at != position && self.tables[table].members[at].set.contains(slot);
        if let Some(leave) =
            states[position].states.clone().find(is_in).and_then(|at| states[at].leave)
        {
            leave(self, slot);
        }
    }

    #[inline(always)]
    fn settle_member<S: Subscription>(&mut self, subscription: SubscriptionAt<W, S>, slot: usize) {
        if S::Fields::WATCHED {
            let watches = self.watches_of(subscription.table, Some(subscription.position));
            self.settle_as_written(subscription.table, watches, slot..slot + 1);
        }
        if W::WATCHED
            && self.tables[subscription.table].members[subscription.position].reported.is_some()
        {
            self.report_members(
                subscription.table,
                subscription.position,
                slot / WORD..slot / WORD + 1,
            );
        }
    }
}
