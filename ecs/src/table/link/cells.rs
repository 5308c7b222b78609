//! The slots that a link column holds, for code that does not know its type.

use std::any::Any;

use super::LinkMap;
use crate::storage::{Dense, Paged, Storage};
use crate::table::AnyColumn;

type Cells<S> = <S as Storage>::Cells<u32>;

const IS_LINK: &str = "a link column holds slots";

#[derive(Clone, Copy)]
pub(crate) enum LinkCells<'a> {
    Own(&'a Cells<Dense>),
    Payload(&'a Cells<Paged>),
}

impl<'a> LinkCells<'a> {
    pub(crate) fn of(column: &'a dyn AnyColumn) -> Self {
        let cells: &dyn Any = column.cells();
        let payload = || Self::Payload(cells.downcast_ref().expect(IS_LINK));
        cells.downcast_ref().map_or_else(payload, Self::Own)
    }

    /// The link in a slot, unless that has no payload.
    #[inline]
    pub(crate) fn get(self, slot: usize) -> Option<u32> {
        match self {
            Self::Own(cells) => Dense::get(cells, slot).copied(),
            Self::Payload(cells) => Paged::get(cells, slot).copied(),
        }
    }

    /// Follows a remap of the table that the links point into.
    pub(crate) fn rewrite(column: &mut dyn AnyColumn, map: &LinkMap) {
        let cells = column.cells_mut();
        if let Some(own) = cells.downcast_mut::<Cells<Dense>>() {
            return map.rewrite_all(own);
        }
        cells.downcast_mut::<Cells<Paged>>().expect(IS_LINK).for_each_mut(|it| map.rewrite(it));
    }
}
