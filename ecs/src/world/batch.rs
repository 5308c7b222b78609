//! Changing many entities by id.
//!
//! A write to a place that a look-up has yet to find holds back the look-ups after it. So these
//! look up a few hundred ids first, whose cache misses then overlap.

use super::{HasArchetype, HasSubscription, Layout, State};
use crate::table::{NONE, Rows};
use crate::{Archetype, Id, Subscription};

const AHEAD: usize = 256;

/// Takes ids until `found` is full, and keeps what `keep` makes of each with its slot or `NONE`.
#[inline(always)]
fn look_up<'f, A, T>(
    rows: &Rows,
    ids: &mut impl Iterator<Item = Id<A>>,
    found: &'f mut [T; AHEAD],
    keep: impl Fn(Id<A>, u32) -> T,
) -> &'f [T] {
    let (slot_of, mut len) = (rows.finder(), 0);
    for (place, id) in found.iter_mut().zip(ids) {
        *place = keep(id, slot_of(id.raw).map_or(NONE, |slot| slot as u32));
        len += 1;
    }
    &found[..len]
}

impl<W: Layout> State<W> {
    #[inline]
    pub(super) fn despawn_batch<A: Archetype>(
        &mut self,
        mut ids: impl Iterator<Item = Id<A>>,
    ) -> usize
    where
        W: HasArchetype<A>,
    {
        let (mut buffer, mut count) = ([None; AHEAD], 0);
        loop {
            let found = look_up(self.rows::<A>(), &mut ids, &mut buffer, |id, slot| {
                (slot != NONE).then_some(id)
            });
            // A cleanup may move rows meanwhile, so each is looked up again, in the cache.
            count += found.iter().flatten().filter(|&&id| self.despawn(id)).count();
            if found.len() < AHEAD {
                return count;
            }
        }
    }

    /// Calls `change` with the slot of each id that is alive, and counts where it says `true`.
    #[inline(always)]
    fn for_live_slots<A: Archetype>(
        &mut self,
        mut ids: impl Iterator<Item = Id<A>>,
        mut change: impl FnMut(&mut Self, usize) -> bool,
    ) -> usize
    where
        W: HasArchetype<A>,
    {
        self.settle();
        let (mut buffer, mut count) = ([NONE; AHEAD], 0);
        loop {
            let found = look_up(self.rows::<A>(), &mut ids, &mut buffer, |_, slot| slot);
            for &slot in found.iter().filter(|&&slot| slot != NONE) {
                count += usize::from(change(self, slot as usize));
            }
            if found.len() < AHEAD {
                return count;
            }
        }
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
        self.for_live_slots(ids, |state, slot| {
            state.subscribe::<A, S>(slot, payload(Id::new(state.rows::<A>().id_at(slot))));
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
        self.for_live_slots(ids, |state, slot| state.unsubscribe::<A, S>(slot).is_some())
    }
}
