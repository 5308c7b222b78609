//! Groups as a row order.
//!
//! A row's *class* stands for the set of groups that it matches. Classes are numbered in Gray
//! order, so that neighbours differ in one group and each group is few runs. The ungrouped come
//! last, and after them the dead. A compaction puts the rows with no subscription between the
//! ungrouped and the dead.

use std::mem;

use fixedbitset::FixedBitSet;

use super::{Remap, Rows};
use crate::runtime::simd::vectorized;
use crate::storage::bits::{SlotSet, WORD, bits_within, fixed_word, ones};

/// The most groups in one archetype. Each further group can double the number of classes.
pub(crate) const MAX_GROUPS: usize = 16;

/// What a scan of the groups' members found.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scan {
    /// Slots that entered or left a group since the previous scan.
    pub(crate) changes: usize,
    /// Words that a group fills only in part, and a loop must take bit by bit.
    pub(crate) partial_words: usize,
}

#[derive(Default)]
pub(crate) struct Groups {
    /// For each group, its live members as of the last scan.
    pub(crate) matches: Vec<Vec<u64>>,
    next_matches: Vec<u64>,
    /// Where each class starts once rows are in order, and where the last one ends.
    starts: Vec<usize>,
    misplaced: Vec<Misplaced>,
    vacancies: Vec<usize>,
}

/// Every field but `matches` is scratch space.
impl Clone for Groups {
    fn clone(&self) -> Self {
        Self { matches: self.matches.clone(), ..Self::default() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.matches.clone_from(&source.matches);
    }
}

struct Misplaced {
    slot: u32,
    class: u32,
}

impl Groups {
    /// `groups` lists each group's subscriptions, and `members` finds their sets.
    pub(crate) fn scan<'a>(
        &mut self,
        rows: &Rows,
        groups: &[Vec<usize>],
        members: &dyn Fn(usize) -> &'a SlotSet,
    ) -> Scan {
        self.matches.resize_with(groups.len(), Vec::new);
        let mut scan = Scan::default();
        for (group, old) in groups.iter().zip(&mut self.matches) {
            let new = &mut self.next_matches;
            new.clear();
            new.extend((0..rows.len().div_ceil(WORD)).map(|word| rows.live_word(word)));
            for set in group.iter().map(|&subscription| members(subscription)) {
                new.iter_mut().enumerate().for_each(|(word, mask)| *mask &= set.word(word));
            }
            old.resize(new.len(), 0);
            let words = old.iter().zip(&*new);
            scan = vectorized!(_ => words.fold(scan, |scan, (&old, &new)| Scan {
                changes: scan.changes + (old ^ new).count_ones() as usize,
                partial_words: scan.partial_words + usize::from(new != 0 && new != u64::MAX),
            }));
            mem::swap(old, new);
        }
        scan
    }

    fn idle_class(&self) -> usize {
        1 << self.matches.len()
    }

    fn dead_class(&self) -> usize {
        self.idle_class() + 1
    }

    /// Calls `visit(word, class, rows)` for each class that has rows in a word. `idle` has the rows
    /// with no subscription. If `idle` has no length, those rows count as ungrouped.
    fn classify(&self, rows: &Rows, idle: &FixedBitSet, mut visit: impl FnMut(usize, usize, u64)) {
        for word in 0..rows.len().div_ceil(WORD) {
            let mut left = rows.live_word(word);
            if !idle.is_empty() {
                let idle = fixed_word(idle, word);
                visit(word, self.idle_class(), left & idle);
                left &= !idle;
            }
            while left != 0 {
                let sample = left.trailing_zeros();
                let (mut alike, mut rank) = (left, 0);
                for group in &self.matches {
                    let matched = group[word] >> sample & 1;
                    alike &= group[word] ^ matched.wrapping_sub(1);
                    rank = rank << 1 | (rank & 1 ^ matched as usize);
                }
                visit(word, self.idle_class() - 1 - rank, alike);
                left &= !alike;
            }
            visit(word, self.dead_class(), rows.dead().word(word));
        }
    }

    fn find_starts(&self, rows: &Rows, idle: &FixedBitSet, starts: &mut Vec<usize>) {
        starts.clear();
        starts.resize(self.dead_class() + 2, 0);
        self.classify(rows, idle, |_, class, mask| starts[class + 1] += mask.count_ones() as usize);
        accumulate(starts);
    }

    /// Finds the rows that are outside their class's range, as of the last scan, and counts them.
    pub(crate) fn find_misplaced(&mut self, rows: &Rows, idle: &FixedBitSet) -> usize {
        let (mut starts, mut misplaced) =
            (mem::take(&mut self.starts), mem::take(&mut self.misplaced));
        self.find_starts(rows, idle, &mut starts);
        misplaced.clear();
        self.classify(rows, idle, |word, class, mask| {
            let outside = mask & !bits_within(&(starts[class]..starts[class + 1]), word * WORD);
            let class = class as u32;
            misplaced
                .extend(ones(word, outside).map(|slot| Misplaced { slot: slot as u32, class }));
        });
        (self.starts, self.misplaced) = (starts, misplaced);
        self.misplaced.len()
    }

    /// Plans the swaps that move each row found by `find_misplaced` into its class's range.
    pub(crate) fn plan_regroup(&mut self, rows: &Rows, remap: &mut Remap) {
        remap.restart(rows);
        let Self { starts, misplaced, vacancies, .. } = self;
        // The rows are in order by word already, which leaves little to sort.
        for word in misplaced.chunk_by_mut(|a, b| a.slot as usize / WORD == b.slot as usize / WORD)
        {
            word.sort_unstable_by_key(|row| row.slot);
        }
        // A class's range holds as many rows of other classes as the class has rows outside its
        // range.
        vacancies.clear();
        vacancies.resize(starts.len(), 0);
        misplaced.iter().for_each(|row| vacancies[row.class as usize + 1] += 1);
        accumulate(vacancies);

        for here in 0..misplaced.len() {
            loop {
                let Misplaced { slot, class } = misplaced[here];
                let class = class as usize;
                if (starts[class]..starts[class + 1]).contains(&(slot as usize)) {
                    break;
                }
                let there = vacancies[class];
                vacancies[class] += 1;
                remap.swaps.push((slot, misplaced[there].slot));
                misplaced[here].class = mem::replace(&mut misplaced[there].class, class as u32);
            }
        }
    }

    /// The live slots sorted by class, and the bounds of the classes in that list.
    pub(crate) fn partition(&self, rows: &Rows, idle: &FixedBitSet) -> (Vec<u32>, Vec<usize>) {
        let mut starts = Vec::new();
        self.find_starts(rows, idle, &mut starts);
        let (mut order, mut next) = (vec![0; rows.len()], starts.clone());
        self.classify(rows, idle, |word, class, mask| {
            for slot in ones(word, mask) {
                order[next[class]] = slot as u32;
                next[class] += 1;
            }
        });
        order.truncate(rows.live_count());
        starts.pop();
        (order, starts)
    }

    pub(crate) fn release_scratch(&mut self) {
        *self = Self { matches: mem::take(&mut self.matches), ..Self::default() };
        self.matches.iter_mut().for_each(Vec::shrink_to_fit);
    }
}

fn accumulate(counts: &mut [usize]) {
    for i in 1..counts.len() {
        counts[i] += counts[i - 1];
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::testing::{applied, rows_with_dead};

    const LEN: usize = 300;

    fn is_member(subscription: usize, slot: usize) -> bool {
        (slot * slot / 3 + slot) >> subscription & 1 == 1
    }

    fn set_of(slots: impl Iterator<Item = usize>) -> SlotSet {
        let mut set = SlotSet::new();
        slots.for_each(|slot| _ = set.insert(slot));
        set
    }

    /// The groups `0`, `1 + 2` and `2`, scanned.
    fn scanned() -> (Groups, Rows) {
        let sets = [0, 1, 2].map(|at| set_of((0..LEN).filter(|&slot| is_member(at, slot))));
        let (mut groups, rows) = (Groups::default(), rows_with_dead(LEN, |slot| slot % 11 == 0));
        groups.scan(&rows, &[vec![0], vec![1, 2], vec![2]], &|at| &sets[at]);
        (groups, rows)
    }

    fn class(slot: usize) -> usize {
        const GRAY_ORDER: [u8; 8] = [0b100, 0b101, 0b111, 0b110, 0b010, 0b011, 0b001, 0b000];
        let [a, b, c] = [0, 1, 2].map(|at| u8::from(is_member(at, slot)));
        GRAY_ORDER.iter().position(|&groups| groups == a << 2 | (b & c) << 1 | c).unwrap()
    }

    #[test]
    fn a_regroup_moves_only_the_misplaced_into_gray_order() {
        let ((mut groups, mut rows), mut remap) = (scanned(), Remap::default());
        let class_or_dead = |slot| if rows.is_live(slot) { class(slot) } else { 9 };
        let before: Vec<_> = (0..LEN).map(class_or_dead).collect();
        let mut sorted = before.clone();
        sorted.sort_unstable();
        let misplaced = (0..LEN).filter(|&slot| before[slot] != sorted[slot]).count();

        assert_eq!(groups.find_misplaced(&rows, &FixedBitSet::new()), misplaced);
        groups.plan_regroup(&rows, &mut remap);
        assert!(remap.swaps.len() < misplaced, "each swap brings a row home");
        for (slot, first_slot) in applied(&remap, &mut rows).into_iter().enumerate() {
            assert_eq!(class(first_slot), sorted[slot]);
            assert!(first_slot == slot || before[slot] != sorted[slot]);
        }
    }

    #[test]
    fn a_partition_keeps_the_order_within_classes_and_ends_with_the_idle() {
        let (mut groups, rows) = scanned();
        let is_idle = |slot| class(slot) == 7 && !is_member(1, slot);
        let idle: FixedBitSet = (0..LEN).filter(|&slot| is_idle(slot)).collect();
        let rank = |&slot: &u32| class(slot as usize) + usize::from(is_idle(slot as usize));
        let mut wanted: Vec<_> = (0..LEN as u32).filter(|slot| slot % 11 != 0).collect();
        wanted.sort_by_key(rank);
        let starts =
            (0..=9).map(|class| wanted.partition_point(|slot| rank(slot) < class)).collect();

        groups.find_misplaced(&rows, &idle);
        groups.release_scratch();
        assert_eq!(groups.misplaced.capacity(), 0);
        assert_eq!(groups.partition(&rows, &idle), (wanted, starts));
    }

    #[test]
    fn a_scan_counts_changes_and_partial_words() {
        let (mut groups, rows) = (Groups::default(), rows_with_dead(LEN, |_| false));
        let mut scan = |slots| {
            let set = set_of(slots);
            let scan = groups.scan(&rows, &[vec![0]], &|_| &set);
            (scan.changes, scan.partial_words)
        };
        assert_eq!([scan(64..192), scan(60..190), scan(60..190)], [(128, 0), (6, 2), (0, 2)]);
    }
}
