//! The terms of a system for one entity, borrowed once for a run of tiles and viewed tile by tile.

mod read;
mod source;
mod terms;

use fixedbitset::FixedBitSet;

pub use self::read::ReadFrom;
pub use self::source::{EntityKey, Keying, TiledSource};
use super::{InSystem, Lend, Term};
use crate::storage::{Rota, Turn};
use crate::world::{Layout, Lender};

/// What the systems of a run of tiles borrow their columns from.
pub struct Tiling<'a> {
    pub(crate) rota: Rota,
    /// By number: the columns that any of the systems writes.
    pub(crate) written: &'a FixedBitSet,
    /// By table. A system of turns needs none.
    pub(crate) tags: &'a [u64],
}

/// A term that is lent once, and then viewed for some rows at a time.
pub trait Tiled: Term {
    /// The term that such a view is of.
    type InTile: for<'w, 'q> Term<Item<'w, 'q> = Self::Item<'w, 'q>>;
    /// What all threads share.
    type Lent<'w>;

    fn view<'w: 't, 't>(lent: &'t Self::Lent<'w>, turn: &mut Turn<'t>) -> TileView<'t, Self>;

    /// Starts to load a row's values.
    #[inline(always)]
    fn prefetch(_lent: &Self::Lent<'_>, _slot: usize) {}
}

/// A [`Tiled`] term that the world `W` can serve.
pub trait LendTiles<W: Layout>: Tiled + Lend<W, InSystem> {
    fn lend_tiles<'w>(lender: &mut Lender<'_, 'w, W>, tiling: &mut Tiling) -> Self::Lent<'w>;
}

pub type TileView<'t, T> = <<T as Tiled>::InTile as Term>::View<'t, 't>;
