//! The methods of every world.

use super::{
    Bundle, ColumnsIn, EntityIn, Group, HasArchetype, HasEvent, HasResource, HasSubscription,
    IndexedLink, Layout, Lender, MemberIn, Schema, Target,
};
use crate::names::id::TypedOrAny;
use crate::names::label::TypeLabel;
use crate::states::{HasState, Joins, Listed, States};
use crate::storage::bits::WORD;
use crate::table::{ArchetypeOrFamily, Identifier, NONE};
use crate::{Archetype, Id, Key, Movable, Row, RowMut, Slot, Subscription};

/// What every struct declared by [`world!`](crate::world) can do. Its queries are in
/// [`Queryable`](crate::Queryable).
///
/// A dead id is never an error here: it gives `None` or `false`. If a destructor, `Clone`, iterator
/// or sort key panics in one of these methods, the panic passes on and the world stays usable.
///
/// ```
/// # use ecs::prelude::*;
/// # #[derive(Archetype)] struct Ship { fuel: u32 }
/// # subscription! { struct Docked; }
/// # world! { struct Sea { archetypes: [Ship(Docked)], events: [u32] } }
/// let mut sea = Sea::new();
/// let ship = sea.spawn_with(Ship { fuel: 9 }, Docked);
/// *sea.get_mut(ship).unwrap().fuel += 1;
/// assert!(sea.unsubscribe::<Docked>(ship).is_some());
///
/// assert!(sea.despawn(ship));
/// assert!(sea.get(ship).is_none());
/// ```
pub trait World: Layout {
    /// Adds an entity. A link in `row` whose target is dead becomes `None`, and if that link cascades, the
    /// entity dies at once.
    ///
    /// # Panics
    /// If the archetype already has 2³² − 1 rows.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[rustfmt::skip] // rustc quotes the next line when the argument is of another type.
    fn spawn<A: Archetype>(&mut self, row: A) -> Id<A> // with subscriptions, `spawn_with(row, (..))`
    where
        Self: HasArchetype<A>,
    {
        self.spawn_with(row, ())
    }

    /// Adds an entity with subscriptions: `spawn_with(row, (Hungry, Asleep { wake_at: 9 }))`.
    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn spawn_with<A: Archetype>(&mut self, row: A, subscriptions: impl Bundle<Self, A>) -> Id<A>
    where
        Self: HasArchetype<A>,
    {
        Self::state_mut(self).spawn(row, subscriptions)
    }

    /// Adds many entities, faster than one by one, and returns their ids in order.
    ///
    /// If the iterator panics, the rows that it has yielded are in the world.
    fn spawn_batch<A: Archetype>(&mut self, rows: impl IntoIterator<Item = A>) -> Vec<Id<A>>
    where
        Self: HasArchetype<A>,
    {
        Self::state_mut(self).spawn_batch(rows.into_iter())
    }

    /// Adds many entities, each with its subscriptions, and returns their ids in order.
    fn spawn_batch_with<A: Archetype, B: Bundle<Self, A>>(
        &mut self,
        rows: impl IntoIterator<Item = (A, B)>,
    ) -> Vec<Id<A>>
    where
        Self: HasArchetype<A>,
    {
        let rows = rows.into_iter();
        self.reserve::<A>(rows.size_hint().0);
        rows.map(|(row, subscriptions)| self.spawn_with(row, subscriptions)).collect()
    }

    /// Ends an entity, given any type of id, and returns whether it was alive.
    ///
    /// The id is dead at once, links to it read `None` and queries skip it. The entity's values are
    /// dropped by the next [`cleanup`](Self::cleanup). This call cleans up an archetype itself once
    /// the dead rows reach all of three limits: 256 rows, a quarter of the archetype's rows, and
    /// one for every 256 rows that link to the archetype.
    #[inline]
    fn despawn(&mut self, id: impl EntityIn<Self>) -> bool {
        Self::state_mut(self).despawn(id)
    }

    /// Like [`despawn`](Self::despawn) for each id, but faster where the rows are scattered in
    /// memory. Returns how many entities were alive.
    #[inline]
    fn despawn_batch<A: Archetype>(&mut self, ids: impl IntoIterator<Item = Id<A>>) -> usize
    where
        Self: HasArchetype<A>,
    {
        Self::state_mut(self).despawn_batch(ids.into_iter())
    }

    /// Despawns every entity and cleans up. Resources stay, and no old id comes back to life.
    fn clear(&mut self) {
        Self::state_mut(self).clear();
    }

    /// Whether an id of any type is alive.
    #[inline]
    fn contains(&self, id: impl EntityIn<Self>) -> bool {
        id.find(Self::state(self)).is_some()
    }

    /// The number of live entities of an archetype.
    fn count<A: Archetype>(&self) -> usize
    where
        Self: HasArchetype<A>,
    {
        Self::state(self).rows::<A>().live_count()
    }

    /// Borrows an entity's row. With an `AnyId`, name the archetype: `get::<Wolf>(id)`.
    #[inline]
    #[doc(alias = "entity")]
    #[rustfmt::skip] // rustc quotes the next line when it cannot infer `A`.
    fn get<A: Archetype>(&self, id: impl TypedOrAny<A>) -> Option<Row<'_, A>> // for an `AnyId`, `get::<Wolf>(id)`
    where
        Self: HasArchetype<A>,
    {
        let state = Self::state(self);
        let slot = state.rows::<A>().slot_of(id.typed()?.raw)?;
        Some(state.row::<A>(Self::columns(&state.store), slot))
    }

    /// Borrows an entity's row for writing.
    #[inline]
    #[doc(alias = "entity_mut")]
    #[rustfmt::skip]
    fn get_mut<A: Archetype>(&mut self, id: impl TypedOrAny<A>) -> Option<RowMut<'_, A>> // for an `AnyId`, `get_mut::<Wolf>(id)`
    where
        Self: HasArchetype<A>,
    {
        let state = Self::state_mut(self);
        let slot = state.rows::<A>().slot_of(id.typed()?.raw)?;
        Some(state.row_mut::<A>(Self::TABLE, Self::columns_mut, slot))
    }

    /// The id of the entity in a slot, such as the target of a link in a query.
    fn id_of<A: Archetype>(&self, slot: Slot<'_, A>) -> Option<Id<A>>
    where
        Self: HasArchetype<A>,
    {
        let rows = Self::state(self).rows::<A>();
        rows.is_live(slot.index()).then(|| Id::new(rows.id_at(slot.index())))
    }

    /// Adds an entity to a subscription, or replaces its payload, in constant time. Entering a state
    /// leaves the other states of its enum, and a value of that enum enters the state that it holds.
    ///
    /// Returns whether the entity is alive, and for an `AnyId` whether its archetype lists `S` too.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[doc(alias("insert", "insert_one"))]
    fn subscribe<A, S: Listed>(
        &mut self,
        id: impl Joins<Self, S, Of = A>,
        subscription: S,
    ) -> bool {
        id.join(Self::state_mut(self), subscription)
    }

    /// Like [`subscribe`](Self::subscribe) for each id, but faster where the rows are scattered in
    /// memory: `subscribe_batch(ids, |_| Hungry)`. Returns how many entities are alive. The closure
    /// is called only for those.
    #[inline]
    fn subscribe_batch<A: Archetype, S: Subscription>(
        &mut self,
        ids: impl IntoIterator<Item = Id<A>>,
        subscription: impl FnMut(Id<A>) -> S,
    ) -> usize
    where
        Self: HasSubscription<A, S>,
    {
        Self::state_mut(self).subscribe_batch(ids.into_iter(), subscription)
    }

    /// Takes an entity out of a subscription in constant time, and returns its payload if it was
    /// a member: `unsubscribe::<Asleep>(id)`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[doc(alias("remove", "remove_one"))]
    fn unsubscribe<S: Movable>(&mut self, id: impl MemberIn<Self, S>) -> Option<S> {
        Self::state_mut(self).unsubscribe_id(id).map(S::unpack)
    }

    /// Like [`unsubscribe`](Self::unsubscribe), but drops the payload without moving it, as a
    /// pinned payload requires. Returns whether the entity was a member.
    #[inline]
    fn discard<S: Subscription>(&mut self, id: impl MemberIn<Self, S>) -> bool {
        Self::state_mut(self).unsubscribe_id(id).is_some()
    }

    /// Like [`discard`](Self::discard) for each id, but faster where the rows are scattered in
    /// memory. Returns how many entities were members.
    #[inline]
    fn discard_batch<S: Subscription>(
        &mut self,
        ids: impl IntoIterator<Item: MemberIn<Self, S>>,
    ) -> usize {
        MemberIn::discard_batch(ids.into_iter(), Self::state_mut(self))
    }

    /// Whether an entity is alive and in a subscription: `is_subscribed::<Hungry>(id)`.
    #[inline]
    fn is_subscribed<S: Subscription>(&self, id: impl MemberIn<Self, S>) -> bool {
        self.payload(id).is_some()
    }

    /// Borrows a member's payload: `payload::<Asleep>(id)`.
    #[inline]
    fn payload<S: Subscription>(&self, id: impl MemberIn<Self, S>) -> Option<Row<'_, S>> {
        let state = Self::state(self);
        let (subscription, slot) = state.find_member(id)?;
        Some(state.row::<S>((subscription.columns)(&state.store), slot))
    }

    /// A clone of the state that an entity is in: `state_of::<Mode>(id)`.
    fn state_of<E: States>(&self, id: impl HasState<Self, E>) -> Option<E> {
        id.current(Self::state(self))
    }

    /// Takes an entity out of whichever state of `E` it is in, and returns whether there was one.
    fn leave_state<E: States>(&mut self, id: impl Joins<Self, E>) -> bool {
        id.leave(Self::state_mut(self))
    }

    /// Borrows a member's payload for writing.
    #[inline]
    fn payload_mut<S: Subscription>(
        &mut self,
        id: impl MemberIn<Self, S>,
    ) -> Option<RowMut<'_, S>> {
        let state = Self::state_mut(self);
        let (subscription, slot) = state.find_member(id)?;
        Some(state.row_mut::<S>(subscription.table, subscription.columns_mut, slot))
    }

    /// The entities whose link `F` points at `parent`, in the order in which they were linked:
    /// `children::<field!(Item.owner)>(player)`. Entities that were linked by one system or one
    /// loop come in the order that their rows had at that time.
    ///
    /// The link must be `#[ecs(link(index))]` or `#[ecs(link(cascade))]`. In a system, use
    /// [`Children`](crate::Children).
    fn children<F: IndexedLink + ColumnsIn<Self>>(
        &self,
        parent: impl Key<Target<F>>,
    ) -> impl Iterator<Item = <F::Holder as ArchetypeOrFamily>::Id> {
        let (state, parent) = (Self::state(self), parent.handle());
        (0..F::LEN).flat_map(move |member| {
            let link = F::binding(&mut Lender::read_only(state), member);
            let (targets, holders) = (link.target(&state.tables), &state.tables[link.table].rows);
            // No link has `NONE` for its parent.
            let children =
                state.children(link, targets.find(targets.packing(), parent).unwrap_or(NONE));
            children.map(move |child| Identifier::from_parts(member, holders.id_at(child)))
        })
    }

    /// Borrows a resource.
    #[inline]
    fn resource<R: 'static>(&self) -> &R
    where
        Self: HasResource<R>,
    {
        Self::stored(&Self::state(self).store)
    }

    /// Borrows a resource for writing. If the resource is tracked, the call counts as a change.
    #[inline]
    #[doc(alias = "insert_resource")]
    fn resource_mut<R: 'static>(&mut self) -> &mut R
    where
        Self: HasResource<R>,
    {
        let state = Self::state_mut(self);
        state.count_write::<R>(true);
        state.suspect_roster::<R>();
        Self::stored_mut(&mut state.store)
    }

    /// Sends an event from outside a system.
    #[doc(alias = "write_message")]
    fn send<E: 'static>(&mut self, event: E)
    where
        Self: HasEvent<E>,
    {
        Self::queue_mut(&mut Self::state_mut(self).store).send(event);
    }

    /// The events of a type that were sent since the previous call.
    ///
    /// The first call makes the caller a reader, for which events are kept as for any
    /// [`EventReader`](crate::EventReader).
    ///
    /// # Panics
    /// If events were dropped since the previous call, because more than the backlog was waiting.
    /// Calling [`missed_events`](Self::missed_events) first prevents the panic. After the panic,
    /// the next call returns the remaining events.
    #[track_caller]
    fn read_events<E: 'static>(&mut self) -> impl ExactSizeIterator<Item = &E>
    where
        Self: HasEvent<E>,
    {
        let lost = self.missed_events::<E>();
        assert!(
            lost == 0,
            "`read_events` has missed {lost} events of `{}`, since more than the backlog waited for it: \
             read more often, raise `set_event_backlog`, or ask `missed_events` first",
            TypeLabel::of::<E>().name(),
        );
        let state = Self::state_mut(self);
        state.settle();
        Self::queue_mut(&mut state.store).start_reading_outside();
        state.age_queue(
            state.registry.queue(TypeLabel::of::<E>()).expect("the event is listed"),
            true,
        );
        Self::queue_mut(&mut state.store).read_outside()
    }

    /// How many events [`read_events`](Self::read_events) has lost to the backlog since the last
    /// call of either method.
    fn missed_events<E: 'static>(&mut self) -> u64
    where
        Self: HasEvent<E>,
    {
        Self::queue_mut(&mut Self::state_mut(self).store).skip_lost_outside()
    }

    /// Sets how many events of a type are kept for a reader that lags. The default is 2²⁰.
    fn set_event_backlog<E: 'static>(&mut self, events: usize)
    where
        Self: HasEvent<E>,
    {
        Self::queue_mut(&mut Self::state_mut(self).store).counts.backlog = events as u64;
    }

    /// Drops the rows of the dead, and fills their holes with rows from the end of each table.
    ///
    /// A workload does this at the end of its run. For a table that links point into, it waits until enough rows are
    /// dead, or up to 64 runs.
    fn cleanup(&mut self) {
        Self::state_mut(self).cleanup();
    }

    /// Cleans up, and moves the misplaced rows of every archetype so that each group is a few runs.
    ///
    /// This changes the speed and the order of loops, never which rows they visit. A workload does
    /// it by itself whenever that pays.
    fn regroup(&mut self) {
        Self::state_mut(self).regroup();
    }

    /// Like [`regroup`](Self::regroup), for the set of groups of one archetype. The groups share a
    /// row order, so they move together.
    fn regroup_set<A: Archetype>(&mut self)
    where
        Self: HasArchetype<A>,
    {
        let state = Self::state_mut(self);
        state.settle();
        state.regroup_table(Self::TABLE).resume();
    }

    /// The number of live entities of `A` that are in all of the subscriptions `G`, regrouped or
    /// not: `group_len::<Creature, (Hungry, Asleep)>()`.
    fn group_len<A: Archetype, G: Group<Self, A>>(&self) -> usize
    where
        Self: HasArchetype<A>,
    {
        let table = &Self::state(self).tables[Self::TABLE];
        let members = |word| table.rows.live_word(word) & G::word(table, word);
        let words = 0..table.rows.len().div_ceil(WORD);
        G::counted_len(table)
            .unwrap_or_else(|| words.map(|word| members(word).count_ones() as usize).sum())
    }

    /// Cleans up and orders the rows of an archetype: by group, then rows with any subscription
    /// before rows with none. Only misplaced rows move.
    ///
    /// As a step: `workload![.., Sim::compact::<Creature>.every(50)]`.
    fn compact<A: Archetype>(&mut self)
    where
        Self: HasArchetype<A>,
    {
        Self::state_mut(self).compact(Self::TABLE);
    }

    /// Like [`compact`](Self::compact), and then by a key, such as the cell that a row is in.
    /// Rows that tie keep their order.
    fn compact_by_key<A: Archetype, K: Ord>(&mut self, key: impl FnMut(Row<'_, A>) -> K)
    where
        Self: HasArchetype<A>,
    {
        Self::state_mut(self).compact_by_key::<A, K>(key);
    }

    /// Makes room for `additional` more entities of an archetype.
    ///
    /// # Panics
    /// If that would be more than 2³² − 1 rows.
    fn reserve<A: Archetype>(&mut self, additional: usize)
    where
        Self: HasArchetype<A>,
    {
        Self::state_mut(self).reserve(Self::TABLE, additional);
    }

    /// Cleans up and gives unused memory back. Sixteen bytes stay for each vacant id index, since
    /// they are what keeps old ids dead.
    fn shrink_to_fit(&mut self) {
        Self::state_mut(self).shrink_to_fit();
    }

    /// Lists the tables, columns, subscriptions, groups, relations and queues, with their lengths and bytes.
    fn schema(&self) -> Schema {
        Self::state(self).schema()
    }
}

impl<W: Layout> World for W {}
