//! The neighbour loop of a world's grid, and its results.

use std::fmt;

use super::resource::{GridType, Near, SourceOf};
use super::source::GridSource;
use crate::query::{QueryKey, Source};
use crate::spatial::search::api::CoordOf;
use crate::spatial::search::pairs::{self, Results};
use crate::spatial::{NeighbourScratch, Neighbours};

impl<'w, G: GridType> Near<'w, G> {
    /// Calls `f` with the [`Neighbours`] of each entity, on several threads if that gains, and keeps
    /// what it returns. They are the others that [`gather`](crate::spatial::Search::gather) would
    /// find around it.
    ///
    /// Entities and neighbours come in cell order, so the results have the same bits at any thread
    /// count and vector width.
    ///
    /// ```
    /// # use ecs::prelude::*;
    /// # use ecs::spatial::{Grid, GridLayout, Near, NeighbourScratch, grid};
    /// # #[derive(Archetype)] struct Drop { pos: [f32; 2], mass: f32, density: f32 }
    /// type Fluid = grid!(Drop { pos, mass });
    ///
    /// #[system]
    /// fn weigh(
    ///     mut drops: query!(Drop { @slot, mut density }),
    ///     fluid: Near<Fluid>,
    ///     mut scratch: Scratch<NeighbourScratch<f32>>,
    /// ) {
    ///     let densities = fluid.par_neighbours(2.0, &mut scratch, |around| {
    ///         around.map(|other| other.carried * (4.0 - other.dist_sq)).sum()
    ///     });
    ///     drops.par_for_each(|(slot, density)| *density = *densities.get(slot).unwrap_or(&0.0));
    /// }
    /// # world! { struct Tank { archetypes: [Drop], resources: { fluid: Fluid } } }
    /// # let fluid = Grid::new(GridLayout::wrapping([0.0; 2], [10.0; 2], 2.0)?);
    /// # let mut tank = Tank::new(TankResources { fluid });
    /// # let ids = tank.spawn_batch([0.5, 5.0, 9.5].map(|x| Drop { pos: [x, 1.0], mass: x, density: 0.0 }));
    /// # workload![weigh].run(&mut tank);
    /// # assert!(ids.iter().map(|&id| *tank.get(id).unwrap().density).eq([28.5, 0.0, 1.5]));
    /// # Ok::<(), ecs::spatial::LayoutError>(())
    /// ```
    pub fn par_neighbours<'a, T: Send>(
        &self,
        radius: CoordOf<Self>,
        scratch: &'a mut NeighbourScratch<T, CoordOf<Self>>,
        f: impl Fn(Neighbours<'_, Self>) -> T + Sync,
    ) -> PerEntity<'w, 'a, G, T> {
        let slots = SourceOf::<G>::tables_end(&self.tables);
        PerEntity { tables: self.tables, results: pairs::run((self, slots), radius, scratch, f) }
    }
}

/// What [`Near::par_neighbours`] worked out for each entity.
#[must_use = "the loop has no other effect"]
pub struct PerEntity<'w, 'a, G: GridType, T> {
    tables: <SourceOf<G> as GridSource>::Tables<'w>,
    results: &'a Results<T>,
}

impl<'a, G: GridType, T> PerEntity<'_, 'a, G, T> {
    /// The result for an entity, given its slot or id. There is none if the grid's filters leave it
    /// out, or its position is NaN or infinite.
    #[must_use]
    #[inline(always)]
    pub fn get(&self, entity: impl QueryKey<<SourceOf<G> as Source>::Of>) -> Option<&'a T> {
        self.results.get(SourceOf::<G>::find(&self.tables, entity)?)
    }

    /// Each entity's id with its result, in cell order.
    pub fn iter(&self) -> impl Iterator<Item = (<SourceOf<G> as GridSource>::Id, &'a T)> {
        let results = self.results.shares.iter().flatten();
        results.map(|(slot, result)| (SourceOf::<G>::id(&self.tables, *slot as usize), result))
    }
}

impl<G: GridType, T> fmt::Debug for PerEntity<'_, '_, G, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PerEntity").finish_non_exhaustive()
    }
}
