//! A table's ids as the numbers of a file: `RawId::to_bits`, and zero for a dead row.

use std::ops::Range;

use super::{Entry, Rows};
use crate::names::id::RawId;
use crate::storage::bits::SlotSet;
use crate::table::NONE;

impl Rows {
    #[inline]
    pub(crate) fn bits_at(&self, slot: usize) -> u64 {
        if self.dead.contains(slot) { 0 } else { self.id_at(slot).to_bits() }
    }

    /// `bits_at` for slots that are all live.
    #[inline]
    pub(crate) fn bits_of_live(
        &self,
        slots: Range<usize>,
    ) -> impl ExactSizeIterator<Item = u64> + Clone {
        let entries = self.entries.as_slice();
        let bits = move |&index: &u32| {
            u64::from(entries[index as usize].generation) << 32 | u64::from(index)
        };
        self.indices[slots].iter().map(bits)
    }

    /// The ids to reuse, last first, and then the retired indices with generation zero.
    pub(crate) fn vacant_bits(&self) -> Vec<u64> {
        let mut vacant: Vec<_> = self.free.iter().map(|id| id.to_bits()).collect();
        if self.entries.len() > self.live_count() + self.free.len() {
            let is_retired = |entry: &Entry| entry.generation == 0 && entry.slot == NONE;
            vacant.extend((0..).zip(&self.entries).filter(|it| is_retired(it.1)).map(|it| it.0));
        }
        vacant
    }

    /// The inverse of `bits_at` and `vacant_bits`. Together, the two lists must use each id index
    /// exactly once, with no gaps.
    pub(crate) fn from_bits(by_slot: &[u64], vacant: &[u64]) -> Result<Self, String> {
        const UNUSED: Entry = Entry { generation: NONE, slot: NONE };
        if by_slot.len().saturating_add(vacant.len()) > NONE as usize {
            return Err(format!("an archetype holds at most {NONE} entities"));
        }
        let dead_count = by_slot.iter().filter(|&&bits| bits == 0).count();
        let mut entries = vec![UNUSED; by_slot.len() - dead_count + vacant.len()];
        let mut claim = |index: u32, entry| match entries.get_mut(index as usize) {
            Some(unused) if *unused == UNUSED => {
                *unused = entry;
                Ok(())
            }
            Some(_) => Err(format!("the id index {index} is used twice")),
            None => Err(format!("the id index {index} is out of range")),
        };
        let (mut dead, mut free) = (SlotSet::new(), Vec::new());
        for (slot, &bits) in (0..).zip(by_slot) {
            match RawId::from_bits(bits) {
                Some(id) => claim(id.index, Entry { generation: id.generation.get(), slot })?,
                None if bits == 0 => _ = dead.insert(slot as usize),
                None => return Err(format!("the id in row {slot} has no generation")),
            }
        }
        for &bits in vacant {
            let reusable = RawId::from_bits(bits);
            let slot = reusable.map_or(NONE, |_| free.len() as u32);
            claim(bits as u32, Entry { generation: 0, slot })?;
            free.extend(reusable);
        }
        let indices = by_slot.iter().map(|&bits| bits as u32).collect();
        let mut rows = Self { entries, indices, free, dead, dead_count, ..Self::default() };
        rows.note_edit();
        Ok(rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_dead_free_and_retired_ids_come_back() {
        let (by_slot, vacant) = ([5 << 32 | 2, 0, 1 << 32], [3 << 32 | 4, 2 << 32 | 1, 3]);
        let mut rows = Rows::from_bits(&by_slot, &vacant).unwrap();
        assert_eq!(([0, 1, 2].map(|slot| rows.bits_at(slot)), rows.live_count()), (by_slot, 2));
        assert_eq!(rows.vacant_bits(), vacant);
        let promised = rows.promise();
        assert_eq!(rows.link_slot_of(promised), Some(3));
        assert_eq!([(); 3].map(|()| rows.push().to_bits()), [vacant[1], vacant[0], 1 << 32 | 5]);
        assert_eq!(rows.vacant_bits(), [3]);
    }

    #[test]
    fn impossible_ids_are_refused() {
        let cause = |by_slot: &[u64]| Rows::from_bits(by_slot, &[]).err().unwrap();
        assert!(cause(&[1 << 32, 2 << 32]).contains("used twice"));
        assert!(cause(&[1 << 32 | 1]).contains("out of range"));
        assert!(cause(&[1]).contains("no generation"));
    }
}
