//! The slots that a link column holds, for code that does not know its type.

use std::any::Any;

use super::LinkMap;
use crate::storage::{Dense, Paged, Storage};
use crate::table::{AnyColumn, NONE, Packing};

type Cells<S> = <S as Storage>::Cells<u32>;

const IS_LINK: &str = "a link column holds slots";

#[derive(Clone, Copy)]
pub(crate) enum LinkCells<'a> {
    Own(&'a Cells<Dense>),
    Payload(&'a Cells<Paged>),
}

impl<'a> LinkCells<'a> {
    #[inline]
    pub(crate) fn of(column: &'a dyn AnyColumn) -> Self {
        let cells: &dyn Any = column.cells();
        let payload = || Self::Payload(cells.downcast_ref().expect(IS_LINK));
        cells.downcast_ref().map_or_else(payload, Self::Own)
    }

    /// The link in a slot, or `None` if the slot has no payload.
    #[inline]
    pub(crate) fn get(self, slot: usize) -> Option<u32> {
        match self {
            Self::Own(cells) => Dense::get(cells, slot).copied(),
            Self::Payload(cells) => Paged::get(cells, slot).copied(),
        }
    }

    /// Rewrites the links after a remap of one target table. `member` is that table's position
    /// among the targets. The column's rows from `len` on are about to be dropped.
    pub(crate) fn rewrite(
        column: &mut dyn AnyColumn,
        map: &LinkMap,
        packing: Packing,
        member: usize,
        len: usize,
    ) {
        let (cells, rewrite) =
            (column.cells_mut(), |link: &mut u32| map.rewrite(link, packing, member));
        match cells.downcast_mut::<Cells<Dense>>() {
            // With a constant packing, the loop has nothing to unpack.
            Some(own) if packing.is_single() => {
                for_used(&mut own[..len], |link| map.rewrite(link, Packing::of(1), 0))
            }
            Some(own) => for_used(&mut own[..len], rewrite),
            None => cells.downcast_mut::<Cells<Paged>>().expect(IS_LINK).for_each_mut(rewrite),
        }
    }
}

/// Visits the links, but skips each chunk of 16 in which no link is set, as is common.
fn for_used(links: &mut [u32], visit: impl Fn(&mut u32)) {
    let (lines, rest) = links.as_chunks_mut::<16>();
    let used = lines.iter_mut().filter(|line| line.iter().fold(NONE, |all, it| all & it) != NONE);
    used.flatten().chain(rest).for_each(visit);
}
