//! Changing many entities by id.
//!
//! When a write's address comes from a look-up that misses the cache, the write holds back the
//! look-ups after it. So these methods look up a few hundred ids first, and those cache misses
//! overlap.

use super::{HasArchetype, HasSubscription, Layout, State, SubscriptionAt};
use crate::table::NONE;
use crate::{Archetype, Id, Subscription};

const AHEAD: usize = 256;

impl<W: Layout> State<W> {
    /// Calls `change` with each id that is alive and its slot, and counts the calls that return
    /// `true`.
    #[inline(always)]
    fn for_live<A: Archetype>(
        &mut self,
        mut ids: impl Iterator<Item = Id<A>>,
        mut change: impl FnMut(&mut Self, Id<A>, usize) -> bool,
    ) -> usize
    where
        W: HasArchetype<A>,
    {
        self.settle();
        let (mut found, mut count) = ([(None, NONE); AHEAD], 0);
        loop {
            let (slot_of, mut len) = (self.rows::<A>().finder(), 0);
            for (entry, id) in found.iter_mut().zip(&mut ids) {
                *entry = (Some(id), slot_of(id.raw).map_or(NONE, |slot| slot as u32));
                len += 1;
            }
            drop(slot_of);
            for &(id, slot) in found[..len].iter().filter(|(_, slot)| *slot != NONE) {
                count += usize::from(id.is_some_and(|id| change(self, id, slot as usize)));
            }
            if len < AHEAD {
                return count;
            }
        }
    }

    #[inline]
    pub(super) fn despawn_batch<A: Archetype>(&mut self, ids: impl Iterator<Item = Id<A>>) -> usize
    where
        W: HasArchetype<A>,
    {
        // A cleanup may move rows meanwhile, so each id is looked up again, which now hits the
        // cache.
        self.for_live(ids, |state, id, _| state.despawn(id))
    }

    #[inline]
    pub(super) fn subscribe_batch<A: Archetype, S: Subscription>(
        &mut self,
        ids: impl Iterator<Item = Id<A>>,
        mut payload: impl FnMut(Id<A>) -> S,
    ) -> usize
    where
        W: HasSubscription<A, S>,
    {
        self.for_live(ids, |state, id, slot| {
            state.subscribe(SubscriptionAt::of::<A>(), slot, payload(id));
            true
        })
    }

    #[inline]
    pub(super) fn discard_batch<A: Archetype, S: Subscription>(
        &mut self,
        ids: impl Iterator<Item = Id<A>>,
    ) -> usize
    where
        W: HasSubscription<A, S>,
    {
        self.for_live(ids, |state, _, slot| {
            state.unsubscribe(SubscriptionAt::<W, S>::of::<A>(), slot).is_some()
        })
    }
}
