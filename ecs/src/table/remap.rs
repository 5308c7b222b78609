//! The one way in which rows move.

use super::{Journal, Rows};
use crate::storage::bits::{WORD, bits_within, words_of};

/// Swaps to make in order, after which the live rows are the first `len` and the rest is dropped.
#[derive(Default)]
pub struct Remap {
    pub(crate) swaps: Vec<(u32, u32)>,
    pub(crate) len: usize,
}

impl Remap {
    pub(crate) fn restart(&mut self, rows: &Rows) {
        self.swaps.clear();
        self.len = rows.live_count();
    }

    /// Notes each slot of `rows` rows that gets another row, or is given up.
    pub(super) fn note_in(&self, journal: &mut Journal, rows: usize) {
        if self.swaps.len() > rows / 4 {
            return journal.note_all();
        }
        let moved = self.swaps.iter().flat_map(|&(a, b)| [a as usize, b as usize]);
        moved.filter(|&slot| slot < self.len).for_each(|slot| journal.note(slot));
        let tail = self.len..rows;
        words_of(tail.clone()).for_each(|at| journal.note_word(at, bits_within(&tail, at * WORD)));
    }

    /// Fills the holes of the dead with the live rows of the tail.
    pub(crate) fn plan_cleanup(&mut self, rows: &Rows) {
        self.restart(rows);
        let holes = rows.dead().iter().take_while(|&slot| slot < rows.live_count());
        let tail = (self.len..rows.len()).filter(|&slot| rows.is_live(slot));
        self.swaps.extend(holes.zip(tail).map(|(hole, row)| (hole as u32, row as u32)));
    }

    /// Puts the live rows into `order`, which lists each of their slots once.
    pub(crate) fn plan_order(&mut self, rows: &Rows, order: &[u32]) {
        self.restart(rows);
        let mut row_at: Vec<u32> = (0..rows.len() as u32).collect();
        let mut slot_of = row_at.clone();
        for (slot, &row) in (0..).zip(order) {
            let (from, displaced) = (slot_of[row as usize], row_at[slot as usize]);
            if from != slot {
                self.swaps.push((slot, from));
                row_at[from as usize] = displaced;
                slot_of[displaced as usize] = from;
            }
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::table::{LinkMap, NONE, Packing};

    /// `len` rows, in which an id's index is its first slot.
    pub(in crate::table) fn rows_with_dead(len: usize, is_dead: impl Fn(usize) -> bool) -> Rows {
        let mut rows = Rows::default();
        rows.push_many(len);
        (0..len).filter(|&slot| is_dead(slot)).for_each(|slot| rows.kill(rows.id_at(slot)));
        rows
    }

    /// The first slot of each row that is left. It checks that ids and links follow their rows.
    pub(in crate::table) fn applied(remap: &Remap, rows: &mut Rows) -> Vec<usize> {
        let ids: Vec<_> = (0..rows.len()).map(|slot| rows.link_id_at(slot)).collect();
        let mut map = LinkMap::default();
        map.build(remap, rows);
        rows.apply(remap);
        for (mut link, id) in (0..).zip(ids).chain([(NONE, None)]) {
            map.rewrite(&mut link, Packing::of(1), 0);
            assert_eq!(rows.link_id_at(link as usize), id);
            assert_eq!(link, id.map_or(NONE, |id| rows.slot_of(id).unwrap() as u32));
        }
        (0..rows.len()).map(|slot| rows.id_at(slot).index as usize).collect()
    }

    #[test]
    fn cleanup_moves_only_the_tail() {
        let (mut rows, mut remap) =
            (rows_with_dead(128, |slot| [1, 70, 124, 126].contains(&slot)), Remap::default());
        remap.plan_cleanup(&rows);
        assert_eq!(remap.swaps, [(1, 125), (70, 127)]);
        assert_eq!(applied(&remap, &mut rows)[..3], [0, 125, 2]);
        remap.plan_cleanup(&rows);
        assert_eq!((remap.swaps.len(), remap.len), (0, 124));
    }

    #[test]
    fn any_order_is_reached() {
        let (mut rows, mut remap) = (rows_with_dead(192, |slot| slot % 7 == 3), Remap::default());
        let order: Vec<u32> = (0..192).map(|n| n * 37 % 192).filter(|slot| slot % 7 != 3).collect();
        remap.plan_order(&rows, &order);
        assert!(applied(&remap, &mut rows).iter().map(|&slot| slot as u32).eq(order));
    }
}
