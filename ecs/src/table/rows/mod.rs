//! Which id is in which slot, which rows are dead, and which ids come next.

mod saved;

use std::num::NonZeroU32;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::{Edits, Journal, NONE};
use crate::names::id::RawId;
use crate::runtime::simd::{WORTH_PREFETCHING, prefetch, unlikely};
use crate::storage::bits::{ALL_WORDS, SlotSet, WORD, bit, low_bits};

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    /// Zero while the index is vacant, which no id matches.
    generation: u32,
    /// While vacant: the index's position in `free`, or `NONE` if it is retired.
    slot: u32,
}

impl Entry {
    /// Offers the index for reuse under the next generation, or retires it if there is none.
    #[inline(always)]
    fn vacate(&mut self, index: u32, free: &mut Vec<RawId>) {
        let next = NonZeroU32::new(self.generation.wrapping_add(1));
        *self = Self { generation: 0, slot: next.map_or(NONE, |_| free.len() as u32) };
        if let Some(generation) = next {
            free.push(RawId { index, generation });
        }
    }
}

#[derive(Default)]
pub struct Rows {
    /// By id index.
    entries: Vec<Entry>,
    /// By slot: the id index. Meaningless for a dead row.
    indices: Vec<u32>,
    /// The ids to reuse, as a stack.
    free: Vec<RawId>,
    dead: SlotSet,
    dead_count: usize,
    /// How many entities have died, counted from the last load.
    pub(crate) deaths: u64,
    /// The number of rows if none is dead, and else zero: one comparison shows that a slot is live.
    intact_len: usize,
    /// How many of the coming ids a running system has handed out.
    promised: AtomicU32,
    /// Rises whenever a row is added, killed or moved.
    pub(crate) edits: Edits,
    /// Notes the rows that are moved or borrowed whole. Each column has its own journal for loops.
    pub(crate) journal: Journal,
}

impl Rows {
    /// The number of rows, including the dead.
    #[inline(always)]
    pub(crate) fn len(&self) -> usize {
        self.indices.len()
    }

    #[inline(always)]
    pub(crate) fn dead_count(&self) -> usize {
        self.dead_count
    }

    #[inline(always)]
    pub(crate) fn live_count(&self) -> usize {
        self.len() - self.dead_count
    }

    #[inline(always)]
    pub(crate) fn dead(&self) -> &SlotSet {
        &self.dead
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn live_word(&self, word: usize) -> u64 {
        low_bits(self.len().saturating_sub(word * WORD)) & !self.dead.word(word)
    }

    /// The number of live rows in a set, if the set keeps count.
    #[inline]
    pub(crate) fn counted_in(&self, set: &SlotSet) -> Option<usize> {
        let all = set.counted_len()?;
        let dead = self.dead.words_in(if self.dead_count == 0 { 0..0 } else { ALL_WORDS });
        Some(
            all - dead.map(|(at, dead)| (dead & set.word(at)).count_ones() as usize).sum::<usize>(),
        )
    }

    #[inline(always)]
    pub(crate) fn is_live(&self, slot: usize) -> bool {
        slot < self.intact_len || {
            unlikely();
            slot < self.len() && !self.dead.contains(slot)
        }
    }

    #[inline(always)]
    pub(crate) fn slot_of(&self, id: RawId) -> Option<usize> {
        self.finder()(id)
    }

    /// `slot_of`, for a loop that should load the table's address once.
    #[inline(always)]
    pub(crate) fn finder(&self) -> impl Fn(RawId) -> Option<usize> {
        let entries = self.entries.as_slice();
        #[inline(always)]
        move |id| {
            let entry = entries.get(id.index as usize)?;
            (entry.generation == id.generation.get()).then_some(entry.slot as usize)
        }
    }

    /// The id of a live row. It cannot panic, so that it costs nothing where it goes unused.
    #[inline(always)]
    pub(crate) fn id_at(&self, slot: usize) -> RawId {
        let index = self.index_at(slot);
        let generation = self.entries.get(index as usize).map_or(0, |entry| entry.generation);
        RawId { index, generation: NonZeroU32::new(generation).unwrap_or(NonZeroU32::MAX) }
    }

    #[inline(always)]
    pub(crate) fn index_at(&self, slot: usize) -> u32 {
        self.indices.get(slot).copied().unwrap_or(NONE)
    }

    /// The id index of each row.
    #[inline(always)]
    pub(crate) fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// Starts to load what `id_at` reads.
    #[inline(always)]
    pub(crate) fn prefetch_id(&self, slot: usize, index: u32) {
        self.indices.get(slot).into_iter().for_each(prefetch);
        self.entries.get(index as usize).into_iter().for_each(prefetch);
    }

    /// The number of id indices that have ever been used.
    pub(crate) fn index_count(&self) -> usize {
        self.entries.len()
    }

    /// The slot and the generation of the live id with this index.
    #[inline]
    pub(crate) fn live_with_index(&self, index: usize) -> Option<(usize, NonZeroU32)> {
        let entry = self.entries.get(index)?;
        Some((entry.slot as usize, NonZeroU32::new(entry.generation)?))
    }

    /// The id that the `nth` push from now will give out.
    #[inline]
    pub(crate) fn coming_id(&self, nth: usize) -> RawId {
        match nth.checked_sub(self.free.len()) {
            None => self.free[self.free.len() - 1 - nth],
            Some(fresh) => {
                RawId { index: (self.entries.len() + fresh) as u32, generation: NonZeroU32::MIN }
            }
        }
    }

    /// Hands out the next id before its row is pushed. Only one system at a time does this, and no
    /// entity is killed before the pushes, so both the id and its slot are known.
    #[inline]
    pub(crate) fn promise(&self) -> RawId {
        let nth = self.promised.load(Relaxed);
        if (self.len() | self.entries.len()).saturating_add(nth as usize) >= NONE as usize {
            self.check_room_near_the_limit(nth as usize + 1);
        }
        self.promised.store(nth + 1, Relaxed);
        self.coming_id(nth as usize)
    }

    #[inline(always)]
    pub(crate) fn has_promised(&self) -> bool {
        self.promised.load(Relaxed) > 0
    }

    /// The index of the id that will be promised so many after the next, if it is a reused one of a large table.
    #[inline(always)]
    pub(crate) fn index_to_reuse(&self, later: usize) -> Option<u32> {
        if self.len() < WORTH_PREFETCHING {
            return None;
        }
        let nth = (self.promised.load(Relaxed) as usize).wrapping_add(later);
        Some(self.free.iter().nth_back(nth)?.index)
    }

    /// The slot of the id that was promised last, if this is that id. It takes no look-up by the id.
    #[inline(always)]
    pub(crate) fn slot_if_latest(&self, id: RawId) -> Option<usize> {
        let nth = (self.promised.load(Relaxed) as usize).checked_sub(1)?;
        (self.coming_id(nth) == id).then(|| self.len() + nth)
    }

    /// Like `slot_of`, but a promised id has its slot too.
    #[inline]
    pub(crate) fn link_slot_of(&self, id: RawId) -> Option<usize> {
        self.slot_of(id).or_else(|| {
            let nth = match self.entries.get(id.index as usize) {
                Some(vacant) => {
                    self.free.len().checked_sub(vacant.slot as usize)?.checked_sub(1)?
                }
                None => (id.index as usize - self.entries.len()).checked_add(self.free.len())?,
            };
            let promised = nth < self.promised.load(Relaxed) as usize;
            (promised && self.coming_id(nth) == id).then(|| self.len() + nth)
        })
    }

    /// The inverse of `link_slot_of`.
    #[inline(always)]
    pub(crate) fn link_id_at(&self, slot: usize) -> Option<RawId> {
        match slot.checked_sub(self.len()) {
            None => (!self.dead.contains(slot)).then(|| self.id_at(slot)),
            Some(nth) => (nth < self.promised.load(Relaxed) as usize).then(|| self.coming_id(nth)),
        }
    }

    /// `link_id_at`, for a row that is known to be live or promised.
    #[inline(always)]
    pub(crate) fn known_id_at(&self, slot: usize) -> RawId {
        slot.checked_sub(self.len()).map_or_else(|| self.id_at(slot), |nth| self.coming_id(nth))
    }

    #[inline(always)]
    pub(crate) fn is_live_or_promised(&self, slot: usize) -> bool {
        self.is_live(slot) || slot.wrapping_sub(self.len()) < self.promised.load(Relaxed) as usize
    }

    /// How many more rows fit.
    #[inline]
    pub(crate) fn room(&self) -> usize {
        let ids_taken = self.entries.len() - self.free.len();
        NONE as usize - self.len().max(ids_taken)
    }

    #[inline]
    pub(crate) fn check_room(&self, additional: usize) {
        assert!(additional <= self.room(), "an archetype holds at most {NONE} entities");
    }

    /// `check_room(1)`, with less to do while the limit is far.
    #[inline(always)]
    pub(crate) fn check_room_for_one(&self) {
        if self.len() | self.entries.len() >= NONE as usize {
            self.check_room_near_the_limit(1);
        }
    }

    #[cold]
    fn check_room_near_the_limit(&self, additional: usize) {
        self.check_room(additional);
    }

    #[cfg_attr(debug_assertions, inline)]
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn push(&mut self) -> RawId {
        let slot = self.len() as u32;
        let id = if let Some(id) = self.free.pop() {
            self.entries[id.index as usize] = Entry { generation: id.generation.get(), slot };
            id
        } else {
            let index = self.entries.len() as u32;
            self.entries.push(Entry { generation: 1, slot });
            RawId { index, generation: NonZeroU32::MIN }
        };
        self.indices.push(id.index);
        self.note_edit();
        id
    }

    /// The ids that the next `count` pushes will give out.
    pub(crate) fn coming_ids(&self, count: usize) -> impl Iterator<Item = RawId> {
        let reused = count.min(self.free.len());
        let fresh = self.entries.len() as u32..(self.entries.len() + count - reused) as u32;
        let fresh = fresh.map(|index| RawId { index, generation: NonZeroU32::MIN });
        self.free[self.free.len() - reused..].iter().rev().copied().chain(fresh)
    }

    /// Pushes `count` rows. They get the promised ids, if there are any.
    pub(crate) fn push_many(&mut self, count: usize) {
        let reused = count.min(self.free.len());
        let (first, kept) = (self.len() as u32, self.free.len() - reused);
        let (entries, ids) = (&mut self.entries[..], self.free[kept..].iter().rev());
        self.indices.extend(ids.zip(first..first + reused as u32).map(|(id, slot)| {
            entries[id.index as usize] = Entry { generation: id.generation.get(), slot };
            id.index
        }));
        self.free.truncate(kept);
        let (slot, index) = (self.len() as u32, self.entries.len() as u32);
        let fresh = (count - reused) as u32;
        self.entries.extend((slot..slot + fresh).map(|slot| Entry { generation: 1, slot }));
        self.indices.extend(index..index + fresh);
        self.note_edit();
        *self.promised.get_mut() = 0;
    }

    /// Ends the life of a live id and masks its row. Nothing moves.
    #[inline]
    pub(crate) fn kill(&mut self, id: RawId) {
        let entry = &mut self.entries[id.index as usize];
        let slot = entry.slot as usize;
        entry.vacate(id.index, &mut self.free);
        self.dead_count += 1;
        self.deaths += 1;
        self.note_edit();
        // This comes last, since any code after it may have to wait for `slot` to arrive from
        // memory.
        self.dead.insert(slot);
    }

    /// Like `kill`, for the live rows in some slots.
    pub(crate) fn kill_all(&mut self, slots: impl ExactSizeIterator<Item = usize>) {
        let (entries, indices) = (&mut self.entries[..], &self.indices[..]);
        let (count, mut word, mut mask) = (slots.len(), 0, 0);
        self.free.reserve(count);
        self.dead.grow(indices.len());
        for slot in slots {
            let (index, free) = (indices[slot], &mut self.free);
            entries[index as usize].vacate(index, free);
            if slot / WORD != word {
                self.dead.insert_word(word, mask);
                (word, mask) = (slot / WORD, 0);
            }
            mask |= bit(slot);
        }
        self.dead.insert_word(word, mask);
        self.dead_count += count;
        self.deaths += count as u64;
        self.note_edit();
    }

    /// Follows a remap: makes the swaps, and then keeps the first `len` rows.
    pub(super) fn apply(&mut self, swaps: &[(u32, u32)], len: usize) {
        if let Some(journal) = self.journal.if_read() {
            journal.note_remap(swaps, len, self.indices.len());
        }
        let (entries, indices) = (&mut self.entries[..], &mut self.indices[..]);
        for &(a, b) in swaps {
            indices.swap(a as usize, b as usize);
        }
        let mut seat = |slot: u32| {
            if let Some(&index) = indices[..len].get(slot as usize) {
                entries[index as usize].slot = slot;
            }
        };
        if swaps.len() > len / 2 {
            (0..len as u32).for_each(seat);
        } else {
            for &(a, b) in swaps {
                seat(a);
                seat(b);
            }
        }
        self.indices.truncate(len);
        self.dead.clear();
        self.dead.trim(len);
        self.dead_count = 0;
        self.note_edit();
    }

    #[inline(always)]
    fn note_edit(&mut self) {
        self.intact_len = if self.dead_count == 0 { self.len() } else { 0 };
        self.edits.note();
    }

    pub(crate) fn reserve(&mut self, additional: usize) {
        self.check_room(additional);
        self.indices.reserve(additional);
        self.entries.reserve(additional.saturating_sub(self.free.len()));
    }

    /// Vacant entries stay: their generations are what keeps old ids dead.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.entries.shrink_to_fit();
        self.indices.shrink_to_fit();
        self.free.shrink_to_fit();
        self.journal.shrink_to_fit();
        self.dead.shrink_to(self.len());
    }

    pub(crate) fn bytes(&self) -> usize {
        self.entries.capacity() * size_of::<Entry>()
            + self.indices.capacity() * size_of::<u32>()
            + self.free.capacity() * size_of::<RawId>()
            + self.dead.bytes()
            + self.journal.bytes()
    }
}

/// A clone has no promised ids, since it is only made between systems.
impl Clone for Rows {
    fn clone(&self) -> Self {
        let mut copy = Self::default();
        copy.clone_from(self);
        copy
    }

    fn clone_from(&mut self, source: &Self) {
        let Self {
            entries,
            indices,
            free,
            dead,
            dead_count,
            deaths,
            intact_len,
            promised: _,
            edits,
            journal: _,
        } = source;
        self.entries.clone_from(entries);
        self.indices.clone_from(indices);
        self.free.clone_from(free);
        self.dead.clone_from(dead);
        self.deaths = *deaths;
        (self.dead_count, self.intact_len, self.edits) = (*dead_count, *intact_len, *edits);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exhausted_index_is_retired() {
        let mut rows = Rows::default();
        let first = rows.push();
        rows.kill(first);
        rows.free[0].generation = NonZeroU32::MAX;
        let last = rows.push();
        assert_eq!((last.index, last.generation), (first.index, NonZeroU32::MAX));
        rows.kill(last);
        assert_ne!(rows.push().index, first.index);
        assert_eq!((rows.link_slot_of(first), rows.link_slot_of(last)), (None, None));
    }

    #[test]
    fn promised_ids_get_the_slots_that_links_were_given() {
        let mut rows = Rows::default();
        let old = [rows.push(), rows.push(), rows.push()];
        rows.kill(old[0]);
        rows.kill(old[2]);
        let promised = [(); 4].map(|()| rows.promise());
        let slots = promised.map(|id| rows.link_slot_of(id));
        assert_eq!(slots.map(|slot| rows.link_id_at(slot?)), promised.map(Some));
        assert_eq!(rows.link_slot_of(rows.coming_id(4)), None);
        assert_eq!(rows.link_slot_of(old[0]), None);
        assert!(rows.coming_ids(4).eq(promised));
        rows.push_many(4);
        assert_eq!(promised.map(|id| rows.slot_of(id)), slots);
        assert_eq!(slots, [3, 4, 5, 6].map(Some));
    }

    /// Four rows, of which the second and the third are dead.
    fn thinned() -> Rows {
        crate::table::testing::rows_with_dead(4, |slot| slot == 1 || slot == 2)
    }

    #[test]
    fn nothing_lies_past_the_last_row_or_promise() {
        let rows = thinned();
        assert_eq!((rows.dead_count(), rows.live_with_index(3)), (2, Some((3, NonZeroU32::MIN))));
        assert_eq!([3, 4].map(|slot| rows.is_live(slot)), [true, false]);
        let promised = rows.promise();
        assert_eq!([4, 5].map(|slot| rows.link_id_at(slot)), [Some(promised), None]);
    }

    #[test]
    fn a_batch_takes_the_ids_that_single_pushes_would() {
        for count in [1, 2, 5] {
            let (mut batched, mut single) = (thinned(), thinned().clone());
            let ids: Vec<_> = (0..count).map(|_| single.push()).collect();
            assert!(batched.coming_ids(count).eq(ids.iter().copied()));
            batched.push_many(count);
            assert!((4..batched.len()).map(|slot| batched.id_at(slot)).eq(ids));
        }
    }

    /// A grid and the groups trust an unchanged count.
    #[test]
    fn every_change_counts_as_an_edit() {
        let changes: [fn(&mut Rows); 4] = [
            |rows| _ = rows.push(),
            |rows| rows.push_many(3),
            |rows| rows.kill(rows.id_at(0)),
            |rows| rows.apply(&[], 0),
        ];
        let mut rows = Rows::default();
        for change in changes {
            let before = rows.edits;
            change(&mut rows);
            assert_ne!(rows.edits, before);
        }
    }

    #[test]
    fn room_and_memory_follow_the_rows() {
        let mut rows = thinned();
        assert_eq!(rows.room(), NONE as usize - 4);
        rows.reserve(1000);
        rows.shrink_to_fit();
        assert_eq!(rows.bytes(), 4 * 8 + 4 * 4 + 2 * 8 + 2 * 8);
    }

    #[test]
    #[should_panic(expected = "at most 4294967295 entities")]
    fn a_promise_past_the_row_limit_is_refused() {
        let mut rows = Rows::default();
        *rows.promised.get_mut() = NONE;
        rows.promise();
    }

    #[test]
    #[should_panic(expected = "at most 4294967295 entities")]
    fn the_row_limit_is_named() {
        let mut rows = Rows::default();
        rows.push();
        rows.reserve(NONE as usize);
    }
}
