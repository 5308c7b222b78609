//! The one way in which rows move.

use super::Rows;
use crate::storage::bits::{WORD, bits_within, low_bits, ones, words_of};

/// Swaps to make in order. Afterwards the first `len` rows are the live ones, and the other rows
/// are dropped.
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

    /// Plans the swaps that fill the dead rows' slots with live rows from the end of the table.
    pub(crate) fn plan_cleanup(&mut self, rows: &Rows) {
        self.restart(rows);
        // There are as many live rows from `len` on as holes before it.
        let (mut tail_word, holes) = (self.len / WORD, 0..self.len);
        let mut tail = ones(tail_word, rows.live_word(tail_word) & !low_bits(self.len % WORD));
        for (word, dead) in rows.dead().words_in(words_of(holes.clone())) {
            for hole in ones(word, dead & bits_within(&holes, word * WORD)) {
                while tail.mask == 0 {
                    tail_word += 1;
                    tail = ones(tail_word, rows.live_word(tail_word));
                }
                self.swaps.push((hole as u32, tail.next().expect("it is not empty") as u32));
            }
        }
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
mod tests {
    use super::*;
    use crate::table::testing::{applied, rows_with_dead};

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
