//! The reverse of a link column: who points at each entity.

use std::sync::OnceLock;
use std::{mem, slice};

use super::{NONE, Packing, Remap};
use crate::macros::reusing_clone;
use crate::storage::Lists;

/// Where a child is listed.
#[derive(Clone, Copy)]
struct Seat {
    parent: u32,
    place: u32,
}

const UNLINKED: Seat = Seat { parent: NONE, place: 0 };

/// The children of each parent, side by side in the order in which they were linked. A child is a
/// slot, and a parent is a packed slot.
///
/// A child that leaves makes a hole, `NONE`, so that its siblings keep their order and their
/// places. At most half of a list is holes, and its last entry is none.
#[derive(Default)]
pub struct LinkIndex {
    lists: Lists<1>,
    /// By parent: how many holes its list has.
    holes: Vec<u32>,
    /// By child.
    seats: Vec<Seat>,
    /// The `(parent, child)` pairs that were written since the last settle, sorted by parent. A
    /// shared borrow cannot settle them, so the first reader makes this list and later readers
    /// reuse it.
    pub(crate) pending: OnceLock<Vec<(u32, u32)>>,
}

reusing_clone!(LinkIndex { lists, holes, seats, pending });

/// The slots of a parent's children.
#[derive(Clone, Default)]
pub(crate) struct Siblings<'a>(slice::Iter<'a, u32>);

impl Siblings<'_> {
    /// For a list that has not been read from its end.
    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.0.len() == 0
    }
}

impl Iterator for Siblings<'_> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        self.0.find(|&&child| child != NONE).map(|&child| child as usize)
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, usize) -> B>(self, mut sum: B, mut add: F) -> B {
        for child in self {
            sum = add(sum, child);
        }
        sum
    }
}

impl DoubleEndedIterator for Siblings<'_> {
    #[inline(always)]
    fn next_back(&mut self) -> Option<usize> {
        self.0.rfind(|&&child| child != NONE).map(|&child| child as usize)
    }
}

impl LinkIndex {
    #[inline(always)]
    pub(crate) fn parent(&self, child: usize) -> Option<u32> {
        Some(self.seats.get(child)?.parent).filter(|&parent| parent != NONE)
    }

    #[inline(always)]
    pub(crate) fn children(&self, parent: u32) -> Siblings<'_> {
        Siblings(self.lists.of(parent)[0].iter())
    }

    /// Makes `child` the last child of `parent`, or nobody's.
    #[inline(always)]
    pub(crate) fn link(&mut self, child: usize, parent: Option<u32>) {
        self.unlink(child);
        let Some(parent) = parent else { return };
        let seat = Seat { parent, place: self.lists.push(parent, [child as u32]) };
        *reach(&mut self.seats, child, UNLINKED) = seat;
    }

    #[inline(always)]
    pub(crate) fn unlink(&mut self, child: usize) {
        if let Some(seat) = self.seats.get_mut(child).filter(|seat| seat.parent != NONE) {
            let seat = mem::replace(seat, UNLINKED);
            self.vacate(seat);
        }
    }

    fn vacate(&mut self, Seat { parent, place }: Seat) {
        let (list, holes) =
            (self.lists.of_mut(parent, 0), reach(&mut self.holes, parent as usize, 0));
        list[place as usize] = NONE;
        *holes += 1;
        if *holes as usize * 2 > list.len() {
            let mut len = 0;
            for place in 0..list.len() {
                if let Some(seat) = self.seats.get_mut(list[place] as usize) {
                    (seat.place, list[len]) = (len as u32, list[place]);
                    len += 1;
                }
            }
            *holes = 0;
            self.lists.truncate(parent, len);
        } else if place as usize + 1 == list.len() {
            let len = list.iter().rposition(|&child| child != NONE).map_or(0, |last| last + 1);
            *holes -= (list.len() - len) as u32;
            self.lists.truncate(parent, len);
        }
    }

    /// Takes all children from a parent.
    #[inline]
    pub(crate) fn disown(&mut self, parent: u32) {
        let [list] = self.lists.of(parent);
        if !list.is_empty() {
            Siblings(list.iter()).for_each(|child| self.seats[child] = UNLINKED);
            self.lists.truncate(parent, 0);
            if let Some(holes) = self.holes.get_mut(parent as usize) {
                *holes = 0;
            }
        }
    }

    /// Follows a remap of the table that holds the link.
    pub(super) fn move_children(&mut self, remap: &Remap) {
        for &(a, b) in &remap.swaps {
            let seats =
                [a, b].map(|child| self.seats.get(child as usize).copied().unwrap_or(UNLINKED));
            if seats.iter().any(|seat| seat.parent != NONE) {
                for (child, seat) in [(b, seats[0]), (a, seats[1])] {
                    *reach(&mut self.seats, child as usize, UNLINKED) = seat;
                    if seat.parent != NONE {
                        self.lists.of_mut(seat.parent, 0)[seat.place as usize] = child;
                    }
                }
            }
        }
        self.seats.truncate(remap.len);
    }

    /// Follows a remap of a table that the link points into, which is this member of its targets.
    pub(crate) fn move_parents(&mut self, remap: &Remap, packing: Packing, member: usize) {
        let swaps = remap
            .swaps
            .iter()
            .map(|&(a, b)| [a, b].map(|slot| packing.pack(member, slot as usize)));
        for [a, b] in swaps.clone() {
            if self.lists.swap(a, b) && (a.min(b) as usize) < self.holes.len() {
                reach(&mut self.holes, a.max(b) as usize, 0);
                self.holes.swap(a as usize, b as usize);
            }
        }
        for parent in swaps.flatten() {
            // A slot can be in many swaps, and its list is visited once.
            let children = Siblings(self.lists.of(parent)[0].iter());
            if children.clone().next_back().is_some_and(|last| self.seats[last].parent != parent) {
                children.for_each(|child| self.seats[child].parent = parent);
            }
        }
        if packing.is_single() {
            self.lists.trim(remap.len);
            self.holes.truncate(remap.len);
        }
    }

    /// Lays the lists out in their parents' order, if that is due.
    #[inline]
    pub(crate) fn tidy(&mut self) {
        self.lists.tidy();
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.lists.shrink_to_fit();
        while self.holes.pop_if(|holes| *holes == 0).is_some() {}
        while self.seats.pop_if(|seat| seat.parent == NONE).is_some() {}
        self.holes.shrink_to_fit();
        self.seats.shrink_to_fit();
    }

    pub(crate) fn bytes(&self) -> usize {
        self.lists.bytes()
            + self.holes.capacity() * size_of::<u32>()
            + self.seats.capacity() * size_of::<Seat>()
    }
}

#[inline(always)]
fn reach<T: Copy>(values: &mut Vec<T>, at: usize, filler: T) -> &mut T {
    if at == values.len() {
        values.push(filler);
    } else if at > values.len() {
        values.resize(at + 1, filler);
    }
    &mut values[at]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn children(index: &LinkIndex, parent: u32) -> Vec<usize> {
        index.children(parent).collect()
    }

    #[test]
    fn siblings_keep_their_order_and_few_holes() {
        let mut index = LinkIndex::default();
        (0..100).for_each(|child| index.link(child, Some(7)));
        for child in (0..100).filter(|child| child % 10 != 3) {
            index.link(child, (child == 50).then_some(7));
            let [list] = index.lists.of(7);
            assert!(list.len() <= 2 * children(&index, 7).len() && list.last() != Some(&NONE));
        }
        assert_eq!(children(&index, 7), [3, 13, 23, 33, 43, 53, 63, 73, 83, 93, 50]);
    }

    #[test]
    fn both_ends_follow_a_remap() {
        let mut index = LinkIndex::default();
        for (child, parent) in [(1, 0), (2, 0), (3, 0), (4, 2)] {
            index.link(child, Some(parent));
        }
        index.unlink(1);
        let remap = Remap { swaps: vec![(0, 5), (2, 0)], len: 6 };
        index.move_children(&remap);
        index.move_parents(&remap, Packing::of(1), 0);
        assert_eq!([5, 0, 2].map(|it| children(&index, it)), [vec![0, 3], vec![4], vec![]]);
        assert_eq!([0, 4, 2].map(|it| index.parent(it)), [Some(5), Some(0), None]);
        index.unlink(0);
        assert_eq!(index.lists.of(5), [[3]]);
    }
}
