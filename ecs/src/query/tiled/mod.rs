//! The terms of a system for one entity, borrowed once for a run of tiles and viewed tile by tile.

mod read;
mod source;
mod terms;

use fixedbitset::FixedBitSet;

pub use self::source::{EntityKey, Keying, TiledSource};
use super::{InSystem, Lend, Term};
use crate::storage::{Rota, Turn};
use crate::world::{Layout, Lender};

/// What the systems of a run of tiles borrow their columns from.
pub struct Tiling<'a> {
    pub(crate) rota: Rota,
    /// By number: the columns that any of the systems writes.
    pub(crate) written: &'a FixedBitSet,
    /// By table.
    pub(crate) tags: &'a [u64],
}

/// A term that can be lent to a system in a run of tiles.
pub trait Tiled<W: Layout>: Lend<W, InSystem> {
    /// The term that loops over a tile.
    type InTile: for<'w, 'q> Term<Item<'w, 'q> = Self::Item<'w, 'q>>;
    /// What all threads share.
    type Lent<'w>;

    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w>;
    fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, turn: &mut Turn<'t>) -> TileView<'t, Self, W>;
}

pub type TileView<'t, T, W> = <<T as Tiled<W>>::InTile as Term>::View<'t, 't>;
