//! Searching a grid as one client saw it.

use std::any::TypeId;
use std::fmt;

use super::Server;
use super::grid::{CoordOf, PointOf};
use super::intake::Intake;
use super::space::{Space, Spot};
use super::tick::Engine;
use crate::names::access::Accesses;
use crate::replicate::FromClient;
use crate::replicate::letter::Glance;
use crate::spatial::bounds::{Distance, GridSource, GridType};
use crate::spatial::{CellSnapshot, Hit, Near, Point, Position, Search, SourceOf};
use crate::system::{EachParam, Kept, Param, ParamIn, Prerequisite, shared};
use crate::world::{Lender, lock};
use crate::{AnyId, HasResource, Res};

type IdOf<G> = <SourceOf<G> as GridSource>::Id;

/// The system parameter for searching the grid `G` as a client saw it when it acted, so that what a
/// player aimed at is what is hit. `G` is the grid of [`Replicate::near`](super::Replicate::near).
///
/// The server works out from the packets that the client had, lost and full ones too, where it drew
/// each entity. A client cannot find what it was not sent, nor reach back further than
/// [`rewind_up_to`](super::Replicate::rewind_up_to) allows.
///
/// An entity without a client's input in this tick, such as a monster, sees the grid as it is now. So does
/// any entity in a prediction.
pub struct Rewind<'w, G: GridType> {
    server: Res<'w, Server>,
    near: Near<'w, G>,
}

/// Whose view a [`Rewind`] searches: an entity's id, for the client that gave it this tick's input, or
/// a reference to a [`FromClient`] event.
pub trait Witness {
    #[doc(hidden)]
    fn glance(self, intake: &Intake) -> Option<Glance>;
}

impl<I: Into<AnyId>> Witness for I {
    fn glance(self, Intake { glances, .. }: &Intake) -> Option<Glance> {
        Some(glances[glances.binary_search_by_key(&self.into(), |it| it.0).ok()?].1)
    }
}

impl<E> Witness for &FromClient<E> {
    fn glance(self, _: &Intake) -> Option<Glance> {
        Some(self.glance)
    }
}

/// What one search goes through.
struct Scene {
    glance: Glance,
    /// In the order of the ids.
    entities: Vec<(AnyId, Spot)>,
    cells: CellSnapshot<Spot>,
}

impl Scene {
    fn hit<G: GridType>(&self, Hit { id, dist_sq, .. }: Hit<u32, (), f64>) -> Option<Seen<G>> {
        Some(Hit { id: SourceOf::<G>::narrow(self.entities[id as usize].0)?, slot: (), dist_sq })
    }
}

/// It has no slot, since its entity may have died.
type Seen<G> = Hit<IdOf<G>, (), f64>;

fn without_slot<I, S, D: Distance>(Hit { id, dist_sq, .. }: Hit<I, S, D>) -> Hit<I, (), f64> {
    Hit { id, slot: (), dist_sq: dist_sq.approximate() }
}

fn spot(point: impl Point) -> Spot {
    point.xyz().map(Into::into)
}

impl<G: GridType> Rewind<'_, G> {
    /// All that was within the radius, the nearest first. Some may have died since.
    pub fn within(
        &self,
        witness: impl Witness,
        center: impl Position<Point = PointOf<G>>,
        radius: CoordOf<G>,
    ) -> Vec<Hit<IdOf<G>, (), f64>> {
        let center = center.point();
        let (at, reach) = (spot(center), radius.into());
        let Some(scene) = self.scene(witness, [at; 2], reach) else {
            return self.near.within(center, radius).sorted().map(without_slot).collect();
        };
        let found = scene.cells.within(at, reach).sorted();
        self.note(&scene, found.ids());
        found.filter_map(|hit| scene.hit::<G>(hit)).collect()
    }

    /// The first entity that `accept` agrees to and that a ball touched along a segment, with the share of the
    /// way, as in [`Search::first_along`]. It may have died since.
    pub fn first_along(
        &self,
        witness: impl Witness,
        from: impl Position<Point = PointOf<G>>,
        to: impl Position<Point = PointOf<G>>,
        radius: CoordOf<G>,
        mut accept: impl FnMut(Hit<IdOf<G>, (), f64>) -> bool,
    ) -> Option<(Seen<G>, f64)> {
        let (from, to) = (from.point(), to.point());
        let (ends, reach) = ([spot(from), spot(to)], radius.into());
        let Some(scene) = self.scene(witness, ends, reach) else {
            let (hit, share) =
                self.near.first_along(from, to, radius, |hit| accept(without_slot(hit)))?;
            return Some((without_slot(hit), share));
        };
        let (hit, share) = scene.cells.first_along(ends[0], ends[1], reach, |hit| {
            scene.hit::<G>(hit).is_some_and(&mut accept)
        })?;
        self.note(&scene, &[hit.id]);
        Some((scene.hit::<G>(hit)?, share))
    }

    /// It has at least all that was within `reach` of a segment.
    fn scene(&self, witness: impl Witness, ends: [Spot; 2], reach: f64) -> Option<Scene> {
        let glance = witness.glance(&self.server.intake)?;
        let space = Space::of::<PointOf<G>>(self.near.layout());
        let entities = self.server.as_seen(glance, space.around(ends, reach));
        Some(Scene { glance, cells: space.snapshot(entities.iter().map(|it| it.1)), entities })
    }

    /// A journal needs only the entities that the searches found. Among those, each has the same answer.
    fn note(&self, scene: &Scene, found: &[u32]) {
        let entities = found.iter().map(|&nth| scene.entities[nth as usize]);
        self.server.intake.note_sightings(entities.map(|(id, spot)| (scene.glance, id, spot)));
    }
}

impl Server {
    /// In the order of the ids.
    fn as_seen(&self, glance: Glance, wanted: impl Fn(Spot) -> bool) -> Vec<(AnyId, Spot)> {
        if let Some((_, sightings)) = &self.intake.script {
            let from = &sightings[sightings.partition_point(|it| it.0 < glance)..];
            return from.iter().take_while(|it| it.0 == glance).map(|it| (it.1, it.2)).collect();
        }
        let Engine { history, store, is_torn, .. } = self.engine();
        let connection = self.connection(glance.client).filter(|_| !is_torn);
        connection.map_or(Vec::new(), |it| history.as_seen(glance, (&it.net_ids, store), wanted))
    }
}

type Parts<'w, G> = (Res<'w, Server>, Near<'w, G>);

impl<'a, G: GridType> Param for Rewind<'a, G> {
    type Item<'w> = Rewind<'w, G>;
    type Kept = Kept<((), ())>;
    const ACCESSES: &'static Accesses = Parts::<'a, G>::ACCESSES;
}

impl<W: HasResource<Server>, C, G: GridType> ParamIn<W, C> for Rewind<'_, G>
where
    Near<'static, G>: ParamIn<W, C> + for<'w> Param<Item<'w> = Near<'w, G>, Kept = ()>,
{
    fn lend<'w>(
        kept: &'w mut Self::Kept,
        config: &'w C,
        lender: &mut Lender<'_, 'w, W>,
    ) -> Rewind<'w, G> {
        let (server, near) = Parts::<'static, G>::lend(kept, config, lender);
        let mut grids = lock(&server.rewound);
        if !grids.contains(&TypeId::of::<G>()) {
            grids.push(TypeId::of::<G>());
        }
        drop(grids);
        Rewind { server, near }
    }

    fn prerequisites(list: &mut Vec<Prerequisite<W>>) {
        <Near<'static, G> as ParamIn<W, C>>::prerequisites(list);
    }
}

impl<W: HasResource<Server>, C, G: GridType> EachParam<W, C> for Rewind<'_, G>
where
    Near<'static, G>: ParamIn<W, C> + for<'w> Param<Item<'w> = Near<'w, G>, Kept = ()>,
{
    shared!(|rewind| Rewind { server: Res::from(&*rewind.server), near: rewind.near.reborrow() });
}

impl<G: GridType> fmt::Debug for Rewind<'_, G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rewind").finish_non_exhaustive()
    }
}
